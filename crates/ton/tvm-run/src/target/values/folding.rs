//! A short form for data that is too large to read.

use rustc_hash::FxHashSet;
use stackmark_map::target::{Kind, Value};
use stackmark_tvm::Held;
use tycho_types::cell::{CellSlice, DynCell};

use crate::Entry;

/// A longer notation is folded.
const LONGEST: usize = 120;
/// How many hex digits of a cell's data are kept: an opcode and a query id.
const DIGITS_KEPT: usize = 24;

/// `value`, which is that of `entry`. In place of a long notation, a cell has its start, its size and its hash, and a
/// slice has its bits and each reference folded.
pub(super) fn folded(entry: &Entry, mut value: Value) -> Value {
    let Some(Kind::Opaque { notation, is_whole }) = &mut value.kind else { return value };
    if notation.len() <= LONGEST && *is_whole {
        return value;
    }
    *notation = match Held::by(&entry.0) {
        Held::Cell(cell) => format!("cell:{}", summary(cell.as_ref())),
        Held::Slice(slice) if !slice.apply().is_refs_empty() => {
            let references: Vec<_> = slice.apply().references().map(summary).collect();
            format!("x{{{:X}}}({})", slice.apply().display_data(), references.join(", "))
        }
        _ => return value,
    };
    *is_whole = false;
    value
}

/// `x{0F8A7EA5…} <3 cells, 1200 bits, hash 1a2b3c4d5e6f7a8b…>`.
fn summary(cell: &DynCell) -> String {
    let data = cell.as_slice_allow_exotic();
    let (digits, (cells, bits)) = (format!("{:X}", data.display_data()), size_of(data));
    if digits.len() <= DIGITS_KEPT && cells == 1 && !cell.is_exotic() {
        return format!("x{{{digits}}}");
    }
    let (noun, hash) = (if cells == 1 { "cell" } else { "cells" }, cell.repr_hash().to_string());
    format!("x{{{digits:.DIGITS_KEPT$}…}} <{cells} {noun}, {bits} bits, hash {hash:.16}…>")
}

/// How many cells and bits there are, with a shared cell counted once, as TON's fees count them.
fn size_of(root: CellSlice<'_>) -> (usize, usize) {
    let (mut seen, mut bits) = (FxHashSet::default(), usize::from(root.size_bits()));
    let mut pending: Vec<_> = root.references().collect();
    while let Some(cell) = pending.pop() {
        if seen.insert(cell.repr_hash()) {
            bits += usize::from(cell.bit_len());
            pending.extend(cell.references());
        }
    }
    (seen.len() + 1, bits)
}
