//! `break`, `continue`, and early returns from a function that is inlined in place, all of which came with Tolk 1.5.
//!
//! `break` is a `RETALT` in a loop that has taken c1. The other two have no instruction. The compiler moves the *tail*,
//! which is what they skip, into the arm that goes on:
//!
//! ```text
//! if (done) { continue; }        if (done) { }
//! work();                        else { work(); }
//! ```
//!
//! So the code after such a conditional is the end of the loop's body or of the call, and not the next statement.

use stackmark_map::{DecisionKind, MarkKind};
use stackmark_tvm_asm::{Construct, Op};

use super::{Path, Walked, Walker};
use crate::producers::tolk_source::outline::{Level, sequence};
use crate::syntax::tolk::{Kind, Node};

impl<'a> Walker<'a, '_> {
    /// Starts the `break` that `op` carries out, if that has had no mark. One after the instruction is never reached.
    pub(super) fn before_jump(&mut self, path: &mut Path<'a>, op: &Op) -> Walked {
        let Some(frame) = path.frames.last().filter(|_| op.word == "RETALT") else { return Ok(()) };
        let is_in_return = frame.statement().is_some_and(|statement| statement.kind == Kind::Return);
        let open = frame.levels.iter().rfind(|level| matches!(level, Level::Sequence(_)));
        let last = open.and_then(|open| sequence(open.node()).last());
        match last.filter(|last| last.kind == Kind::Break && !is_in_return) {
            Some(jump) => self.move_to(path, self.outline(path)?.file.bytes(&jump.range)),
            None => Ok(()),
        }
    }

    /// Takes in that the arms of `op` have met again. `has_returned` tells whether one has left the innermost function.
    pub(super) fn after_arms(&mut self, path: &mut Path<'a>, op: &Op, has_returned: bool) -> Walked {
        let joins = matches!(op.construct, Construct::If | Construct::IfNot | Construct::IfElse | Construct::IfNotElse);
        let Some(frame) = path.frames.last().filter(|_| joins) else { return Ok(()) };
        let is_own = |statement: &&Node| path.origin.is_some_and(|origin| origin.range() == statement.range);
        let Some(statement) = frame.statement().filter(is_own) else { return Ok(()) };

        let copy = &self.copies[frame.copy];
        if copy.is_in_place && has_jump(statement, Kind::Return) {
            if has_returned {
                path.frames.pop();
                (path.owner, path.origin_is_fresh) = (copy.call_mark, false);
            } else {
                path.frame_mut()?.tail = statement.range.end..copy.outline.body.range.end;
            }
        } else if has_jump(statement, Kind::Continue)
            && let Some(around) = frame.levels.iter().map(|level| level.node()).rfind(|node| is_loop(node))
        {
            path.frame_mut()?.tail = statement.range.end..around.range.end;
        }
        Ok(())
    }

    /// A `break` comes out where a failed test does, so the arms of its loop cannot be counted.
    pub(super) fn list_loops_with_break(&mut self) {
        let mut loops = Vec::new();
        for copy in self.copies.values() {
            let has_break = |node: &&&Node| node.children.iter().any(|part| has_jump(part, Kind::Break));
            let counted = copy.started.iter().filter(|node| is_loop(node) && copy.decided.contains(&node.range));
            loops.extend(counted.filter(has_break).map(|node| (copy.outline.file, *node)));
        }
        for (file, node) in loops {
            let decision = self.decision(file, DecisionKind::Loop, node);
            for mark in &mut self.tables.marks {
                if mark.arm.take_if(|arm| arm.decision == decision).is_some() {
                    mark.kind = MarkKind::Expression;
                }
            }
            // Under the whole statement's span, its line would be unplaced too.
            let keyword = file.span(&node.keyword().unwrap_or(node.range.clone()));
            self.tables.decisions[decision.index()].span = keyword;
            self.tables.unplaced.push(keyword);
        }
    }
}

fn is_loop(node: &Node) -> bool {
    matches!(node.kind, Kind::While | Kind::DoWhile | Kind::Repeat)
}

/// Whether a jump of this kind can leave `node`. Those of an inner loop or a lambda stay there.
fn has_jump(node: &Node, kind: Kind) -> bool {
    let keeps_it = node.kind == Kind::Lambda || is_loop(node) && kind != Kind::Return;
    node.kind == kind || !keeps_it && node.children.iter().any(|child| has_jump(child, kind))
}
