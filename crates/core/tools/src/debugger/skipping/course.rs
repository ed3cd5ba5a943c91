//! Where a step forwards ends if no breakpoint comes first.
//!
//! A step over or out keeps to one call, and when that has ended to its caller. A call that can be suspended is
//! followed by the word of memory that tells its progress: whoever writes that word next is the call, resumed. When
//! such a call has its result, its caller is whichever call awaits it.

use std::ops::Range;

use stackmark_map::target::{Detail, Progress, ResumableCall, Skipper};
use stackmark_map::{MarkId, MarkKind, SourceMap};

use super::hunt::is_line_stop;
use super::{overlap, skipper};
use crate::awaiting::resumable_call;
use crate::cursor::{Moment, Phase};
use crate::debugger::timeline::Timeline;
use crate::debugger::{Granularity, Motion};

pub(super) enum Course {
    Endless,
    /// To the nearest stop.
    Anywhere(Stops),
    /// To the nearest instruction at which there are no more than so many frames.
    Instruction {
        frames: usize,
        after: u64,
    },
    Within(Box<Within>),
}

/// Which marks a step stops at.
#[derive(Clone, Copy)]
pub(super) struct Stops {
    pub by_line: bool,
    pub library: bool,
}

/// What a course needs of its scan, least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Turn {
    Onwards,
    /// It watches other memory now.
    Rearms,
    /// The call that it waits for will never go on.
    GivesUp,
}

/// A call of the source that is in progress.
#[derive(Clone, Copy)]
pub(super) struct Seat {
    pub frame: usize,
    /// The step at which that frame began.
    pub started: u64,
    /// How many inlined calls it is in. After a return it is too high, until a mark tells.
    pub level: u32,
    pub resumable: Option<ResumableCall>,
}

/// A step over or out.
pub(super) struct Within {
    pub stops: Stops,
    /// Absent while the call is suspended, or has ended and its awaiter is yet to go on.
    pub seat: Option<Seat>,
    /// Whether the stops of that call itself are passed over.
    pub leaves: bool,
    /// The call that is followed, if it can be suspended.
    call: Option<ResumableCall>,
    awaiter: Option<ResumableCall>,
    /// Where the call was last left, and the caller there.
    way_back: Option<(Moment, Option<Seat>)>,
    turn: Turn,
}

impl Course {
    /// The course of a motion from the timeline's present moment.
    pub fn of(motion: Motion, timeline: &Timeline, library: bool) -> Self {
        let Some(granularity) = Self::granularity(motion) else { return Self::Endless };
        let (enters, leaves) = (matches!(motion, Motion::StepIn(_)), matches!(motion, Motion::StepOut(_)));
        // In code of no function there is no call to stay in.
        let seat = Seat::innermost(timeline, timeline.now().phase).filter(|_| !enters);
        if granularity == Granularity::Instruction {
            let frames = seat.map_or(usize::MAX, |seat| seat.frame + usize::from(!leaves));
            return Self::Instruction { frames, after: timeline.now().steps };
        }
        let stops = Stops { by_line: granularity == Granularity::Line && !leaves, library };
        match seat {
            Some(seat) => Self::Within(Within::new(timeline, stops, Some(seat), leaves).into()),
            None => Self::Anywhere(stops),
        }
    }

    pub fn granularity(motion: Motion) -> Option<Granularity> {
        match motion {
            Motion::StepIn(granularity) | Motion::StepOver(granularity) | Motion::StepOut(granularity) => {
                Some(granularity)
            }
            Motion::Continue => None,
        }
    }

    #[inline]
    pub fn detail(&self) -> Detail {
        match self {
            Self::Endless => Detail::Nothing,
            Self::Anywhere(_) => Detail::AllMarks,
            Self::Instruction { frames, .. } => Detail::Instructions { frames: *frames },
            Self::Within(within) => match within.seat {
                Some(seat) => seat.detail(within.leaves),
                None if within.way_back.is_some() => Detail::Nothing,
                None => Detail::AllMarks,
            },
        }
    }

    /// The memory that it watches.
    pub fn stores(&self, skipper: &dyn Skipper) -> Vec<Range<u32>> {
        let Self::Within(within) = self else { return Vec::new() };
        [within.call, within.awaiter].into_iter().filter_map(|call| skipper.progress_word(call?)).collect()
    }

    /// A step before which it is known not to end.
    pub fn idle_until(&self, skipper: &dyn Skipper) -> u64 {
        let frame = match self {
            Self::Endless => return u64::MAX,
            Self::Anywhere(_) => None,
            Self::Instruction { frames, .. } => frames.checked_sub(1),
            Self::Within(within) => within.seat.filter(|_| within.call.is_none()).map(|seat| seat.frame),
        };
        frame.and_then(|frame| skipper.calling(frame)).map_or(0, |call| call.end)
    }

    /// Follows the machine to a halt. `start` is the first moment of the scan.
    #[inline]
    pub fn at_halt(&mut self, timeline: &Timeline, stored: Option<&Range<u32>>, start: Moment) -> Turn {
        if let Self::Within(within) = self {
            within.at_halt(timeline, stored, start);
        }
        self.take_turn()
    }

    /// Whether it ends at a moment of the present halt.
    #[inline]
    pub fn arrives(&mut self, timeline: &Timeline, moment: Moment) -> bool {
        match (self, moment.phase) {
            (Self::Anywhere(stops), Phase::On(mark)) => stops.admits(timeline, mark),
            (Self::Within(within), Phase::On(mark)) => within.arrives(timeline, mark, moment),
            (Self::Instruction { frames, after }, Phase::Instruction) => {
                let machine = timeline.cursor().machine();
                moment.steps > *after && machine.position().is_some() && machine.frames().len() <= *frames
            }
            _ => false,
        }
    }

    #[inline]
    pub fn take_turn(&mut self) -> Turn {
        if let Self::Within(within) = self { std::mem::replace(&mut within.turn, Turn::Onwards) } else { Turn::Onwards }
    }

    /// If it is waiting for a call to go on: where to scan from instead, and with which course.
    pub fn take_way_back(&mut self) -> Option<(Moment, Self)> {
        let Self::Within(within) = self else { return None };
        let (moment, seat) = within.way_back.take()?;
        let (stops, turn) = (within.stops, Turn::Onwards);
        let within = Within { stops, seat, leaves: false, call: None, awaiter: None, way_back: None, turn };
        Some((moment, Self::Within(within.into())))
    }
}

impl Stops {
    pub fn admits(self, timeline: &Timeline, mark: MarkId) -> bool {
        let map = timeline.map();
        (self.library || !map.is_passed_over(&map[mark])) && (!self.by_line || is_line_stop(timeline, mark))
    }
}

impl Seat {
    /// The innermost call, for a machine that is at this phase of its position.
    pub fn innermost(timeline: &Timeline, phase: Phase) -> Option<Self> {
        let (map, machine) = (timeline.map(), timeline.cursor().machine());
        let frame = machine.frames().len().checked_sub(1)?;
        let started = skipper(machine).started(frame)?;
        let Some(source) = timeline.cursor().frames_at(map, frame, phase).into_iter().next() else {
            return Some(Self { frame, started, level: 0, resumable: None });
        };
        let resumable = resumable_call(map, machine, &source);
        Some(Self { frame, started, level: map.inlining_level(source.source.scope), resumable })
    }

    /// The innermost frame, when a call has just returned to it. Its next mark tells which of its calls goes on.
    fn returned_to(timeline: &Timeline) -> Option<Self> {
        let machine = timeline.cursor().machine();
        let frame = machine.frames().len().checked_sub(1)?;
        let outermost = timeline.cursor().frames_at(timeline.map(), frame, Phase::Instruction).pop();
        let resumable = outermost.and_then(|source| resumable_call(timeline.map(), machine, &source));
        Some(Self { frame, started: skipper(machine).started(frame)?, level: u32::MAX, resumable })
    }

    pub fn detail(self, leaves: bool) -> Detail {
        Detail::Marks { frame: self.frame, levels: self.level.saturating_add(u32::from(!leaves)) }
    }

    pub fn is_innermost(self, timeline: &Timeline) -> bool {
        timeline.cursor().machine().frames().len() == self.frame + 1
    }
}

impl Within {
    fn new(timeline: &Timeline, stops: Stops, seat: Option<Seat>, leaves: bool) -> Self {
        let mut within = Self { stops, seat, leaves, call: None, awaiter: None, way_back: None, turn: Turn::Onwards };
        within.sit(timeline, seat);
        within
    }

    fn sit(&mut self, timeline: &Timeline, seat: Option<Seat>) {
        let call = seat.and_then(|seat| seat.resumable);
        let awaiter = call.and_then(|call| skipper(timeline.cursor().machine()).awaiter(call));
        if (call, awaiter) != (self.call, self.awaiter) {
            self.turn = self.turn.max(Turn::Rearms);
        }
        (self.seat, self.call, self.awaiter, self.way_back) = (seat, call, awaiter, None);
    }

    fn at_halt(&mut self, timeline: &Timeline, stored: Option<&Range<u32>>, start: Moment) {
        let machine = timeline.cursor().machine();
        if let Some(stored) = stored {
            self.at_store(timeline, stored);
        }
        if let Some(seat) = self.seat
            && skipper(machine).started(seat.frame) != Some(seat.started)
        {
            self.leave(timeline, Moment::first_of(machine.steps()).max(start), Seat::returned_to(timeline));
        }
    }

    fn at_store(&mut self, timeline: &Timeline, stored: &Range<u32>) {
        let (map, skipper) = (timeline.map(), skipper(timeline.cursor().machine()));
        let is_written = |call: &ResumableCall| skipper.progress_word(*call).is_some_and(|word| overlap(&word, stored));
        let Some(written) = [self.call, self.awaiter].into_iter().flatten().find(is_written) else { return };
        let writer = Seat::innermost(timeline, Phase::Before);
        let is_itself = writer.and_then(|seat| seat.resumable).is_some_and(|it| it.address == written.address);

        if Some(written) == self.call {
            match (is_itself, self.seat) {
                // It is resumed, or an iterator's `finally` has begun, which is a function of its own.
                (true, seat) => self.sit(timeline, seat.filter(|_| self.leaves).or(writer)),
                (false, None) => self.turn = Turn::GivesUp,
                (false, Some(_)) => {}
            }
            return;
        }
        // The awaiter may also go on for another reason than this call's result.
        let has_result = self.call.is_none_or(|call| match skipper.progress(call) {
            Progress::Over => true,
            Progress::Waiting(wait) => self.leaves && yields(map, call, wait),
            Progress::Running => false,
        });
        if is_itself && has_result {
            self.leaves = false;
            self.sit(timeline, writer);
        } else if self.call.is_none() {
            self.turn = Turn::GivesUp;
        }
    }

    /// The call has left off at `moment`. `caller` is what runs now.
    fn leave(&mut self, timeline: &Timeline, moment: Moment, caller: Option<Seat>) {
        let (map, skipper) = (timeline.map(), skipper(timeline.cursor().machine()));
        if let Some(call) = self.call {
            let waits_for = match skipper.progress(call) {
                Progress::Waiting(wait) if !(self.leaves && yields(map, call, wait)) => {
                    skipper.home(call).map(|(home, _)| Some(home))
                }
                Progress::Over if self.awaiter.is_some() => Some(None),
                _ => None,
            };
            if let Some(call) = waits_for {
                (self.seat, self.call, self.way_back) = (None, call, Some((moment, caller)));
                self.turn = self.turn.max(Turn::Rearms);
                return;
            }
        }
        self.leaves = false;
        self.sit(timeline, caller);
    }

    fn arrives(&mut self, timeline: &Timeline, mark: MarkId, moment: Moment) -> bool {
        let map = timeline.map();
        let Some(seat) = self.seat else { return self.way_back.is_none() && self.stops.admits(timeline, mark) };
        let level = map.inlining_level(map[mark].scope);
        if !seat.is_innermost(timeline) || level > seat.level {
            return false;
        }
        // An entry is the border of its call: what is as deep after it is another call. A frame's own entry is not.
        let is_entry = map[mark].kind == MarkKind::Entry;
        if is_entry && level == 0 && seat.level == 0 {
            return !self.leaves && self.stops.admits(timeline, mark);
        }
        if is_entry || level < seat.level {
            let caller = match is_entry {
                true => Some(Seat { level: level.saturating_sub(1), resumable: None, ..seat }),
                false => Seat::innermost(timeline, moment.phase),
            };
            self.leave(timeline, moment, caller);
        } else if seat.resumable.is_none() && !map.resumables().is_empty() {
            self.sit(timeline, Seat::innermost(timeline, moment.phase));
        }
        self.seat.is_some() && !self.leaves && !is_entry && self.stops.admits(timeline, mark)
    }
}

pub(super) fn yields(map: &SourceMap, call: ResumableCall, wait: usize) -> bool {
    map[call.state].resumable.as_ref().is_some_and(|resumable| resumable.waits[wait].yields)
}
