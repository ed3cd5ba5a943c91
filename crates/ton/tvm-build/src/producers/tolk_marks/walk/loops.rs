//! Marks for the tests and arms of the source's loops.

use stackmark_map::{DecisionKind, MarkKind};
use stackmark_tvm_asm::{Construct, Item, Op};

use super::{Path, Walked, Walker, top_is};
use crate::position::position;
use crate::producers::tolk_marks::input::Event;
use crate::syntax::tolk::{Kind, Node};

impl<'a> Walker<'a, '_> {
    /// The start of one of `op`'s blocks, if `op` is a loop of the source.
    pub(super) fn loop_block(&mut self, path: &mut Path<'a>, op: &Op, index: usize) -> Walked {
        let Some(statement) = self.source_loop(path, op) else { return Ok(()) };
        let file = self.outline(path)?.file;
        match (op.construct, index) {
            (Construct::While | Construct::Again, 0) => self.stop_at_condition(path, statement),
            (Construct::While | Construct::Repeat, _) => {
                self.arm(path, DecisionKind::Loop, statement, 0, file.bytes(&statement.range)).map(drop)
            }
            _ => Ok(()),
        }
    }

    /// The stop of a `while` is at each test of its condition, so the one before the first test would be a double.
    fn stop_at_condition(&mut self, path: &mut Path<'a>, statement: &'a Node) -> Walked {
        let Some(condition) = statement.child(0) else { return Ok(()) };
        let file = self.outline(path)?.file;
        if let Some(start) = path.frame()?.statement_mark {
            self.tables[start].kind = MarkKind::Expression;
            self.tables[start].span = file.span(&statement.range);
        }
        self.mark(path, MarkKind::Statement, file.bytes(&condition.range)).map(drop)
    }

    /// Marks the way out of `op`, if it is a loop of the source. A `do` loop's way back is the test at its end.
    pub(super) fn after_loop(&mut self, path: &mut Path<'a>, op: &Op, rest: &[Item]) -> Walked {
        let (Some(statement), Some(Item::Mark(next))) = (self.source_loop(path, op), rest.first()) else {
            return Ok(());
        };
        let source = self.outline(path)?.file.bytes(&statement.range);
        if let (Construct::Until, Some(end)) = (op.construct, op.blocks.first().and_then(|body| body.end)) {
            // A test that became part of the loop's own instruction has no mark to stop at.
            let test = self.outline(path)?.file.span(&statement.children[1].range);
            let mut body = self
                .tables
                .marks
                .iter()
                .rev()
                .take_while(|mark| Some(mark.position) != op.places.first().copied().map(position));
            if !body.any(|mark| (mark.kind, mark.span) == (MarkKind::Statement, test)) {
                self.tables.unplaced.push(test);
            }
            let mut at_test = Path { place: Some(end), ..path.clone() };
            let mark = self.arm(&mut at_test, DecisionKind::Loop, statement, 0, source)?;
            self.tables[mark].guard = Some(top_is(false));
        }
        path.place = Some(next.place);
        if let Event::Stack { stack } = self.event(next)? {
            path.slots.mark(stack);
        }
        match op.construct {
            Construct::Again => Ok(()),
            _ if repeats_the_rest(op) => self.stop_at_condition(path, statement),
            _ => self.arm(path, DecisionKind::Loop, statement, 1, source).map(drop),
        }
    }

    fn source_loop(&self, path: &Path<'a>, op: &Op) -> Option<&'a Node> {
        let statement = path.frames.last()?.statement()?;
        let written = matches!(
            (op.construct, statement.kind),
            (Construct::While | Construct::Again, Kind::While)
                | (Construct::Until, Kind::DoWhile)
                | (Construct::Repeat, Kind::Repeat)
        );
        let has_marks = op.blocks.iter().any(|block| matches!(block.items.first(), Some(Item::Mark(_))));
        let is_loop = written && has_marks || repeats_the_rest(op) && statement.kind == Kind::While;
        (is_loop && path.origin?.range() == statement.range).then_some(statement)
    }
}

/// Whether `op` is an endless loop whose body is the rest of its block.
pub(super) fn repeats_the_rest(op: &Op) -> bool {
    op.word == "AGAINEND"
}
