//! Counting distinct cells, which is what TON charges for and sets limits on.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use tycho_types::cell::{Cell, CellFamily, CellType, DynCell, HashBytes};
use tycho_types::dict::build_dict_from_sorted_iter;
use tycho_types::error::Error;
use tycho_types::models::StorageUsedShort;
use tycho_types::num::VarUint56;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Size {
    pub cells: u64,
    pub bits: u64,
}

impl Size {
    /// With one more cell of so many bits.
    pub fn with_root(self, bits: u16) -> Self {
        Self { cells: self.cells + 1, bits: self.bits + u64::from(bits) }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { cells: self.cells + other.cells, bits: self.bits + other.bits }
    }
}

impl From<Size> for StorageUsedShort {
    fn from(size: Size) -> Self {
        Self { cells: VarUint56::new(size.cells), bits: VarUint56::new(size.bits) }
    }
}

/// The distinct cells under some roots, those included.
#[derive(Default)]
pub(super) struct Census<'a> {
    pub size: Size,
    /// The most Merkle proofs and updates on one path.
    pub merkle_depth: u8,
    seen: FxHashMap<&'a HashBytes, Seen>,
}

#[derive(Clone, Copy)]
struct Seen {
    /// From the roots and from distinct cells.
    references: u32,
    merkle_depth: u8,
}

/// A cell whose references are being counted.
struct Open<'a> {
    cell: &'a DynCell,
    next_reference: u8,
    merkle_depth_below: u8,
}

impl<'a> Census<'a> {
    /// It stops at the first cell past `max_cells`.
    pub fn of(roots: impl IntoIterator<Item = &'a DynCell>, max_cells: u64) -> Self {
        let mut census = Self::default();
        // Cells that were read from a file can be too deep to recurse on.
        let mut path: Vec<Open<'a>> = Vec::new();
        let mut roots = roots.into_iter();
        while census.size.cells <= max_cells {
            let next = match path.last_mut() {
                Some(open) => {
                    open.next_reference += 1;
                    open.cell.reference(open.next_reference - 1)
                }
                None => roots.next(),
            };
            let finished_depth = match next {
                Some(cell) => match census.meet(cell) {
                    Some(known_depth) => known_depth,
                    None => {
                        path.push(Open { cell, next_reference: 0, merkle_depth_below: 0 });
                        continue;
                    }
                },
                None => match path.pop() {
                    Some(open) => census.close(&open),
                    None => break,
                },
            };
            let above = path.last_mut().map_or(&mut census.merkle_depth, |parent| &mut parent.merkle_depth_below);
            *above = finished_depth.max(*above);
        }
        census
    }

    /// Counts a reference to a cell. Returns its Merkle depth if it was met before.
    fn meet(&mut self, cell: &'a DynCell) -> Option<u8> {
        match self.seen.entry(cell.repr_hash()) {
            Entry::Occupied(mut seen) => {
                seen.get_mut().references += 1;
                Some(seen.get().merkle_depth)
            }
            Entry::Vacant(unseen) => {
                unseen.insert(Seen { references: 1, merkle_depth: 0 });
                self.size = self.size.with_root(cell.bit_len());
                None
            }
        }
    }

    fn close(&mut self, open: &Open<'a>) -> u8 {
        let is_merkle = matches!(open.cell.cell_type(), CellType::MerkleProof | CellType::MerkleUpdate);
        let depth = open.merkle_depth_below.saturating_add(is_merkle.into());
        if depth > 0
            && let Some(seen) = self.seen.get_mut(open.cell.repr_hash())
        {
            seen.merkle_depth = depth;
        }
        depth
    }

    /// The hash of the dictionary that has, under each cell's hash, its count of references and its Merkle depth.
    pub fn dictionary_hash(&self) -> Result<HashBytes, Error> {
        let mut entries: Vec<_> = self.seen.iter().map(|(&&hash, &seen)| (hash, seen)).collect();
        entries.sort_unstable_by_key(|&(hash, _)| hash);
        let value = |seen: Seen| (seen.references, seen.merkle_depth & 2 != 0, seen.merkle_depth & 1 != 0);
        let entries = entries.into_iter().map(|(hash, seen)| (hash, value(seen)));
        let root = build_dict_from_sorted_iter(entries, Cell::empty_context())?;
        Ok(root.map_or(HashBytes::ZERO, |root| *root.repr_hash()))
    }
}
