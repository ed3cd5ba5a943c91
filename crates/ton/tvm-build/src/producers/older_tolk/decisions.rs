//! The arms of `if`, `assert` and the loops.
//!
//! The compiler turns conditions round and swaps arms, so an arm is known by the markers in it. A step that ends with
//! no test has been decided by the compiler, as in a copy that is inlined with a constant argument.

use std::collections::HashSet;

use stackmark_map::StatementKind;

use super::align::TolkAligner;
use super::copy::Marker;
use super::pairing::is_anchor;
use super::state::{Activation, Depth, State};
use crate::producers::guided::events::{Arm, EventId};
use crate::syntax::fift::{Block, Word};
use crate::syntax::routine::{Routine, StepId};

impl TolkAligner<'_> {
    /// The innermost function's step that awaits its test, if it is of this kind.
    pub fn undecided(&self, state: &State, kind: StatementKind) -> Option<StepId> {
        let activation = state.calls.top();
        activation.undecided.filter(|&step| self.routine(activation).steps[step].kind == kind)
    }

    /// Notes that the code decides `step` at run time.
    pub fn set_tested(&mut self, state: &mut State, step: StepId) {
        state.calls.top_mut().undecided = None;
        self.tested.insert((state.calls.top().routine, step));
    }

    /// Notes that the compiler has decided `step`, and marks the arm that it chose.
    pub fn fold(&mut self, state: &mut State, step: StepId, arm: Arm) {
        state.calls.top_mut().undecided = None;
        let event = self.events.arm(self.line, step, arm, None);
        self.folded.push((event, (state.calls.top().routine, step)));
    }

    /// The code moves on, to the `next` step of the innermost function if it has one. If a step still awaits its test,
    /// it has none, and where the code goes tells which arm the compiler chose.
    pub fn fold_undecided(&mut self, state: &mut State, next: Option<StepId>) {
        let Some(step) = state.calls.top_mut().undecided.take() else { return };
        let routine = self.routine(state.calls.top());
        let statement = &routine.steps[step];
        if next.is_some_and(|next| is_in_condition(routine, step, next)) {
            // The test comes after the arms of a `match` in the condition, and is not looked for there.
            self.events.unplaced.push(statement.span);
            return;
        }
        let entered = next.and_then(|next| arm_of(routine, step, next));
        match statement.kind {
            StatementKind::Conditional => {
                // An arm with statements would have left a marker, so if none is entered, the empty one was chosen.
                if let Some(arm) = entered.or_else(|| empty_arm(routine, step)) {
                    self.fold(state, step, arm);
                } else if statement.blocks.iter().any(|block| !block.is_empty()) {
                    self.events.unplaced.push(statement.span);
                }
            }
            StatementKind::Assert => self.fold(state, step, Arm::Then),
            // The body is there with no loop around it only if it never gets to its end.
            StatementKind::Loop if !tests_last(routine, step) => self.fold(state, step, entered.unwrap_or(Arm::Else)),
            _ => {}
        }
    }

    /// A decision that no copy takes at run time has no arms to count.
    pub fn drop_constant_decisions(&mut self) {
        let constant = self.folded.iter().filter(|(_, decision)| !self.tested.contains(decision));
        let events: HashSet<EventId> = constant.map(|&(event, _)| event).collect();
        self.events.remove(&events);
    }

    /// The arm of `step` that a block of the marked build starts with.
    pub fn arm_in(&self, state: &State, step: StepId, block: &Block) -> Option<Arm> {
        let copy = &self.analysis.copy;
        let is_telling = |word: &&Word| is_anchor(copy, word) || copy.marker(word).is_some_and(|it| it != Marker::Lead);
        let first = block.words.iter().find(is_telling)?;
        let Marker::Step { routine: id, step: nested } = copy.marker(first)? else { return None };
        let routine = self.routine(state.calls.top());
        if id != state.calls.top().routine || is_in_condition(routine, step, nested) {
            return None;
        }
        arm_of(routine, step, nested)
    }

    /// Marks a conditional if it is the test of the open `if`, or of a `while` whose body never gets to its end.
    pub fn test_conditional(&mut self, state: &mut State, marked: &Word, official: &Word) {
        let step = self.undecided(state, StatementKind::Conditional).or(self.undecided(state, StatementKind::Loop));
        let (Some(step), Some(first_if_nonzero)) = (step, official.first_if_nonzero()) else { return };
        let Some(marked_first) = self.arm_of_first_block(state, step, marked) else { return };
        let is_swapped = marked.code != official.code;
        let official_first = if is_swapped { marked_first.other() } else { marked_first };
        let on_nonzero = if first_if_nonzero { official_first } else { official_first.other() };
        self.events.test(official, step, on_nonzero);
        self.set_tested(state, step);
    }

    /// Which arm of `step` the first block of a conditional in the marked build is, if it is the step's conditional.
    fn arm_of_first_block(&self, state: &State, step: StepId, conditional: &Word) -> Option<Arm> {
        for (index, block) in conditional.blocks.iter().enumerate() {
            if let Some(arm) = self.arm_in(state, step, block) {
                return Some(if index == 0 { arm } else { arm.other() });
            }
        }
        // An empty arm gets a block if a `return` is moved into it.
        let copy = &self.analysis.copy;
        let mut words = conditional.blocks.iter().flat_map(|block| &block.words);
        let only_returns = words.all(|it| it.code == "RETALT" || !is_anchor(copy, it) && copy.marker(it).is_none());
        if conditional.jumps() && only_returns { empty_arm(self.routine(state.calls.top()), step) } else { None }
    }

    /// Marks a throw if it is that of the open `assert`, and tells whether it is. `rest` follows it in the marked
    /// build.
    pub fn test_assertion(&mut self, state: &mut State, marked: &Word, official: &Word, rest: &[Word]) -> bool {
        let always_throws = matches!(official.code.rsplit(' ').next(), Some("THROW" | "THROWANY"));
        if !always_throws && official.passes_if_nonzero().is_none() {
            return false;
        }
        let open_kind = |activation: &Activation| activation.step.map(|step| self.routine(activation).steps[step].kind);
        // A test has the line of the comparison that is merged into it, which an inlined function may have returned.
        let quoted = self.quoted_depth(&state.calls, marked).unwrap_or(state.calls.innermost());
        let may_throw = |activation| always_throws || open_kind(activation) != Some(StatementKind::Return);
        let thrower = state.calls.outwards().find(|&(depth, activation)| depth <= quoted && may_throw(activation));
        let Some((depth, activation)) = thrower else { return false };
        let Some(step) = activation.undecided else { return false };
        // Loading a lazy field, or a part of the condition, may throw too. The statement's own throw is its last code.
        if open_kind(activation) != Some(StatementKind::Assert) || self.has_more_code(state, depth, step, rest) {
            return false;
        }

        self.return_to(state, depth);
        if always_throws {
            self.fold(state, step, Arm::Else);
        } else {
            self.events.assertion(official, step);
            self.set_tested(state, step);
        }
        true
    }

    /// Whether `step`, of the function at `depth`, goes on in `rest` before another step starts.
    fn has_more_code(&self, state: &State, depth: Depth, step: StepId, rest: &[Word]) -> bool {
        let activation = &state.calls[depth];
        let has_call_ahead =
            self.routine(activation).own_calls(step).any(|(call, _)| !activation.entered.contains(&call));
        for word in rest {
            match self.analysis.copy.marker(word) {
                Some(Marker::Step { .. }) => break,
                Some(Marker::Entry(_)) if has_call_ahead => return true,
                _ if self.quoted_depth(&state.calls, word).is_some_and(|quoted| quoted >= depth) => return true,
                _ => {}
            }
        }
        false
    }
}

/// Which arm of `step` holds `nested`.
fn arm_of(routine: &Routine, step: StepId, nested: StepId) -> Option<Arm> {
    let holds_nested = |block: &Vec<StepId>| routine.chain(nested).any(|it| block.contains(&it));
    let index = routine.steps[step].blocks.iter().position(holds_nested)?;
    Some(if index == 0 { Arm::Then } else { Arm::Else })
}

/// The one arm of an `if` that has no statements, be it an `else` that is not written.
fn empty_arm(routine: &Routine, step: StepId) -> Option<Arm> {
    let is_empty = |arm: Arm| {
        let first = routine.steps[step].blocks.get(arm as usize).and_then(|block| block.first());
        // With no `else`, the second block may be the arm of a `match` in the condition.
        first.is_none_or(|&first| is_in_condition(routine, step, first))
    };
    match (is_empty(Arm::Then), is_empty(Arm::Else)) {
        (true, false) => Some(Arm::Then),
        (false, true) => Some(Arm::Else),
        _ => None,
    }
}

fn is_in_condition(routine: &Routine, step: StepId, nested: StepId) -> bool {
    let (condition, span) = (routine.steps[step].condition, routine.steps[nested].span);
    condition.is_some_and(|condition| condition.contains(span) && !tests_last(routine, step))
}

/// Whether a step is a `do` loop, whose test is the last step of its body.
fn tests_last(routine: &Routine, step: StepId) -> bool {
    let last = routine.steps[step].blocks.first().and_then(|body| body.last());
    last.is_some_and(|&last| Some(routine.steps[last].span) == routine.steps[step].condition)
}
