//! A value on TVM's stack, and its text.
//!
//! The text is the syntax that the command line reads, so a result can be passed on as an argument.

use std::fmt::{self, Write};

use num_bigint::BigInt;
use tycho_types::cell::{Cell, CellBuilder, CellSlice, DynCell};
use tycho_vm::{OwnedCellSlice, RcStackValue, SafeRc, Stack, StackValue, StackValueType};

/// A value on TVM's stack. Cloning is cheap.
#[derive(Clone)]
pub struct Entry(pub RcStackValue);

/// What an [`Entry`] holds.
#[derive(Clone, Copy)]
pub enum Held<'a> {
    /// Null.
    Null,
    /// The integer that is not a number.
    NaN,
    /// Any other integer.
    Integer(&'a BigInt),
    /// A cell.
    Cell(&'a Cell),
    /// A part of a cell.
    Slice(&'a OwnedCellSlice),
    /// A cell being built.
    Builder(&'a CellBuilder),
    /// A continuation.
    Continuation,
    /// A tuple's items.
    Tuple(&'a [RcStackValue]),
}

impl<'a> Held<'a> {
    /// What `value` holds.
    pub fn by(value: &'a RcStackValue) -> Self {
        let held = match StackValueType::from_raw(value.raw_ty()) {
            Some(StackValueType::Int) => Some(value.as_int().map_or(Self::NaN, Self::Integer)),
            Some(StackValueType::Cell) => value.as_cell().map(Self::Cell),
            Some(StackValueType::Slice) => value.as_cell_slice().map(Self::Slice),
            Some(StackValueType::Builder) => value.as_cell_builder().map(Self::Builder),
            Some(StackValueType::Tuple) => value.as_tuple().map(Self::Tuple),
            Some(StackValueType::Cont) => Some(Self::Continuation),
            Some(StackValueType::Null) | None => None,
        };
        held.unwrap_or(Self::Null)
    }
}

impl Entry {
    /// About how long its text gets, in bytes.
    pub const LONGEST_TEXT: usize = 1 << 16;

    fn holding(value: impl StackValue + 'static) -> Self {
        Self(SafeRc::new_dyn_value(value))
    }

    /// TVM's null.
    pub fn null() -> Self {
        Self(Stack::make_null())
    }

    /// The integer that quiet arithmetic gives on overflow.
    pub fn nan() -> Self {
        Self(Stack::make_nan())
    }

    /// An integer, which must fit in 257 signed bits.
    pub fn integer(value: impl Into<BigInt>) -> Self {
        Self::holding(value.into())
    }

    /// -1 or 0.
    pub fn boolean(value: bool) -> Self {
        Self(Stack::make_bool(value))
    }

    /// A cell.
    pub fn cell(cell: Cell) -> Self {
        Self::holding(cell)
    }

    /// A cell or null.
    pub fn maybe_cell(cell: Option<Cell>) -> Self {
        cell.map_or_else(Self::null, Self::cell)
    }

    /// A slice of a whole cell.
    pub fn slice(cell: Cell) -> Self {
        Self::holding(OwnedCellSlice::new_allow_exotic(cell))
    }

    /// A builder.
    pub fn builder(builder: CellBuilder) -> Self {
        Self::holding(builder)
    }

    /// A builder with the contents of a cell.
    pub fn builder_of(cell: &Cell) -> Result<Self, tycho_types::error::Error> {
        let mut builder = CellBuilder::new();
        builder.store_slice(cell.as_slice_allow_exotic())?;
        Ok(Self::builder(builder))
    }

    /// A tuple, which must have at most 255 items.
    pub fn tuple(items: impl IntoIterator<Item = Self>) -> Self {
        Self::holding(items.into_iter().map(|item| item.0).collect::<Vec<_>>())
    }

    /// The integer held, unless it is NaN.
    pub fn as_integer(&self) -> Option<&BigInt> {
        self.0.as_int()
    }

    /// The cell held.
    pub fn as_cell(&self) -> Option<&Cell> {
        self.0.as_cell()
    }

    /// The slice held.
    pub fn as_slice(&self) -> Option<CellSlice<'_>> {
        self.0.as_cell_slice().map(OwnedCellSlice::apply)
    }

    /// Whether both hold one value. Tuples and continuations are the same only if one is a copy of the other.
    pub fn is_same(&self, other: &Self) -> bool {
        match (Held::by(&self.0), Held::by(&other.0)) {
            (Held::Null, Held::Null) | (Held::NaN, Held::NaN) => true,
            (Held::Integer(a), Held::Integer(b)) => a == b,
            (Held::Cell(a), Held::Cell(b)) => a == b,
            (Held::Slice(a), Held::Slice(b)) => a.cell() == b.cell() && a.range() == b.range(),
            (Held::Builder(a), Held::Builder(b)) => a == b,
            _ => SafeRc::ptr_eq(&self.0, &other.0),
        }
    }

    /// The items of the tuple held.
    pub fn items(&self) -> Option<Vec<Self>> {
        Some(self.0.as_tuple()?.iter().cloned().map(Self).collect())
    }
}

impl From<RcStackValue> for Entry {
    fn from(value: RcStackValue) -> Self {
        Self(value)
    }
}

impl From<Entry> for RcStackValue {
    fn from(entry: Entry) -> Self {
        entry.0
    }
}

/// Text stops with `…` after about 64 KiB or 256 levels: shared tuples and cells can unfold without bound.
impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Printer::notation(&self.0, Self::LONGEST_TEXT).0)
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Writes values until it has used its room.
pub struct Printer {
    text: String,
    room: usize,
}

impl Printer {
    const MAX_NESTING: usize = 256;

    /// An entry's text, cut at the first value that starts after `room` bytes, and whether that is all of it.
    pub fn notation(value: &RcStackValue, room: usize) -> (String, bool) {
        let mut printer = Self { text: String::new(), room };
        let is_whole = printer.value(value, 0).is_ok();
        if !is_whole {
            printer.text.push('…');
        }
        (printer.text, is_whole)
    }

    fn claim_room(&self, nesting: usize) -> fmt::Result {
        if self.text.len() > self.room || nesting > Self::MAX_NESTING { Err(fmt::Error) } else { Ok(()) }
    }

    fn value(&mut self, value: &RcStackValue, nesting: usize) -> fmt::Result {
        self.claim_room(nesting)?;
        match Held::by(value) {
            Held::Null => self.text.write_str("null"),
            Held::NaN => self.text.write_str("NaN"),
            Held::Continuation => self.text.write_str("continuation"),
            Held::Integer(integer) => write!(self.text, "{integer}"),
            Held::Slice(slice) => self.slice(slice.apply(), nesting),
            Held::Cell(cell) => {
                self.text.push_str("cell:");
                self.cell(cell.as_ref(), nesting)
            }
            Held::Builder(builder) => {
                self.text.push_str("builder:");
                self.slice(builder.as_full_slice(), nesting)
            }
            Held::Tuple(items) => {
                self.text.push('[');
                for (index, item) in items.iter().enumerate() {
                    self.text.push_str(if index == 0 { "" } else { ", " });
                    self.value(item, nesting + 1)?;
                }
                self.text.write_char(']')
            }
        }
    }

    fn cell(&mut self, cell: &DynCell, nesting: usize) -> fmt::Result {
        self.text.push_str(if cell.is_exotic() { "exotic:" } else { "" });
        self.slice(cell.as_slice_allow_exotic(), nesting)
    }

    fn slice(&mut self, slice: CellSlice<'_>, nesting: usize) -> fmt::Result {
        self.claim_room(nesting)?;
        write!(self.text, "x{{{:X}}}", slice.display_data())?;
        for (index, cell) in slice.references().enumerate() {
            self.text.push_str(if index == 0 { "(" } else { ", " });
            self.cell(cell, nesting + 1)?;
        }
        self.text.write_str(if slice.is_refs_empty() { "" } else { ")" })
    }
}
