//! Marks for the arms of the source's decisions.
//!
//! The compiler drops comparisons with zero and swaps arms as it likes, so the polarity of a conditional instruction is
//! read from what its blocks hold. Where they do not tell, the arms are still told apart, but may be swapped.

use stackmark_map::{Arm, Decision, DecisionId, DecisionKind, Guard, Location, MarkId, MarkKind};
use stackmark_tvm_asm::{Block, Construct, Item, Op};

use super::{Path, Walked, Walker, top_is};
use crate::producers::Inconsistency;
use crate::producers::tolk_marks::input::Event;
use crate::producers::tolk_source::files::{Bytes, File};
use crate::syntax::tolk::{Kind, Node};

impl<'a> Walker<'a, '_> {
    /// Marks both outcomes of `op` if it is the test of a decision. `rest` follows it in its block.
    pub(super) fn branches(&mut self, path: &mut Path<'a>, op: &Op, rest: &[Item]) -> Walked {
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
        if node.kind == Kind::Match {
            return self.empty_arm(path, node, op, rest, first_if_nonzero);
        }
        if self.is_in_lazy_load(path, node, op, rest)? {
            return Ok(());
        }
        if matches!(op.word, "THROW" | "THROWANY") {
            // Without a test, it is an assertion that the compiler has proved false.
            let tested_already = self.copies[path.frame()?.copy].decided.contains(&node.range);
            if node.kind == Kind::Assert && !tested_already {
                self.arm(path, DecisionKind::Assert, node, 1, origin)?;
            }
            return Ok(());
        }

        let (kind, arms) = match (node.kind, node.children.as_slice()) {
            (Kind::If, [_, then, ..]) => (DecisionKind::Conditional, [Some(then), node.child(2)]),
            (Kind::While, [_, body]) => (DecisionKind::Loop, [Some(body), None]),
            (Kind::Assert, _) => (DecisionKind::Assert, [None, None]),
            (Kind::Ternary, [_, then, otherwise]) => (DecisionKind::Ternary, [Some(then), Some(otherwise)]),
            (Kind::And | Kind::Or | Kind::Coalesce, [_, right]) => (DecisionKind::ShortCircuit, [Some(right), None]),
            _ => return Ok(()),
        };
        let then_if_nonzero = if kind == DecisionKind::Assert {
            // What a throw does first is the failure.
            Some(!first_if_nonzero)
        } else if let Some(arm) = self.arm_of_first_block(origin, &op.blocks, arms)? {
            Some((arm == 0) == first_if_nonzero)
        } else {
            self.copies[path.frame()?.copy].takes_first_arm_if_nonzero(node)
        };
        let may_be_swapped = then_if_nonzero.is_none();
        let then_if_nonzero = then_if_nonzero.unwrap_or(node.kind != Kind::Or);

        // The instruction still belongs to its own source, and not to the last of these marks.
        let owner = path.owner;
        let location = Location::StackTop(if op.word == "CONDSEL" { 2 } else { 0 });
        for index in 0..2 {
            let mark = self.arm(path, kind, node, index, origin)?;
            let guard = Guard { location: location.clone(), nonzero: (index == 0) == then_if_nonzero };
            self.tables[mark].guard = Some(guard);
            if let Some(arm) = &mut self.tables[mark].arm {
                arm.may_be_swapped = may_be_swapped;
            }
        }
        path.owner = owner;
        Ok(())
    }

    /// A lazy load borrows the range of the statement that needs it, and has tests of its own. `op` has that range.
    fn is_in_lazy_load(&self, path: &Path<'a>, node: &Node, op: &Op, rest: &[Item]) -> Result<bool, Inconsistency> {
        let copy = &self.copies[path.frame()?.copy];
        // The load comes before all of the statement, and so before the mark on its keyword.
        if let Some(keyword) = node.keyword() {
            return Ok(!copy.keywords.contains(&keyword));
        }
        let source = copy.outline.file.bytes(&node.range);
        let throws = |item: &Item| matches!(item, Item::Op(op) if op.word.starts_with("THROW"));
        let may_throw = op.blocks.is_empty() || op.blocks.iter().any(|block| block.items.iter().any(throws));
        let is_no_assertion = node.kind == Kind::Assert && (!may_throw || path.within == Some(source));
        Ok(is_no_assertion || self.any_source(rest, false, &|later| later == source)?)
    }

    /// An empty arm of a lazy `match` may leave no mark. If it is one of the last two, and the other one is on one side
    /// of `op`, it is the other side.
    fn empty_arm(
        &mut self,
        path: &mut Path<'a>,
        choice: &'a Node,
        op: &Op,
        rest: &[Item],
        first_if_nonzero: bool,
    ) -> Walked {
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
            let other_is_first = match self.arm_of_first_block(origin, &op.blocks, [Some(other), None])? {
                Some(arm) => arm == 0,
                None if follows => false,
                None => continue,
            };
            let (owner, index) = (path.owner, choice.children.len() as u32 - 1 - from_end);
            let mark = self.arm(path, DecisionKind::Match, choice, index, bytes)?;
            self.tables[mark].guard = Some(top_is(other_is_first != first_if_nonzero));
            path.owner = owner;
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
                    // If the second block is one arm, the first is the other.
                    return Ok(Some(if index == 0 { arm } else { 1 - arm }));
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

    /// A `match` arm has been opened.
    pub(super) fn take_arm(&mut self, path: &mut Path<'a>, arm: &'a Node) -> Walked {
        let outline = self.outline(path)?;
        let around = outline.nodes_around(arm.range.clone()).take_while(|node| !std::ptr::eq(*node, arm));
        let Some(choice) = around.last() else { return Ok(()) };
        let index = choice.children.iter().skip(1).take_while(|node| !std::ptr::eq(*node, arm)).count();
        self.arm(path, DecisionKind::Match, choice, index as u32, outline.file.bytes(&arm.range)).map(drop)
    }

    pub(super) fn arm(
        &mut self,
        path: &mut Path<'a>,
        kind: DecisionKind,
        construct: &Node,
        index: u32,
        source: Bytes,
    ) -> Result<MarkId, Inconsistency> {
        let decision = self.decision(self.outline(path)?.file, kind, construct);
        self.copies[path.frame()?.copy].decided.insert(construct.range.clone());
        let mark = self.mark(path, MarkKind::Branch, source)?;
        self.tables[mark].arm = Some(Arm { decision, index, may_be_swapped: false });
        Ok(mark)
    }

    pub(super) fn decision(&mut self, file: &File, kind: DecisionKind, construct: &Node) -> DecisionId {
        let arms = if kind == DecisionKind::Match { construct.children.len() as u32 - 1 } else { 2 };
        *self.decisions.entry(file.bytes(&construct.range)).or_insert_with(|| {
            DecisionId::push(&mut self.tables.decisions, Decision { kind, span: file.span(&construct.range), arms })
        })
    }
}
