//! Carrying out a motion: to its goal or to a breakpoint, whichever is nearer, and on into other executions.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use stackmark_map::target::{ExecutionId, Outcome, TargetError};

use super::goal::Goal;
use super::timeline::Pass;
use super::{DebugError, Debugger, Direction, Motion, Output, Reach, Stop};
use crate::cursor::{Moment, Phase};

/// How many passes are searched between two looks at the interrupt flag, and at most beyond the stop.
const BATCH: usize = 2048;

/// Where a motion ends and why; absent if it runs out of the execution.
type Found = Option<(Moment, Stop)>;

impl Debugger<'_> {
    pub(super) fn travel(
        &mut self,
        motion: Motion,
        direction: Direction,
        start: Moment,
        interrupt: &AtomicBool,
    ) -> Result<Stop, DebugError> {
        let departure = self.departure();
        let stop = self.travel_through_executions(motion, direction, start, interrupt)?;
        self.prepare_way_back(motion, departure, interrupt)?;
        Ok(stop)
    }

    fn travel_through_executions(
        &mut self,
        motion: Motion,
        direction: Direction,
        mut start: Moment,
        interrupt: &AtomicBool,
    ) -> Result<Stop, DebugError> {
        let origin = self.execution;
        loop {
            let has_crossed = self.execution != origin;
            let found = if self.skips() {
                self.travel_by_skipping(motion, has_crossed, direction, start, interrupt)?
            } else {
                self.travel_by_passes(motion, has_crossed, direction, start, interrupt)?
            };
            match found {
                Some(Stop::Step) if has_crossed => return Ok(Stop::Message),
                Some(stop) => return Ok(stop),
                None => {}
            }
            let next = self.neighbour(motion, direction);
            match direction {
                Direction::Forward => {
                    let finished = self.finish(start)?;
                    let Some(next) = next else { return Ok(finished) };
                    self.switch_to(next)?;
                    start = Moment::START;
                }
                Direction::Backward => {
                    let leaves = matches!(motion, Motion::StepOut(_)) && self.reach > Reach::Execution;
                    if let Some(stop) = if leaves { self.return_to_cause()? } else { None } {
                        return Ok(stop);
                    }
                    let Some(next) = next else { return self.rewind(motion) };
                    self.switch_to(next)?;
                    let Some(end) = self.find_end(interrupt)? else { return Ok(Stop::Interrupted) };
                    start = end;
                }
            }
        }
    }

    /// Goes to where a motion ends within this execution, if it does. It may have come from another.
    fn travel_by_passes(
        &mut self,
        motion: Motion,
        has_crossed: bool,
        direction: Direction,
        start: Moment,
        interrupt: &AtomicBool,
    ) -> Result<Option<Stop>, DebugError> {
        let goal = if has_crossed {
            Goal::on_arrival(motion, self.library)
        } else {
            Goal::of(motion, &self.timeline, self.library)
        };
        let found = match direction {
            Direction::Forward => self.search_forward(goal, start, interrupt)?,
            Direction::Backward => self.search_backward(goal, start, interrupt)?,
        };
        let Some((moment, stop)) = found else { return Ok(None) };
        self.timeline.seek(moment)?;
        Ok(Some(match stop {
            // Only the machine can name it, once it stands there.
            Stop::Exception(exception) => Stop::Exception(self.exception().unwrap_or(exception)),
            stop => stop,
        }))
    }

    /// The last moment of the execution. Absent if finding that is interrupted.
    fn find_end(&mut self, interrupt: &AtomicBool) -> Result<Option<Moment>, TargetError> {
        if self.skips() {
            self.timeline.seek(Moment::instruction(u64::MAX))?;
            return Ok((!interrupt.load(Ordering::Relaxed)).then(|| self.timeline.now()));
        }
        while !self.timeline.is_complete() {
            self.timeline.extend(u64::MAX)?;
            if interrupt.load(Ordering::Relaxed) {
                return Ok(None);
            }
        }
        Ok(Some(self.timeline.frontier()))
    }

    fn search_forward(&mut self, mut goal: Goal, start: Moment, interrupt: &AtomicBool) -> Result<Found, TargetError> {
        let mut next = self.timeline.through(start);
        let mut reached = start;
        if !self.catch_up(next, interrupt)? {
            return Ok(Some((start, Stop::Interrupted)));
        }
        loop {
            if interrupt.load(Ordering::Relaxed) && reached > Moment::START {
                return Ok(Some((reached, Stop::Interrupted)));
            }
            let passes = self.timeline.passes();
            // An exception of the instruction that the motion starts on comes to light only once that has run.
            next += usize::from(passes.get(next).is_some_and(|pass| pass.moment() <= start));
            let mut batch = next..passes.len().min(next + BATCH);
            let mut arrival = None;
            match &mut goal {
                Goal::Never => {}
                Goal::Mark(goal) => {
                    if let Some(index) = goal.among(passes, batch.clone()) {
                        batch.end = index + 1;
                        arrival = Some(passes[index].moment());
                    }
                }
                Goal::Instruction(goal) => {
                    let is_end = |moment| self.timeline.is_complete() && moment == self.timeline.frontier();
                    if let Some(moment) = goal.ahead(&self.timeline).filter(|&moment| !is_end(moment))
                        && self.timeline.before(moment) <= batch.end
                    {
                        batch.end = self.timeline.before(moment).max(next);
                        arrival = Some(moment);
                    }
                }
            }
            if !batch.is_empty() {
                if let Some(stop) = self.first_stop(batch.clone())? {
                    return Ok(Some(stop));
                }
                (next, reached) = (batch.end, self.timeline.passes()[batch.end - 1].moment());
            }
            if let Some(moment) = arrival {
                return Ok(Some((moment, Stop::Step)));
            }
            if next == self.timeline.passes().len() {
                if self.timeline.is_complete() {
                    return Ok(None);
                }
                self.explore_towards(&goal)?;
                if self.timeline.passes().len() == next && reached == Moment::START {
                    reached = self.timeline.frontier();
                }
            }
        }
    }

    /// Moves the frontier on, but not past anything that may end the motion: the machine would have to come back.
    fn explore_towards(&mut self, goal: &Goal) -> Result<(), TargetError> {
        let may_stop = |pass: &Pass| pass.throws || self.trackers.iter().any(|tracker| tracker.may_hit(pass));
        match goal {
            Goal::Never => self.timeline.extend_until(may_stop),
            Goal::Mark(goal) => self.timeline.extend_until(|pass| goal.admits(pass) || may_stop(pass)),
            Goal::Instruction(_) => {
                let Moment { steps, phase } = self.timeline.frontier();
                self.timeline.extend(steps + u64::from(phase == Phase::Instruction))
            }
        }
    }

    /// The first breakpoint among some passes. Prints what is logged up to there.
    fn first_stop(&mut self, mut passes: Range<usize>) -> Result<Found, TargetError> {
        let mut first = self.timeline.passes().throws(passes.clone()).find(|&index| self.stops_for(index));
        for tracker in &mut self.trackers {
            passes.end = first.map_or(passes.end, |index| index + 1);
            first = tracker.first_stop(&mut self.timeline, passes.clone())?.or(first);
        }
        passes.end = first.map_or(passes.end, |index| index + 1);
        self.print(passes, Direction::Forward, usize::MAX);
        Ok(first.and_then(|index| self.stop_at(index, Direction::Forward, usize::MAX)))
    }

    fn search_backward(&mut self, goal: Goal, start: Moment, interrupt: &AtomicBool) -> Result<Found, TargetError> {
        // A change counts only once it has happened, which may be at the very pass that the motion starts from.
        let happened = self.timeline.through(start);
        if !self.catch_up(happened, interrupt)? {
            return Ok(Some((start, Stop::Interrupted)));
        }
        let arrival = goal.behind(&self.timeline, start);
        let mut passes = arrival.map_or(0, |moment| self.timeline.before(moment))..self.timeline.before(start);
        let hits = self.trackers.iter().filter_map(|tracker| {
            let mut hits = tracker.hits_in(passes.clone(), Direction::Backward).iter();
            hits.rfind(|hit| hit.stops && hit.at < happened).map(|hit| hit.index(Direction::Backward))
        });
        let mut last = hits.max();
        passes.start = last.unwrap_or(passes.start);
        last = self.timeline.passes().throws(passes.clone()).rfind(|&index| self.stops_for(index)).or(last);
        passes.start = last.unwrap_or(passes.start);
        self.print(passes, Direction::Backward, happened);
        let stop = last.and_then(|index| self.stop_at(index, Direction::Backward, happened));
        Ok(stop.or(arrival.map(|moment| (moment, Stop::Step))))
    }

    /// Finds the hits that new breakpoints have among the first `passes` passes, unless it is interrupted.
    fn catch_up(&mut self, passes: usize, interrupt: &AtomicBool) -> Result<bool, TargetError> {
        for tracker in &mut self.trackers {
            if !tracker.scan(&mut self.timeline, passes, interrupt)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether the exception of the pass at `index` is one to stop at.
    fn stops_for(&self, index: usize) -> bool {
        let exception = self.timeline.exception_at(self.timeline.passes()[index].moment());
        exception.is_some_and(|exception| self.exceptions.admits(&exception, self.map()))
    }

    /// Why the debugger stops at a pass. Only hits that are complete within the first `happened` passes count.
    fn stop_at(&self, index: usize, direction: Direction, happened: usize) -> Found {
        let moment = self.timeline.passes()[index].moment();
        let stops = self.trackers.iter().flat_map(|tracker| {
            let hits = tracker.hits_in(index..index + 1, direction).iter();
            hits.filter(|hit| hit.stops && hit.at < happened).map(|hit| tracker.stop(hit))
        });
        let stop = stops.reduce(Stop::together);
        Some((moment, stop.or_else(|| self.timeline.exception_at(moment).map(Stop::Exception))?))
    }

    fn print(&mut self, passes: Range<usize>, direction: Direction, happened: usize) {
        let hits = self.trackers.iter().flat_map(|tracker| tracker.hits_in(passes.clone(), direction));
        let mut printing: Vec<_> = hits.filter(|hit| hit.output.is_some() && hit.at < happened).collect();
        printing.sort_by_key(|hit| hit.index(direction));
        if direction == Direction::Backward {
            printing.reverse();
        }
        self.output.extend(printing.into_iter().filter_map(|hit| hit.output.as_deref().cloned()));
    }

    /// Goes to the end of the execution, and reports it unless the motion started there.
    fn finish(&mut self, start: Moment) -> Result<Stop, DebugError> {
        let end = if self.skips() { Moment::instruction(u64::MAX) } else { self.timeline.frontier() };
        self.timeline.seek(end)?;
        let outcome = self.machine().outcome().cloned();
        let outcome = outcome.ok_or_else(|| TargetError::from("the execution did not end the same way twice"))?;
        if start < self.timeline.now() {
            self.relay_printed();
            let stdout = if self.printed == 0 { outcome.stdout.clone() } else { String::new() };
            self.output
                .push(Output::Ended { execution: self.execution, outcome: Outcome { stdout, ..outcome.clone() } });
        }
        Ok(Stop::Finished(outcome))
    }

    /// Goes as far back as a motion can. Only instruction steps reach what comes before the first stop.
    fn rewind(&mut self, motion: Motion) -> Result<Stop, DebugError> {
        let first = match Goal::on_arrival(motion, self.library) {
            Goal::Instruction(_) if self.skips() => Moment::instruction(0),
            Goal::Instruction(_) => Moment::instruction(0).min(self.timeline.frontier()),
            Goal::Mark(_) | Goal::Never if self.skips() => self.first_stop_by_skipping()?,
            Goal::Mark(_) | Goal::Never => self.timeline.first_stop()?,
        };
        self.timeline.seek(first)?;
        Ok(Stop::Start)
    }

    /// The execution that a motion goes on into.
    fn neighbour(&self, motion: Motion, direction: Direction) -> Option<ExecutionId> {
        let root = |id| self.causes(id).last().unwrap_or(id);
        let is_past = |id: ExecutionId| self.session.executions()[id.0].is_past;
        let is_within_reach = |&id: &ExecutionId| match self.reach {
            Reach::Execution => false,
            // The past is entered only on request, and then its steps keep to one chain.
            _ if is_past(id) => is_past(self.execution) && root(id) == root(self.execution),
            Reach::Session if motion == Motion::Continue => true,
            Reach::Session | Reach::Chain => root(id) == root(self.execution),
        };
        let fits = |id: &ExecutionId| is_within_reach(id) && self.goes_into(*id);
        match direction {
            Direction::Forward => (self.execution.0 + 1..self.session.executions().len()).map(ExecutionId).find(fits),
            Direction::Backward => (0..self.execution.0).map(ExecutionId).rfind(fits),
        }
    }
}
