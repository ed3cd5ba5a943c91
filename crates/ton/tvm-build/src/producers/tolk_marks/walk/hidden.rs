//! Inlined calls that cannot be followed.
//!
//! The compiler gives all the code of a `lazy` operand the operand's own range, even that of a function which it
//! inlines there. Nothing tells where such a function's statements start. So the call gets no frame, its code belongs
//! to the declaration, and the map lists the function as unplaced. The function that `lazy` itself calls leaves no mark
//! at all.

use std::collections::HashSet;

use super::folded::own_choices;
use super::{Path, Walked, Walker};
use crate::producers::Inconsistency;
use crate::producers::tolk_marks::input::{Event, FunctionIndex};
use crate::producers::tolk_source::files::File;
use crate::producers::tolk_source::outline::Outline;
use crate::syntax::tolk::{Function, Kind, Node};

impl<'a> Walker<'a, '_> {
    /// Starts to hide a call of the function `f_idx` if that is needed, and tells whether it is.
    pub(super) fn hide_call(&mut self, path: &mut Path<'a>, f_idx: FunctionIndex) -> Result<bool, Inconsistency> {
        let is_in_lazy_operand = path.frames.iter().filter_map(|frame| frame.statement()).any(starts_with_lazy);
        let is_hidden = is_in_lazy_operand && self.program.function(f_idx).is_some_and(|it| !is_one_step(it.1));
        if is_hidden {
            self.open_hidden_call(path, f_idx)?;
        }
        Ok(is_hidden)
    }

    /// Takes in an event within a hidden call, and tells whether that is all there is to do with it.
    pub(super) fn take_hidden(&mut self, path: &mut Path<'a>, event: &Event) -> Result<bool, Inconsistency> {
        match *event {
            _ if path.frames.last().is_none_or(|frame| frame.hidden_calls == 0) => return Ok(false),
            Event::EnterFun { f_idx, is_builtin, is_inlined, .. } if is_builtin || is_inlined => {
                self.open_hidden_call(path, f_idx)?;
            }
            Event::LeaveFun { .. } => path.frame_mut()?.hidden_calls -= 1,
            Event::Var { .. } | Event::SmartCast { .. } => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Lists as unplaced each function that has marks from its other calls, and that `lazy` may call too.
    pub(super) fn list_loaders(&mut self) {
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
    pub(super) fn list_absorbed_returns(&mut self) {
        for copy in self.copies.values() {
            let has_started = |statement: &Node| copy.started.iter().any(|started| std::ptr::eq(*started, statement));
            let blocks = copy.outline.body.descendants().filter(|node| node.kind == Kind::Block);
            for pair in blocks.flat_map(|block| block.children.windows(2)) {
                let (before, bare) = (&pair[0], &pair[1]);
                if bare.kind == Kind::Return && bare.child(0).is_none() && has_started(before) && !has_started(bare) {
                    self.tables.unplaced.push(copy.outline.file.span(&bare.range));
                }
            }
        }
    }

    fn open_hidden_call(&mut self, path: &mut Path<'a>, f_idx: FunctionIndex) -> Walked {
        path.frame_mut()?.hidden_calls += 1;
        if let Some((function, outline)) = self.program.function(f_idx) {
            let statements = outline.statements().map(|statement| self.tables[statement].span);
            let spans: Vec<_> = statements.chain(self.tables[function].span).collect();
            self.tables.unplaced.extend(spans);
            let choices = outline.body.descendants().flat_map(own_choices);
            self.tables.unplaced.extend(choices.map(|choice| outline.file.span(&choice.range)));
        }
        Ok(())
    }
}

fn starts_with_lazy(statement: &Node) -> bool {
    match statement.kind {
        Kind::Declaration { .. } => statement.child(1).is_some_and(|value| value.kind == Kind::Lazy),
        Kind::Match => statement.child(0).is_some_and(starts_with_lazy),
        _ => false,
    }
}

/// Whether all that a function does is return an expression that does not choose.
fn is_one_step(function: &Outline) -> bool {
    let [only] = function.body.children.as_slice() else { return false };
    only.kind == Kind::Return && function.statements().count() == 1 && own_choices(only).is_empty()
}
