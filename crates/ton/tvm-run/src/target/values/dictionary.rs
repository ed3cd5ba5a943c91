//! A dictionary's entries by their place in key order, without reading those before them.
//!
//! The size of each subtree is remembered by its hash. A dictionary that the program changes shares all but one path
//! with its former self, so it is counted again in the time of that path.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::ops::Range;

use rustc_hash::FxHashMap;
use stackmark_tvm::Label;
use tycho_types::cell::{Cell, CellBuilder, CellFamily, CellSlice, DynCell, HashBytes};

/// The most entries that a dictionary may have. Only one whose subtrees are shared can pass it.
const MAX_ENTRIES: u32 = i32::MAX as u32;

/// How many sizes are kept from one dictionary to the next.
const REMEMBERED: usize = 1 << 17;

/// How many entries lie under each fork, by its hash and the bits of key that are left there.
#[derive(Default)]
pub(in crate::target) struct Sizes(RefCell<FxHashMap<(HashBytes, u16), u32>>);

/// A dictionary that is well formed throughout, and not empty.
#[derive(Clone)]
pub(super) struct Dictionary {
    root: Cell,
    key_bits: u16,
    /// Whether keys that open with a 1 come first.
    signed: bool,
    len: usize,
}

/// What follows a node's label.
enum Below<'a> {
    Leaf(CellSlice<'a>),
    /// The two halves, and the bits of key that are left in each.
    Fork([&'a DynCell; 2], u16),
}

/// A node with all the bits of key down to the end of its label.
struct Subtree<'a> {
    key: CellBuilder,
    below: Below<'a>,
}

/// A key with its value in each of two dictionaries.
pub(super) struct Unequal<'a> {
    pub key: CellBuilder,
    pub values: [Option<CellSlice<'a>>; 2],
}

impl Below<'_> {
    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Leaf(own), Self::Leaf(other)) => own.contents_eq(other) == Ok(true),
            (Self::Fork(own, _), Self::Fork(others, _)) => own == others,
            _ => false,
        }
    }
}

impl<'a> Subtree<'a> {
    /// `key` has the bits above the node, and `left` more are to come.
    fn read(node: &'a DynCell, left: u16, mut key: CellBuilder) -> Option<Self> {
        let below = read_node(node, left, &mut key)?;
        Some(Self { key, below })
    }
}

impl Dictionary {
    pub(super) fn open(root: &Cell, key_bits: u16, signed: bool, sizes: &Sizes) -> Option<Self> {
        if sizes.0.borrow().len() > REMEMBERED {
            sizes.0.take();
        }
        let len = sizes.of(root.as_ref(), key_bits)? as usize;
        Some(Self { root: root.clone(), key_bits, signed, len })
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn key_bits(&self) -> u16 {
        self.key_bits
    }

    /// The keys and values at these places.
    pub(super) fn page(&self, page: Range<usize>, sizes: &Sizes) -> impl Iterator<Item = (CellBuilder, CellSlice<'_>)> {
        (page.start..page.end.min(self.len)).map_while(move |index| self.nth(index, sizes))
    }

    pub(super) fn get(&self, key: CellSlice<'_>) -> Option<CellSlice<'_>> {
        tycho_types::dict::dict_get(Some(&self.root), self.key_bits, key, Cell::empty_context()).ok()?
    }

    /// The first `most` keys whose values differ between two dictionaries with keys of one length, with each value.
    /// Subtrees that both have are not read.
    pub(super) fn differences<'a>(sides: [Option<&'a Self>; 2], most: usize) -> Vec<Unequal<'a>> {
        let root = |side: &'a Self| Subtree::read(side.root.as_ref(), side.key_bits, CellBuilder::new());
        // Each holds what is still to be compared, with the lowest keys on top.
        let mut pending = sides.map(|side| Vec::from_iter(side.and_then(root)));
        let mut found = Vec::new();
        while found.len() < most {
            // Take the subtree that starts first, or the wider one, or both if they span the same keys.
            let taken = match [&pending[0], &pending[1]].map(|side| side.last()) {
                [None, None] => break,
                [Some(old), Some(new)] => {
                    let order = old.key.as_full_slice().lex_cmp(&new.key.as_full_slice()).unwrap_or(Ordering::Equal);
                    [order.is_le(), order.is_ge()]
                }
                [old, new] => [old.is_some(), new.is_some()],
            };
            let subtrees = [0, 1].map(|side| pending[side].pop_if(|_| taken[side]));
            if let [Some(old), Some(new)] = &subtrees
                && old.below.is_same(&new.below)
            {
                continue;
            }
            let mut unequal = None;
            for (side, Subtree { key, below }) in
                subtrees.into_iter().enumerate().filter_map(|(at, it)| Some((at, it?)))
            {
                match below {
                    Below::Leaf(value) => {
                        unequal.get_or_insert(Unequal { key, values: [None; 2] }).values[side] = Some(value)
                    }
                    Below::Fork(halves, rest) => {
                        for bit in [true, false] {
                            let mut key = key.clone();
                            let half = key
                                .store_bit(bit)
                                .ok()
                                .and_then(|()| Subtree::read(halves[usize::from(bit)], rest, key));
                            pending[side].extend(half);
                        }
                    }
                }
            }
            found.extend(unequal);
        }
        found
    }

    fn nth(&self, mut index: usize, sizes: &Sizes) -> Option<(CellBuilder, CellSlice<'_>)> {
        let (mut key, mut node, mut left) = (CellBuilder::new(), self.root.as_ref(), self.key_bits);
        loop {
            let (halves, rest) = match read_node(node, left, &mut key)? {
                Below::Leaf(value) => return Some((key, value)),
                Below::Fork(halves, rest) => (halves, rest),
            };
            let mut bit = self.signed && key.size_bits() == 0;
            if let Some(beyond) = index.checked_sub(sizes.of(halves[usize::from(bit)], rest)? as usize) {
                (index, bit) = (beyond, !bit);
            }
            key.store_bit(bit).ok()?;
            (node, left) = (halves[usize::from(bit)], rest);
        }
    }
}

impl Sizes {
    /// `None` if the subtree is malformed or too large. The recursion is no deeper than a key is long.
    fn of(&self, node: &DynCell, left: u16) -> Option<u32> {
        let name = (*node.repr_hash(), left);
        if let Some(size) = self.0.borrow().get(&name) {
            return Some(*size);
        }
        let Below::Fork([zero, one], rest) = read_node(node, left, &mut CellBuilder::new())? else { return Some(1) };
        let size = Some(self.of(zero, rest)? + self.of(one, rest)?).filter(|size| *size <= MAX_ENTRIES)?;
        self.0.borrow_mut().insert(name, size);
        Some(size)
    }
}

/// Appends a node's label to `key`, of which `left` bits are still to come.
fn read_node<'a>(node: &'a DynCell, left: u16, key: &mut CellBuilder) -> Option<Below<'a>> {
    let mut data = node.as_slice().ok()?;
    let label = Label::read(&mut data, left).ok()?;
    key.store_slice_data(label.in_cell(node)).ok()?;
    match left - label.bits() {
        0 => Some(Below::Leaf(data)),
        rest if data.is_data_empty() && data.size_refs() == 2 => {
            Some(Below::Fork([data.get_reference(0).ok()?, data.get_reference(1).ok()?], rest - 1))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use tycho_types::dict::Dict;

    use super::*;

    fn dictionary(entries: &BTreeMap<u16, u8>) -> Option<Dictionary> {
        let root = Dict::try_from_btree(entries).unwrap().into_root()?;
        Dictionary::open(&root, 16, false, &Sizes::default())
    }

    #[test]
    fn the_differences_are_those_of_the_entries() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            // A mask gives keys with long common runs, and so labels of every length.
            let mask = random.u16(..);
            let before: BTreeMap<_, _> =
                (0..random.usize(..20)).map(|_| (random.u16(..) & mask, random.u8(..3))).collect();
            let mut after = before.clone();
            after.retain(|_, _| random.u8(..6) > 0);
            after.extend((0..random.usize(..4)).map(|_| (random.u16(..) & mask, random.u8(..3))).collect::<Vec<_>>());

            let both = |key: &u16| (*key, [&before, &after].map(|side| side.get(key).copied()));
            let mut expected: BTreeMap<_, _> = before.keys().chain(after.keys()).map(both).collect();
            expected.retain(|_, [old, new]| old != new);

            let sides = [&before, &after].map(dictionary);
            let read = |Unequal { key, values }: Unequal<'_>| {
                (key.as_full_slice().get_u16(0).unwrap(), values.map(|value| Some(value?.get_u8(0).unwrap())))
            };
            let found = Dictionary::differences([sides[0].as_ref(), sides[1].as_ref()], usize::MAX);
            assert_eq!(Vec::from_iter(found.into_iter().map(read)), Vec::from_iter(expected));
        }
    }
}
