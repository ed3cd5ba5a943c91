//! Blocks, instructions, and the dispatch of events.

use cranelift_entity::EntityRef;
use stackmark_map::{MarkId, MarkKind};
use stackmark_tvm_asm::{self as asm, Block, Construct, Item, Linkage, Op, Place};

use super::loops::repeats_the_rest;
use super::{Path, SiteId, SnapshotId, Walked, Walker, position};
use crate::producers::Inconsistency;
use crate::producers::tables::add_site;
use crate::producers::tolk_marks::input::Event;
use crate::syntax::tolk::Kind;

impl<'a> Walker<'a, '_> {
    pub(super) fn event(&self, mark: &asm::Mark) -> Result<&'a Event, Inconsistency> {
        self.program.events.get(mark.id.0 as usize).ok_or(Inconsistency("a mark in the code is not in the table"))
    }

    pub(super) fn block(&mut self, block: &Block, path: &mut Path<'a>) -> Walked {
        let open = |path: &Path| (path.frames.len(), path.frames.last().map_or(0, |frame| frame.levels.len()));
        let mut open_at_start = open(path);
        let mut taken_early = vec![false; block.items.len()];
        for (index, item) in block.items.iter().enumerate() {
            match item {
                Item::Mark(_) if taken_early[index] => {}
                Item::Mark(mark) => {
                    (path.place, path.guard) = (Some(mark.place), mark.guard);
                    for (later, early) in self.displaced(path, &block.items, index, &taken_early)? {
                        taken_early[later] = true;
                        self.take(path, early)?;
                    }
                    self.take(path, self.event(mark)?)?;
                }
                Item::Op(op) => {
                    self.op(path, op, &block.items[index + 1..])?;
                    if repeats_the_rest(op) {
                        open_at_start = open(path);
                    }
                }
            }
        }

        if let Some(end) = block.end {
            (path.place, path.guard) = (Some(end), None);
        }
        // A conditional with no mark after it has the rest of the function in one of its arms.
        let goes_on = !matches!(block.items.last(), Some(Item::Op(last)) if !last.blocks.is_empty());
        if goes_on && path.frames.len() == open_at_start.0 && !path.frames.is_empty() {
            self.close_levels(path, open_at_start.1)?;
        }
        self.unowned.clear();
        if let Some(end) = block.end {
            self.site(path, end);
        }
        Ok(())
    }

    fn take(&mut self, path: &mut Path<'a>, event: &'a Event) -> Walked {
        if self.take_hidden(path, event)? {
            return Ok(());
        }
        let bytes = |range| self.program.sources.bytes(range);
        match *event {
            Event::Stack { ref stack } => {
                path.slots.mark(stack);
                path.origin_is_fresh = false;
                Ok(())
            }
            Event::EnterFun { is_builtin: true, range, .. } => self.enter_builtin(path, bytes(range)),
            Event::EnterFun { f_idx, is_inlined: true, range, .. } => self.enter_inlined(path, f_idx, bytes(range)),
            Event::EnterFun { f_idx, range, ref ir_import, .. } => {
                self.enter_procedure(path, f_idx, bytes(range), ir_import)
            }
            // The compiler can leave dead code after a function's last exit.
            _ if path.frames.is_empty() => Ok(()),
            Event::LeaveFun { range, ref ir_return } => self.leave(path, bytes(range), ir_return),
            Event::Loc { range } => match bytes(range) {
                Some(source) => self.location(path, source),
                None => Ok(()),
            },
            Event::ScopeStart { range } => match bytes(range) {
                Some(block) => self.open_block(path, block),
                None => Ok(()),
            },
            Event::Var { ref var_name, is_parameter, ty_idx, ref ir_slots, ir_lazy_slice } => {
                let declared = self.declared(path, var_name, ty_idx, ir_slots, ir_lazy_slice.is_some())?;
                if is_parameter { self.parameter(path, declared) } else { self.local(path, declared) }
            }
            Event::SmartCast { ref var_name, ty_idx, ref ir_slots } => self.narrow(path, var_name, ty_idx, ir_slots),
            // Blocks end where the syntax says, and it says what assigns a global.
            Event::ScopeEnd | Event::SetGlob { .. } => Ok(()),
        }
    }

    /// `rest` is what follows the word in its block.
    fn op(&mut self, path: &mut Path<'a>, op: &Op, rest: &[Item]) -> Walked {
        if let Some(&first) = op.places.first() {
            (path.place, path.guard) = (Some(first), None);
        }
        self.before_jump(path, op)?;
        if path.origin_is_fresh && !path.frames.is_empty() {
            self.branches(path, op, rest)?;
        }

        let own_snapshots = self.add_sites(path, op);
        self.note_store(path, op);
        let first_mark = MarkId::from_index(self.tables.marks.len());
        self.prepare_for_reentry(path)?;
        let (mut ends, mut has_returned) = (Vec::new(), false);
        for (index, block) in op.blocks.iter().enumerate() {
            match op.construct {
                Construct::InlineCall => self.callee(path, block)?,
                _ => {
                    let end = self.nested(path, op, index, block)?;
                    has_returned |= end.frames.len() < path.frames.len();
                    ends.push(end.slots);
                }
            }
        }
        self.outdate_after_empty_arms(op, first_mark, &own_snapshots);
        if !matches!(op.construct, Construct::IfJmp | Construct::IfNotJmp) {
            // The two continuations of a `try` are words of their own, and one of them runs to its end.
            let one_runs =
                matches!(op.construct, Construct::IfElse | Construct::IfNotElse | Construct::Until | Construct::Cont);
            path.slots.merge(&ends, one_runs);
        }
        // The next stack mark may be some words away, and until then only these words leave the stack known.
        match (op.construct, op.word) {
            (Construct::Cont, _) | (_, "PUSHINT" | "PUSH") => path.slots.push(1),
            (_, "PREPAREDICT") => path.slots.push(2),
            (_, "NOP" | "SAVE" | "SAMEALTSAVE") => {}
            _ => path.slots.forget_stack(),
        }
        self.after_arms(path, op, has_returned)?;
        self.after_loop(path, op, rest)
    }

    /// Adds a site for each instruction of `op`, and gives their snapshots.
    fn add_sites(&mut self, path: &mut Path<'a>, op: &Op) -> Vec<SnapshotId> {
        let before = path.slots.clone();
        let mut snapshots = Vec::new();
        for &place in &op.places {
            if !path.origin_is_fresh && op.blocks.is_empty() {
                self.unowned.push(SiteId::new(self.tables.sites.len()));
            }
            snapshots.push(self.snapshots.next_key());
            self.site(path, place);
            // All but the last instruction of a control structure push its continuations.
            if op.construct == Construct::Other { path.slots.forget_stack() } else { path.slots.push(1) }
        }
        path.slots = before;
        if path.origin_is_fresh {
            self.note_instruction(path);
        }
        if !op.blocks.is_empty() {
            self.unowned.clear();
        }
        snapshots
    }

    /// The marks of an empty arm are behind when the conditional's own instructions run, so what they assign has no
    /// value in those instructions' `snapshots`. They are among the marks from `first_mark` on.
    fn outdate_after_empty_arms(&mut self, op: &Op, first_mark: MarkId, snapshots: &[SnapshotId]) {
        let Some(&first) = op.places.first() else { return };
        let passed = self.tables.marks[first_mark.index()..].iter().filter(|mark| mark.position == position(first));
        for assignment in passed.flat_map(|mark| &mark.assigns) {
            for &snapshot in snapshots {
                self.snapshots[snapshot].pieces.retain(|piece| piece.variable != assignment.variable);
            }
        }
    }

    /// Walks the body of a procedure that is pasted here, or called by reference in a frame of its own.
    fn callee(&mut self, path: &mut Path<'a>, body: &Block) -> Walked {
        if body.linkage != Linkage::Pasted {
            return self.block(body, &mut Path::default());
        }
        let mut pasted = Path { pasting: path.origin, ..path.clone() };
        self.block(body, &mut pasted)?;
        (path.place, path.guard) = (pasted.place, pasted.guard);
        Ok(())
    }

    /// Walks one of `op`'s blocks from the state `at_op`, and gives the state at its end.
    fn nested(&mut self, at_op: &Path<'a>, op: &Op, index: usize, block: &Block) -> Result<Path<'a>, Inconsistency> {
        // Without marks, it is part of an `asm` body or stands for a function, and all of it is the word's doing.
        let has_marks = block.items.iter().any(|item| matches!(item, Item::Mark(_)));
        let mut inner = Path { origin_is_fresh: !has_marks, within: at_op.origin, ..at_op.clone() };
        inner.slots.forget_stack();
        if op.construct == Construct::Cont {
            inner.slots.hide_callers();
        }
        if let Some(Item::Mark(first)) = block.items.first()
            && let Event::Stack { stack } = self.event(first)?
        {
            (inner.place, inner.guard) = (Some(first.place), first.guard);
            inner.slots.mark(stack);
            self.loop_block(&mut inner, op, index)?;
        }
        self.block(block, &mut inner)?;
        Ok(inner)
    }

    /// A loop's code is walked once, but its start is also reached from its end, and a handler from anywhere in its
    /// `try`. So at each of such a statement's own words, no constant holds for what it assigns.
    fn prepare_for_reentry(&mut self, path: &mut Path<'a>) -> Walked {
        let Some(statement) = path.frames.last().and_then(|frame| frame.statement()) else { return Ok(()) };
        let is_reentered = matches!(statement.kind, Kind::While | Kind::DoWhile | Kind::Repeat | Kind::Try);
        let is_own_word = path.origin.is_some_and(|origin| origin.range() == statement.range);
        if is_reentered && is_own_word {
            self.forget_constants(path, statement)?;
        }
        Ok(())
    }

    fn site(&mut self, path: &Path<'a>, place: Place) {
        add_site(self.tables, position(place), path.owner);
        self.snapshot(path, position(place), false);
    }

    /// Notes that an instruction runs for the latest source.
    fn note_instruction(&mut self, path: &mut Path<'a>) {
        let (Some(owner), Some(origin), Some(frame)) = (path.owner, path.origin, path.frames.last()) else { return };
        let copy = &mut self.copies[frame.copy];
        // After a keyword or an assignment's target comes a shuffle.
        let is_shuffle = self.tables[owner].kind != MarkKind::Expression
            || copy.outline.assignment_at(&origin.range()).is_some()
            || copy.outline.local_at(&origin.range()).is_some();
        let statement = frame.statement();
        // A lazy load has the range of the statement or block that needs it, which may have made its mark a mere stop.
        let may_be_a_load = frame.levels.last().is_some_and(|level| level.node().range == origin.range());
        if !is_shuffle || may_be_a_load {
            path.slots.start_loading();
        }
        if is_shuffle {
            return;
        }
        if copy.outline.holds(origin) {
            copy.executed.insert(origin.range());
        }
        // Before a `throw`, nothing is dropped.
        if statement.is_none_or(|statement| !matches!(statement.kind, Kind::Throw | Kind::Assert)) {
            path.slots.drop_outdated();
        }
    }
}
