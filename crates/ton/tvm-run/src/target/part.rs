//! One tree of code in a program: the program's own, or one that it reaches only when it runs.

use stackmark_map::{Position, UnitId};
use stackmark_tvm_asm::{CodeTree, Listing, NodeId, Place, Row};
use tycho_types::cell::{Cell, CellBuilder, CellSliceRange, HashBytes};

use super::program::ProgramError;

/// A tree of code, in which no cell occurs twice in memory or is shared with anything else.
#[derive(Debug)]
pub(super) struct Part {
    pub tree: CodeTree,
    pub listing: Listing,
    /// What runs of the root. Only a blessed slice or a dictionary's value is less than all of it.
    pub range: CellSliceRange,
    /// The unit of its root. Those of its other cells follow in preorder.
    pub first_unit: UnitId,
}

impl Part {
    pub fn new(root: &Cell, range: CellSliceRange, first_unit: UnitId) -> Result<Self, ProgramError> {
        let tree = CodeTree::new(&unshared(&CodeTree::new(root)?)?)?;
        Ok(Self { listing: Listing::of_part(&tree, range)?, tree, range, first_unit })
    }

    /// The hash of its code, if that is a whole cell, as the code of a compiled program is.
    pub fn code_hash(&self) -> Option<&HashBytes> {
        let root = self.tree.root();
        self.range.is_full(root.as_ref()).then(|| root.repr_hash())
    }

    pub fn unit(&self, node: NodeId) -> UnitId {
        UnitId(self.first_unit.0 + node.0)
    }

    pub fn cell(&self, unit: UnitId) -> Option<&Cell> {
        self.tree.get(NodeId(unit.0.checked_sub(self.first_unit.0)?))
    }

    pub fn position(&self, place: Place) -> Position {
        Position { unit: self.unit(place.node), offset: place.offset.0.into(), end: place.end }
    }

    /// Its rows in reading order, each with its position in the program.
    pub fn rows(&self) -> impl Iterator<Item = (Position, &Row)> {
        self.listing.rows.iter().map(|row| (self.position(row.place), row))
    }
}

fn unshared(tree: &CodeTree) -> Result<Cell, ProgramError> {
    let mut copies = vec![Cell::default(); tree.len()];
    for node in tree.nodes().rev() {
        let mut copy = CellBuilder::new();
        copy.set_exotic(tree.cell(node).is_exotic());
        copy.store_cell_data(tree.cell(node))?;
        for child in tree.children(node) {
            copy.store_reference(copies[child.0 as usize].clone())?;
        }
        copies[node.0 as usize] = copy.build()?;
    }
    Ok(copies.swap_remove(NodeId::ROOT.0 as usize))
}
