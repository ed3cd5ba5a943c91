//! Everything in a tree that can run, in reading order.

use std::ops::Range;

use tycho_types::cell::{CellSlice, CellSliceRange};

use crate::decode::{DecodeError, take};
use crate::dictionary::{Dictionary, Keys};
use crate::limits::{LimitError, deeper, descend};
use crate::place::{NodeId, Place};
use crate::table::{Payload, Role};
use crate::tree::CodeTree;

/// Every instruction that is reachable as code, and every end of a continuation's bits.
///
/// A continuation's rows follow the instruction that holds it. Cells that code only pushes as data have no rows, nor
/// have exotic cells.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// In reading order.
    pub rows: Vec<Row>,
    /// The values of dictionaries that the code jumps into, in reading order.
    pub methods: Vec<Method>,
    /// Whether it may run code that has no rows here: a library, a slice that it blesses, or a dictionary's value.
    pub may_run_other_code: bool,
}

/// A value of a method dictionary.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Method {
    /// Its key.
    pub id: i64,
    /// Whether the keys of its dictionary are ids of methods. Otherwise it is a case in a table of jumps.
    pub is_by_method_id: bool,
    /// The place of its first row: the leaf cell, just after the label.
    pub entry: Place,
    /// Its part of [`Listing::rows`].
    pub rows: Range<usize>,
}

/// One step that TVM can take.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// Where it is.
    pub place: Place,
    /// How many continuations enclose its own: 0 in the root's code, 1 in a method. An implicit jump adds none.
    pub depth: u16,
    /// The id of the innermost method that holds it.
    pub method: Option<i64>,
    /// What it is.
    pub kind: RowKind,
    /// Its length in bits; 0 for an end.
    pub bits: u16,
    /// The mnemonic, or `implicit RET`, `implicit JMPREF` or `invalid`.
    pub mnemonic: &'static str,
    /// One line of Fift with bodies left out, or what is wrong with invalid code.
    pub text: String,
}

/// What happens at a [`Row`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowKind {
    /// An instruction runs.
    Instruction,
    /// The bits and references have run out: an implicit `RET`.
    Return,
    /// The bits have run out: an implicit `JMPREF` to this node.
    Jump(NodeId),
    /// The rest of the continuation's bits are no instruction.
    Invalid,
}

impl Listing {
    /// Lists the code of a tree.
    pub fn of(tree: &CodeTree) -> Result<Self, LimitError> {
        Self::of_part(tree, CellSliceRange::full(tree.root().as_ref()))
    }

    /// Lists the code that starts as this part of the tree's root, such as a slice that `BLESS` was given.
    pub fn of_part(tree: &CodeTree, part: CellSliceRange) -> Result<Self, LimitError> {
        let mut lister = Lister { tree, listing: Self::default(), method: None, has_pushed_methods: false };
        if lister.code(NodeId::ROOT).is_some() {
            lister.continuation(NodeId::ROOT, part.apply_allow_exotic(tree.root()), 0, 0)?;
        }
        Ok(lister.listing)
    }
}

struct Lister<'a> {
    tree: &'a CodeTree,
    listing: Listing,
    method: Option<i64>,
    /// Whether the latest instruction pushed a dictionary whose values are listed.
    has_pushed_methods: bool,
}

impl<'a> Lister<'a> {
    /// The code of a cell that is run. An exotic one has none, but may stand for a library.
    fn code(&mut self, node: NodeId) -> Option<CellSlice<'a>> {
        let code = self.tree.code(node);
        self.listing.may_run_other_code |= code.is_none();
        code
    }

    fn cell(&mut self, node: NodeId, depth: u16) -> Result<(), LimitError> {
        self.code(node).map_or(Ok(()), |code| self.continuation(node, code, 0, depth))
    }

    fn note_way_out(&mut self, mnemonic: &str) {
        let is_listed_jump = std::mem::take(&mut self.has_pushed_methods);
        let runs_slice = mnemonic.starts_with("BLESS") || mnemonic.starts_with("RUNVM");
        let runs_value = ["GETJMP", "GETEXEC", "DICTSWITCH"].iter().any(|part| mnemonic.contains(part));
        self.listing.may_run_other_code |= runs_slice || (runs_value && !is_listed_jump);
    }

    fn continuation(&mut self, node: NodeId, code: CellSlice<'a>, inline: u8, depth: u16) -> Result<(), LimitError> {
        descend(|| {
            let mut next = self.bits(node, code, inline, depth)?;
            while let Some((node, code)) = next.and_then(|node| Some((node, self.code(node)?))) {
                next = self.bits(node, code, 0, depth)?;
            }
            Ok(())
        })
    }

    /// Lists the part of a continuation that is in one cell, and returns the cell that it goes on in.
    fn bits(
        &mut self,
        node: NodeId,
        mut code: CellSlice<'a>,
        inline: u8,
        depth: u16,
    ) -> Result<Option<NodeId>, LimitError> {
        let (tree, method) = (self.tree, self.method);
        let row = |place, kind, bits, mnemonic, text| Row { place, depth, method, kind, bits, mnemonic, text };
        loop {
            let place = Place::instruction(node, code.offset_bits());
            let instruction = match take(&mut code) {
                Ok(instruction) => instruction,
                Err(DecodeError::End) => break,
                Err(error) => {
                    let invalid = row(place, RowKind::Invalid, code.size_bits(), "invalid", error.to_string());
                    self.listing.rows.push(invalid);
                    return Ok(None);
                }
            };
            let mut text = String::new();
            instruction.write(&mut text);
            self.listing.rows.push(row(place, RowKind::Instruction, instruction.bits(), instruction.mnemonic(), text));
            self.note_way_out(instruction.mnemonic());
            match instruction.form.payload {
                Payload::Body(_) => self.continuation(node, instruction.payload, inline + 1, deeper(depth)?)?,
                Payload::Refs(Role::Code, _) => {
                    for &child in tree.children_in(node, &instruction.payload) {
                        self.cell(child, deeper(depth)?)?;
                    }
                }
                Payload::Refs(Role::Dictionary, _) => {
                    if let Some(dictionary) = Dictionary::of_code(tree, node, &instruction, &code) {
                        self.methods(dictionary, deeper(depth)?)?;
                        self.has_pushed_methods = true;
                    }
                }
                _ => {}
            }
        }
        let next = tree.children_in(node, &code).first().copied();
        let (kind, name) = next.map_or((RowKind::Return, "implicit RET"), |to| (RowKind::Jump(to), "implicit JMPREF"));
        self.listing.rows.push(row(Place::end_of(node, code.offset_bits(), inline), kind, 0, name, name.to_owned()));
        Ok(next)
    }

    fn methods(&mut self, dictionary: Dictionary<'a>, depth: u16) -> Result<(), LimitError> {
        let (outer, is_by_method_id) = (self.method, dictionary.keys == Keys::METHODS);
        for leaf in dictionary.leaves {
            let (start, index) = (self.listing.rows.len(), self.listing.methods.len());
            self.method = Some(leaf.key);
            self.continuation(leaf.node, leaf.code, 0, depth)?;
            let Listing { rows, methods, .. } = &mut self.listing;
            let method = Method { id: leaf.key, is_by_method_id, entry: rows[start].place, rows: start..rows.len() };
            methods.insert(index, method);
        }
        self.method = outer;
        Ok(())
    }
}
