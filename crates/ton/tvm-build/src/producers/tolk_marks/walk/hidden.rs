//! Inlined calls that cannot be followed.
//!
//! The compiler gives all the code of a `lazy` operand the operand's own range, even that of a function which it
//! inlines there. Nothing tells where such a function's statements start. So the call gets no frame, its code belongs
//! to the declaration, and the map lists the function as unplaced.

use super::folded::own_choices;
use super::{Path, Walked, Walker};
use crate::producers::Inconsistency;
use crate::producers::tolk_marks::input::{Event, FunctionIndex};
use crate::producers::tolk_source::outline::Outline;
use crate::syntax::tolk::{Kind, Node};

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
