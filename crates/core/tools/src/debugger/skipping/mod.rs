//! Motions on a machine that [skips](stackmark_map::target::Skipper), for runs of billions of steps.
//!
//! Nothing is recorded. A motion forwards arms what it looks for and lets the machine run: a *scan*. A motion backwards
//! scans stretches of the past, the latest first, until one has a stop. Whether a moment is a stop is read off the
//! machine as it is at that moment, so it is the same in every scan. All that is kept is, for each breakpoint, where it
//! is known to have no hit.

mod backward;
mod cleanup;
mod course;
mod hunt;
mod preparing;
mod scan;
mod stretches;
mod watch;
mod windows;

use std::ops::Range;
use std::sync::atomic::AtomicBool;

use stackmark_map::target::{Machine, Skipper, TargetError};

use self::course::Course;
use self::hunt::Hunt;
use self::scan::{Ended, Find, Found, Search};
pub(super) use self::watch::Pinned;
use super::landing::Anchor;
use super::{BreakpointId, DataTarget, DebugError, Debugger, Direction, Exception, Motion, Stop};
use crate::cursor::{Moment, Phase};

/// How far the first stop is looked for. Past this, an execution opens at its first instruction.
const FIRST_STOP_WITHIN: u64 = 50_000_000;
/// What `origin` goes by among the breakpoints.
const ORIGIN: BreakpointId = BreakpointId(0);

/// What a debugger has learned of an execution on a machine that skips.
#[derive(Default)]
pub(super) struct Learned {
    /// One for each breakpoint that can be hit.
    hunts: Vec<Hunt>,
    /// The one for exceptions that are caught.
    throws: Option<Hunt>,
    first_stop: Option<Moment>,
    /// Whether the debugger has stopped for the exception or the trap that ends the run.
    has_shown_failure: bool,
}

/// The capability, of a machine that is known to have it.
fn skipper(machine: &dyn Machine) -> &dyn Skipper {
    machine.skipper().expect("only a machine that skips is searched")
}

fn skipper_mut(machine: &mut dyn Machine) -> &mut dyn Skipper {
    machine.skipper_mut().expect("only a machine that skips is searched")
}

/// The exception that a machine which skips is about to raise.
pub(super) fn exception(machine: &dyn Machine) -> Option<Exception> {
    let (skipper, now) = (machine.skipper()?, machine.steps());
    let object = machine.exception_objects().and_then(|objects| objects.raising());
    if let Some(ending) = skipper.ending()
        && let Some(failure) = &ending.outcome.failure
        && (failure.step == now || ending.last_throw == Some(now))
    {
        let (code, meaning) = (ending.outcome.exit_code, failure.meaning.clone());
        return Some(Exception { code, object, caught: false, meaning });
    }
    Some(Exception { code: skipper.throwing()?, object, caught: true, meaning: None })
}

impl Debugger<'_> {
    pub(super) fn skips(&self) -> bool {
        self.machine().skipper().is_some()
    }

    /// Goes to where a motion ends within this execution, if it does. It may have come from another.
    pub(super) fn travel_by_skipping(
        &mut self,
        motion: Motion,
        has_crossed: bool,
        direction: Direction,
        start: Moment,
        interrupt: &AtomicBool,
    ) -> Result<Option<Stop>, DebugError> {
        // A step that has left its execution has no call to stay in.
        let motion = Course::granularity(motion).filter(|_| has_crossed).map_or(motion, Motion::StepIn);
        let course = Course::of(motion, &self.timeline, self.library);
        let mut hunts = self.take_hunts();
        let failure = self.failure_to_stop_at();
        let mut search = Search::new(&mut self.timeline, &mut hunts, interrupt);
        let found = match direction {
            Direction::Forward => search.forward(course, start, failure.filter(|&failure| failure > start)),
            Direction::Backward => search.backward(course, start, failure.filter(|&failure| failure < start)),
        };
        self.return_hunts(hunts);
        let mut found = found?;

        // That an exception is not caught shows only at the end of the run, which may be well after its first throw.
        if let (Direction::Forward, Ended::Nowhere, Some(failure)) = (direction, found.ended, self.failure_to_stop_at())
            && (failure > start || !self.learned.has_shown_failure)
        {
            found.finds.retain(|find| find.at < failure);
            found.ended = Ended::At(failure);
        }
        self.arrive(found, direction)
    }

    /// See [`Self::go_to_origin`].
    pub(super) fn origin_by_skipping(
        &mut self,
        mut target: DataTarget,
        interrupt: &AtomicBool,
    ) -> Result<Option<Stop>, DebugError> {
        let start = self.timeline.now();
        loop {
            let (now, anchor) = (self.timeline.now(), Anchor::Data(target.clone()));
            let mut hunts = Vec::from_iter(Hunt::new(ORIGIN, &anchor, &Default::default(), self.map()));
            let found = Search::new(&mut self.timeline, &mut hunts, interrupt).backward(Course::Endless, now, None)?;
            let Ended::At(_) = found.ended else {
                self.timeline.seek(start)?;
                return Ok(matches!(found.ended, Ended::Interrupted(_)).then_some(Stop::Interrupted));
            };
            let stop = self.arrive(found, Direction::Backward)?;

            // A variable of an `async` method seems to appear where the call leaves the stack, and is older.
            let appears = matches!(&stop, Some(Stop::Data(change)) if change.old.is_none());
            if !(appears && matches!(target.pinned.as_deref(), Some(Pinned::Call { .. }))) {
                return Ok(stop);
            }
            match self.data_target(target.expression(), self.frame(0).as_ref()) {
                Ok(earlier) if earlier.pinned != target.pinned => target = earlier.unpinned(),
                _ => return Ok(stop),
            }
        }
    }

    /// The first line of the user's code.
    pub(super) fn first_stop_by_skipping(&mut self) -> Result<Moment, TargetError> {
        if let Some(first) = self.learned.first_stop {
            return Ok(first);
        }
        let (never, limit) = (AtomicBool::new(false), Moment::instruction(FIRST_STOP_WITHIN));
        let course = Course::Anywhere(course::Stops { by_line: true, library: false });
        let first =
            match Search::new(&mut self.timeline, &mut [], &never).forward(course, Moment::START, Some(limit))?.ended {
                Ended::At(first) if first < limit => first,
                _ => Moment::instruction(0),
            };
        Ok(*self.learned.first_stop.insert(first))
    }

    /// Goes to where a search has ended, and says why it is a stop. Absent if the search ran out of the execution.
    fn arrive(&mut self, found: Found, direction: Direction) -> Result<Option<Stop>, DebugError> {
        let (mut stop, mut finds) = (None, found.finds);
        let place = |find: &Find| find.place(direction);
        finds.sort_by_key(place);
        if direction == Direction::Backward {
            finds.reverse();
        }
        for find in finds {
            self.output.extend(find.output.clone());
            if found.ended == Ended::At(place(&find))
                && let Some(own) = find.stop
            {
                stop = Some(match stop {
                    Some(earlier) => Stop::together(earlier, own),
                    None => own,
                });
            }
        }
        let moment = match found.ended {
            Ended::Nowhere => return Ok(None),
            Ended::Interrupted(moment) => return Ok(self.timeline.seek(moment).map(|()| Some(Stop::Interrupted))?),
            Ended::At(moment) => moment,
        };
        self.timeline.seek(moment)?;
        let is_failure = self.failure_to_stop_at() == Some(moment);
        self.learned.has_shown_failure |= is_failure;
        Ok(Some(match (stop, self.exception()) {
            (Some(Stop::Exception(_)), Some(exception)) => Stop::Exception(exception),
            (Some(stop), _) => stop,
            (None, Some(exception)) if is_failure => Stop::Exception(exception),
            (None, _) => Stop::Step,
        }))
    }

    /// The moment of the run's failure, if that is known and the user wants to stop for it.
    fn failure_to_stop_at(&self) -> Option<Moment> {
        let outcome = skipper(self.machine()).ending()?.outcome;
        let exception = Exception { code: outcome.exit_code, object: None, caught: false, meaning: None };
        let failure = outcome.failure.as_ref().filter(|_| self.exceptions.admits(&exception, self.map()))?;
        Some(Moment::instruction(failure.step))
    }

    /// A hunt for each breakpoint that is set now, and for caught exceptions if they stop.
    fn take_hunts(&mut self) -> Vec<Hunt> {
        let mut known = std::mem::take(&mut self.learned.hunts);
        let mut hunts = Vec::new();
        for (&id, set) in &self.breakpoints {
            if matches!(&set.anchor, Anchor::Data(target) if target.execution != self.execution) {
                continue;
            }
            match known.iter().position(|hunt| hunt.id == Some(id)) {
                Some(index) => hunts.push(known.swap_remove(index)),
                None => hunts.extend(Hunt::new(id, &set.anchor, &set.rules, self.timeline.map())),
            }
        }
        if !self.exceptions.caught.is_empty() {
            hunts.push(self.learned.throws.take().unwrap_or_else(Hunt::for_throws));
        }
        hunts
    }

    fn return_hunts(&mut self, mut hunts: Vec<Hunt>) {
        if let Some(throws) = hunts.pop_if(|hunt| hunt.id.is_none()) {
            self.learned.throws = Some(throws);
        }
        self.learned.hunts = hunts;
    }
}

impl Moment {
    /// The first of the moments with so many steps behind them.
    fn first_of(steps: u64) -> Self {
        Self { steps, phase: Phase::Before }
    }

    /// The least that is later. It need not be a moment of the run.
    fn next(self) -> Self {
        match self.phase {
            Phase::Before => Self { phase: Phase::On(stackmark_map::MarkId(0)), ..self },
            Phase::On(mark) => Self { phase: Phase::On(stackmark_map::MarkId(mark.0 + 1)), ..self },
            Phase::Instruction => Self::first_of(self.steps.saturating_add(1)),
        }
    }
}

fn overlap(one: &Range<u32>, other: &Range<u32>) -> bool {
    one.start < other.end && other.start < one.end
}
