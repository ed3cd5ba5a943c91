//! Marks for the arms of the source's decisions.
//!
//! The compiler drops comparisons with zero and swaps arms as it likes, so the sense of a conditional instruction is
//! read from what its blocks hold. Where they do not tell, the arms are still told apart, but may be swapped.

use stackmark_map::{Arm, Decision, DecisionId, DecisionKind, Guard, Location, MarkId, MarkKind};
use stackmark_tvm_asm::{Block, Construct, Item, Op};

use super::{Path, Step, Walker, top_is};
use crate::lower::Inconsistency;
use crate::lower::input::Event;
use crate::lower::sources::Bytes;
use crate::syntax::{Kind, Node};

impl<'a> Walker<'a, '_> {
    /// Marks both outcomes of `op` if it is the test of a decision. `rest` follows it in its block.
    pub(super) fn branches(&mut self, path: &mut Path<'a>, op: &Op, rest: &[Item]) -> Step {
        let outline = self.outline(path)?;
        let Some(origin) = path.origin.filter(|&origin| outline.holds(origin)) else { return Ok(()) };
        let first_if_nonzero = match (op.construct, op.word) {
            (Construct::If | Construct::IfJmp | Construct::IfElse, _) | (_, "CONDSEL") => true,
            (_, "THROWIF" | "THROWANYIF") => true,
            (Construct::IfNot | Construct::IfNotJmp | Construct::IfNotElse, _) => false,
            (_, "THROWIFNOT" | "THROWANYIFNOT" | "THROW" | "THROWANY") => false,
            _ => return Ok(()),
        };
        let Some(node) = outline.nodes_around(origin.range()).filter(|node| node.range == origin.range()).last() else {
            return Ok(());
        };
        // Once the code is at source that comes after the construct, nothing more of the construct follows.
        let is_past = |item: &Item| {
            let Item::Mark(mark) = item else { return false };
            let Ok(&Event::Loc { range }) = self.event(mark) else { return false };
            self.program.sources.bytes(range).is_some_and(|source| outline.holds(source) && source.start >= origin.end)
        };
        let rest = &rest[..rest.iter().position(is_past).unwrap_or(rest.len())];
        // A lazy load borrows the range of the statement that needs it, and comes before the statement's own test.
        if node.kind != Kind::Match && self.any_source(rest, false, &|source| source == origin)? {
            return Ok(());
        }

        if node.kind == Kind::Match {
            return self.empty_arm(path, node, op, rest, first_if_nonzero);
        }
        let tested_already = path.decided.replace(origin) == Some(origin);
        if matches!(op.word, "THROW" | "THROWANY") {
            // Without a test, it is an assertion that the compiler has proved false.
            let always_fails = node.kind == Kind::Assert && !tested_already;
            return if always_fails { self.arm(path, DecisionKind::Assert, node, 1, origin).map(drop) } else { Ok(()) };
        }

        let (kind, arms) = match (node.kind, node.children.as_slice()) {
            (Kind::If, [_, then, ..]) => (DecisionKind::Conditional, [Some(then), node.child(2)]),
            (Kind::While, [_, body]) => (DecisionKind::Loop, [Some(body), None]),
            (Kind::Assert, _) => (DecisionKind::Assert, [None, None]),
            (Kind::Ternary, [_, then, otherwise]) => (DecisionKind::Ternary, [Some(then), Some(otherwise)]),
            (Kind::And | Kind::Or | Kind::Coalesce, [_, right]) => (DecisionKind::ShortCircuit, [Some(right), None]),
            _ => return Ok(()),
        };
        let seen = match kind {
            DecisionKind::Assert => Some(!first_if_nonzero),
            _ => self.arm_of_first_block(origin, &op.blocks, arms)?.map(|arm| (arm == 0) == first_if_nonzero),
        };
        let (zero_arm_if_nonzero, may_be_swapped) = match seen {
            Some(sense) => (sense, false),
            None => {
                let sense = condition_sense(node, path.last_executed, outline.file.text());
                (sense.unwrap_or(true) != (node.kind == Kind::Or), sense.is_none())
            }
        };

        let owner = path.owner;
        let location = Location::StackTop(if op.word == "CONDSEL" { 2 } else { 0 });
        for index in 0..2 {
            let mark = self.arm(path, kind, node, index, origin)?;
            let guard = Guard { location: location.clone(), nonzero: (index == 0) == zero_arm_if_nonzero };
            self.tables[mark].guard = Some(guard);
            self.tables[mark].arm.iter_mut().for_each(|arm| arm.may_be_swapped = may_be_swapped);
        }
        path.owner = owner;
        Ok(())
    }

    /// An empty arm of a lazy `match` may leave no mark. If it is one of the last two, and the other one is on one side of
    /// `op`, it is the other side.
    fn empty_arm(
        &mut self,
        path: &mut Path<'a>,
        choice: &'a Node,
        op: &Op,
        rest: &[Item],
        first_if_nonzero: bool,
    ) -> Step {
        let ([_, .., before, last], Some(origin)) = (choice.children.as_slice(), path.origin) else { return Ok(()) };
        let file = self.outline(path)?.file;
        for (empty, other, from_end) in [(before, last, 2), (last, before, 1)] {
            let bytes = file.bytes(&empty.range);
            let mut is_marked = false;
            for items in op.blocks.iter().map(|block| block.items.as_slice()).chain([rest]) {
                is_marked |= self.any_source(items, true, &|source| bytes.contains(source))?;
            }
            let has_no_code = empty.child(1).is_some_and(|body| body.kind == Kind::Block && body.children.is_empty());
            // With more arms, what is not the `else` may be any of the earlier ones.
            let is_only_other = from_end == 1 || choice.children.len() == 3;
            if !has_no_code || is_marked || !is_only_other {
                continue;
            }
            let jumps = matches!(op.construct, Construct::IfJmp | Construct::IfNotJmp);
            let follows = jumps && self.any_source(rest, true, &|source| file.bytes(&other.range).contains(source))?;
            if let Some(block) =
                self.arm_of_first_block(origin, &op.blocks, [Some(other), None])?.or(follows.then_some(1))
            {
                let (owner, index) = (path.owner, choice.children.len() as u32 - 1 - from_end);
                let mark = self.arm(path, DecisionKind::Match, choice, index, bytes)?;
                (self.tables[mark].guard, path.owner) = (Some(top_is((block == 0) != first_if_nonzero)), owner);
            }
        }
        Ok(())
    }

    /// Which of two arms the first block is, going by any source in either block.
    fn arm_of_first_block(
        &self,
        origin: Bytes,
        blocks: &[Block],
        arms: [Option<&Node>; 2],
    ) -> Result<Option<usize>, Inconsistency> {
        for (index, block) in blocks.iter().enumerate() {
            for (arm, node) in arms.iter().enumerate() {
                let Some(node) = node else { continue };
                let bytes = Bytes { start: node.range.start, end: node.range.end, ..origin };
                if self.any_source(&block.items, true, &|source| bytes.contains(source))? {
                    return Ok(Some(arm ^ index));
                }
            }
        }
        Ok(None)
    }

    /// Whether any of these items' own marks, up to the exit from the current function, has such a source.
    fn any_source(
        &self,
        items: &[Item],
        blocks_too: bool,
        wanted: &dyn Fn(Bytes) -> bool,
    ) -> Result<bool, Inconsistency> {
        let mut depth = 0;
        for item in items {
            let Item::Mark(mark) = item else { continue };
            let range = match *self.event(mark)? {
                Event::Loc { range } => range,
                Event::ScopeStart { range } if blocks_too => range,
                Event::EnterFun { range, .. } => {
                    depth += 1;
                    range
                }
                Event::LeaveFun { .. } if depth == 0 => break,
                Event::LeaveFun { .. } => {
                    depth -= 1;
                    continue;
                }
                _ => continue,
            };
            if self.program.sources.bytes(range).is_some_and(wanted) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The start of one of `op`'s blocks, if `op` is a loop of the source.
    pub(super) fn loop_block(&mut self, path: &mut Path<'a>, op: &Op, index: usize) -> Step {
        let Some(statement) = self.source_loop(path, op) else { return Ok(()) };
        let file = self.outline(path)?.file;
        match (op.construct, index, statement.child(0)) {
            (Construct::While, 0, Some(condition)) => {
                // The stop is at each test of the condition, so the one before the first test would be a double.
                if let Some(start) = path.frame()?.statement_mark {
                    self.tables[start].kind = MarkKind::Expression;
                }
                self.mark(path, MarkKind::Statement, file.bytes(&condition.range)).map(drop)
            }
            (Construct::While | Construct::Repeat, ..) => {
                self.arm(path, DecisionKind::Loop, statement, 0, file.bytes(&statement.range)).map(drop)
            }
            _ => Ok(()),
        }
    }

    /// Marks the way out of `op`, if it is a loop of the source. A `do` loop's way back is the test at its end.
    pub(super) fn after_loop(&mut self, path: &mut Path<'a>, op: &Op, rest: &[Item]) -> Step {
        let (Some(statement), Some(Item::Mark(next))) = (self.source_loop(path, op), rest.first()) else {
            return Ok(());
        };
        let source = self.outline(path)?.file.bytes(&statement.range);
        if let (Construct::Until, Some(end)) = (op.construct, op.blocks.first().and_then(|body| body.end)) {
            let mut at_test = Path { place: Some(end), ..path.clone() };
            let mark = self.arm(&mut at_test, DecisionKind::Loop, statement, 0, source)?;
            self.tables[mark].guard = Some(top_is(false));
        }
        path.place = Some(next.place);
        if let Event::Stack { stack } = self.event(next)? {
            path.slots.mark(stack);
        }
        self.arm(path, DecisionKind::Loop, statement, 1, source).map(drop)
    }

    fn source_loop(&self, path: &Path<'a>, op: &Op) -> Option<&'a Node> {
        let statement = path.frames.last()?.statement()?;
        let written = matches!(
            (op.construct, statement.kind),
            (Construct::While, Kind::While) | (Construct::Until, Kind::DoWhile) | (Construct::Repeat, Kind::Repeat)
        );
        let has_marks = op.blocks.iter().any(|block| matches!(block.items.first(), Some(Item::Mark(_))));
        (written && has_marks && path.origin?.range() == statement.range).then_some(statement)
    }

    /// A `match` arm has been opened.
    pub(super) fn take_arm(&mut self, path: &mut Path<'a>, arm: &'a Node) -> Step {
        let outline = self.outline(path)?;
        let around = outline.nodes_around(arm.range.clone()).take_while(|node| !std::ptr::eq(*node, arm));
        let Some(choice) = around.last() else { return Ok(()) };
        let index = choice.children.iter().skip(1).take_while(|node| !std::ptr::eq(*node, arm)).count();
        self.arm(path, DecisionKind::Match, choice, index as u32, outline.file.bytes(&arm.range)).map(drop)
    }

    fn arm(
        &mut self,
        path: &mut Path<'a>,
        kind: DecisionKind,
        construct: &Node,
        index: u32,
        source: Bytes,
    ) -> Result<MarkId, Inconsistency> {
        let file = self.outline(path)?.file;
        let arms = if kind == DecisionKind::Match { construct.children.len() as u32 - 1 } else { 2 };
        let decision = *self.decisions.entry(file.bytes(&construct.range)).or_insert_with(|| {
            DecisionId::push(&mut self.tables.decisions, Decision { kind, span: file.span(&construct.range), arms })
        });
        let mark = self.mark(path, MarkKind::Branch, source)?;
        self.tables[mark].arm = Some(Arm { decision, index, may_be_swapped: false });
        Ok(mark)
    }
}

/// Whether the value on the stack is nonzero just when the construct's condition holds, if that can be told from the
/// last instruction that ran.
fn condition_sense(construct: &Node, last_executed: Option<Bytes>, source: &str) -> Option<bool> {
    let condition = construct.child(0)?;
    let computed = |node: &Node| last_executed.is_some_and(|last| last.range() == node.range);
    let is_zero = |node: &Node| node.kind == Kind::Integer && node.text(source) == "0";
    match (condition.kind, condition.children.as_slice()) {
        // An `if` turns a negation into swapped arms, and those are in its blocks.
        _ if construct.kind == Kind::If => None,
        _ if construct.kind == Kind::Coalesce => Some(true),
        (Kind::Binary("<" | "<=" | ">" | ">=" | "&" | "|" | "^"), _) => Some(true),
        (Kind::Binary(_) | Kind::Unary(_) | Kind::Is { .. }, _) if computed(condition) => Some(true),
        (Kind::Binary("!="), [left, right]) if is_zero(left) || is_zero(right) => Some(true),
        _ => None,
    }
}
