//! Carrying the debug build's marks over to the plain build of one procedure.
//!
//! Marks keep the optimizer from merging shuffles, and change little else. So both builds are the same *anchors*, which
//! are all other instructions, with different runs of shuffles between them. Both runs are executed symbolically.
//!
//! The invariant: while `is_proven` holds, the two builds have the same stack at the current anchor. A value that a
//! mark names in one run is then the same value wherever the other run has it. Once two runs end differently, no later
//! mark gets variables, nor any mark of a loop around them.

use std::collections::HashSet;

use serde::Deserialize;
use stackmark_map::{Span, StatementKind};
use stackmark_tvm_asm::limits::descend;

use crate::compiler::Source;
use crate::producers::guided::events::{Arm, Event, EventId, Events, LocatedEntry, StopKind};
use crate::producers::guided::shuffle::{Run, Stack, Value, pushes_constant};
use crate::producers::guided::{Aligned, Mismatch, require};
use crate::syntax::fift::{Block, FiftLine, Word};
use crate::syntax::func::ParsedFunction;
use crate::syntax::routine::{LocalId, RoutineId, StepId};

/// What a `DEBUGMARK` stands for.
#[derive(Deserialize)]
pub(super) struct DebugMark {
    line: u32,
    /// In bytes, from 0.
    pos: u32,
    /// At a statement, the names of the function's stack entries, bottom first.
    vars: Option<Vec<String>>,
    #[serde(default)]
    ret: bool,
    /// Present just before the test of an `if` or a loop.
    branch_true_ctx_id: Option<u32>,
}

pub(super) struct FuncAligner<'a> {
    pub events: &'a mut Events,
    pub id: RoutineId,
    pub function: &'a ParsedFunction,
    pub source: &'a Source,
    /// By the number before `DEBUGMARK`.
    pub marks: &'a [DebugMark],
    pub pushers: &'a HashSet<String>,
    pub is_proven: bool,
}

/// The marks in a run of the debug build, each with its index among the run's words.
type MarksInRun<'a> = Vec<(usize, &'a DebugMark)>;

/// Locals with their values, in the terms of one run.
type Named<'a> = Vec<(LocalId, Value<'a>)>;

impl<'a> FuncAligner<'a> {
    /// Adds the procedure's events, and tells whether every stack was proven.
    pub fn procedure(mut self, debug: &'a Block, plain: &'a Block) -> Aligned<bool> {
        self.block(&debug.words, Some(plain), None)?;
        Ok(self.is_proven)
    }

    /// Aligns a block that is within `step`. An arm of a conditional has no `plain_block` if it has no code.
    fn block(&mut self, mut debug: &'a [Word], plain_block: Option<&'a Block>, mut step: Option<StepId>) -> Aligned {
        let mut plain = plain_block.map_or(&[][..], |block| &block.words);
        // The first event after `AGAINEND`, which makes a loop of the rest of the block.
        let mut endless_loop = None;
        // Each round takes a run and then an anchor from both builds.
        loop {
            let (debug_run, marks) = self.run(debug);
            let (plain_run, _) = self.run(plain);
            require(debug_run.pushed == plain_run.pushed)?;
            let line_of = |index: usize| match plain.get(index) {
                Some(word) => Ok(word.line),
                None => plain_block.map(|block| block.end).ok_or(Mismatch),
            };
            self.place_marks(&marks, &debug_run, &plain_run, &line_of, &mut step)?;
            self.is_proven &= debug_run.has_same_effect(&plain_run);

            let (debug_anchor, plain_anchor);
            match (&debug[debug_run.len()..], &plain[plain_run.len()..]) {
                ([], []) => break,
                ([debug_first, debug_rest @ ..], [plain_first, plain_rest @ ..]) => {
                    (debug_anchor, debug) = (debug_first, debug_rest);
                    (plain_anchor, plain) = (plain_first, plain_rest);
                }
                _ => return Err(Mismatch),
            }
            if plain_anchor.code == "AGAINEND" {
                endless_loop.get_or_insert(self.events.next_id());
            }
            if let Some(step) = step {
                // An earlier mark of this kind is of a test that the compiler has folded away.
                let is_test = marks.last().is_some_and(|(_, mark)| mark.branch_true_ctx_id.is_some());
                self.decision(plain_anchor, step, is_test, debug);
            }
            if plain_anchor.first_if_nonzero().is_some() {
                self.conditional(debug_anchor, plain_anchor, step)?;
            } else {
                self.anchor(debug_anchor, plain_anchor, step, statement_at_end(&marks, &debug_run))?;
            }
        }
        if let Some(first_event) = endless_loop {
            self.end_loop(first_event);
        }
        Ok(())
    }

    fn mark(&self, word: &Word) -> Option<&'a DebugMark> {
        self.marks.get(word.code.strip_suffix(" DEBUGMARK")?.parse::<usize>().ok()?)
    }

    /// The shuffles, constants and marks that `words` start with.
    fn run(&self, words: &'a [Word]) -> (Run<'a>, MarksInRun<'a>) {
        let (mut run, mut marks) = (Run::new(), Vec::new());
        for (index, word) in words.iter().enumerate() {
            let mut stack = run.last_stack().clone();
            if let Some(mark) = self.mark(word) {
                marks.push((index, mark));
            } else if stack.run(word.code) {
                // It was a shuffle or an integer.
            } else if let Some(after) = self.past_empty_conditional(word, &stack) {
                stack = after;
            } else if pushes_constant(word.code) || self.pushers.contains(word.code) {
                stack.push_unknown();
                run.pushed.push(word.code);
            } else {
                break;
            }
            run.stacks.push(stack);
        }
        (run, marks)
    }

    /// An `if` with no statements in it is a conditional only in the debug build. The plain one drops its condition.
    /// Gives the stack after `word`, if it is such a conditional.
    fn past_empty_conditional(&self, word: &'a Word, before: &Stack<'a>) -> Option<Stack<'a>> {
        if !matches!(word.code, "IF:<{" | "IFNOT:<{") {
            return None;
        }
        let mut after = None;
        for arm in &word.blocks {
            let mut stack = before.clone();
            stack.run("DROP");
            let mut has_mark = false;
            for word in &arm.words {
                match self.mark(word) {
                    Some(mark) if mark.vars.is_none() && mark.branch_true_ctx_id.is_none() => has_mark = true,
                    None if stack.run(word.code) => {}
                    _ => return None,
                }
            }
            // A conditional with no mark at all is part of an `asm` body, and is in both builds.
            if has_mark && after.is_none() {
                after = Some(stack);
            }
        }
        after
    }

    /// Finds a place in `plain_run` for each mark of `debug_run`, and leaves `step` at the last one that starts.
    fn place_marks(
        &mut self,
        marks: &MarksInRun,
        debug_run: &Run<'a>,
        plain_run: &Run<'a>,
        line_of: &dyn Fn(usize) -> Aligned<FiftLine>,
        step: &mut Option<StepId>,
    ) -> Aligned {
        let mut at = 0;
        for &(index, mark) in marks {
            let stack = &debug_run.stacks[index];
            if mark.ret {
                at = best_place(plain_run, at, stack, &[])?;
                self.events.add(line_of(at)?, Event::Exit(self.exit(*step)));
            } else if let Some(started) = self.step_at(mark) {
                let named = self.named(mark, started, stack);
                at = best_place(plain_run, at, stack, &named)?;
                let stop = self.events.stop(line_of(at)?, self.id, started, StopKind::Start);
                self.events.set_entries(stop, self.locate(&named, &plain_run.stacks[at]));
                *step = Some(started);
            }
        }
        Ok(())
    }

    /// The step that a mark starts. The mark of an `elseif` has no variables, and any other statement's has.
    fn step_at(&self, mark: &DebugMark) -> Option<StepId> {
        let offset = self.source.offset(mark.line, mark.pos + 1)?;
        let is_elseif = self.source.text.get(offset..)?.starts_with("elseif");
        if mark.vars.is_some() == is_elseif {
            return None;
        }
        self.function.starts.iter().find(|(start, _)| *start == offset).map(|&(_, step)| step)
    }

    /// The `return` statement, or else the closing brace.
    fn exit(&self, step: Option<StepId>) -> Span {
        let routine = &self.function.routine;
        match step.map(|step| &routine.steps[step]) {
            Some(step) if step.kind == StatementKind::Return => step.span,
            _ => routine.closing_brace(),
        }
    }

    /// The locals that a mark names at the start of `step`, with their values in `stack`.
    fn named(&self, mark: &DebugMark, step: StepId, stack: &Stack<'a>) -> Named<'a> {
        let routine = &self.function.routine;
        let span = routine.steps[step].span;
        let start = Span { end: span.start, ..span };
        let mut named = Vec::new();
        for (depth, name) in mark.vars.iter().flatten().rev().enumerate() {
            // The compiler gives only a name, so an entry that two live variables could own gets neither.
            let mut candidates = routine.candidates(name, start);
            if let (Some(local), None) = (candidates.next(), candidates.next()) {
                named.push((local, stack.at(depth)));
            }
        }
        named
    }

    /// Where `named` are in `stack`, which is one of the plain build.
    fn locate(&self, named: &Named, stack: &Stack) -> Vec<LocatedEntry> {
        if !self.is_proven {
            return Vec::new();
        }
        let locate = |&(local, value): &(LocalId, Value)| {
            Some(LocatedEntry { local, suffix: String::new(), location: stack.find(value)? })
        };
        named.iter().filter_map(locate).collect()
    }

    /// Marks the outcomes of `word` if it is the test of an `if` or an assertion. `rest` follows it in the debug build.
    fn decision(&mut self, word: &Word, step: StepId, is_test: bool, rest: &[Word]) {
        match self.function.routine.steps[step].kind {
            StatementKind::Conditional if is_test && word.first_if_nonzero().is_some() => {
                // FunC tests the condition as it is written, whichever way round it puts the blocks.
                self.events.test(word, step, if self.is_negated(step) { Arm::Else } else { Arm::Then });
            }
            StatementKind::Assert if word.passes_if_nonzero().is_some() => {
                // An argument may throw too. The statement's own throw is the last before the next mark.
                let mut later = rest.iter().take_while(|word| self.mark(word).is_none());
                if later.all(|word| word.passes_if_nonzero().is_none()) {
                    self.events.assertion(word, step);
                }
            }
            _ => {}
        }
    }

    fn is_negated(&self, step: StepId) -> bool {
        let Some(&(start, _)) = self.function.starts.iter().find(|(_, started)| *started == step) else { return false };
        let text = &self.source.text[start..];
        text.starts_with("ifnot") || text.starts_with("elseifnot")
    }

    /// The debug build never takes a block for empty, so it may have the arms the other way round, or one more.
    fn conditional(&mut self, debug: &'a Word, plain: &'a Word, step: Option<StepId>) -> Aligned {
        require(debug.first_if_nonzero().is_some() && debug.jumps() == plain.jumps())?;
        let is_swapped = debug.first_if_nonzero() != plain.first_if_nonzero();
        // The other arm of a jump is the rest of the block, which cannot change places with a block.
        require(!(is_swapped && plain.jumps()))?;

        let (proven_before, mut proven_after) = (self.is_proven, true);
        for index in 0..2 {
            self.is_proven = proven_before;
            let debug_block = debug.blocks.get(if is_swapped { 1 - index } else { index });
            let debug_words = debug_block.map_or(&[][..], |block| &block.words);
            descend(|| self.block(debug_words, plain.blocks.get(index), step))?;
            proven_after &= self.is_proven;
        }
        self.is_proven = proven_after;
        Ok(())
    }

    /// If the stacks differ at the end of a round, they may differ anywhere in the next.
    fn end_loop(&mut self, first_event: EventId) {
        if !self.is_proven {
            self.events.clear_entries_from(first_event);
        }
    }

    /// Gives the stop at a loop's test the variables of the loop's `statement`. Each round has them in the same
    /// entries.
    fn locate_at_test(&mut self, test: EventId, step: StepId, statement: Option<&DebugMark>) {
        if let Some(statement) = statement {
            let stack = Stack::default();
            self.events.set_entries(test, self.locate(&self.named(statement, step, &stack), &stack));
        }
    }

    /// Aligns two anchors that are not conditionals. `statement` is the step's mark, if no instruction has come since.
    fn anchor(
        &mut self,
        debug: &'a Word,
        plain: &'a Word,
        step: Option<StepId>,
        statement: Option<&DebugMark>,
    ) -> Aligned {
        require(debug.code == plain.code && debug.blocks.len() == plain.blocks.len())?;
        let (first_event, routine) = (self.events.next_id(), &self.function.routine);
        // A loop of the source has marks in it, and one of an `asm` body has none.
        let has_marks = debug.blocks.iter().flat_map(|block| &block.words).any(|word| self.mark(word).is_some());
        let is_loop = |step: StepId| routine.steps[step].kind == StatementKind::Loop;

        // A `while` whose condition always holds has no test, but each round still starts at its line.
        let is_endless = plain.code == "AGAINEND" || plain.code == "AGAIN:<{" && has_marks;
        if let Some(step) = step
            && is_endless
            && is_loop(step)
            && routine.steps[step].condition.is_some()
        {
            let test = self.events.stop_at_loop_test(plain.line.next(), self.id, step);
            self.locate_at_test(test, step, statement);
        }

        let step = step.filter(|&step| has_marks || !is_loop(step));
        for (index, (debug_block, plain_block)) in debug.blocks.iter().zip(&plain.blocks).enumerate() {
            if let Some(step) = step
                && let Some(test) = self.events.open_block(plain, index, self.id, routine, step)
            {
                self.locate_at_test(test, step, statement);
            }
            descend(|| self.block(&debug_block.words, Some(plain_block), step))?;
        }
        self.end_loop(first_event);
        if let Some(step) = step {
            self.events.close_loop(plain, routine, step);
        }
        Ok(())
    }
}

/// The word of `run`, at `from` or later, that a mark goes before. The debug build has `stack` at the mark.
fn best_place(run: &Run, from: usize, stack: &Stack, named: &[(LocalId, Value)]) -> Aligned<usize> {
    // A pushing call may fail, so a mark stays on its side of each.
    let places = (from..=run.len()).filter(|&at| run.stacks[at].pushed == stack.pushed);
    if let Some(same) = places.clone().find(|&at| run.stacks[at].equals(stack)) {
        return Ok(same);
    }
    // The optimizer has merged that stack away, so take the one that has the most of the variables.
    let missing = |&at: &usize| named.iter().filter(|(_, value)| run.stacks[at].find(*value).is_none()).count();
    places.min_by_key(missing).ok_or(Mismatch)
}

/// The last statement's mark in a run, if only marks follow it there.
fn statement_at_end<'a>(marks: &MarksInRun<'a>, run: &Run) -> Option<&'a DebugMark> {
    for (&(index, mark), expected) in marks.iter().rev().zip((0..run.len()).rev()) {
        if index != expected {
            break;
        }
        if mark.vars.is_some() {
            return Some(mark);
        }
    }
    None
}
