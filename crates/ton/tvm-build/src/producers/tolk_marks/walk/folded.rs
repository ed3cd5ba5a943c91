//! Decisions that one copy of a function does not test.
//!
//! Constant arguments let the compiler fold a decision in one inlined copy and keep it in another. Coverage adds up all
//! copies, so the folded one must count its arm too. A statement's arm follows from the block that the copy enters. An
//! expression's arms may have no marks at all, so the map lists such a decision as unplaced.

use std::collections::{HashMap, HashSet};

use stackmark_map::{DecisionKind, MarkKind};

use super::{Path, Walked, Walker};
use crate::syntax::tolk::{Kind, Node};

impl<'a> Walker<'a, '_> {
    /// `part`, a block or an `else if`, of the open `statement` is about to be opened.
    pub(super) fn enter_folded(&mut self, path: &mut Path<'a>, statement: &'a Node, part: &'a Node) -> Walked {
        let is_body = statement.child(1).is_some_and(|body| std::ptr::eq(body, part));
        match statement.kind {
            Kind::If => self.folded_arm(path, DecisionKind::Conditional, statement, u32::from(!is_body)),
            Kind::While | Kind::Repeat => self.folded_arm(path, DecisionKind::Loop, statement, 0),
            _ => Ok(()),
        }
    }

    /// The open `statement` is about to be closed. The compiler marks every block that is not empty, so none has run.
    pub(super) fn leave_folded(&mut self, path: &mut Path<'a>, statement: &'a Node) -> Walked {
        let has_marks = |index| statement.child(index).is_some_and(|block| !block.children.is_empty());
        match (statement.kind, has_marks(1), has_marks(2)) {
            (Kind::If, true, false) => self.folded_arm(path, DecisionKind::Conditional, statement, 1),
            (Kind::If, false, true) => self.folded_arm(path, DecisionKind::Conditional, statement, 0),
            (Kind::While | Kind::Repeat, ..) => self.folded_arm(path, DecisionKind::Loop, statement, 1),
            (Kind::Assert, ..) => self.folded_arm(path, DecisionKind::Assert, statement, 0),
            _ => Ok(()),
        }
    }

    /// Marks the one arm that this copy takes, unless it has a mark for the decision already.
    fn folded_arm(&mut self, path: &mut Path<'a>, kind: DecisionKind, statement: &'a Node, index: u32) -> Walked {
        let copy = &self.copies[path.frame()?.copy];
        if !copy.is_specialized || copy.decided.contains(&statement.range) {
            return Ok(());
        }
        self.arm(path, kind, statement, index, copy.outline.file.bytes(&statement.range)).map(drop)
    }

    /// Lists the decisions that some copy reaches without a mark for the arm that it takes.
    pub(super) fn list_unplaced(&mut self) {
        self.list_unmarked();
        self.drop_arms_that_do_not_add_up();
        let mut folded = Vec::new();
        for copy in self.copies.values().filter(|copy| copy.is_specialized) {
            let reached = copy.started.iter().flat_map(|statement| own_choices(statement));
            folded.extend(reached.filter(|it| !copy.decided.contains(&it.range)).map(|it| (copy.outline.file, it)));
        }
        for (file, choice) in folded {
            // Even if no copy tests it here, one in another contract may.
            let kind = if choice.kind == Kind::Ternary { DecisionKind::Ternary } else { DecisionKind::ShortCircuit };
            let decision = self.decision(file, kind, choice);
            self.tables.unplaced.push(self.tables[decision].span);
        }
        self.tables.unplaced.sort_by_key(|span| (span.file, span.start, span.end));
        self.tables.unplaced.dedup();
    }

    /// Arms that may be swapped cannot be added to those of a copy that was compiled apart, and may be the other way
    /// round.
    fn drop_arms_that_do_not_add_up(&mut self) {
        let specialized = self.copies.values().filter(|copy| copy.is_specialized);
        let mut copies_of = HashMap::new();
        for copy in specialized {
            for range in &copy.decided {
                *copies_of.entry(copy.outline.file.bytes(range)).or_insert(0) += 1;
            }
        }
        let is_repeated = |bytes| copies_of.get(bytes).is_some_and(|&copies| copies > 1);
        let repeated: HashSet<_> = self.decisions.iter().filter(|it| is_repeated(it.0)).map(|it| *it.1).collect();
        for mark in &mut self.tables.marks {
            if let Some(arm) = mark.arm.take_if(|arm| arm.may_be_swapped && repeated.contains(&arm.decision)) {
                mark.kind = MarkKind::Expression;
                self.tables.unplaced.push(self.tables.decisions[arm.decision.index()].span);
            }
        }
    }
}

/// The expressions that choose in a statement, but not in the statements within it.
pub(super) fn own_choices(statement: &Node) -> Vec<&Node> {
    let (mut choices, mut pending) = (Vec::new(), vec![statement]);
    while let Some(node) = pending.pop() {
        if matches!(node.kind, Kind::Ternary | Kind::And | Kind::Or | Kind::Coalesce) {
            choices.push(node);
        }
        let is_own = |child: &&Node| !matches!(child.kind, Kind::Block | Kind::Arm | Kind::If | Kind::Lambda);
        pending.extend(node.children.iter().filter(is_own));
    }
    choices
}
