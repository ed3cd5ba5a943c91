//! The map's named constants: local ones, the `const` fields of the user's types, and the limits of the numeric types.
//!
//! The compiler of C# has put their values into the code, so they have no place in a running program. Each is given
//! with the bytes that a variable of its type would hold.

use rustc_hash::FxHashSet;
use stackmark_cil::{ConstantValue, Decimal, Primitive, Table, rows};
use stackmark_codegen::ir::MethodId;
use stackmark_map::{self as map, Constant, ConstantPart, Extent, NamedConstant, ScopeId, Type, TypeKind};

use super::Builder;
use super::copies::SourceCopy;
use crate::types::{Category, Def, Field, Form, TypeId, Universe};
use crate::{Error, Result, names};

/// The types of the `System` namespace whose public constants every map has.
const LIBRARY_TYPES: [&str; 14] = [
    "SByte", "Byte", "Int16", "UInt16", "Int32", "UInt32", "Int64", "UInt64", "Char", "Single", "Double", "Decimal",
    "Math", "MathF",
];

// ECMA-335 II.23.1.5: the low three bits of a field's flags.
const FIELD_ACCESS: u16 = 7;
const PUBLIC: u16 = 6;

impl Builder<'_, '_, '_> {
    /// Adds the constants that one copy of a method declares, each in the scope of its block.
    pub(super) fn add_local_constants(&mut self, method: MethodId, copy: &SourceCopy<'_, '_>) -> Result<()> {
        let universe = self.analysis.universe;
        let Some(source) = self.analysis.source(method) else { return Ok(()) };
        for (block, &scope) in copy.outline.blocks.iter().zip(&copy.scopes) {
            for constant in &block.constants {
                let ty = universe.instantiate(universe.context(source), &constant.ty);
                self.add_constant(constant.name.to_owned(), ty, &constant.value, Some(scope))?;
            }
        }
        Ok(())
    }

    /// Adds the constants that are members of a type, as `Type.Name`. The types are added too, enums included.
    pub(super) fn add_member_constants(&mut self) -> Result<()> {
        let universe = self.analysis.universe;
        let mut own_names = FxHashSet::default();
        for ty in users_types(universe)? {
            own_names.insert(names::of_type(universe, ty));
            // An enum in a generic type has the same members in every instance.
            if !universe.is_generic_definition(ty) || universe[ty].category == Category::Enum {
                self.types.id(ty, &mut self.tables)?;
            }
            if universe[ty].category != Category::Enum {
                self.add_fields(ty)?;
            }
        }
        for name in LIBRARY_TYPES {
            let ty = universe.core(&format!("System.{name}"), &[])?;
            // In a program with a `Math` of its own, `Math.PI` may well mean that one's.
            if !own_names.contains(&names::of_type(universe, ty)) {
                self.types.id(ty, &mut self.tables)?;
                self.add_fields(ty)?;
            }
        }
        Ok(())
    }

    /// A constant is the same in every instance of a generic type, so its name has no type arguments.
    fn add_fields(&mut self, owner: TypeId) -> Result<()> {
        let universe = self.analysis.universe;
        let Some(def) = universe[owner].def() else { return Ok(()) };
        let metadata = &universe[def.assembly].metadata;
        for token in metadata.owned(Table::Field, def.token) {
            let (field, row) = (Field { owner, token }, metadata.get::<rows::Field>(token)?);
            if !universe[owner].application && row.flags & FIELD_ACCESS != PUBLIC {
                continue;
            }
            if let Some(value) = value_of(universe, field)? {
                let name = format!("{}.{}", names::of_type(universe, owner), metadata.string(row.name)?);
                let ty = universe.field_info(field).map(|info| info.ty);
                self.member_constants.insert(def.sibling(token), self.tables.constants.len() as u32);
                self.add_constant(name, ty, &value, None)?;
            }
        }
        Ok(())
    }

    fn add_constant(
        &mut self,
        name: String,
        ty: Result<TypeId>,
        value: &ConstantValue<'_>,
        scope: Option<ScopeId>,
    ) -> Result<()> {
        let (ty, parts) = match ty {
            Ok(ty) => {
                let id = self.types.id(ty, &mut self.tables)?;
                (id, parts(value, self.tables[id].size))
            }
            // The program runs without the assembly of a constant's type. The name stays, as it may hide another.
            Err(Error::MissingAssembly { .. } | Error::Missing(_)) => {
                let unknown = Type { name: "?".into(), size: 0, kind: TypeKind::Opaque };
                (map::TypeId::push(&mut self.tables.types, unknown), Vec::new())
            }
            Err(error) => return Err(error),
        };
        self.tables.constants.push(NamedConstant { name, ty, scope, parts });
        Ok(())
    }
}

/// The value of a field that the source declares as `const`.
pub fn value_of<'a>(universe: &Universe<'a>, field: Field) -> Result<Option<ConstantValue<'a>>> {
    let Some(def) = universe[field.owner].def() else { return Ok(None) };
    let assembly = &universe[def.assembly];
    match assembly.attribute(field.token, "DecimalConstantAttribute")? {
        Some(arguments) => Ok(Some(ConstantValue::Decimal(Decimal::from_attribute(arguments)?))),
        None => Ok(assembly.metadata.constant(field.token)?),
    }
}

/// The types that the user's source declares, whether or not the program uses them.
pub fn users_types(universe: &Universe<'_>) -> Result<Vec<TypeId>> {
    let mut types = Vec::new();
    for (id, assembly) in universe.assemblies() {
        if !assembly.application || assembly.package {
            continue;
        }
        for token in assembly.metadata.tokens(Table::TypeDef) {
            let ty = universe.intern(Form::Named(Def { assembly: id, token }, Vec::new()))?;
            if !names::is_generated_type(universe, ty) {
                types.push(ty);
            }
        }
    }
    Ok(types)
}

/// A value as one part that covers a type of this size, or no part if a map cannot hold it.
fn parts(value: &ConstantValue<'_>, size: u32) -> Vec<ConstantPart> {
    let value = match *value {
        ConstantValue::Null => Constant::Null,
        ConstantValue::String(ref units) => match String::from_utf16(units) {
            Ok(text) => Constant::Text(text),
            // A map's text is Unicode, which has no lone surrogate.
            Err(_) => return Vec::new(),
        },
        ConstantValue::Scalar(primitive, bytes) => Constant::Bytes(widened(primitive, bytes, size)),
        ConstantValue::Decimal(decimal) => Constant::Bytes(decimal_bytes(decimal)),
        ConstantValue::Other => return Vec::new(),
    };
    if matches!(&value, Constant::Bytes(bytes) if bytes.len() != size as usize) {
        return Vec::new();
    }
    vec![ConstantPart { extent: Extent { offset: 0, size }, value }]
}

/// Metadata stores an `nint` or an `nuint` in 32 bits, and a variable has 64.
fn widened(primitive: Primitive, bytes: &[u8], size: u32) -> Vec<u8> {
    match (primitive, bytes.try_into(), size) {
        (Primitive::Int32, Ok(word), 8) => i64::from(i32::from_le_bytes(word)).to_le_bytes().into(),
        (Primitive::UInt32, Ok(word), 8) => u64::from(u32::from_le_bytes(word)).to_le_bytes().into(),
        _ => bytes.into(),
    }
}

/// The fields of `System.Decimal`: `_flags`, `_hi32` and `_lo64`.
fn decimal_bytes(Decimal { is_negative, scale, magnitude }: Decimal) -> Vec<u8> {
    let flags = u32::from(is_negative) << 31 | u32::from(scale) << 16;
    let (high, low) = ((magnitude >> 64) as u32, magnitude as u64);
    [&flags.to_le_bytes()[..], &high.to_le_bytes(), &low.to_le_bytes()].concat()
}
