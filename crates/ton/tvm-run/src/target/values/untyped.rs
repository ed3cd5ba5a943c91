//! Entries as TVM sees them.

use stackmark_map::target::{Kind, State, Value};
use stackmark_tvm::Held;
use tycho_types::cell::{CellSlice, HashBytes};

use super::item::{Item, listed, numbered, sequence};
use crate::Entry;
use crate::target::scalars;

/// A tuple's children are its items. Those of a cell, a slice or a builder are its length, then its references.
pub(super) fn value(entry: &Entry, state: State, room: usize) -> Value {
    let items = |entries: Vec<Entry>| numbered(entries.into_iter().map(|entry| Item::Untyped(entry, state)));
    let tree = |data: CellSlice<'_>, hash: Option<&HashBytes>| {
        let bits = ("bits".to_owned(), Item::scalar("int", Kind::integer(data.size_bits()), state));
        let hash = hash.map(|hash| ("hash".to_owned(), Item::hash(hash, state)));
        [bits].into_iter().chain(hash).chain(items(data.references().cloned().map(Entry::cell).collect())).collect()
    };
    let (ty, children) = match Held::by(&entry.0) {
        Held::Null => ("null", Vec::new()),
        Held::NaN | Held::Integer(_) => ("int", Vec::new()),
        Held::Continuation => ("continuation", Vec::new()),
        Held::Cell(cell) => ("cell", tree(cell.as_slice_allow_exotic(), Some(cell.repr_hash()))),
        Held::Slice(slice) => ("slice", tree(slice.apply(), None)),
        Held::Builder(builder) => ("builder", tree(builder.as_full_slice(), None)),
        Held::Tuple(entries) => return sequence("tuple", items(entries.iter().cloned().map(Entry).collect()), state),
    };
    Value { ty: ty.to_owned(), state, kind: Some(scalars::untyped(entry, room)), children: listed(children) }
}
