//! Source that runs and leaves no mark, so that the map must list it as unplaced.

use std::collections::HashSet;

use stackmark_map::ScopeKind;

use super::Walker;
use crate::producers::tolk_source::files::File;
use crate::producers::tolk_source::outline::{may_leave_no_mark, sequence};
use crate::syntax::tolk::{Function, Kind};

impl Walker<'_, '_> {
    pub(super) fn list_unmarked(&mut self) {
        self.list_loaders();
        self.list_absorbed_returns();
        self.list_silent_arms();
    }

    /// A call by `lazy` has no mark. That matters for a function which has marks from its other calls.
    fn list_loaders(&mut self) {
        let files = &self.program.sources.files;
        let mut pending = Vec::new();
        for file in files {
            let lazy = file.tree.descendants().filter(|node| node.kind == Kind::Lazy);
            pending.extend(lazy.filter_map(|lazy| Some((lazy.child(0)?, file.text()))));
        }
        let mut listed = HashSet::new();
        while let Some((call, text)) = pending.pop() {
            let Some(name) = call.callee_name().and_then(|name| name.name(text)) else { continue };
            let receiver =
                call.child(0).filter(|callee| callee.kind == Kind::Member).and_then(|callee| callee.child(0));
            let functions = files.iter().flat_map(|file| file.tree.functions().map(move |function| (file, function)));
            let mut named: Vec<_> =
                functions.filter(|(file, function)| function.name.name(file.text()) == Some(name)).collect();
            // Syntax tells a receiver's type only where it is spelled out.
            let is_spelled = |(file, function): &(&File, Function)| {
                function.receiver.map(|it| it.text(file.text())) == receiver.map(|it| it.text(text))
            };
            if named.iter().any(is_spelled) {
                named.retain(is_spelled);
            }
            for (file, function) in named {
                let name = file.span(&function.name.range);
                let Some(inner) = function.only_call().filter(|_| listed.insert(name)) else { continue };
                pending.push((inner, file.text()));
                if self.tables.functions.iter().any(|it| it.span == Some(name)) {
                    self.tables.unplaced.extend([name, file.span(&function.body.children[0].range)]);
                }
            }
        }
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
