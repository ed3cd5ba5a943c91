//! Serialized data, read by Tolk's rules into the stack entries that the program itself would get.
//!
//! Data is a value of a type only if it is read to its last bit and reference. Whatever the type alone does not settle
//! gives nothing: a custom serializer, a type that cannot be serialized, or a field after one of unknown length.

use num_bigint::BigInt;
use stackmark_map::{Prefix, Tables, Type, TypeId, TypeKind, Variant};
use tycho_types::cell::{Cell, CellBuilder, CellSlice};

use crate::Entry;
use crate::target::scalars::STANDARD_ADDRESS_BITS;

/// The most values that one reading makes, and how deeply they nest. Arrays whose chunks are shared cells can unfold
/// without bound.
const MAX_VALUES: u32 = 100_000;
const MAX_NESTING: u32 = 100;

/// The entries of the value of type `ty` that fills `data`.
pub(super) fn unpack(tables: &Tables, ty: TypeId, data: CellSlice<'_>) -> Option<Vec<Entry>> {
    let mut reader = Reader { tables, values: 0, nesting: 0 };
    let mut input = Input::from(data);
    reader.value(ty, &mut input).filter(|_| input.data.is_empty())
}

/// The contents of an ordinary cell.
pub(super) fn contents(cell: &Cell) -> Option<CellSlice<'_>> {
    cell.as_slice().ok()
}

/// A slice of its own with these bits and references.
pub(super) fn slice_entry(data: CellSlice<'_>) -> Option<Entry> {
    CellBuilder::build_from(data).ok().map(Entry::slice)
}

/// Reads an address of any of the kinds that TVM accepts: none, external, or standard without an anycast.
pub(super) fn load_address<'a>(data: &mut CellSlice<'a>) -> Option<CellSlice<'a>> {
    let bits = match data.get_small_uint(0, 2).ok()? {
        0b00 => 2,
        0b01 => 2 + 9 + data.get_uint(2, 9).ok()? as u16,
        0b10 if !data.get_bit(2).ok()? => STANDARD_ADDRESS_BITS,
        _ => return None,
    };
    data.load_prefix(bits, 0).ok()
}

pub(super) fn load_coins(data: &mut CellSlice<'_>) -> Option<BigInt> {
    data.load_var_bigint(4, false).ok()
}

/// The outer `None` is a failure to read.
pub(super) fn load_maybe_reference(data: &mut CellSlice<'_>) -> Option<Option<Cell>> {
    data.load_bit().ok()?.then(|| data.load_reference_cloned()).transpose().ok()
}

/// The bits that a struct opens with, behind any aliases.
pub(super) fn opcode(tables: &Tables, ty: TypeId) -> Option<Prefix> {
    match tables.unaliased(ty).kind {
        TypeKind::Struct { prefix, .. } => prefix,
        _ => None,
    }
}

/// The structs that open with these 32 bits.
pub(crate) fn structs_with_opcode(tables: &Tables, opcode: u32) -> impl Iterator<Item = TypeId> {
    let wanted = Some(Prefix { value: opcode.into(), bits: 32 });
    let fits = move |ty: &TypeId| matches!(tables[*ty].kind, TypeKind::Struct { prefix, .. } if prefix == wanted);
    (0..tables.types.len()).map(TypeId::from_index).filter(fits)
}

/// How many bits every value of a type takes, if they all take the same and no reference: the length of a map's key.
pub(super) fn fixed_bits(tables: &Tables, ty: TypeId) -> Option<u32> {
    let mut reader = Reader { tables, values: 0, nesting: 0 };
    reader.fixed_bits(ty)
}

struct Input<'a> {
    data: CellSlice<'a>,
    /// A value of unknown length took all that was left. That is right only if no other follows.
    spent: bool,
}

impl<'a> From<CellSlice<'a>> for Input<'a> {
    fn from(data: CellSlice<'a>) -> Self {
        Self { data, spent: false }
    }
}

impl Input<'_> {
    fn starts_with(&self, prefix: Prefix) -> bool {
        let bits = u16::try_from(prefix.bits).ok().filter(|bits| *bits <= 64);
        bits.is_some_and(|bits| bits == 0 || self.data.get_uint(0, bits).ok() == Some(prefix.value))
    }

    fn strip(&mut self, prefix: Option<Prefix>) -> Option<()> {
        let Some(prefix) = prefix else { return Some(()) };
        self.starts_with(prefix).then(|| self.data.skip_first(prefix.bits as u16, 0).ok())?
    }
}

struct Reader<'a> {
    tables: &'a Tables,
    values: u32,
    nesting: u32,
}

impl<'a> Reader<'a> {
    /// Counts a value against the limit, and gives the type that says how it is serialized.
    fn enter(&mut self, mut ty: TypeId) -> Option<&'a Type> {
        self.values += 1;
        loop {
            match self.tables[ty].kind {
                TypeKind::Alias { custom_serializer: true, .. }
                | TypeKind::Struct { custom_serializer: true, .. }
                | TypeKind::Enum { custom_serializer: true, .. } => return None,
                TypeKind::Alias { target, .. } => ty = target,
                _ => return (self.values <= MAX_VALUES && self.nesting <= MAX_NESTING).then(|| &self.tables[ty]),
            }
        }
    }

    fn value(&mut self, ty: TypeId, input: &mut Input<'_>) -> Option<Vec<Entry>> {
        let ty = self.enter(ty)?;
        self.nesting += 1;
        let entries = match &ty.kind {
            TypeKind::Void => Vec::new(),
            TypeKind::Struct { fields, prefix, .. } => {
                input.strip(*prefix)?;
                self.each(fields.iter().map(|field| field.ty), input)?.concat()
            }
            TypeKind::Tensor { fields } => self.each(fields.iter().map(|field| field.ty), input)?.concat(),
            _ if input.spent => return None,
            TypeKind::Union { tag_offset, variants } => self.union(ty.size, *tag_offset, variants, input)?,
            TypeKind::Nullable { inner } => {
                // An absent address is the address `none`, and a present one has no bit before it.
                let is_address = self.enter(*inner).is_some_and(|it| it.kind == TypeKind::Address { any: false });
                let absent = Prefix { value: 0, bits: if is_address { 2 } else { 1 } };
                if input.strip(Some(absent)).is_some() {
                    vec![Entry::null()]
                } else {
                    input.strip((!is_address).then_some(Prefix { value: 1, bits: 1 }))?;
                    self.value(*inner, input)?
                }
            }
            TypeKind::Enum { underlying, members, .. } => {
                let entries = self.value(*underlying, input)?;
                let number = entries.first()?.as_integer()?.to_string();
                members.iter().any(|member| member.value == number).then_some(entries)?
            }
            TypeKind::Tuple { items } => {
                vec![Entry::tuple(self.each(items.iter().copied(), input)?.into_iter().map(boxed))]
            }
            TypeKind::Array { element } => vec![self.array(*element, &mut input.data)?],
            TypeKind::List { element } => vec![self.list(*element, &mut input.data)?],
            kind => vec![scalar(kind, input)?],
        };
        self.nesting -= 1;
        (entries.len() == ty.size as usize).then_some(entries)
    }

    fn each(&mut self, types: impl Iterator<Item = TypeId>, input: &mut Input<'_>) -> Option<Vec<Vec<Entry>>> {
        types.map(|ty| self.value(ty, input)).collect()
    }

    /// The first variant whose prefix is there wins. `void` stands for no data at all.
    fn union(&mut self, size: u32, tag_offset: u32, variants: &[Variant], input: &mut Input<'_>) -> Option<Vec<Entry>> {
        let tables = self.tables;
        let kind = |variant: &Variant| &tables.unaliased(variant.ty).kind;
        let void = variants.last().filter(|variant| *kind(variant) == TypeKind::Void && input.data.is_empty());
        let variant = void.or_else(|| {
            variants.iter().filter(|variant| *kind(variant) != TypeKind::Void).find(|variant| {
                variant.prefix.or_else(|| opcode(tables, variant.ty)).is_some_and(|prefix| input.starts_with(prefix))
            })
        })?;
        input.strip(variant.prefix)?;
        let value = if *kind(variant) == TypeKind::Null { Vec::new() } else { self.value(variant.ty, input)? };
        let mut entries = vec![Entry::null(); size as usize];
        entries.get_mut(variant.offset as usize..)?.get_mut(..value.len())?.clone_from_slice(&value);
        *entries.get_mut(tag_offset as usize)? = Entry::integer(variant.tag);
        Some(entries)
    }

    /// The length, then a chain of chunks. Each opens with its link to the next, and holds at least one item.
    fn array(&mut self, element: TypeId, data: &mut CellSlice<'_>) -> Option<Entry> {
        let length = usize::from(data.load_u8().ok()?);
        let (mut items, mut next) = (Vec::new(), load_maybe_reference(data)?);
        while let Some(chunk) = next {
            let mut input = Input::from(contents(&chunk)?);
            next = load_maybe_reference(&mut input.data)?;
            loop {
                items.push(boxed(self.value(element, &mut input)?));
                if items.len() > length {
                    return None;
                } else if input.data.is_empty() {
                    break;
                }
            }
        }
        (items.len() == length).then(|| Entry::tuple(items))
    }

    /// A chain of cells from the last item to the first, which ends in an empty cell.
    fn list(&mut self, element: TypeId, data: &mut CellSlice<'_>) -> Option<Entry> {
        let (mut list, mut link) = (Entry::null(), data.load_reference().ok()?.as_slice().ok()?);
        while !link.is_empty() {
            let before = link.load_reference().ok()?.as_slice().ok()?;
            let mut input = Input::from(link);
            let item = self.value(element, &mut input).filter(|_| input.data.is_empty())?;
            (list, link) = (Entry::tuple([boxed(item), list]), before);
        }
        Some(list)
    }

    fn fixed_bits(&mut self, ty: TypeId) -> Option<u32> {
        let ty = self.enter(ty)?;
        let prefix_bits = |prefix: Option<Prefix>| prefix.map_or(0, |prefix| prefix.bits);
        self.nesting += 1;
        let mut sum = |start: u32, types: &mut dyn Iterator<Item = TypeId>| {
            types.map(|ty| self.fixed_bits(ty)).try_fold(start, |sum, bits| sum.checked_add(bits?))
        };
        let bits = match &ty.kind {
            TypeKind::Void | TypeKind::Null => 0,
            TypeKind::Bool => 1,
            TypeKind::Integer { bits: Some(bits), .. } | TypeKind::Bits { bits } => *bits,
            TypeKind::Address { any: false } => STANDARD_ADDRESS_BITS.into(),
            TypeKind::Enum { underlying, .. } => self.fixed_bits(*underlying)?,
            TypeKind::Struct { fields, prefix, .. } => sum(prefix_bits(*prefix), &mut fields.iter().map(|it| it.ty))?,
            TypeKind::Tensor { fields } => sum(0, &mut fields.iter().map(|field| field.ty))?,
            TypeKind::Tuple { items } => sum(0, &mut items.iter().copied())?,
            TypeKind::Union { variants, .. } => {
                let mut sizes = variants.iter().map(|it| sum(prefix_bits(it.prefix), &mut [it.ty].into_iter()));
                let first = sizes.next()??;
                sizes.all(|size| size == Some(first)).then_some(first)?
            }
            _ => return None,
        };
        self.nesting -= 1;
        Some(bits)
    }
}

/// A value as an item of a tuple.
pub(super) fn boxed(entries: Vec<Entry>) -> Entry {
    <[Entry; 1]>::try_from(entries).map_or_else(Entry::tuple, |[entry]| entry)
}

fn scalar(kind: &TypeKind, input: &mut Input<'_>) -> Option<Entry> {
    let data = &mut input.data;
    Some(match *kind {
        TypeKind::Bool => Entry::boolean(data.load_bit().ok()?),
        TypeKind::Integer { bits: Some(bits @ ..=257), signed } => {
            Entry::integer(data.load_bigint(bits as u16, signed).ok()?)
        }
        TypeKind::VarInteger { bytes: bytes @ (16 | 32), signed } => {
            Entry::integer(data.load_var_bigint(bytes.ilog2() as u16, signed).ok()?)
        }
        TypeKind::Coins => Entry::integer(load_coins(data)?),
        TypeKind::Bits { bits } => slice_entry(data.load_prefix(bits.try_into().ok()?, 0).ok()?)?,
        TypeKind::Address { any } => {
            slice_entry(load_address(data).filter(|address| any || address.get_bit(0).is_ok_and(|bit| bit))?)?
        }
        TypeKind::Cell { .. } | TypeKind::String => Entry::cell(data.load_reference_cloned().ok()?),
        TypeKind::Map { .. } => Entry::maybe_cell(load_maybe_reference(data)?),
        TypeKind::Slice => {
            input.spent = true;
            slice_entry(data.load_remaining())?
        }
        TypeKind::Builder => {
            input.spent = true;
            Entry::builder_of(&CellBuilder::build_from(data.load_remaining()).ok()?).ok()?
        }
        _ => return None,
    })
}
