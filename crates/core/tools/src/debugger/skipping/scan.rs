//! Letting the machine run through a stretch of time, and finding the stops in it.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use stackmark_map::MarkId;
use stackmark_map::target::{Detail, Machine, Skipper, Stops, TargetError};

use super::course::{Course, Turn};
use super::hunt::Hunt;
use super::{skipper, skipper_mut};
use crate::cursor::{Moment, Phase};
use crate::debugger::timeline::Timeline;
use crate::debugger::{Direction, Output, Stop};

/// A scan for changes starts so many steps early, in order not to begin between two stores of one value.
const LEAD: u64 = 256;
/// Going to a checkpoint pays if it is so many steps ahead.
const WORTH_A_JUMP: u64 = 2_000_000;
/// A scan forwards hands its logs over when it has so many, so that an endless loop cannot fill memory with them.
const MOST_LOGS: usize = 100_000;

/// A hit of a breakpoint.
pub(super) struct Find {
    /// Where it is hit going forwards.
    pub at: Moment,
    /// Where it is hit going backwards: for a change, at its cause.
    pub back: Moment,
    /// Absent for a logpoint.
    pub stop: Option<Stop>,
    pub output: Option<Output>,
}

/// What a search has come to.
pub(super) struct Found {
    /// The hits on the way, and those at the end.
    pub finds: Vec<Find>,
    pub ended: Ended,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ended {
    At(Moment),
    /// It was interrupted, and can be taken up again from here.
    Interrupted(Moment),
    /// It has run out of the execution.
    Nowhere,
}

/// A place where the machine has stopped during a scan.
pub(super) struct Halt {
    pub steps: u64,
    /// The moments that the scan is for. The machine may be a little outside them.
    pub moments: Range<Moment>,
    /// For a scan on behalf of a motion backwards, where that began.
    horizon: Option<Moment>,
}

/// How a scan of a window has ended.
pub(super) enum Scanned {
    Whole,
    /// It was given up at this step.
    Crowded(u64),
    Interrupted,
}

pub(super) struct Search<'a> {
    pub timeline: &'a mut Timeline,
    pub hunts: &'a mut [Hunt],
    interrupt: &'a AtomicBool,
}

impl Find {
    pub fn place(&self, direction: Direction) -> Moment {
        if direction == Direction::Forward { self.at } else { self.back }
    }
}

impl Halt {
    /// Whether the scan is for a change. Backwards, a change counts only once it has happened.
    pub fn is_for_change(&self, cause: Moment, at: Moment) -> bool {
        match self.horizon {
            Some(horizon) => self.moments.contains(&cause) && at <= horizon,
            None => self.moments.contains(&at),
        }
    }
}

impl<'a> Search<'a> {
    pub fn new(timeline: &'a mut Timeline, hunts: &'a mut [Hunt], interrupt: &'a AtomicBool) -> Self {
        Self { timeline, hunts, interrupt }
    }

    pub fn machine(&self) -> &dyn Machine {
        self.timeline.cursor().machine()
    }

    pub fn skipper(&self) -> &dyn Skipper {
        skipper(self.machine())
    }

    pub fn skipper_mut(&mut self) -> &mut dyn Skipper {
        skipper_mut(self.timeline.machine_mut())
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed)
    }

    /// Finds the first stop after `start`. If there is none up to `last`, that is one.
    pub fn forward(&mut self, mut course: Course, start: Moment, last: Option<Moment>) -> Result<Found, TargetError> {
        let (mut from, mut finds) = (start.next(), Vec::new());
        loop {
            let moments = from..last.map_or(Moment::instruction(u64::MAX), Moment::next);
            let mut halt = Halt { steps: 0, moments, horizon: None };
            if !self.begin(&halt)? {
                return Ok(Found { finds: Vec::new(), ended: Ended::Interrupted(start) });
            }
            let ended = match self.run_forward(&mut course, &mut halt, &mut finds)? {
                // A call that is never resumed has no next stop, so the step goes to its caller after all.
                Ended::Nowhere if let Some((moment, other)) = course.take_way_back() => {
                    finds.retain(|find| find.at < moment);
                    (from, course) = (moment, other);
                    continue;
                }
                Ended::Nowhere => last.map_or(Ended::Nowhere, Ended::At),
                Ended::Interrupted(moment) => Ended::Interrupted(moment.max(start)),
                ended => ended,
            };
            return Ok(Found { finds, ended });
        }
    }

    fn run_forward(
        &mut self,
        course: &mut Course,
        halt: &mut Halt,
        finds: &mut Vec<Find>,
    ) -> Result<Ended, TargetError> {
        let (mut stored, mut is_first) = (None, true);
        let ended = loop {
            halt.steps = self.machine().steps();
            let (known, marks) = (finds.len(), self.skipper().marks());
            let mut turn = Turn::Onwards;
            if halt.steps >= halt.moments.start.steps {
                turn = course.at_halt(self.timeline, stored.as_ref(), halt.moments.start);
            }
            let mut arrival = self.visit(halt, stored.as_ref(), finds, |timeline, moment| {
                let arrives = halt.moments.contains(&moment) && course.arrives(timeline, moment);
                turn = turn.max(course.take_turn());
                arrives
            });
            if arrival.is_none() && finds[known..].iter().any(|find| find.stop.is_some()) {
                arrival = Some(Moment::instruction(halt.steps));
            }
            let is_over = self.machine().outcome().is_some() || halt.steps >= halt.moments.end.steps;
            if arrival.is_some() || is_over {
                self.settle(halt, finds);
                let first_stop = finds.iter().filter(|find| find.stop.is_some()).map(|find| find.at);
                break first_stop.chain(arrival).min().map_or(Ended::Nowhere, Ended::At);
            }
            if turn == Turn::GivesUp {
                break Ended::Nowhere;
            }
            if !is_first && halt.steps >= halt.moments.start.steps && (self.is_interrupted() || finds.len() > MOST_LOGS)
            {
                break Ended::Interrupted(Moment::instruction(halt.steps));
            }

            if is_first || turn == Turn::Rearms || self.has_new_stops() {
                self.arm(course.stores(self.skipper()))?;
            }
            if is_first || marks.is_empty() {
                self.jump_ahead(course, halt)?;
            }
            is_first = false;
            stored = None;
            if self.machine().steps() == halt.steps {
                // The course is followed from its start, however early the hunts have begun.
                let is_early = halt.steps < halt.moments.start.steps;
                let limit = if is_early { halt.moments.start.steps } else { halt.moments.end.steps };
                let detail = self.detail(if is_early { Detail::Nothing } else { course.detail() });
                stored = self.skip(limit, detail)?;
            }
        };
        let seen = match ended {
            Ended::At(moment) | Ended::Interrupted(moment) => moment.next(),
            Ended::Nowhere => Moment::instruction(halt.steps).min(halt.moments.end),
        };
        finds.retain(|find| find.at < seen);
        self.end(halt.moments.start..seen);
        if finds.iter().any(|find| matches!(find.stop, Some(Stop::Exception(_)))) {
            self.skipper_mut().look_past_throw()?;
        }
        Ok(ended)
    }

    /// Finds the hits in a window for a motion backwards from `horizon`, unless there are more than `crowd` stops.
    pub fn scan(
        &mut self,
        moments: Range<Moment>,
        horizon: Moment,
        crowd: usize,
        mut each: impl FnMut(Find),
    ) -> Result<Scanned, TargetError> {
        let mut halt = Halt { steps: 0, moments: moments.clone(), horizon: Some(horizon) };
        if !self.begin(&halt)? {
            return Ok(Scanned::Interrupted);
        }
        self.arm(Vec::new())?;
        let (mut stored, mut finds, mut stops) = (None, Vec::new(), 0);
        let scanned = loop {
            halt.steps = self.machine().steps();
            self.visit(&halt, stored.as_ref(), &mut finds, |_, _| false);
            // A change that was caused in the window may show only after it.
            let mut suspects = self.hunts.iter().filter_map(|hunt| hunt.watch()?.suspect());
            let limit = if suspects.any(|cause| moments.contains(&cause)) { horizon } else { moments.end }.steps;
            let is_over = self.machine().outcome().is_some() || halt.steps >= limit;
            if is_over {
                self.settle(&halt, &mut finds);
            }
            stops += finds.iter().filter(|find| find.stop.is_some()).count();
            finds.drain(..).for_each(&mut each);
            if is_over {
                break Scanned::Whole;
            } else if stops > crowd && halt.steps < moments.end.steps {
                break Scanned::Crowded(halt.steps);
            } else if self.is_interrupted() {
                break Scanned::Interrupted;
            }
            if self.has_new_stops() {
                self.arm(Vec::new())?;
            }
            let detail = self.detail(Detail::Nothing);
            stored = self.skip(limit, detail)?;
        };
        self.end(moments.start..moments.end.min(Moment::instruction(halt.steps).next()));
        Ok(scanned)
    }

    /// Runs through some steps with only `stops` armed, and calls `each` at every halt until that says to leave off.
    pub fn survey(
        &mut self,
        steps: Range<u64>,
        stops: &Stops,
        detail: Detail,
        mut each: impl FnMut(&Timeline, Option<Range<u32>>) -> bool,
    ) -> Result<Scanned, TargetError> {
        self.timeline.machine_mut().go_to(steps.start)?;
        self.skipper_mut().arm(stops)?;
        let mut stored = None;
        loop {
            let (goes_on, now) = (each(self.timeline, stored), self.machine().steps());
            if now >= steps.end || self.machine().outcome().is_some() {
                return Ok(Scanned::Whole);
            } else if !goes_on {
                return Ok(Scanned::Crowded(now));
            } else if self.is_interrupted() {
                return Ok(Scanned::Interrupted);
            }
            stored = self.skipper_mut().skip(steps.end, detail)?;
        }
    }

    /// Brings the machine and the hunts to the start of a scan. Tells whether it got there uninterrupted.
    fn begin(&mut self, halt: &Halt) -> Result<bool, TargetError> {
        let start = halt.moments.start;
        for index in 0..self.hunts.len() {
            let hunt = std::slice::from_mut(&mut self.hunts[index]);
            let mut alone = Search::new(self.timeline, hunt, self.interrupt);
            if !alone.trace_lifetime(halt.horizon.unwrap_or(start).steps)? {
                return Ok(false);
            }
            if let Some(counted) = alone.hunts[0].uncounted_from(start)
                && let Scanned::Interrupted = alone.scan(counted..start, start, usize::MAX, drop)?
            {
                return Ok(false);
            }
        }
        let lead = if self.hunts.iter().any(|hunt| hunt.watch().is_some()) { LEAD } else { 0 };
        self.timeline.machine_mut().go_to(start.steps.saturating_sub(lead))?;
        for hunt in &mut *self.hunts {
            hunt.begin(self.timeline, start);
        }
        Ok(true)
    }

    fn end(&mut self, seen: Range<Moment>) {
        for hunt in &mut *self.hunts {
            hunt.end(seen.end);
            if let Some(watch) = hunt.watch_mut() {
                watch.lifetime.cover(seen.start.steps..seen.end.steps);
            }
        }
    }

    /// Shows the hunts each moment of a halt, up to the first at which the motion `arrives` or a hunt finds a stop.
    /// Gives the former.
    #[inline]
    fn visit(
        &mut self,
        halt: &Halt,
        stored: Option<&Range<u32>>,
        finds: &mut Vec<Find>,
        mut arrives: impl FnMut(&Timeline, Moment) -> bool,
    ) -> Option<Moment> {
        for watch in self.hunts.iter_mut().filter_map(Hunt::watch_mut) {
            watch.at_halt(self.timeline, halt.steps, stored);
        }
        for mark in self.skipper().marks().map(MarkId::from_index) {
            let known = finds.len();
            for hunt in &mut *self.hunts {
                finds.extend(hunt.at_mark(self.timeline, mark, halt));
            }
            let moment = Moment { steps: halt.steps, phase: Phase::On(mark) };
            if arrives(self.timeline, moment) {
                return Some(moment);
            }
            if halt.horizon.is_none() && finds[known..].iter().any(|find| find.stop.is_some()) {
                return None;
            }
        }
        for hunt in &mut *self.hunts {
            finds.extend(hunt.at_instruction(self.timeline, halt));
        }
        let moment = Moment::instruction(halt.steps);
        arrives(self.timeline, moment).then_some(moment)
    }

    fn settle(&mut self, halt: &Halt, finds: &mut Vec<Find>) {
        for hunt in &mut *self.hunts {
            finds.extend(hunt.settle(self.timeline, halt));
        }
    }

    fn has_new_stops(&mut self) -> bool {
        let mut has_new = false;
        for watch in self.hunts.iter_mut().filter_map(Hunt::watch_mut) {
            has_new |= watch.take_news();
        }
        has_new
    }

    fn arm(&mut self, stores: Vec<Range<u32>>) -> Result<(), TargetError> {
        let mut stops = Stops { stores, ..Stops::default() };
        for hunt in &*self.hunts {
            hunt.add_stops(&mut stops);
        }
        // A scan for changes runs outside its moments too, where no hit may be counted.
        if self.hunts.iter().all(|hunt| hunt.watch().is_none()) {
            let mut unsifted = Vec::new();
            for (index, hunt) in self.hunts.iter_mut().enumerate() {
                hunt.add_sieves(self.timeline, index, &mut stops.sieves, &mut unsifted);
            }
            unsifted.sort_unstable();
            stops.sieves.retain(|sieve| unsifted.binary_search(&sieve.mark).is_err());
        }
        self.skipper_mut().arm(&stops)
    }

    /// Lets the machine run, and the hunts count the hits that it has passed for them.
    #[inline]
    fn skip(&mut self, limit: u64, detail: Detail) -> Result<Option<Range<u32>>, TargetError> {
        let (start, machine) = (self.machine().steps(), self.timeline.machine_mut());
        for (allowance, hunt) in skipper_mut(machine).allowances().iter_mut().zip(&*self.hunts) {
            *allowance = hunt.allowance();
        }
        let stored = skipper_mut(machine).skip(limit, detail)?;
        let end = machine.steps();
        for (&left, hunt) in skipper_mut(machine).allowances().iter().zip(&mut *self.hunts) {
            hunt.count_passed(left, start..end);
        }
        Ok(stored)
    }

    #[inline]
    fn detail(&self, own: Detail) -> Detail {
        self.hunts.iter().map(Hunt::detail).fold(own, both)
    }

    /// Goes to a later checkpoint, if nothing can end the motion before that.
    fn jump_ahead(&mut self, course: &Course, halt: &Halt) -> Result<(), TargetError> {
        let mut end = course.idle_until(self.skipper()).min(halt.moments.end.steps);
        let next = Moment::instruction(halt.steps).next();
        for hunt in &*self.hunts {
            // A watch would have to start over.
            end = end.min(if hunt.watch().is_some() { 0 } else { hunt.lulls.end_from(next).steps });
        }
        if end > halt.steps + WORTH_A_JUMP {
            let checkpoint = self.skipper().checkpoint_before(end);
            if checkpoint > halt.steps + WORTH_A_JUMP {
                self.timeline.machine_mut().go_to(checkpoint)?;
            }
        }
        Ok(())
    }
}

/// A detail that stops wherever either does.
#[inline]
fn both(one: Detail, other: Detail) -> Detail {
    use Detail::{AllMarks, Instructions, Marks, Nothing};
    match (one, other) {
        (Nothing, only) | (only, Nothing) => only,
        (Instructions { frames: one }, Instructions { frames: other }) => Instructions { frames: one.max(other) },
        (Instructions { frames }, Marks { frame, .. }) | (Marks { frame, .. }, Instructions { frames }) => {
            Instructions { frames: frames.max(frame + 1) }
        }
        (Instructions { .. }, AllMarks) | (AllMarks, Instructions { .. }) => Instructions { frames: usize::MAX },
        (AllMarks, _) | (_, AllMarks) => AllMarks,
        // The outer frame passes no mark before the inner one has ended, which is a stop.
        (Marks { frame, levels }, Marks { frame: other, levels: its }) => {
            let (frame, levels) = (frame, levels).max((other, its));
            Marks { frame, levels }
        }
    }
}
