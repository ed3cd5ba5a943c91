//! Following the compiler's locations through a function's statements.
//!
//! A statement starts at the first location in it. One that has none, because it was folded or has no effect, is
//! passed as a pseudo-step when the code moves beyond it: in a block, reaching a statement means that those before it
//! have run.

use stackmark_map::{MarkId, MarkKind};

use super::{Path, Walked, Walker};
use crate::producers::Inconsistency;
use crate::producers::tolk_source::files::Bytes;
use crate::producers::tolk_source::outline::{Level, sequence};
use crate::syntax::tolk::{Kind, Node};

impl<'a> Walker<'a, '_> {
    /// Takes in a `loc` event.
    pub(super) fn location(&mut self, path: &mut Path<'a>, source: Bytes) -> Walked {
        let outline = self.outline(path)?;
        let repeated = path.origin_is_fresh && path.origin == Some(source);
        (path.origin, path.origin_is_fresh) = (Some(source), true);
        if !outline.holds(source) {
            // The value of a constant or a default: it is part of what uses it.
            return Ok(());
        }
        let range = source.range();
        let last_owner = path.owner;
        self.move_to(path, source)?;

        let innermost = outline.nodes_around(range.clone()).last();
        let is_keyword = innermost.and_then(Node::keyword).as_ref() == Some(&range);
        if is_keyword {
            self.copies[path.frame()?.copy].keywords.insert(range.clone());
        }
        let only_a_stop = is_keyword
            || innermost.is_some_and(|node| node.range == range && matches!(node.kind, Kind::Block | Kind::Arm));
        // A declaration is marked by the `var` event that follows.
        let is_declaration = outline.local_at(&range).is_some();
        let write = outline.assignment_at(&range);
        if is_declaration || only_a_stop && path.owner != last_owner || repeated && write.is_none() {
            return Ok(());
        }
        let mark = self.mark(path, MarkKind::Expression, source)?;
        if let Some(write) = write {
            self.assign(path, mark, write)?;
        }
        Ok(())
    }

    /// Takes in a `scope_start` event.
    pub(super) fn open_block(&mut self, path: &mut Path<'a>, block: Bytes) -> Walked {
        let frame = path.frame()?;
        let is_open = frame.levels.iter().any(|level| level.node().range == block.range());
        if is_open || !self.outline(path)?.holds(block) {
            return Ok(());
        }
        if let Some(statement) = frame.statement()
            && let (Kind::Try, [body, variables, handler]) = (statement.kind, statement.children.as_slice())
            && handler.range == block.range()
        {
            let source =
                self.outline(path)?.file.bytes(&(variables.range.start.max(body.range.end)..handler.range.start + 1));
            let mark = self.mark(path, MarkKind::Expression, source)?;
            self.roll_back(path, mark, body)?;
        }
        path.origin = Some(block);
        self.move_to(path, block)
    }

    /// Closes the levels that `source` is not in, and opens those that it is.
    pub(super) fn move_to(&mut self, path: &mut Path<'a>, source: Bytes) -> Walked {
        let outline = self.outline(path)?;
        let wanted = if outline.holds(source) { outline.levels(source.range()) } else { Vec::new() };
        if wanted.is_empty() {
            return Ok(());
        }
        let open = &path.frame()?.levels;
        let shared = open.iter().zip(&wanted).take_while(|(a, b)| std::ptr::eq(a.node(), b.node())).count();
        let mut previous = open.get(shared).map(|level| level.node());
        let leaves_body = previous.is_some() && shared == wanted.len();
        self.close_levels(path, shared)?;

        if let Some(&Level::Statement(statement)) = wanted.last()
            && let (true, Kind::DoWhile, Some(condition)) = (leaves_body, statement.kind, statement.child(1))
        {
            self.mark(path, MarkKind::Statement, outline.file.bytes(&condition.range))?;
        }
        for (index, &level) in wanted.iter().enumerate().skip(shared) {
            match wanted[..index].last() {
                Some(&Level::Sequence(parent)) => {
                    let rest = after(parent, previous);
                    let skipped = rest.partition_point(|node| node.range.end <= level.node().range.start);
                    self.pass_over(path, &rest[..skipped])?;
                }
                Some(&Level::Statement(parent)) => self.enter_folded(path, parent, level.node())?,
                None => {}
            }
            previous = None;
            path.frame_mut()?.levels.push(level);
            match level {
                Level::Statement(statement) => {
                    path.frame_mut()?.statement_mark = Some(self.statement_mark(path, statement)?);
                }
                Level::Sequence(arm) if arm.kind == Kind::Arm => self.take_arm(path, arm)?,
                Level::Sequence(_) => {}
            }
        }
        Ok(())
    }

    /// Closes levels until `keep` are open, running each sequence to its end. Returns the jump that cut that short, if
    /// one did.
    pub(super) fn close_levels(&mut self, path: &mut Path<'a>, keep: usize) -> Result<Option<&'a Node>, Inconsistency> {
        let mut closed: Option<&Node> = None;
        let mut jump = None;
        while let Some(&level) = path.frame()?.levels.get(keep..).and_then(<[_]>::last) {
            if jump.is_none() && is_jump(level.node()) {
                jump = Some(level.node());
            }
            match (level, jump) {
                (Level::Sequence(node), None) => jump = self.pass_over(path, after(node, closed))?,
                (Level::Statement(statement), None) => self.leave_folded(path, statement)?,
                _ => {}
            }
            closed = path.frame_mut()?.levels.pop().map(Level::node);
        }
        Ok(jump)
    }

    /// Passes statements that left no code, up to the first jump, which it returns.
    fn pass_over(&mut self, path: &mut Path<'a>, statements: &'a [Node]) -> Result<Option<&'a Node>, Inconsistency> {
        for statement in statements {
            if path.frame()?.tail.contains(&statement.range.start) {
                break;
            }
            if statement.kind == Kind::Block {
                match self.pass_over(path, &statement.children)? {
                    None => continue,
                    jump => return Ok(jump),
                }
            }
            path.frame_mut()?.levels.push(Level::Statement(statement));
            let outline = self.outline(path)?;
            let mark = self.statement_mark(path, statement)?;
            outline.writes_within(statement).try_for_each(|write| self.assign_unknown(path, mark, write))?;
            if statement.kind == Kind::Assert {
                self.leave_folded(path, statement)?;
            }
            path.frame_mut()?.levels.pop();
            if is_jump(statement) {
                return Ok(Some(statement));
            }
        }
        Ok(None)
    }

    fn statement_mark(&mut self, path: &mut Path<'a>, statement: &'a Node) -> Result<MarkId, Inconsistency> {
        self.copies[path.frame()?.copy].started.push(statement);
        // A `while` stops at its condition, also in a copy where it is no loop.
        let stop = statement.child(0).filter(|_| statement.kind == Kind::While).unwrap_or(statement);
        let mark = self.mark(path, MarkKind::Statement, self.outline(path)?.file.bytes(&stop.range))?;
        self.note_statement(path.frame()?.copy, statement);
        Ok(mark)
    }
}

/// What runs in a block or a `match` arm after `previous`, or else from its start.
fn after<'a>(parent: &'a Node, previous: Option<&Node>) -> &'a [Node] {
    let (all, from) = (sequence(parent), previous.map_or(0, |node| node.range.end));
    &all[all.partition_point(|node| node.range.start < from)..]
}

fn is_jump(statement: &Node) -> bool {
    matches!(statement.kind, Kind::Return | Kind::Throw | Kind::Break | Kind::Continue)
}
