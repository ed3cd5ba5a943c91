//! Writing the copy that runs at full speed, and can hand its calls back to the interpreter.
//!
//! The copy has the shipped module's functions and table, and imports its memory. It counts instructions down from
//! some *fuel*. At a [site](super::liveness::Site) it may *stop*: the function saves its live slots and returns, and so
//! does each of its callers. Whatever is rare or hard is left to the interpreter that way: exceptions, calls of the
//! host, growing memory. So the copy has no handlers, and calls nothing outside itself.
//!
//! A second memory, the *side*, has what passes between the copy and the interpreter.

mod detour;
mod function;

use rustc_hash::FxHashMap;
use stackmark_map::UnitId;
use wasm_encoder::{
    BlockType, BranchHints, CodeSection, ConstExpr, ElementSection, Elements, ExportKind, ExportSection, Function,
    FunctionSection, GlobalSection, GlobalType, ImportSection, InstructionSink, MemArg, MemoryType, RefType,
    TableSection, TableType, TypeSection, ValType,
};

pub(super) use self::detour::{DETOUR, Probes, write_detour};
use self::function::Edition;
use super::code::{Code, Ty};
use super::program::{Program, Signature};
use crate::error::Result;

/// All that decides what a copy is like, besides the module and its map.
pub(super) const SOURCES: [&str; 9] = [
    include_str!("mod.rs"),
    include_str!("function/mod.rs"),
    include_str!("function/stores.rs"),
    include_str!("../chunk.rs"),
    include_str!("../code.rs"),
    include_str!("../interpreter.rs"),
    include_str!("../liveness.rs"),
    include_str!("../memory.rs"),
    include_str!("../notes.rs"),
];

/// The function through which the copy is entered. Its parameters are those of [`Entry`], and it gives the fuel that is
/// left, or [`STOPPED`].
pub(super) const ENTER: &str = "enter";
/// The callee's index in the table, the index of its type, and the first values of the [`Global`]s from `Fuel` on.
pub(super) type Entry = (u32, u32, i32, u32, u32, u32, u32);
pub(super) const STOPPED: i32 = i32::MIN;
/// The copy's second table, which has the [detours](detour) by function.
pub(super) const DETOURS: &str = "detours";
/// The shipped module's table.
const FUNCTIONS: &str = "functions";
/// For how many allowances the side has room.
pub(super) const MOST_ALLOWANCES: usize = 1024;

/// Addresses in the side. A slot takes 8 bytes there, of which a narrow value leaves the last 4 as they were.
pub(super) mod side {
    /// The end of the calls that were saved, which grow down from here, so that the outermost comes first. Each has its
    /// site, the fuel that it was entered with, and its slots.
    pub const SAVED_END: u32 = 64 << 20;
    /// The start of the calls that were saved.
    pub const SAVED_START: u32 = SAVED_END;
    /// The fuel that was left at the stop.
    pub const FUEL: u32 = SAVED_END + 8;
    pub const RESULT: u32 = SAVED_END + 16;
    /// The start of all that is watched. The end follows it.
    pub const WATCHED: u32 = SAVED_END + 24;
    /// The fuel that the copy was entered with.
    pub const FIRST_FUEL: u32 = SAVED_END + 32;
    /// 4 bytes for each allowance of a sieve.
    pub const ALLOWANCES: u32 = SAVED_END + 64;
    /// The slots of the call that is entered.
    pub const SLOTS: u32 = ALLOWANCES + 4 * super::MOST_ALLOWANCES as u32;
    /// A byte for each function: whether it takes its detour.
    pub const DETOURS: u32 = SLOTS + (8 << 20);
    /// A byte for each chunk of the program's memory: whether that or the next may have been written.
    pub const WRITTEN: u32 = DETOURS + (1 << 20);
    /// A byte for each 8 of the program's memory: whether a store that starts there may change something watched.
    pub const WATCHES: u32 = WRITTEN + (2 << 20);
    /// A byte for each mark: whether to stop at the site that tests [its flag](crate::replay::code::Marked::flag).
    pub const FLAGS: u32 = WATCHES + (512 << 20);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Variant {
    Plain,
    /// It also stops before a store to something that is watched.
    Watching,
}

#[derive(Clone, Copy)]
enum Global {
    /// Between functions. Within one, the fuel is in a local.
    Fuel,
    /// The op at which the function that is entered goes on: the head of a loop, or 0.
    Resume,
    /// A function of the library stops on entry if its stack pointer is below this. That bounds the engine's stack.
    Floor,
    /// The same for a function that is followed.
    FollowedFloor,
    /// The size of memory, which may really be larger after going back.
    Pages,
    /// The start of the calls that have been saved.
    Saved,
}

/// The names under which the copy exports them, for its detours.
const GLOBALS: [&str; Global::Saved as usize + 1] = ["fuel", "resume", "floor", "followed floor", "pages", "saved"];
const GLOBAL_TYPE: GlobalType = GlobalType { val_type: ValType::I32, mutable: true, shared: false };

/// The functions that save values at a stop: one for each list of types.
struct Savers {
    first: u32,
    indices: FxHashMap<Vec<Ty>, u32>,
    lists: Vec<Vec<Ty>>,
}

pub(super) fn side_pages(program: &Program) -> u32 {
    (side::FLAGS + program.module.map().marks.len() as u32).div_ceil(super::memory::PAGE)
}

pub(super) fn write(program: &Program, variant: Variant) -> Result<Vec<u8>> {
    let enter = program.types.len() as u32;
    let mut savers = Savers::new(enter + 1);
    let (mut code, mut hints) = (CodeSection::new(), BranchHints::new());
    for unit in (0..enter).map(UnitId) {
        // A function that is never called stands in for each import, so that all others keep their indices.
        if program.module.function(unit).is_none() {
            code.function(&unreachable_function());
            continue;
        }
        // The program would keep the decoded function for good, and most never run in the interpreter.
        let (body, rare) =
            function::write(program, &Code::decode(program, unit)?, Edition::Copy(variant), &mut savers)?;
        code.raw(&body);
        hints.function_hints(unit.0, rare);
    }
    code.function(&enter_function(program));

    let mut types = TypeSection::new();
    for signature in &program.signatures {
        add_type(&mut types, signature);
    }
    let mut functions = FunctionSection::new();
    for &ty in &program.types {
        functions.function(ty);
    }
    functions.function(types.len());
    types.ty().function([ValType::I32; 7], [ValType::I32]);
    savers.add_to(&mut types, &mut functions, &mut code);

    let (mut globals, mut exports) = (GlobalSection::new(), ExportSection::new());
    for (index, name) in (0..).zip(GLOBALS) {
        globals.global(GLOBAL_TYPE, &ConstExpr::i32_const(0));
        exports.export(name, ExportKind::Global, index);
    }
    exports.export(ENTER, ExportKind::Func, enter);
    exports.export(FUNCTIONS, ExportKind::Table, 0).export(DETOURS, ExportKind::Table, 1);
    let (tables, elements) = tables(program);
    let mut module = wasm_encoder::Module::new();
    module.section(&types).section(&memories(program)).section(&functions).section(&tables);
    module.section(&globals).section(&exports);
    module.section(&elements).section(&hints).section(&code);
    Ok(module.finish())
}

fn add_type(types: &mut TypeSection, signature: &Signature) {
    types.ty().function(signature.parameters.iter().copied().map(value_type), signature.result.map(value_type));
}

fn memories(program: &Program) -> ImportSection {
    let mut imports = ImportSection::new();
    imports.import("", "memory", memory_type(program.pages.0, program.pages.1));
    imports.import("", "side", memory_type(side_pages(program), side_pages(program)));
    imports
}

fn table_type(size: u32) -> TableType {
    let (minimum, maximum) = (size.into(), Some(size.into()));
    TableType { element_type: RefType::FUNCREF, table64: false, minimum, maximum, shared: false }
}

fn tables(program: &Program) -> (TableSection, ElementSection) {
    let (mut tables, mut elements) = (TableSection::new(), ElementSection::new());
    let size = program.module.table_size();
    tables.table(table_type(size)).table(table_type(program.types.len() as u32));
    let entries: Vec<_> = (0..size).filter_map(|index| Some((index, program.module.in_table(index)?.0))).collect();
    for run in entries.chunk_by(|one, next| one.0 + 1 == next.0) {
        let functions = run.iter().map(|&(_, function)| function).collect();
        elements.active(None, &ConstExpr::i32_const(run[0].0 as i32), Elements::Functions(functions));
    }
    (tables, elements)
}

/// Sets the globals, and calls a function with the first of [`side::SLOTS`] as its arguments.
fn enter_function(program: &Program) -> Function {
    let (callee, ty) = (0, 1);
    let mut function = Function::new([]);
    let mut code = function.instructions();
    for global in Global::Fuel as u32..=Global::Pages as u32 {
        code.local_get(2 + global).global_set(global);
    }
    code.i32_const(side::SAVED_END as i32).global_set(Global::Saved as u32);
    store(code.i32_const(0).global_get(Global::Fuel as u32), Ty::I32, side::FIRST_FUEL);

    let count = program.signatures.len() as u32;
    for _ in 0..=count {
        code.block(BlockType::Empty);
    }
    code.local_get(ty).br_table(0..count, count);
    for (index, signature) in (0..).zip(&program.signatures) {
        code.end();
        if signature.result.is_some() {
            code.i32_const(0);
        }
        for (slot, &ty) in (0..).zip(&signature.parameters) {
            load(code.i32_const(0), ty, side::SLOTS + 8 * slot);
        }
        code.local_get(callee).call_indirect(0, index);
        if let Some(ty) = signature.result {
            store(&mut code, ty, side::RESULT);
        }
        code.br(count - 1 - index);
    }
    code.end();
    store(code.i32_const(0).global_get(Global::Saved as u32), Ty::I32, side::SAVED_START);
    code.global_get(Global::Fuel as u32).end();
    function
}

/// Puts its arguments before what has been saved. The first saver of a stop also keeps the fuel, and then makes it
/// negative, so that every caller stops too.
fn saver(list: &[Ty]) -> Function {
    let (saved, fuel) = (Global::Saved as u32, Global::Fuel as u32);
    let mut function = Function::new([]);
    let mut code = function.instructions();
    code.global_get(saved).i32_const(8 * list.len() as i32).i32_sub().global_set(saved);
    for (index, &ty) in (0..).zip(list) {
        store(code.global_get(saved).local_get(index), ty, 8 * index);
    }
    code.global_get(fuel).i32_const(STOPPED).i32_ne().if_(BlockType::Empty);
    store(code.i32_const(0).global_get(fuel), Ty::I32, side::FUEL);
    code.i32_const(STOPPED).global_set(fuel).end().end();
    function
}

fn unreachable_function() -> Function {
    let mut function = Function::new([]);
    function.instructions().unreachable().end();
    function
}

impl Savers {
    /// `first` is the index that the first of them will have.
    fn new(first: u32) -> Self {
        Self { first, indices: FxHashMap::default(), lists: Vec::new() }
    }

    fn add_to(&self, types: &mut TypeSection, functions: &mut FunctionSection, code: &mut CodeSection) {
        for list in &self.lists {
            functions.function(types.len());
            types.ty().function(list.iter().copied().map(value_type), []);
            code.function(&saver(list));
        }
    }

    fn index(&mut self, list: Vec<Ty>) -> u32 {
        *self.indices.entry(list).or_insert_with_key(|list| {
            self.lists.push(list.clone());
            self.first + self.lists.len() as u32 - 1
        })
    }
}

fn memory_type(least: u32, most: u32) -> MemoryType {
    let (minimum, maximum) = (least.into(), Some(most.into()));
    MemoryType { minimum, maximum, memory64: false, shared: false, page_size_log2: None }
}

fn value_type(ty: Ty) -> ValType {
    match ty {
        Ty::I32 => ValType::I32,
        Ty::I64 => ValType::I64,
        Ty::F32 => ValType::F32,
        Ty::F64 => ValType::F64,
    }
}

fn in_side(offset: u32) -> MemArg {
    MemArg { offset: offset.into(), align: 0, memory_index: 1 }
}

/// Loads from the side.
fn load(code: &mut InstructionSink<'_>, ty: Ty, offset: u32) {
    match ty {
        Ty::I32 => code.i32_load(in_side(offset)),
        Ty::I64 => code.i64_load(in_side(offset)),
        Ty::F32 => code.f32_load(in_side(offset)),
        Ty::F64 => code.f64_load(in_side(offset)),
    };
}

/// Stores to the side.
fn store(code: &mut InstructionSink<'_>, ty: Ty, offset: u32) {
    match ty {
        Ty::I32 => code.i32_store(in_side(offset)),
        Ty::I64 => code.i64_store(in_side(offset)),
        Ty::F32 => code.f32_store(in_side(offset)),
        Ty::F64 => code.f64_store(in_side(offset)),
    };
}
