//! Builders that hold what the source has yet to store.
//!
//! The compiler merges stores of constants that follow each other into one instruction, even across statements and
//! inlined calls. The marks between them then stand after it, where the builder has all of those constants already.

use std::ops::Range;

use cranelift_entity::EntityRef;
use stackmark_map::{Tables, TypeId, TypeKind};
use stackmark_tvm_asm::Op;

use super::{FunctionCopy, Path, SnapshotId, Walker};
use crate::producers::tolk_marks::slots::CopyId;
use crate::syntax::tolk::{Kind, Node};

/// A statement that starts with nothing but shuffles since a store.
pub(super) struct AfterStore<'a> {
    copy: CopyId,
    statement: &'a Node,
    /// From the store to the statement's mark.
    snapshots: Range<usize>,
}

fn holds_builder(tables: &Tables, ty: TypeId) -> bool {
    let kind = &tables[ty].kind;
    *kind == TypeKind::Builder || kind.embedded().into_iter().any(|inner| holds_builder(tables, inner))
}

impl<'a> Walker<'a, '_> {
    /// Takes in a word whose instructions have their snapshots.
    pub(super) fn note_store(&mut self, path: &Path<'a>, op: &Op) {
        if op.word.starts_with("ST") {
            self.latest_store = Some(self.snapshots.next_key());
        } else if path.origin_is_fresh || !op.blocks.is_empty() {
            self.latest_store = None;
        }
    }

    /// Takes in a statement whose mark has just been added.
    pub(super) fn note_statement(&mut self, copy: CopyId, statement: &'a Node) {
        let snapshots = self.latest_store.map(|store| store.index()..self.snapshots.len());
        self.after_stores.extend(snapshots.map(|snapshots| AfterStore { copy, statement, snapshots }));
    }

    /// Leaves builders without a location up to the start of each statement that may have a share in an earlier store.
    pub(super) fn hide_merged_builders(&mut self) {
        for AfterStore { copy, statement, snapshots } in std::mem::take(&mut self.after_stores) {
            if self.may_store_early(&self.copies[copy], statement) {
                let tables = &*self.tables;
                for snapshot in snapshots.map(SnapshotId::new) {
                    self.snapshots[snapshot].pieces.retain(|piece| !holds_builder(tables, tables[piece.variable].ty));
                }
            }
        }
    }

    /// Whether a statement has a store without an instruction of its own, or one that may start with constants.
    fn may_store_early(&self, copy: &FunctionCopy<'a>, statement: &'a Node) -> bool {
        let mut pending = vec![statement];
        while let Some(node) = pending.pop() {
            let callee = node.callee_name().filter(|_| node.kind == Kind::Call);
            if let Some((callee, name)) =
                callee.and_then(|callee| Some((callee, callee.name(copy.outline.file.text())?)))
                && name.starts_with("store")
            {
                let has_instruction = copy.executed.contains(&callee.range) || copy.executed.contains(&node.range);
                let is_inlined =
                    || self.copies.values().any(|other| other.call.is_some_and(|call| std::ptr::eq(call, node)));
                if name == "storeAny" || !has_instruction && !is_inlined() {
                    return true;
                }
            }
            pending.extend(
                node.children.iter().filter(|child| !matches!(child.kind, Kind::Block | Kind::Arm | Kind::Lambda)),
            );
        }
        false
    }
}
