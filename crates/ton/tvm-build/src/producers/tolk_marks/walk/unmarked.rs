//! Source that runs and leaves no mark, so that the map must list it as unplaced.

use stackmark_map::ScopeKind;

use super::Walker;
use crate::producers::tolk_source::loaders::list_loaders;
use crate::producers::tolk_source::outline::{may_leave_no_mark, sequence};
use crate::syntax::tolk::Kind;

impl Walker<'_, '_> {
    pub(super) fn list_unmarked(&mut self) {
        list_loaders(self.program.sources, self.tables);
        self.list_absorbed_returns();
        self.list_silent_arms();
    }

    /// The compiler moves a bare `return` into the arms of a choice that is inlined just before it, and marks it in none.
    fn list_absorbed_returns(&mut self) {
        let mut calls = Vec::new();
        for copy in self.copies.values().filter(|copy| copy.is_in_place) {
            if copy.outline.body.children.last().is_some_and(|last| matches!(last.kind, Kind::If | Kind::Match)) {
                for scope in std::iter::successors(Some(copy.scope), |&scope| self.tables[scope].parent()) {
                    if let ScopeKind::Inlined { call_site, .. } = self.tables[scope].kind {
                        calls.push(call_site);
                    }
                }
            }
        }
        for outline in self.copies.values().map(|copy| copy.outline) {
            let blocks = outline.body.descendants().filter(|node| node.kind == Kind::Block);
            for pair in blocks.flat_map(|block| block.children.windows(2)) {
                let (before, bare) = (&pair[0], &pair[1]);
                let may_absorb = matches!(before.kind, Kind::Call | Kind::If | Kind::Match)
                    && bare.kind == Kind::Return
                    && bare.child(0).is_none();
                if may_absorb && calls.iter().any(|&call| outline.file.span(&before.range).contains(call)) {
                    self.tables.unplaced.push(outline.file.span(&bare.range));
                }
            }
        }
    }

    /// An arm of a lazy `match` has a mark only if something in it has.
    fn list_silent_arms(&mut self) {
        for copy in self.copies.values() {
            let is_lazy = copy.outline.body.descendants().any(|node| node.kind == Kind::Lazy);
            for choice in copy.started.iter().filter(|statement| is_lazy && statement.kind == Kind::Match) {
                let arms = choice.children.iter().filter(|arm| may_leave_no_mark(choice, arm));
                let bodies = arms.filter_map(|arm| arm.child(1));
                let statements =
                    bodies.flat_map(
                        |body| if body.kind == Kind::Block { sequence(body) } else { std::slice::from_ref(body) },
                    );
                let silent = statements
                    .filter(|&statement| !copy.started.iter().any(|started| std::ptr::eq(*started, statement)));
                self.tables.unplaced.extend(silent.map(|statement| copy.outline.file.span(&statement.range)));
            }
        }
    }
}
