//! Stack entries, serialized by Tolk's rules into the very cells that the program itself would make.
//!
//! It is the inverse of [`super::unpack`].

use stackmark_map::{Prefix, Tables, Type, TypeId, TypeKind};
use tycho_types::cell::{Cell, CellBuilder, CellSlice, MAX_BIT_LEN, MAX_REF_COUNT};
use tycho_types::error::Error;

use super::typed::list_items;
use crate::Entry;
use crate::target::scalars::STANDARD_ADDRESS_BITS;

/// How deeply types may lie in each other's tuples, for a map whose types lead back to themselves.
const MAX_NESTING: u32 = 100;

/// Why a value cannot be serialized.
#[derive(Debug, thiserror::Error)]
pub(super) enum PackError {
    #[error("`{0}` has a serializer of its own, so give its data as a raw cell")]
    Custom(String),
    #[error("`{0}` cannot be serialized")]
    Unserializable(String),
    #[error("{value} does not fit in `{ty}`")]
    Misfit { value: String, ty: String },
    #[error("the value does not fit in a cell, which holds at most 1023 bits and 4 references")]
    Overflow,
    #[error("field `{0}`: {1}")]
    Field(String, Box<PackError>),
}

impl From<Error> for PackError {
    fn from(_: Error) -> Self {
        Self::Overflow
    }
}

type Packed<T = ()> = Result<T, PackError>;

/// A cell with the value of type `ty` that has these entries.
pub(super) fn pack(tables: &Tables, ty: TypeId, entries: &[Entry]) -> Packed<Cell> {
    let mut builder = CellBuilder::new();
    Packer(tables).value(ty, entries, &mut builder)?;
    Ok(builder.build()?)
}

/// The most bits and references that a value takes.
#[derive(Clone, Copy, Default)]
struct Most {
    bits: u32,
    references: u32,
}

impl Most {
    const UNBOUNDED: Self = Self { bits: MAX_BIT_LEN as u32, references: MAX_REF_COUNT as u32 };

    fn bits(bits: u32) -> Self {
        Self { bits, references: 0 }
    }

    fn of(prefix: Option<Prefix>) -> Self {
        Self::bits(prefix.map_or(0, |prefix| prefix.bits))
    }

    fn then(self, next: Self) -> Self {
        Self { bits: self.bits.saturating_add(next.bits), references: self.references.saturating_add(next.references) }
    }

    fn or(self, other: Self) -> Self {
        Self { bits: self.bits.max(other.bits), references: self.references.max(other.references) }
    }
}

#[derive(Clone, Copy)]
struct Packer<'a>(&'a Tables);

impl<'a> Packer<'a> {
    /// The type that says how a value is serialized.
    fn plain(self, mut ty: TypeId) -> Packed<&'a Type> {
        loop {
            match self.0[ty].kind {
                TypeKind::Alias { custom_serializer: true, .. }
                | TypeKind::Struct { custom_serializer: true, .. }
                | TypeKind::Enum { custom_serializer: true, .. } => {
                    return Err(PackError::Custom(self.0[ty].name.clone()));
                }
                TypeKind::Alias { target, .. } => ty = target,
                _ => return Ok(&self.0[ty]),
            }
        }
    }

    /// An absent address is the address `none`, and a present one has no bit before it.
    fn is_address(self, ty: TypeId) -> bool {
        self.plain(ty).is_ok_and(|ty| ty.kind == TypeKind::Address { any: false })
    }

    /// The entries of a part of type `ty` at `offset`.
    fn part(self, entries: &[Entry], ty: TypeId, offset: u32) -> &[Entry] {
        let rest = entries.get(offset as usize..).unwrap_or_default();
        rest.get(..self.0[ty].size as usize).unwrap_or_default()
    }

    fn value(self, ty: TypeId, entries: &[Entry], out: &mut CellBuilder) -> Packed {
        let ty = self.plain(ty)?;
        let unserializable = || PackError::Unserializable(ty.name.clone());
        match (&ty.kind, entries) {
            (TypeKind::Void | TypeKind::Null, _) => {}
            (TypeKind::Struct { fields, .. } | TypeKind::Tensor { fields }, _) => {
                if let TypeKind::Struct { prefix, .. } = ty.kind {
                    store_prefix(prefix, out)?;
                }
                for field in fields {
                    self.value(field.ty, self.part(entries, field.ty, field.offset), out)
                        .map_err(|error| PackError::Field(field.name.clone(), error.into()))?;
                }
            }
            (TypeKind::Union { tag_offset, variants }, _) => {
                let tag = entries.get(*tag_offset as usize).and_then(Entry::as_integer);
                let variant = variants.iter().find(|variant| tag == Some(&variant.tag.into()));
                let variant = variant.ok_or_else(unserializable)?;
                store_prefix(variant.prefix, out)?;
                self.value(variant.ty, self.part(entries, variant.ty, variant.offset), out)?;
            }
            (TypeKind::Nullable { inner }, [entry]) if entry.0.is_null() => {
                out.store_zeros(if self.is_address(*inner) { 2 } else { 1 })?;
            }
            (TypeKind::Nullable { inner }, _) => {
                if !self.is_address(*inner) {
                    out.store_bit_one()?;
                }
                self.value(*inner, entries, out)?;
            }
            (TypeKind::Enum { underlying, .. }, _) => self.value(*underlying, entries, out)?,
            (TypeKind::Tuple { items }, [tuple]) => {
                for (&ty, item) in items.iter().zip(tuple.items().ok_or_else(unserializable)?) {
                    self.item(ty, item, out)?;
                }
            }
            (TypeKind::Array { element }, [array]) => {
                self.array(*element, &array.items().ok_or_else(unserializable)?, out)?;
            }
            (TypeKind::List { element }, [list]) => {
                // Each cell has an item, after a reference to the cell of the item before it.
                let mut link = Cell::default();
                for item in list_items(list).ok_or_else(unserializable)? {
                    let mut next = CellBuilder::new();
                    next.store_reference(link)?;
                    self.item(*element, item, &mut next)?;
                    link = next.build()?;
                }
                out.store_reference(link)?;
            }
            (_, [entry]) => scalar(ty, entry, out)?,
            _ => return Err(unserializable()),
        }
        Ok(())
    }

    /// An item of a tuple, which is a tuple itself unless it takes one entry.
    fn item(self, ty: TypeId, item: Entry, out: &mut CellBuilder) -> Packed {
        let entries = if self.0[ty].size == 1 { vec![item] } else { item.items().unwrap_or_default() };
        self.value(ty, &entries, out)
    }

    /// The compiler gives a chunk as many items as are sure to fit beside its link. Only the first may have fewer.
    fn array(self, element: TypeId, items: &[Entry], out: &mut CellBuilder) -> Packed {
        let most = self.most(element, 0);
        let by_bits = (Most::UNBOUNDED.bits - 1).checked_div(most.bits);
        let by_references = (Most::UNBOUNDED.references - 1).checked_div(most.references);
        let length = by_bits.unwrap_or(u32::MAX).min(by_references.unwrap_or(u32::MAX)).max(1);
        let mut next = None;
        for chunk in items.rchunks(length as usize) {
            let mut builder = CellBuilder::new();
            store_maybe_reference(next, &mut builder)?;
            for item in chunk {
                self.item(element, item.clone(), &mut builder)?;
            }
            next = Some(builder.build()?);
        }
        out.store_u8(items.len() as u8)?;
        store_maybe_reference(next, out)
    }

    fn most(self, ty: TypeId, nesting: u32) -> Most {
        let (Ok(ty), true) = (self.plain(ty), nesting < MAX_NESTING) else { return Most::UNBOUNDED };
        let inner = |ty: TypeId| self.most(ty, nesting + 1);
        let in_a_row = |start: Most, types: Vec<TypeId>| types.into_iter().map(inner).fold(start, Most::then);
        match &ty.kind {
            TypeKind::Void | TypeKind::Null => Most::default(),
            TypeKind::Bool => Most::bits(1),
            TypeKind::Integer { bits: Some(bits), .. } | TypeKind::Bits { bits } => Most::bits(*bits),
            TypeKind::Coins | TypeKind::VarInteger { bytes: 16, .. } => Most::bits(4 + 15 * 8),
            TypeKind::VarInteger { .. } => Most::bits(5 + 31 * 8),
            TypeKind::Address { any: false } => Most::bits(STANDARD_ADDRESS_BITS.into()),
            TypeKind::Address { any: true } => Most::bits(2 + 9 + 511),
            TypeKind::Cell { .. } | TypeKind::String => Most { bits: 0, references: 1 },
            TypeKind::Map { .. } => Most { bits: 1, references: 1 },
            TypeKind::Array { .. } => Most { bits: 8 + 1, references: 1 },
            TypeKind::Enum { underlying, .. } => inner(*underlying),
            TypeKind::Nullable { inner: present } => {
                Most::bits((!self.is_address(*present)).into()).then(inner(*present))
            }
            TypeKind::Struct { prefix, .. } => in_a_row(Most::of(*prefix), ty.kind.embedded()),
            TypeKind::Tensor { .. } => in_a_row(Most::default(), ty.kind.embedded()),
            TypeKind::Tuple { items } => in_a_row(Most::default(), items.clone()),
            TypeKind::Union { variants, .. } => {
                variants.iter().map(|it| Most::of(it.prefix).then(inner(it.ty))).fold(Most::default(), Most::or)
            }
            _ => Most::UNBOUNDED,
        }
    }
}

fn scalar(ty: &Type, entry: &Entry, out: &mut CellBuilder) -> Packed {
    let misfit = || PackError::Misfit { value: entry.to_string(), ty: ty.name.clone() };
    // A number is written apart first, which tells one that is too large from a cell that is full.
    let mut number = CellBuilder::new();
    let integer = |signed: bool| entry.as_integer().filter(|it| signed || **it >= 0.into()).ok_or_else(misfit);
    let slice = || -> Packed<CellSlice<'_>> { entry.as_slice().ok_or_else(misfit) };
    let written = match ty.kind {
        TypeKind::Bool => number.store_bit(*integer(true)? != 0.into()),
        TypeKind::Integer { bits: Some(bits @ ..=257), signed } => {
            number.store_bigint(integer(signed)?, bits as u16, signed)
        }
        TypeKind::VarInteger { bytes: bytes @ (16 | 32), signed } => {
            number.store_var_bigint(integer(signed)?, bytes.ilog2() as u16, signed)
        }
        TypeKind::Coins => number.store_var_bigint(integer(false)?, 4, false),
        TypeKind::Bits { bits } if u32::from(slice()?.size_bits()) != bits || !slice()?.is_refs_empty() => {
            return Err(misfit());
        }
        TypeKind::Bits { .. } | TypeKind::Address { .. } | TypeKind::Slice => return Ok(out.store_slice(slice()?)?),
        TypeKind::Builder => return Ok(out.store_builder(entry.0.as_cell_builder().ok_or_else(misfit)?)?),
        TypeKind::Cell { .. } | TypeKind::String => {
            return Ok(out.store_reference(entry.as_cell().ok_or_else(misfit)?.clone())?);
        }
        TypeKind::Map { .. } => return store_maybe_reference(entry.as_cell().cloned(), out),
        _ => return Err(PackError::Unserializable(ty.name.clone())),
    };
    written.map_err(|_| misfit())?;
    Ok(out.store_builder(&number)?)
}

fn store_prefix(prefix: Option<Prefix>, out: &mut CellBuilder) -> Packed {
    let Some(Prefix { value, bits }) = prefix else { return Ok(()) };
    Ok(out.store_uint(value, bits.try_into().map_err(|_| PackError::Overflow)?)?)
}

fn store_maybe_reference(cell: Option<Cell>, out: &mut CellBuilder) -> Packed {
    out.store_bit(cell.is_some())?;
    Ok(cell.map_or(Ok(()), |cell| out.store_reference(cell))?)
}
