//! Entries as TVM sees them.

use stackmark_map::target::{State, Value};
use tycho_types::cell::CellSlice;

use super::item::{Item, Node, listed, numbered};
use crate::Entry;
use crate::entry::Held;
use crate::target::scalars;

/// A tuple's children are its items. Those of a cell, a slice or a builder are its length, then its references.
pub(super) fn value(entry: &Entry, state: State, room: usize) -> Value<Node> {
    let items = |entries: Vec<Entry>| numbered(entries.into_iter().map(|entry| Item::Untyped(entry, state)));
    let tree = |data: CellSlice<'_>, hash: Option<String>| {
        let bits = ("bits".to_owned(), Item::text("int", data.size_bits(), state));
        let hash = hash.map(|hash| ("hash".to_owned(), Item::text("uint256", hash, state)));
        [bits].into_iter().chain(hash).chain(items(data.references().cloned().map(Entry::cell).collect())).collect()
    };
    let (ty, children) = match Held::by(&entry.0) {
        Held::Null => ("null", Vec::new()),
        Held::NaN | Held::Integer(_) => ("int", Vec::new()),
        Held::Continuation => ("continuation", Vec::new()),
        Held::Cell(cell) => ("cell", tree(cell.as_slice_allow_exotic(), Some(format!("0x{}", cell.repr_hash())))),
        Held::Slice(slice) => ("slice", tree(slice.apply(), None)),
        Held::Builder(builder) => ("builder", tree(builder.as_full_slice(), None)),
        Held::Tuple(entries) => ("tuple", items(entries.iter().cloned().map(Entry).collect())),
    };
    Value { ty: ty.to_owned(), state, text: Some(scalars::raw_text(entry, room)), children: listed(children) }
}
