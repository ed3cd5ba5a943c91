//! Searching the past: first for where a step ends, and then for a breakpoint that is nearer.

use std::ops::Range;

use stackmark_map::target::{Detail, Frame, Progress, ResumableCall, Stops, TargetError};
use stackmark_map::{MarkId, MarkKind};

use super::course::{Course, Seat, Within};
use super::scan::{Ended, Found, Scanned, Search};
use super::windows::Windows;
use super::{cleanup, course, overlap, skipper};
use crate::cursor::{Moment, Phase};
use crate::debugger::timeline::Timeline;

/// A mark that a step may end at, or that tells it that its call has begun.
struct Pass {
    moment: Moment,
    level: u32,
    is_entry: bool,
    is_stop: bool,
}

/// The search was interrupted.
pub(super) struct Interrupted;

type Sought<T> = Result<Result<Option<T>, Interrupted>, TargetError>;

impl Search<'_> {
    /// Finds the last stop before `start`. If there is none back to `first`, that is one.
    pub fn backward(&mut self, course: Course, start: Moment, first: Option<Moment>) -> Result<Found, TargetError> {
        let arrival = match course {
            Course::Endless => Ok(None),
            Course::Anywhere(stops) => self.last_mark(stops, start)?,
            Course::Instruction { frames, .. } => self.last_instruction(frames, start)?,
            Course::Within(within) => self.last_within(&within, start)?,
        };
        let Ok(arrival) = arrival else { return Ok(Found { finds: Vec::new(), ended: Ended::Interrupted(start) }) };
        let floor = arrival.max(first);

        let (mut windows, mut finds) = (Windows::new(floor.unwrap_or(Moment::START)..start), Vec::new());
        let ended = loop {
            let end = windows.end();
            let quiet_from = |hunt: &super::Hunt| match hunt.watch() {
                Some(watch) if end.steps <= watch.earliest() => Moment::START,
                _ => hunt.lulls.start_until(end),
            };
            windows.jump(self.hunts.iter().map(quiet_from).max().unwrap_or(Moment::START));
            let Some(window) = windows.next(self.skipper()) else { break floor.map_or(Ended::Nowhere, Ended::At) };

            let mut within = Vec::new();
            match self.scan(window.moments.clone(), start, window.crowd, |find| within.push(find))? {
                Scanned::Crowded(step) => windows.give_up(step),
                Scanned::Interrupted => break Ended::Interrupted(Moment::instruction(end.steps).min(start)),
                Scanned::Whole => {
                    within.retain(|find| self.is_of_watched_object(find));
                    let last = within.iter().filter(|find| find.stop.is_some()).map(|find| find.back).max();
                    finds.extend(within.into_iter().filter(|find| last.is_none_or(|last| find.back >= last)));
                    if let Some(last) = last {
                        break Ended::At(last);
                    }
                    windows.pass(&window);
                }
            }
        };
        Ok(Found { finds, ended })
    }

    fn last_mark(&mut self, stops: course::Stops, start: Moment) -> Sought<Moment> {
        self.last_of(Moment::START..start, &Stops::default(), Detail::AllMarks, |timeline, _, found| {
            let machine = timeline.cursor().machine();
            let marks = skipper(machine).marks().map(MarkId::from_index);
            for mark in marks.filter(|&mark| stops.admits(timeline, mark)) {
                found(Moment { steps: machine.steps(), phase: Phase::On(mark) });
            }
        })
    }

    fn last_instruction(&mut self, frames: usize, start: Moment) -> Sought<Moment> {
        let (moments, detail) = (Moment::START..Moment::first_of(start.steps), Detail::Instructions { frames });
        self.last_of(moments, &Stops::default(), detail, |timeline, _, found| {
            let machine = timeline.cursor().machine();
            if machine.position().is_some() && machine.frames().len() <= frames {
                found(Moment::instruction(machine.steps()));
            }
        })
    }

    /// The last step among some that writes to these addresses, as the number of steps behind it.
    pub fn last_store(&mut self, addresses: Range<u32>, steps: Range<u64>) -> Sought<u64> {
        let stops = Stops { stores: vec![addresses.clone()], ..Stops::default() };
        let moments = Moment::first_of(steps.start)..Moment::first_of(steps.end);
        let last = self.last_of(moments, &stops, Detail::Nothing, |timeline, stored, found| {
            if stored.is_some_and(|stored| overlap(&stored, &addresses)) {
                found(Moment::instruction(timeline.cursor().machine().steps() - 1));
            }
        })?;
        Ok(last.map(|last| last.map(|moment| moment.steps)))
    }

    /// The last of some moments that `look` finds at a halt.
    fn last_of(
        &mut self,
        moments: Range<Moment>,
        stops: &Stops,
        detail: Detail,
        mut look: impl FnMut(&Timeline, Option<Range<u32>>, &mut dyn FnMut(Moment)),
    ) -> Sought<Moment> {
        let mut windows = Windows::new(moments);
        while let Some(window) = windows.next(self.skipper()) {
            let (mut last, mut count) = (None, 0);
            let steps = window.moments.start.steps..window.moments.end.steps;
            let call_start = self.start_of_call(steps.start, stops, detail)?;
            let scanned = self.survey(steps, stops, detail, |timeline, stored| {
                look(timeline, stored, &mut |moment| {
                    if window.moments.contains(&moment) {
                        (last, count) = (Some(moment), count + 1);
                    }
                });
                count <= window.crowd
            })?;
            match scanned {
                Scanned::Interrupted => return Ok(Err(Interrupted)),
                Scanned::Crowded(step) => windows.give_up(step),
                Scanned::Whole if last.is_some() => return Ok(Ok(last)),
                Scanned::Whole => {
                    windows.pass(&window);
                    windows.jump(call_start);
                }
            }
        }
        Ok(Ok(None))
    }

    /// Goes to a step. If the frame that `detail` is about is in a call there, nothing in `detail` has happened since
    /// the moment that it gives, and the callee has none of the marks in `stops`.
    fn start_of_call(&mut self, step: u64, stops: &Stops, detail: Detail) -> Result<Moment, TargetError> {
        self.timeline.machine_mut().go_to(step)?;
        let frame = match detail {
            Detail::Marks { frame, .. } => Some(frame),
            Detail::Instructions { frames } => frames.checked_sub(1),
            Detail::Nothing | Detail::AllMarks => None,
        };
        let (map, frames) = (self.timeline.map(), self.machine().frames());
        let is_armed = |callee: &Frame| stops.marks.iter().any(|&mark| map[mark].position.unit == callee.position.unit);
        let frame = frame.filter(|frame| !frames.get(frame + 1).is_some_and(is_armed));
        let call = frame.and_then(|frame| self.skipper().calling(frame));
        Ok(call.map_or(Moment::instruction(u64::MAX), |call| Moment::first_of(call.start)))
    }

    /// Where a step over or out ends, going from call to caller.
    fn last_within(&mut self, within: &Within, start: Moment) -> Sought<Moment> {
        let (mut next, mut leaves, mut end) = (within.seat, within.leaves, start);
        // The step has left an inlined call already if it starts on that call's entry.
        let mut pass = match start.phase {
            Phase::On(mark) if !leaves => Some(Pass { is_stop: false, ..pass_of(self.timeline, within.stops, mark) }),
            _ => None,
        };
        while let Some(mut seat) = next {
            if pass.is_none() {
                let Ok(found) = self.last_pass(seat, leaves, within.stops, end)? else { return Ok(Err(Interrupted)) };
                pass = found;
            }
            let Some(Pass { moment, level, is_entry, is_stop }) = pass.take() else {
                // The frame has no more. At its first step, the caller stands on the call.
                end = Moment::first_of(seat.started);
                let Ok(earlier) = self.earlier_run(seat, seat.started, leaves)? else { return Ok(Err(Interrupted)) };
                (next, leaves, end) = match earlier {
                    Some((seat, end)) => (Some(seat), leaves, end),
                    None => {
                        self.timeline.machine_mut().go_to(seat.started.saturating_sub(1))?;
                        (Seat::innermost(self.timeline, Phase::Instruction), false, end)
                    }
                };
                continue;
            };

            end = moment;
            if level < seat.level {
                self.timeline.machine_mut().go_to(moment.steps)?;
                (seat, leaves) = (Seat::innermost(self.timeline, moment.phase).unwrap_or(seat), false);
            }
            if is_entry {
                // The entry of a call that is resumed is no stop.
                let Ok(earlier) = self.earlier_run(seat, moment.steps, leaves)? else { return Ok(Err(Interrupted)) };
                if let Some((earlier, its_end)) = earlier {
                    (next, end) = (Some(earlier), its_end);
                    continue;
                }
            }
            let map = self.timeline.map();
            let is_cleanup = matches!(moment.phase, Phase::On(mark) if cleanup::is_cleanup(map, map[mark].scope));
            if is_entry && is_cleanup && level > 0 {
                // The call that it is inlined into is the same call of the source.
                (seat.level, leaves) = (level - 1, false);
            } else if is_stop && !(is_entry && is_cleanup) {
                return Ok(Ok(Some(moment)));
            } else if is_entry {
                (seat.resumable, leaves) = (None, true);
            }
            next = Some(seat);
        }
        Ok(Ok(None))
    }

    /// The last mark before `end` that is a stop, an entry or a caller's, in a call or in those that it is inlined into.
    fn last_pass(&mut self, seat: Seat, leaves: bool, stops: course::Stops, end: Moment) -> Sought<Pass> {
        let levels = seat.level.saturating_add(u32::from(!leaves));
        if levels == 0 {
            return Ok(Ok(None));
        }
        let moments = Moment::first_of(seat.started)..end;
        let marks = if leaves { Vec::new() } else { cleanup::marks_of(self.timeline.map(), seat) };
        let cleanups = Stops { marks, ..Stops::default() };
        let pass_at = |timeline: &Timeline, mark: MarkId| {
            let pass = pass_of(timeline, stops, mark);
            if cleanups.marks.binary_search(&mark).is_ok() && pass.is_stop && cleanup::is_run_by(timeline, mark, seat) {
                return Some(Pass { level: seat.level, ..pass });
            }
            let counts = pass.level < levels && (pass.is_stop || pass.is_entry || pass.level < seat.level);
            (counts && seat.is_innermost(timeline)).then_some(pass)
        };
        let last = self.last_of(moments, &cleanups, seat.detail(leaves), |timeline, _, found| {
            let marks = skipper(timeline.cursor().machine()).marks().map(MarkId::from_index);
            for pass in marks.filter_map(|mark| pass_at(timeline, mark)) {
                found(pass.moment);
            }
        })?;
        let Ok(Some(Moment { steps, phase: Phase::On(mark) })) = last else { return Ok(last.map(|_| None)) };
        self.timeline.machine_mut().go_to(steps)?;
        Ok(Ok(pass_at(self.timeline, mark)))
    }

    /// If a call is being resumed at this step: its seat when it was suspended, and that moment.
    fn earlier_run(&mut self, seat: Seat, step: u64, leaves: bool) -> Sought<(Seat, Moment)> {
        let Some(call) = seat.resumable else { return Ok(Ok(None)) };
        self.timeline.machine_mut().go_to(step)?;
        let Some(word) = self.suspension(call, leaves) else { return Ok(Ok(None)) };
        let suspended = match self.last_store(word, 0..step)? {
            Ok(Some(suspended)) => suspended,
            other => return Ok(other.map(|_| None)),
        };
        // The word was written by the call itself, or by the library as it took the call off the stack.
        self.timeline.machine_mut().go_to(suspended)?;
        Ok(Ok(Seat::innermost(self.timeline, Phase::Instruction).map(|seat| (seat, Moment::instruction(suspended)))))
    }

    /// The word of a call's progress, if that is suspended. A step out of an iterator goes to its present consumer.
    fn suspension(&self, call: ResumableCall, leaves: bool) -> Option<Range<u32>> {
        let Progress::Waiting(wait) = self.skipper().progress(call) else { return None };
        if leaves && course::yields(self.timeline.map(), call, wait) {
            None
        } else {
            self.skipper().progress_word(call)
        }
    }
}

/// One of the marks at which the machine stands.
fn pass_of(timeline: &Timeline, stops: course::Stops, mark: MarkId) -> Pass {
    let map = timeline.map();
    Pass {
        moment: Moment { steps: timeline.cursor().machine().steps(), phase: Phase::On(mark) },
        level: map.inlining_level(map[mark].scope),
        is_entry: map[mark].kind == MarkKind::Entry,
        is_stop: stops.admits(timeline, mark),
    }
}
