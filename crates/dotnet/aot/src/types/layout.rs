//! Where fields are. Sizes are those of the 64-bit runtime, which its class library has compiled in.

use stackmark_cil::{Primitive, Table, Token, rows};
use stackmark_codegen::ir::{Access, Shape};

use super::{Category, Field, TypeId, Universe, cached};
use crate::{Error, Result};

/// The class's address and the collector's bits, before an object's fields.
pub const OBJECT_HEADER: u32 = 8;
/// Where a string's or an array's length is.
pub const LENGTH: u32 = OBJECT_HEADER;
/// Where a string's characters start.
pub const CHARACTERS: u32 = 12;
/// Where a vector's elements start.
pub const ELEMENTS: u32 = 16;

const SEQUENTIAL: u32 = 0x08;
const EXPLICIT: u32 = 0x10;

/// The runtime's own limit on a struct.
const MAX_SIZE: u64 = 1 << 27;

/// A buffer longer than this is not worth taking apart.
const MAX_SCALARS: usize = 64;

/// How a value of a type is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repr {
    Void,
    Scalar(Access),
    Struct,
}

/// An instance field, and where it is: from the start of a struct, or of an object's header.
#[derive(Clone, Copy, Debug)]
pub struct FieldPlace {
    pub token: Token,
    pub ty: TypeId,
    pub offset: u32,
}

/// The inside of a struct or an object.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The fields that the type itself declares, in their order.
    pub fields: Vec<FieldPlace>,
    /// All of it, with a class's header and bases. A class's size is not rounded up.
    pub shape: Shape,
}

impl Universe<'_> {
    pub fn repr(&self, ty: TypeId) -> Result<Repr> {
        use Primitive::*;
        Ok(Repr::Scalar(match self[ty].category {
            Category::Primitive(Void) => return Ok(Repr::Void),
            Category::Struct | Category::Nullable => return Ok(Repr::Struct),
            Category::Enum => match self.underlying(ty)? {
                inner if matches!(self[inner].category, Category::Primitive(_)) => return self.repr(inner),
                _ => return Err(Error::Invalid(format!("{} is an enum of no integer", self.type_name(ty)))),
            },
            Category::Primitive(Boolean | Byte) => Access::U8,
            Category::Primitive(SByte) => Access::I8,
            Category::Primitive(Char | UInt16) => Access::U16,
            Category::Primitive(Int16) => Access::I16,
            Category::Primitive(Int32 | UInt32) => Access::I32,
            Category::Primitive(Single) => Access::F32,
            Category::Primitive(Double) => Access::F64,
            Category::Primitive(_) | Category::Pointer => Access::I64,
            Category::Class | Category::Interface | Category::Array => Access::Ref,
            Category::ByRef => Access::ByRef,
        }))
    }

    /// What a variable, field or element of this type takes.
    pub fn size_of(&self, ty: TypeId) -> Result<u32> {
        Ok(match self.repr(ty)? {
            Repr::Void => 1,
            Repr::Scalar(access) => access.size(),
            Repr::Struct => self.layout(ty)?.shape.size,
        })
    }

    /// The layout of a variable, field or element of this type.
    pub fn shape_of(&self, ty: TypeId) -> Result<Shape> {
        Ok(match self.repr(ty)? {
            Repr::Void => Shape::scalar(Access::U8),
            Repr::Scalar(access) => Shape::scalar(access),
            Repr::Struct => self.layout(ty)?.shape.clone(),
        })
    }

    pub fn holds_references(&self, ty: TypeId) -> Result<bool> {
        Ok(self.shape_of(ty)?.holds_references())
    }

    /// How a value is passed and returned: as a scalar where it is one, or is a struct of one and no padding.
    pub fn passing(&self, ty: TypeId) -> Result<Repr> {
        let repr = self.repr(ty)?;
        if repr == Repr::Struct
            && let Layout { fields, shape } = self.layout(ty)?
            && let ([_], &[(0, access)]) = (&fields[..], &shape.fields[..])
            && access.size() == shape.size
        {
            return Ok(Repr::Scalar(access));
        }
        Ok(repr)
    }

    pub fn place(&self, field: Field) -> Result<FieldPlace> {
        let place = self.layout(field.owner)?.fields.iter().find(|place| place.token == field.token);
        place.copied().ok_or_else(|| Error::Invalid("a static field is used as an instance's".into()))
    }

    pub fn layout(&self, ty: TypeId) -> Result<&Layout> {
        cached(&self[ty].layout, || self.nested(ty, || self.lay_out(ty)))
    }

    fn lay_out(&self, ty: TypeId) -> Result<Layout> {
        let empty = |size| Shape { size, align: 1, fields: Vec::new(), complete: true };
        let mut shape = match self.base(ty)? {
            _ if self[ty].is_value_type() => empty(0),
            Some(base) => self.layout(base)?.shape.clone(),
            None => empty(OBJECT_HEADER),
        };
        let Some(def) = self[ty].def() else { return Ok(Layout { fields: Vec::new(), shape }) };
        let (metadata, flags) = (&self[def.assembly].metadata, self.definition(def)?.flags);
        let declared = metadata.owned(Table::ClassLayout, def.token).next();
        let declared = declared.map(|row| metadata.get::<rows::ClassLayout>(row)).transpose()?;
        let (pack, least_size) = declared.map_or((0, 0), |row| (u32::from(row.packing_size), row.class_size));
        let repeats = if self[ty].is_value_type() { self.inline_array_length(ty)?.unwrap_or(1) } else { 1 };

        let mut parts = Vec::new();
        for field in self.instance_fields(ty, def)? {
            let field_type = self.field_info(field)?.ty;
            parts.push((FieldPlace { token: field.token, ty: field_type, offset: 0 }, self.shape_of(field_type)?));
        }
        let pack = if pack == 0 || parts.iter().any(|(_, part)| part.holds_references()) { 8 } else { pack };
        if flags & (SEQUENTIAL | EXPLICIT) == 0 {
            parts.sort_by_key(|(_, part)| std::cmp::Reverse(part.align));
        }

        let too_large = || Error::Invalid(format!("{} is larger than {MAX_SIZE} bytes", self.type_name(ty)));
        let within_limit = |size: u64| if size <= MAX_SIZE { Ok(size as u32) } else { Err(too_large()) };
        let start = shape.size;
        for (place, part) in &mut parts {
            let align = part.align.min(pack);
            place.offset = match metadata.owned(Table::FieldLayout, place.token).next() {
                Some(row) if flags & EXPLICIT != 0 => {
                    start.saturating_add(metadata.get::<rows::FieldLayout>(row)?.offset)
                }
                _ => shape.size.next_multiple_of(align),
            };
            let end = within_limit(u64::from(place.offset) + u64::from(part.size) * u64::from(repeats))?;
            let listed = if part.holds_references() || repeats as usize <= MAX_SCALARS { repeats } else { 0 };
            for copy in (0..listed).map(|index| place.offset + index * part.size) {
                shape.fields.extend(part.fields.iter().map(|&(offset, access)| (copy + offset, access)));
            }
            shape.size = shape.size.max(end);
            shape.align = shape.align.max(align);
            shape.complete &= part.complete && repeats == 1 && flags & EXPLICIT == 0;
        }
        shape.fields.sort_by_key(|&(offset, _)| offset);
        shape.fields.dedup();
        let least_size = within_limit(u64::from(start) + u64::from(least_size))?;
        if self[ty].is_value_type() {
            let natural = shape.size.next_multiple_of(shape.align).max(1);
            shape.complete &= least_size <= natural;
            shape.size = if least_size > start { shape.size.max(least_size) } else { natural };
        } else {
            shape.size = shape.size.max(least_size);
        }
        let mut fields: Vec<_> = parts.into_iter().map(|(place, _)| place).collect();
        fields.sort_by_key(|place| place.token);
        Ok(Layout { fields, shape })
    }
}
