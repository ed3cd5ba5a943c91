//! A dictionary's entries by their place in key order, without reading those before them.
//!
//! The size of each subtree is remembered by its hash. A dictionary that the program changes shares all but one path
//! with its former self, so it is counted again in the time of that path.

use std::cell::RefCell;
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
