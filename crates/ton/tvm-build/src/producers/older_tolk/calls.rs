//! Which functions and statements are open, as the markers of one procedure go by.
//!
//! A marker tells where a statement or an inlined call starts. Nothing tells where a call ends: it has when a marker or
//! an instruction of a caller comes, or when the block that it started in ends.

use stackmark_map::{Span, StatementKind};

use super::align::TolkAligner;
use super::analysis::own_name;
use super::copy::Marker;
use super::pairing::is_anchor;
use super::state::{Activation, CallStack, Depth, Ending, State};
use super::steps::Opening;
use crate::producers::guided::events::{Event, EventId, StopKind};
use crate::producers::guided::{Aligned, Mismatch, require};
use crate::syntax::fift::{Block, Word};
use crate::syntax::routine::{CallId, RoutineId, StepId};

/// The function that an inlined call is made from.
struct Caller {
    depth: Depth,
    /// Whether no other open function can be the caller.
    is_certain: bool,
}

impl TolkAligner<'_> {
    /// Gives up the functions and statements that have markers in a block.
    pub fn leave_unplaced(&mut self, block: &Block) {
        let routines = &self.analysis.program.routines;
        for marker in self.analysis.markers_in(block) {
            match marker {
                Marker::Lead => {}
                Marker::Entry(routine) => self.events.unplaced.push(routines[routine].name_span),
                Marker::Step { routine, step } => {
                    self.events.unplaced.push(routines[routine].steps[step].span);
                    // A `return` without a marker is counted with the step before it.
                    if let Some(next) = routines[routine].next(step)
                        && self.is_unmarked(routine, next)
                    {
                        self.events.unplaced.push(routines[routine].steps[next].span);
                    }
                }
            }
        }
    }

    fn is_unmarked(&self, routine: RoutineId, step: StepId) -> bool {
        self.analysis.details[routine].openings[step] == Opening::Unmarked
    }

    /// Takes in the marker at the start of `callee`, which has `rest` after it in its block.
    pub fn enter_call(&mut self, state: &mut State, callee: RoutineId, rest: &[Word]) -> Aligned {
        let procedure = &state.calls[Depth::PROCEDURE];
        if callee == procedure.routine && procedure.step.is_none() {
            // This is no call, but the procedure's own start. The compiler may have wrapped its body in a continuation.
            state.ending = Ending::Returns;
            return Ok(());
        }
        let Caller { depth, is_certain } = self.find_caller(&state.calls, callee, rest)?;
        let caller = &state.calls[depth];
        let routine = self.routine(caller);
        let calls = self.calls_ahead(caller, callee);
        let call_site = match (&calls[..], caller.step) {
            (&[first, ..], _) if calls.len() == 1 || self.is_sure(caller, first) => routine.calls[first].span,
            (_, Some(step)) => routine.steps[step].span,
            (_, None) => routine.name_span,
        };

        self.return_to(state, depth);
        state.calls.top_mut().entered.extend(calls.first());
        self.events.add(self.line, Event::Inline { routine: callee, call: call_site, approximate: !is_certain });
        state.calls.push(callee);
        Ok(())
    }

    /// Which open function calls `callee`. Those within it have ended, though nothing has said so yet.
    fn find_caller(&self, open: &CallStack, callee: RoutineId, rest: &[Word]) -> Aligned<Caller> {
        // A function is not inlined into itself, so an earlier call of it has ended, with all that it called.
        let innermost_possible = match open.depth_of(callee) {
            Some(earlier_call) => earlier_call.caller().ok_or(Mismatch)?,
            None => open.innermost(),
        };
        let is_sure_to_call = |activation: &Activation| {
            self.calls_ahead(activation, callee).into_iter().any(|call| self.is_sure(activation, call))
        };

        // The functions that have a call of that name ahead, innermost first.
        let mut candidates = Vec::new();
        for (depth, activation) in open.outwards() {
            if depth > innermost_possible {
                // One instance of a generic function can be inlined into another, and markers do not tell them apart.
                require(!is_sure_to_call(activation))?;
            } else if !self.calls_ahead(activation, callee).is_empty() {
                candidates.push(depth);
            }
        }
        // With no call of that name, the compiler calls it unasked: a serializer, or the handler of bounced messages.
        let mut depth = candidates.first().copied().unwrap_or(innermost_possible);
        // A function that has more code after this call cannot have ended before it.
        let resumed = self.next_to_resume(open, rest).filter(|&resumed| resumed <= innermost_possible);
        if let Some(resumed) = resumed {
            depth = depth.max(resumed);
        }

        let is_certain = depth == Depth::PROCEDURE
            || resumed == Some(depth)
            || candidates == [depth]
            || is_sure_to_call(&open[depth]);
        Ok(Caller { depth, is_certain })
    }

    fn is_sure(&self, caller: &Activation, call: CallId) -> bool {
        self.analysis.details[caller.routine].is_sure[call]
    }

    /// The calls that may be of `callee` and are yet to come in a function's open statement.
    fn calls_ahead(&self, caller: &Activation, callee: RoutineId) -> Vec<CallId> {
        let Some(open_step) = caller.step else { return Vec::new() };
        let (routine, name) = (self.routine(caller), own_name(&self.analysis.program.routines[callee]));
        let mut ahead = Vec::new();
        for step in routine.chain(open_step) {
            // The arm of a `match` may be over, and the expression around it go on. A condition is behind by then.
            if step != open_step && routine.steps[step].condition.is_some() {
                continue;
            }
            for (id, call) in routine.own_calls(step) {
                if call.name == name && !caller.entered.contains(&id) {
                    ahead.push(id);
                }
            }
        }
        ahead
    }

    /// The first open function that has a marker or an anchor among `words`, before it is entered anew.
    fn next_to_resume(&self, open: &CallStack, words: &[Word]) -> Option<Depth> {
        // The outermost function that has been entered anew. Its earlier call has ended, and so have those within that.
        let mut ended: Option<Depth> = None;
        for word in words {
            let marker = self.analysis.copy.marker(word);
            let depth = match marker {
                Some(Marker::Entry(routine) | Marker::Step { routine, .. }) => open.depth_of(routine),
                Some(Marker::Lead) | None => self.quoted_depth(open, word),
            };
            let Some(depth) = depth else { continue };
            if ended.is_some_and(|ended| depth >= ended) {
                continue;
            }
            match marker {
                Some(Marker::Entry(_)) => ended = Some(depth),
                _ => return Some(depth),
            }
        }
        None
    }

    /// The open function whose source an anchor of the marked build is quoted from.
    pub fn quoted_depth(&self, open: &CallStack, word: &Word) -> Option<Depth> {
        if !is_anchor(&self.analysis.copy, word) {
            return None;
        }
        let origin = self.analysis.copy.origin(word)?;
        let (depth, _) = open.outwards().find(|(_, activation)| self.routine(activation).span.contains(origin))?;
        Some(depth)
    }

    /// Gives an anchor of the marked build to the function and the step that it is quoted from.
    pub fn resume_quoted(&mut self, state: &mut State, word: &Word) {
        let (Some(depth), Some(origin)) = (self.quoted_depth(&state.calls, word), self.analysis.copy.origin(word))
        else {
            return;
        };
        self.return_to(state, depth);
        let Some(open_step) = state.calls.top().step else { return };
        let routine = self.routine(state.calls.top());
        let has_line = |&step: &StepId| {
            let Span { start, end, .. } = routine.steps[step].span;
            (start.line..=end.line).contains(&origin.start.line)
        };
        if let Some(quoted) = routine.chain(open_step).find(has_line)
            && quoted != open_step
        {
            self.fold_undecided(state, None);
            state.calls.top_mut().step = Some(quoted);
            self.events.stop(self.line, state.calls.top().routine, quoted, StopKind::Resume);
        }
    }

    /// Starts a step of an open function, and returns its stop.
    pub fn start_step(&mut self, state: &mut State, routine: RoutineId, step: StepId) -> Aligned<EventId> {
        let depth = state.calls.depth_of(routine).ok_or(Mismatch)?;
        self.return_to(state, depth);
        self.fold_undecided(state, Some(step));
        let activation = state.calls.top_mut();
        activation.step = Some(step);
        activation.undecided = Some(step);

        let details = &self.analysis.details[routine];
        let unmarked_arms = details.unmarked_arms.iter().filter(|(around, _)| *around == step);
        self.events.unplaced.extend(unmarked_arms.map(|(_, arm)| arm));
        // If the compiler leaves no loop, this is the only test.
        let kind = if details.while_loops.contains(&step) { StopKind::LoopTest } else { StopKind::Start };
        Ok(self.events.stop(self.line, routine, step, kind))
    }

    /// Ends inlined calls until the function at `depth` is the innermost.
    pub fn return_to(&mut self, state: &mut State, depth: Depth) {
        while state.calls.innermost() > depth {
            self.exit(state);
            self.events.add(self.line, Event::Leave);
            state.calls.pop();
        }
        state.inherited = state.inherited.min(state.calls.innermost());
    }

    pub fn return_from_procedure(&mut self, state: &mut State) {
        self.return_to(state, Depth::PROCEDURE);
        self.exit(state);
        state.ending = Ending::Unreached;
    }

    /// Marks the way out of the innermost function, unless that has thrown.
    fn exit(&mut self, state: &mut State) {
        self.fold_undecided(state, None);
        let activation = state.calls.top();
        let (id, routine) = (activation.routine, self.routine(activation));
        let mut exit = routine.closing_brace();
        // From the open step outwards, for as long as each is the last of its block.
        for step in activation.step.into_iter().flat_map(|step| routine.chain(step)) {
            match (routine.steps[step].kind, routine.next(step)) {
                (StatementKind::Throw, _) => return,
                (StatementKind::Return, _) => exit = routine.steps[step].span,
                (_, Some(next)) if self.is_unmarked(id, next) => {
                    // A bare `return` has no marker, and this is the only sign that it runs.
                    self.events.stop(self.line, id, next, StopKind::Start);
                    exit = routine.steps[next].span;
                }
                (_, Some(_)) => {}
                (_, None) => continue,
            }
            break;
        }
        self.events.add(self.line, Event::Exit(exit));
    }
}
