//! The smallest parts in which two values differ.
//!
//! Cells with one hash are the same and are not opened, so the work is that of the change, and not of the storage.

use stackmark_map::target::State::Live;
use stackmark_map::target::{Aggregate, Key, Kind, Value};
use stackmark_tvm::Held;
use tycho_types::cell::{Cell, CellBuilder};

use super::item::{Branch, Item, RAW_CELL, Viewer};
use super::maps::TypedMap;
use crate::Entry;

/// How many differences are listed.
const MAX_DIFFERENCES: usize = 1000;
/// How many fields and keys a path may have. A deeper difference is that of the whole value there.
const MAX_PATH: usize = 32;

/// One part, before and after.
pub(super) struct Difference {
    pub path: Vec<Key>,
    pub before: Option<Value>,
    pub after: Option<Value>,
}

/// The differences that are found so far.
pub(super) struct Changes<'a> {
    viewer: Viewer<'a>,
    /// The way to the parts that are being compared.
    path: Vec<Key>,
    /// How many typed cells that way leads through.
    cells: usize,
    pub found: Vec<Difference>,
    pub has_more: bool,
}

impl<'a> Changes<'a> {
    pub fn new(viewer: Viewer<'a>) -> Self {
        Self { viewer, path: Vec::new(), cells: 0, found: Vec::new(), has_more: false }
    }

    /// Storage that is new, or gone, is listed by its fields.
    pub fn compare_storage(&mut self, before: Option<&Item>, after: Option<&Item>) {
        let [old, new] = [before, after].map(|item| item.map(|item| self.viewer.value(item)));
        match (old.as_ref().map(branch_of), new.as_ref().map(branch_of)) {
            (None, Some(Some(Branch::Listed(fields)))) => self.compare_listed(&[], fields),
            (Some(Some(Branch::Listed(fields))), None) => self.compare_listed(fields, &[]),
            _ => self.compare(before, after),
        }
    }

    /// Data of no known type differs in the bits of its root, and in each of its references.
    pub fn compare_raw(&mut self, before: Option<&Cell>, after: Option<&Cell>) {
        let [before, after] = [before, after].map(|cell| cell.map(raw_parts).unwrap_or_default());
        self.compare_listed(&before, &after);
    }

    fn compare(&mut self, before: Option<&Item>, after: Option<&Item>) {
        if self.has_more || before.zip(after).is_some_and(|(before, after)| is_same(before, after)) {
            return;
        }
        let [before, after] = [before, after].map(|item| item.map(|item| self.viewer.value(item)));
        if let (Some(old), Some(new)) = (&before, &after)
            && old.kind == new.kind
            && self.path.len() + self.cells < MAX_PATH
            && self.compare_children(old, new)
        {
            return;
        }
        if self.found.len() == MAX_DIFFERENCES {
            self.has_more = true;
        } else {
            self.found.push(Difference { path: self.path.clone(), before, after });
        }
    }

    /// Compares the parts of two values of one kind, and tells whether they have such parts.
    fn compare_children(&mut self, before: &Value, after: &Value) -> bool {
        let Some(Kind::Aggregate(aggregate)) = &after.kind else { return false };
        let (before, after) = (branch_of(before), branch_of(after));
        match (aggregate, before, after) {
            (Aggregate::Map, ..) => self.compare_maps(map_in(before), map_in(after)),
            (_, Some(Branch::Cell { content: old, .. }), Some(Branch::Cell { content: new, .. })) => {
                self.cells += 1;
                self.compare(Some(old), Some(new));
                self.cells -= 1;
            }
            _ => self.compare_listed(listed_in(before), listed_in(after)),
        }
        true
    }

    /// Both lists have the same names, as far as the shorter goes.
    fn compare_listed(&mut self, before: &[(String, Item)], after: &[(String, Item)]) {
        let longer = if before.len() > after.len() { before } else { after };
        for (place, (name, _)) in longer.iter().enumerate().filter(|(_, (name, _))| name != RAW_CELL) {
            let [old, new] = [before, after].map(|items| items.get(place).map(|(_, item)| item));
            self.compare_at(Key::Name(name.clone()), old, new);
        }
    }

    fn compare_maps(&mut self, before: Option<&TypedMap>, after: Option<&TypedMap>) {
        for (key, old, new) in TypedMap::differences(self.viewer, before, after, MAX_DIFFERENCES + 1) {
            self.compare_at(Key::Value(key.into()), old.as_ref(), new.as_ref());
        }
    }

    fn compare_at(&mut self, key: Key, before: Option<&Item>, after: Option<&Item>) {
        self.path.push(key);
        self.compare(before, after);
        self.path.pop();
    }
}

fn branch_of(value: &Value) -> Option<&Branch> {
    value.children.as_ref()?.node.get()
}

/// An empty map has no branch.
fn map_in(branch: Option<&Branch>) -> Option<&TypedMap> {
    if let Some(Branch::Map(map)) = branch { Some(map) } else { None }
}

/// Nor has an empty list.
fn listed_in(branch: Option<&Branch>) -> &[(String, Item)] {
    if let Some(Branch::Listed(items)) = branch { items } else { &[] }
}

fn raw_parts(cell: &Cell) -> Vec<(String, Item)> {
    let mut bits = CellBuilder::new();
    let bits = bits.store_cell_data(cell).and_then(|()| bits.build()).map_or_else(|_| Entry::null(), Entry::slice);
    let mut parts = vec![("bits".to_owned(), Item::Untyped(bits, Live))];
    for (index, reference) in cell.references().cloned().enumerate() {
        parts.push((format!("ref{index}"), Item::Untyped(Entry::cell(reference), Live)));
    }
    parts
}

fn is_same(a: &Item, b: &Item) -> bool {
    match (a, b) {
        (Item::Typed { ty, slots, .. }, Item::Typed { ty: other_ty, slots: others, .. }) => {
            let mut pairs = slots.iter().flatten().zip(others.iter().flatten());
            ty == other_ty && pairs.all(|((own, _), (other, _))| has_same_contents(own, other))
        }
        (Item::Untyped(own, _), Item::Untyped(other, _)) => has_same_contents(own, other),
        _ => false,
    }
}

fn has_same_contents(a: &Entry, b: &Entry) -> bool {
    // A list is pairs within pairs, and as deep as it is long.
    let mut pending = vec![(&a.0, &b.0)];
    while let Some((a, b)) = pending.pop() {
        let is_same = match (Held::by(a), Held::by(b)) {
            (Held::Tuple(own), Held::Tuple(others)) => {
                pending.extend(own.iter().zip(others));
                own.len() == others.len()
            }
            (Held::Slice(own), Held::Slice(other)) => own.apply().contents_eq(&other.apply()) == Ok(true),
            _ => Entry(a.clone()).is_same(&Entry(b.clone())),
        };
        if !is_same {
            return false;
        }
    }
    true
}
