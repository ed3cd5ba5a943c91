//! One wasm instruction in the text format.

use std::any::Any;

use wasmparser::{BlockType, BrTable, Catch, Ieee32, Ieee64, MemArg, Operator, TryTable, V128};

/// What comes before the dot in a mnemonic.
const NAMESPACES: &str =
    "i32 i64 f32 f64 v128 i8x16 i16x8 i32x4 i64x2 f32x4 f64x2 local global memory table ref data elem";

/// An instruction's mnemonic and operands.
pub fn text(operator: &Operator<'_>) -> String {
    macro_rules! spell {
        ($(@$proposal:ident $op:ident $({ $($field:ident: $ty:ty),* })? => $visit:ident ($($arity:tt)*))*) => {
            match operator {
                $(Operator::$op $({ $($field),* })? => (stringify!($visit), vec![$($(spell!($field $field)),*)?]),)*
                _ => ("unknown", Vec::new()),
            }
        };
        (targets $value:ident) => { branch_table($value) };
        (type_index $value:ident) => { format!("(type {})", $value) };
        (table_index $value:ident) => { if *$value == 0 { String::new() } else { format!("(table {})", $value) } };
        ($field:ident $value:ident) => { immediate($value) };
    }
    let (visitor, immediates): (&str, Vec<String>) = wasmparser::for_each_operator!(spell);
    let name = visitor.trim_start_matches("visit_");
    let mnemonic = match name.split_once('_') {
        Some((namespace, rest)) if NAMESPACES.split(' ').any(|known| known == namespace) => {
            format!("{namespace}.{rest}")
        }
        _ => name.to_owned(),
    };
    immediates.iter().filter(|immediate| !immediate.is_empty()).fold(mnemonic, |text, immediate| text + " " + immediate)
}

fn branch_table(table: &BrTable<'_>) -> String {
    let labels = table.targets().map_while(Result::ok).chain([table.default()]);
    labels.map(|label| label.to_string()).collect::<Vec<_>>().join(" ")
}

fn immediate(value: &(impl Any + std::fmt::Debug)) -> String {
    let any: &dyn Any = value;
    if let Some(MemArg { offset, .. }) = any.downcast_ref() {
        if *offset == 0 { String::new() } else { format!("offset={offset}") }
    } else if let Some(&float) = any.downcast_ref::<Ieee32>() {
        f32::from(float).to_string()
    } else if let Some(&float) = any.downcast_ref::<Ieee64>() {
        f64::from(float).to_string()
    } else if let Some(vector) = any.downcast_ref::<V128>() {
        format!("{:#034x}", vector.i128())
    } else if let Some(&block) = any.downcast_ref() {
        block_type(block)
    } else if let Some(TryTable { ty, catches }) = any.downcast_ref() {
        catches.iter().fold(block_type(*ty), |text, &clause| text + " " + &catch(clause)).trim_start().to_owned()
    } else {
        format!("{value:?}")
    }
}

fn block_type(block: BlockType) -> String {
    match block {
        BlockType::Empty => String::new(),
        BlockType::Type(result) => format!("(result {result})"),
        BlockType::FuncType(index) => format!("(type {index})"),
    }
}

fn catch(clause: Catch) -> String {
    match clause {
        Catch::One { tag, label } => format!("(catch {tag} {label})"),
        Catch::OneRef { tag, label } => format!("(catch_ref {tag} {label})"),
        Catch::All { label } => format!("(catch_all {label})"),
        Catch::AllRef { label } => format!("(catch_all_ref {label})"),
    }
}
