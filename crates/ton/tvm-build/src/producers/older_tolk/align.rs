//! Carrying the marked build's markers over to the official build of one procedure.
//!
//! Between two paired anchors, each build has its own run of shuffles, and both runs are executed symbolically. The
//! invariant: while a state `is_proven`, the builds have the same stack at the latest anchor. A value that is named in
//! one run is then the same value wherever the other run has it. The proof is lost where two runs end differently, and
//! regained at an anchor whose stack both builds name alike.

use std::collections::HashSet;
use std::ops::Range;

use stackmark_map::{Inlining, StatementKind};
use stackmark_tvm_asm::limits::descend;

use super::analysis::Analysis;
use super::copy::Marker;
use super::names::Named;
use super::pairing::{Pair, has_no_anchor, is_anchor, pair};
use super::state::{Activation, Depth, Ending, State};
use crate::producers::guided::events::{Arm, EventId, Events};
use crate::producers::guided::shuffle::{Run, Value, pushes_constant};
use crate::producers::guided::{Aligned, Mismatch, require};
use crate::syntax::fift::{Block, FiftLine, Word};
use crate::syntax::routine::{Routine, RoutineId, StepId, Target};

pub(super) struct TolkAligner<'a> {
    pub analysis: &'a Analysis,
    pub events: &'a mut Events,
    /// The official line that new events go before.
    pub line: FiftLine,
    /// The steps whose decision some copy takes at run time.
    pub tested: HashSet<(RoutineId, StepId)>,
    /// The events of arms that the compiler has chosen, each with its step.
    pub folded: Vec<(EventId, (RoutineId, StepId))>,
}

/// The runs that the two builds have after one pair of anchors.
struct Runs<'a> {
    marked: Run<'a>,
    official: Run<'a>,
}

impl<'a> TolkAligner<'a> {
    pub fn new(analysis: &'a Analysis, events: &'a mut Events) -> Self {
        Self { analysis, events, line: FiftLine::default(), tested: HashSet::new(), folded: Vec::new() }
    }

    pub fn routine(&self, activation: &Activation) -> &'a Routine {
        &self.analysis.program.routines[activation.routine]
    }

    /// Adds the events of a procedure, or none if its two builds take other decisions.
    pub fn procedure(&mut self, routine: RoutineId, marked: &Block, official: &Block) -> Aligned {
        let first_event = self.events.next_id();
        let aligned = self.block(marked, official, &mut State::new(routine));
        if aligned.is_err() {
            self.events.remove_from(first_event);
            self.folded.retain(|&(event, _)| event < first_event);
        }
        aligned
    }

    /// Takes each pair of anchors in turn, after the words that lead up to it.
    fn block(&mut self, marked: &Block, official: &Block, state: &mut State) -> Aligned {
        let mut next = Pair { marked: 0, official: 0 };
        for anchors in pair(&self.analysis.copy, &marked.words, &official.words)? {
            let official_anchor = &official.words[anchors.official];
            let official_gap = &official.words[next.official..anchors.official];
            self.line =
                self.gap(&marked.words, next.marked..anchors.marked, official_gap, official_anchor.line, state)?;
            next = Pair { marked: anchors.marked + 1, official: anchors.official + 1 };
            self.anchor(&marked.words[anchors.marked], official_anchor, &marked.words[next.marked..], state)?;
        }
        self.gap(
            &marked.words,
            next.marked..marked.words.len(),
            &official.words[next.official..],
            official.end,
            state,
        )?;

        self.line = official.end;
        match state.ending {
            Ending::GoesOn => {
                // An inlined call cannot outlast the block that it started in.
                self.return_to(state, state.inherited);
                self.fold_undecided(state, None);
            }
            Ending::Returns => self.return_from_procedure(state),
            Ending::Unreached => {}
        }
        Ok(())
    }

    /// The shuffles, constants and markers that `words` start with.
    fn run<'w>(&self, words: &[Word<'w>]) -> Run<'w> {
        let mut run = Run::new();
        for word in words.iter().take_while(|word| !is_anchor(&self.analysis.copy, word)) {
            let mut stack = run.last_stack().clone();
            if !stack.run(word.code) && pushes_constant(word.code) {
                stack.push_unknown();
                run.pushed.push(word.code);
            }
            run.stacks.push(stack);
        }
        run
    }

    /// Places the markers of `marked_block[range]` among `official`, which the line `end` follows.
    ///
    /// These are the words between two pairs of anchors. Mostly each side is one run. Where the official build has
    /// merged instructions of two statements, anchors without a partner follow the runs, and markers there get no
    /// variables. Returns the first line that can be the next anchor's own.
    fn gap(
        &mut self,
        marked_block: &[Word],
        range: Range<usize>,
        official: &[Word],
        end: FiftLine,
        state: &mut State,
    ) -> Aligned<FiftLine> {
        let copy = &self.analysis.copy;
        let marked = &marked_block[range.clone()];
        let runs = Runs { marked: self.run(marked), official: self.run(official) };
        let line_of = |at: usize| official.get(at).map_or(end, |word| word.line);
        let unpaired: Vec<usize> = (0..official.len()).filter(|&at| is_anchor(copy, &official[at])).collect();

        // The official word that the latest marker went before. Markers keep their order, so it only grows.
        let mut at = 0;
        let mut has_markers = false;
        for (index, word) in marked.iter().enumerate() {
            let is_in_run = index < runs.marked.len();
            if index == runs.marked.len() {
                // What the official build has merged starts with this instruction, so later markers go after all that.
                self.line = line_of(runs.official.len());
                self.resume_quoted(state, word);
                at = unpaired.last().map_or(runs.official.len(), |last| last + 1);
            }
            if !word.blocks.is_empty() {
                self.skip_conditional(state, word);
            }
            let marker = match copy.marker(word) {
                None | Some(Marker::Lead) => continue,
                Some(marker) => marker,
            };
            has_markers = true;
            if is_in_run {
                let has_same_stack = |&at: &usize| runs.official.stacks[at].equals(&runs.marked.stacks[index]);
                at = (at..=runs.official.len()).find(has_same_stack).unwrap_or(at);
            }
            self.line = line_of(at);

            match marker {
                Marker::Entry(routine) => self.enter_call(state, routine, &marked_block[range.start + index + 1..])?,
                Marker::Step { routine, step } => {
                    let stop = self.start_step(state, routine, step)?;
                    if is_in_run {
                        at = self.locate(stop, &self.named(state, step, word), &runs, index, at);
                        self.events.move_to(stop, line_of(at));
                    } else if unpaired.len() > 1 && marked[index..].iter().any(|word| is_anchor(copy, word)) {
                        // Any of several instructions may be the statement's first.
                        self.events.set_approximate(stop);
                    }
                }
                Marker::Lead => {}
            }
        }

        let are_only_runs = runs.marked.len() == marked.len() && unpaired.is_empty();
        state.is_proven &= are_only_runs && runs.marked.has_same_effect(&runs.official);
        Ok(if has_markers || !unpaired.is_empty() { end } else { line_of(at) })
    }

    /// The variables on the stack before a word of the marked build, if that tells anything of the official one.
    fn named<'w>(&self, state: &State, step: StepId, word: &Word<'w>) -> Vec<Named<'w>> {
        match word.stack {
            Some(comment) if state.is_proven => self.analysis.named(&state.calls, step, comment),
            _ => Vec::new(),
        }
    }

    /// Gives a stop the variables that are `named` at its marker, which is the word `marker` of the marked run. Returns
    /// the place in the official run, at `from` or later, that has the most of them.
    fn locate(&mut self, stop: EventId, named: &[Named], runs: &Runs, marker: usize, from: usize) -> usize {
        let Runs { marked, official } = runs;
        let is_in_both_builds = |value: Value| match value {
            Value::Initial(_) => true,
            // The copy's lines have other numbers, which a program can ask for.
            Value::Integer(_) => (0..=official.len()).any(|at| official.holds(at, value)),
            Value::Pushed(count) => marked.pushed.get(..=count) == official.pushed.get(..=count),
        };
        let values = named.iter().map(|entry| (entry, marked.stacks[marker].at(entry.depth)));
        let values: Vec<_> = values.filter(|&(_, value)| is_in_both_builds(value)).collect();

        let missing = |&at: &usize| values.iter().filter(|&&(_, value)| !official.holds(at, value)).count();
        let at = (from..=official.len()).min_by_key(missing).unwrap_or(from);
        let entries = values.iter().filter_map(|&(entry, value)| Some(entry.at(official.stacks[at].find(value)?)));
        self.events.set_entries(stop, entries.collect());
        at
    }

    /// The official build lacks a conditional, so nothing tells which of its arms is taken.
    fn skip_conditional(&mut self, state: &mut State, word: &Word) {
        for block in &word.blocks {
            self.leave_unplaced(block);
        }
        if let Some(step) = state.calls.top_mut().undecided.take() {
            self.events.unplaced.push(self.routine(state.calls.top()).steps[step].span);
        }
    }

    /// Aligns a pair of anchors and their blocks. `rest` comes after the marked one.
    fn anchor(&mut self, marked: &Word, official: &Word, rest: &[Word], state: &mut State) -> Aligned {
        let same_stack_before = state.is_proven || self.analysis.name_the_same(marked.stack, official.stack);
        state.is_proven = same_stack_before && marked.code == official.code;
        if official.code == "RETALT" {
            self.line = official.line;
            self.return_from_procedure(state);
            return Ok(());
        }
        if self.test_assertion(state, marked, official, rest) {
            return Ok(());
        }
        self.resume_quoted(state, marked);
        if official.first_if_nonzero().is_some() {
            return self.conditional(marked, official, rest, state);
        }
        require(marked.blocks.len() == official.blocks.len())?;

        let (id, routine) = (state.calls.top().routine, self.routine(state.calls.top()));
        let loop_step = self.start_loop(state, marked, official);
        let owner = loop_step.or(self.undecided(state, StatementKind::Try));
        let before = state.clone();
        for (index, (marked_block, official_block)) in marked.blocks.iter().zip(&official.blocks).enumerate() {
            if let Some(step) = owner
                && let Some(test) = self.events.open_block(official, index, id, routine, step)
            {
                self.locate_at_test(&before, test, step, marked);
            }
            // A continuation with no markers is a reference to a function, or a part of an `asm` body.
            if official.code != "CONT:<{" || !self.analysis.markers_in(marked_block).is_empty() {
                state.is_proven &= self.nested(marked_block, official_block, &before, Ending::GoesOn, state)?;
            }
        }
        if let Some(step) = loop_step {
            self.events.close_loop(official, routine, step);
        }
        Ok(())
    }

    /// If a pair of anchors is the loop of the open step, notes that and gives the step.
    fn start_loop(&mut self, state: &mut State, marked: &Word, official: &Word) -> Option<StepId> {
        if official.code == "AGAINEND" {
            // The rest of the block is the loop's body.
            state.ending = Ending::GoesOn;
            state.inherited = state.calls.innermost();
        }
        let step = self.undecided(state, StatementKind::Loop)?;
        if official.code.starts_with("AGAIN") {
            // The condition always holds, so there is no test. Each round still starts at its line.
            self.line = official.line.next();
            let test = self.events.stop_at_loop_test(self.line, state.calls.top().routine, step);
            self.locate_at_test(state, test, step, marked);
            self.fold(state, step, Arm::Then);
            return Some(step);
        }
        if !matches!(official.code, "WHILE:<{" | "REPEAT:<{" | "UNTIL:<{") {
            return None;
        }
        // An `asm` body or a built-in function in the condition may have a loop too, but not with the step's markers.
        let body = marked.blocks.last()?;
        let has_no_statements = self.routine(state.calls.top()).steps[step].blocks[0].is_empty();
        if !has_no_statements && self.arm_in(state, step, body).is_none() {
            return None;
        }
        self.set_tested(state, step);
        Some(step)
    }

    /// Each round of a loop starts with the variables in the entries that they have before it.
    fn locate_at_test(&mut self, state: &State, test: EventId, step: StepId, marked: &Word) {
        let routine = self.routine(state.calls.top());
        let is_kept = |entry: &&Named| routine.own_writes(step).all(|write| write.target != Target::Local(entry.local));
        let named = self.named(state, step, marked);
        self.events.set_entries(test, named.iter().filter(is_kept).map(Named::in_place).collect());
    }

    /// The marked build takes no arm with a statement for empty, so it may have the arms the other way round, or one
    /// more.
    fn conditional(&mut self, marked: &Word, official: &Word, rest: &[Word], state: &mut State) -> Aligned {
        let copy = &self.analysis.copy;
        let is_swapped = marked.code != official.code;
        // The other arm of a jump is the rest of the block, which cannot change places with a block.
        require(!(is_swapped && official.jumps()))?;
        self.test_conditional(state, marked, official);

        // A procedure that Fift pastes cannot jump, so the rest of its function is in an arm.
        let ends_procedure = state.ending == Ending::Returns
            && self.is_pasted(state)
            && marked.blocks.len() == 2
            && official.blocks.len() == 2
            && rest.iter().all(|word| !is_anchor(copy, word) && copy.marker(word).is_none());
        let ending = if official.jumps() || ends_procedure { Ending::Returns } else { Ending::GoesOn };
        let before = state.clone();
        for index in 0..2 {
            let marked_block = marked.blocks.get(if is_swapped { 1 - index } else { index });
            match (marked_block, official.blocks.get(index)) {
                (Some(marked_block), Some(official_block)) => {
                    let is_proven = self.nested(marked_block, official_block, &before, ending, state)?;
                    // The code after a jump is not reached through its block.
                    state.is_proven &= is_proven || official.jumps();
                }
                (None, None) => {}
                (Some(block), None) if has_no_anchor(copy, block) => {
                    self.leave_unplaced(block);
                    state.is_proven = false;
                }
                (None, Some(block)) if has_no_anchor(copy, block) => state.is_proven = false,
                _ => return Err(Mismatch),
            }
        }
        if ends_procedure {
            state.ending = Ending::Unreached;
        }
        Ok(())
    }

    /// Whether Fift pastes the procedure into its callers.
    fn is_pasted(&self, state: &State) -> bool {
        self.routine(&state.calls[Depth::PROCEDURE]).inlining == Inlining::Pasted
    }

    /// Aligns a block from the state `before` its word, and tells whether its last stack is proven.
    fn nested(
        &mut self,
        marked: &Block,
        official: &Block,
        before: &State,
        ending: Ending,
        after: &mut State,
    ) -> Aligned<bool> {
        let mut inner = State { inherited: before.calls.innermost(), ending, ..before.clone() };
        // The block is a part of a condition, or else its test is behind. Only a pasted one can have the test in it.
        if ending == Ending::GoesOn || !self.is_pasted(before) {
            inner.calls.forget_undecided();
        }
        descend(|| self.block(marked, official, &mut inner))?;
        let is_proven = inner.is_proven;
        after.calls.merge_entered(inner);
        Ok(is_proven)
    }
}
