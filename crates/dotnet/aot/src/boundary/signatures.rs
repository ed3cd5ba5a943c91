//! Which C# types can cross to the host, and as what.

use stackmark_cil::{Primitive, Table, Token, rows};
use stackmark_interop::{Convention, Parameter, Signature, Type, TypeKind};

use super::attributes;
use crate::types::{Category, Form, MethodInstance, TypeId, Universe};
use crate::{Result, names};

/// A method's signature as its host sees it, or why it has none.
pub(super) fn of(
    universe: &Universe<'_>,
    method: MethodInstance,
    convention: Convention,
) -> Result<Result<Signature, String>> {
    let (info, def) = (&universe[method], universe[method].def);
    let metadata = &universe[def.assembly].metadata;
    if !info.is_static() {
        return Ok(Err("it is not static".into()));
    }
    if universe.is_generic_definition(info.owner) || metadata.owned(Table::GenericParam, def.token).len() > 0 {
        return Ok(Err("it is generic, or its class is".into()));
    }

    let declared = universe.signature(method)?;
    let mut signature = Signature { convention, parameters: Vec::new(), result: None };
    // Metadata numbers the result as parameter 0.
    for (sequence, &ty) in (0..).zip([&declared.result].into_iter().chain(&declared.parameters)) {
        if sequence == 0 && universe[ty].category == Category::Primitive(Primitive::Void) {
            continue;
        }
        let (row, name) = parameter_row(universe, method, sequence)?.unzip();
        let crossing = match convention {
            Convention::Loader => for_loader(universe, method, row, ty)?,
            Convention::Plain => plain(universe, ty)?.map(|kind| Type { kind, nullable: false }),
        };
        let name = name.unwrap_or_default().to_owned();
        match crossing {
            Some(ty) if sequence == 0 => signature.result = Some(ty),
            Some(ty) => signature.parameters.push(Parameter { name, ty }),
            None => {
                let what = if sequence == 0 { "its result".to_owned() } else { format!("its parameter `{name}`") };
                let allowed = match convention {
                    Convention::Loader => "numbers, bool, char, string, byte[], int[] and double[]",
                    Convention::Plain => "numbers, bool, enums and pointers",
                };
                return Ok(Err(format!(
                    "{what} is of type {}, and only {allowed} can cross",
                    names::of_type(universe, ty)
                )));
            }
        }
    }
    Ok(Ok(signature))
}

fn parameter_row<'a>(
    universe: &Universe<'a>,
    method: MethodInstance,
    sequence: u16,
) -> Result<Option<(Token, &'a str)>> {
    let def = universe[method].def;
    let metadata = &universe[def.assembly].metadata;
    for token in metadata.owned(Table::Param, def.token) {
        let row = metadata.get::<rows::Param>(token)?;
        if row.sequence == sequence {
            return Ok(Some((token, metadata.string(row.name)?)));
        }
    }
    Ok(None)
}

fn for_loader(universe: &Universe<'_>, method: MethodInstance, row: Option<Token>, ty: TypeId) -> Result<Option<Type>> {
    let def = universe[method].def;
    if universe[ty].is_reference() {
        let kind = match universe[ty].form {
            Form::Vector(item) => match universe[item].category {
                Category::Primitive(Primitive::Byte) => TypeKind::Bytes,
                Category::Primitive(Primitive::Int32) => TypeKind::Ints,
                Category::Primitive(Primitive::Double) => TypeKind::Doubles,
                _ => return Ok(None),
            },
            _ if ty == universe.primitive(Primitive::String)? => TypeKind::String,
            _ => return Ok(None),
        };
        return Ok(Some(Type { kind, nullable: attributes::allows_null(&universe[def.assembly], def.token, row)? }));
    }
    let inner = universe.nullable_of(ty);
    let is_number = || row.map_or(Ok(false), |row| attributes::is_marshalled_as_number(universe, def.sibling(row)));
    let kind = match universe[inner.unwrap_or(ty)].category {
        Category::Primitive(Primitive::IntPtr) => Some(TypeKind::SafeLong),
        Category::Primitive(Primitive::Int64) if is_number()? => Some(TypeKind::SafeLong),
        Category::Primitive(primitive) => scalar(primitive),
        _ => None,
    };
    Ok(kind.map(|kind| Type { kind, nullable: inner.is_some() }))
}

/// As in C for wasm32, where a pointer has 32 bits.
fn plain(universe: &Universe<'_>, ty: TypeId) -> Result<Option<TypeKind>> {
    Ok(match universe[universe.underlying(ty)?].category {
        Category::Pointer | Category::Primitive(Primitive::UIntPtr) => Some(TypeKind::UInt),
        Category::Primitive(Primitive::IntPtr) => Some(TypeKind::Int),
        Category::Primitive(primitive) => scalar(primitive),
        _ => None,
    })
}

fn scalar(primitive: Primitive) -> Option<TypeKind> {
    Some(match primitive {
        Primitive::Boolean => TypeKind::Bool,
        Primitive::Char => TypeKind::Char,
        Primitive::SByte => TypeKind::SByte,
        Primitive::Byte => TypeKind::Byte,
        Primitive::Int16 => TypeKind::Short,
        Primitive::UInt16 => TypeKind::UShort,
        Primitive::Int32 => TypeKind::Int,
        Primitive::UInt32 => TypeKind::UInt,
        Primitive::Int64 => TypeKind::Long,
        Primitive::UInt64 => TypeKind::ULong,
        Primitive::Single => TypeKind::Float,
        Primitive::Double => TypeKind::Double,
        _ => return None,
    })
}
