//! Looking at the frames that are shown at one moment of the real run.

use stackmark_map::Position;
use stackmark_map::twin::{Probe, ProbeId, ProbeKind, Probes, RoutineId, StepId};

use super::{Call, Follower};
use crate::StackFrame;
use crate::verify::Check;

/// Where the real run is when it is looked at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sight {
    /// At the start of a function, with the twin.
    Entry,
    /// At the start of a statement, with the twin.
    Statement,
    /// Somewhere between two places at which it meets the twin.
    Passing,
    /// The same, on an instruction. One that prepares a statement comes before the statement's mark.
    Instruction,
}

impl Sight {
    pub fn is_with_twin(self) -> bool {
        matches!(self, Self::Entry | Self::Statement)
    }
}

/// A place that was shown before its statement had started.
pub(super) struct Awaited {
    step: StepId,
    /// What is wrong if that does not start next.
    message: String,
    position: Option<Position>,
}

/// Where one of the twin's calls is kept.
#[derive(Clone, Copy)]
pub(super) enum Held {
    Open(usize),
    Left,
}

/// So many of the innermost calls are searched for the one that a frame shows.
const SEARCHED: usize = 256;

impl Follower<'_> {
    pub(super) fn call(&mut self, held: Held) -> Option<&mut Call> {
        match held {
            Held::Open(index) => self.calls.get_mut(index),
            Held::Left => self.left.as_mut(),
        }
    }

    pub(super) fn at_instruction(&mut self) {
        let machine = self.cursor.machine();
        if machine.position().is_some_and(|at| machine.frames().last().is_some_and(|frame| frame.position == at)) {
            self.look(Sight::Instruction);
        }
    }

    pub(super) fn look(&mut self, sight: Sight) {
        if !sight.is_with_twin() && (self.has_thrown || self.may_be_in_unplaced()) {
            return;
        }
        let (frames, is_whole) = self.frames_to_compare(sight);
        if sight.is_with_twin() {
            self.check_callers(&frames, is_whole);
        }
        for (depth, (frame, _)) in frames.iter().enumerate() {
            let identity = Some((
                self.cursor.machine().frames()[frame.machine_frame].activation,
                self.map.function_around(frame.source.scope).0,
            ));
            let open = self.calls.iter().enumerate().rev().take(SEARCHED).find(|(_, call)| call.shown == identity);
            let held = match open {
                Some((index, _)) => Held::Open(index),
                None if self.left.as_ref().is_some_and(|call| call.shown == identity) => Held::Left,
                None => continue,
            };
            self.check_place(frame, held, sight);
            self.check_variables(frame, held, sight, depth == 0);
        }
        if sight == Sight::Statement {
            self.check_globals();
        }
    }

    /// Whether the real run may be in source that the twin has passed and no mark tells of.
    fn may_be_in_unplaced(&mut self) -> bool {
        self.index.has_unplaced()
            && self.upcoming().is_some_and(|probe| self.index.is_unplaced(self.probes[probe].span))
    }

    /// The probe of the next statement or function that the twin starts.
    fn upcoming(&mut self) -> Option<ProbeId> {
        let probes = self.probes.clone();
        let mut ahead = (0..SEARCHED).map_while(|index| Some(self.peek(index)?.probe));
        ahead.find(|&probe| matches!(probes[probe].kind, ProbeKind::Entry | ProbeKind::Statement))
    }

    /// The frames of functions with probes, innermost first, and whether there are no more. What a caller in another
    /// frame of the machine shows stays the same throughout a call, so it is looked at when that starts.
    fn frames_to_compare(&mut self, sight: Sight) -> (Vec<(StackFrame, RoutineId)>, bool) {
        let (mut frames, count) = (Vec::new(), self.cursor.machine().frames().len());
        for machine_frame in (0..count).rev() {
            let known = frames.len();
            for frame in self.cursor.frames_in(self.map, machine_frame) {
                let routine = self.index.routine(self.map, &self.probes, frame.source.function);
                frames
                    .extend(routine.filter(|_| self.twin.covers(frame.point.position)).map(|routine| (frame, routine)));
            }
            let is_innermost = machine_frame + 1 == count;
            if sight != Sight::Entry || !is_innermost && frames.len() > known {
                return (frames, machine_frame == 0);
            }
        }
        (frames, true)
    }

    /// The frames must be the twin's calls. A call may be missing if no mark has told of it, or if it may have ended.
    fn check_callers(&mut self, frames: &[(StackFrame, RoutineId)], is_whole: bool) {
        let mut calls = self.calls.iter().rev();
        let is_sure = |call: &Call| call.shown.is_some() && self.probes[call.routine].tells_exits;
        let mut next_call =
            |routine: Option<RoutineId>| calls.find(|call| is_sure(call) || Some(call.routine) == routine);
        let wrong =
            frames.iter().find(|(_, routine)| next_call(Some(*routine)).is_none_or(|call| call.routine != *routine));
        let what = match wrong {
            Some((frame, _)) => {
                format!("`{}` is shown as a caller, and in the twin it is not", self.map[frame.source.function].name)
            }
            None if is_whole && let Some(call) = next_call(None) => {
                format!(
                    "the function on line {} is a caller in the twin, and is not shown",
                    self.probes[call.routine].name_span.start.line
                )
            }
            None => return,
        };
        self.report(Check::Frames, what);
    }

    /// A frame must be at the statement that its call has started last, or at one around that.
    fn check_place(&mut self, frame: &StackFrame, held: Held, sight: Sight) {
        let (map, probes, position) = (self.map, self.probes.clone(), self.position());
        let Some(span) = frame.source.span.filter(|&span| !frame.approximate && !self.index.is_unplaced(span)) else {
            return;
        };
        let Some(routine) = self.call(held).map(|call| call.routine) else { return };
        let step = self.index.step_around(&probes, routine, span);
        self.found.checked += 1;

        let Some(call) = self.call(held) else { return };
        let latest = &probes[call.latest.probe];
        let message = || {
            let (function, shown, running) =
                (&map[frame.source.function].name, span.start.line, latest.span.start.line);
            format!("`{function}` is shown on line {shown}, and in the twin it is on line {running}")
        };
        let wrong = match step {
            None if probes[routine].span.contains(span) => None,
            Some(_) if latest.kind == ProbeKind::Exit => None,
            Some(step) if probes.chain(latest.step).any(|around| around == step) => {
                call.awaited.take_if(|_| sight == Sight::Instruction).map(|awaited| (awaited.message, awaited.position))
            }
            Some(step) if sight == Sight::Instruction && holds_the_rest(&probes, step, latest) => None,
            Some(step) if sight == Sight::Instruction || sight == Sight::Passing && probes[step].stops_at_test => {
                call.awaited.get_or_insert_with(|| Awaited { step, message: message(), position });
                None
            }
            _ => Some((message(), position)),
        };
        if let Some((message, position)) = wrong {
            self.found.report(map, Check::Frames, position, message);
        }
    }

    /// Takes in that a call has started a statement, or `has_ended`.
    pub(super) fn check_awaited(&mut self, call: &mut Call, has_ended: bool) {
        let started = self.probes[call.latest.probe].step;
        call.awaited.take_if(|awaited| self.probes.chain(started).any(|around| around == awaited.step));
        if let Some(Awaited { message, position, .. }) = call.awaited.take_if(|_| has_ended) {
            self.found.report(self.map, Check::Frames, position, message);
        }
    }
}

/// The compiler may move what follows a statement with a `return` into an arm of that, which then ends after it.
fn holds_the_rest(probes: &Probes, step: StepId, latest: &Probe) -> bool {
    let follows = |around: StepId| probes[around].parent == probes[step].parent && step < around;
    let is_its_exit = |probe: &Probe| probe.kind == ProbeKind::Exit && probes.chain(probe.step).any(|it| it == step);
    probes.chain(latest.step).any(follows) && probes.probes.iter().any(is_its_exit)
}
