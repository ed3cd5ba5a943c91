//! Where a motion ends if no breakpoint comes first.

use std::ops::Range;

use super::passes::Passes;
use super::timeline::{Height, Pass, Timeline};
use super::{Granularity, Motion};
use crate::cursor::Moment;

pub(super) enum Goal {
    Never,
    Mark(MarkGoal),
    Instruction(InstructionGoal),
}

/// The nearest mark that is a stop and is not too deep.
pub(super) struct MarkGoal {
    /// Calls of this depth and beyond are passed over. It falls as the motion leaves calls.
    too_deep: u32,
    /// Whether it enters calls, so that `too_deep` stays.
    enters: bool,
    by_line: bool,
    library: bool,
}

/// The nearest instruction, from a step on, at which the machine has no more than so many frames.
pub(super) struct InstructionGoal {
    most: usize,
    first: u64,
    /// The heights before this index are ruled out.
    checked: usize,
}

impl Goal {
    /// The goal of a motion from the timeline's present moment.
    pub fn of(motion: Motion, timeline: &Timeline, library: bool) -> Self {
        let (granularity, leaves) = match motion {
            Motion::Continue => return Self::Never,
            Motion::StepIn(granularity) => (granularity, None),
            Motion::StepOver(granularity) => (granularity, Some(0)),
            Motion::StepOut(granularity) => (granularity, Some(1)),
        };
        let cursor = timeline.cursor();
        // In code of no function, such as a dispatcher, there is no call to stay in.
        let frames = cursor.machine().frames().len();
        let leaves = leaves.filter(|_| frames > 0);
        if granularity == Granularity::Instruction {
            let most = leaves.map_or(usize::MAX, |leaves| frames - leaves);
            return Self::Instruction(InstructionGoal::new(most, cursor.now().steps + 1, timeline.heights()));
        }
        Self::Mark(MarkGoal {
            too_deep: leaves.map_or(u32::MAX, |leaves| (cursor.depth(timeline.map()) + 1 - leaves) as u32),
            enters: leaves.is_none(),
            by_line: granularity == Granularity::Line && leaves != Some(1),
            library,
        })
    }

    /// The goal of a motion that has come from another execution: the nearest stop.
    pub fn on_arrival(motion: Motion, library: bool) -> Self {
        match motion {
            Motion::Continue => Self::Never,
            Motion::StepIn(granularity) | Motion::StepOver(granularity) | Motion::StepOut(granularity) => {
                if granularity == Granularity::Instruction {
                    return Self::Instruction(InstructionGoal { most: usize::MAX, first: 0, checked: 0 });
                }
                let by_line = granularity == Granularity::Line;
                Self::Mark(MarkGoal { too_deep: u32::MAX, enters: true, by_line, library })
            }
        }
    }

    /// Where it is before `start`, if anywhere.
    pub fn behind(self, timeline: &Timeline, start: Moment) -> Option<Moment> {
        match self {
            Self::Never => None,
            Self::Mark(mut goal) => {
                let (passes, end) = (timeline.passes(), timeline.before(start));
                if let Some(pass) = passes.get(end)
                    && pass.moment() == start
                {
                    goal.pass(pass);
                }
                passes.blocks(0..end).rev().find_map(|(floor, block)| {
                    let block = if floor < goal.too_deep { &passes[block] } else { &[] };
                    let is_reached = |pass: &&Pass| {
                        let reached = goal.admits(pass);
                        goal.pass(pass);
                        reached
                    };
                    block.iter().rfind(is_reached).map(Pass::moment)
                })
            }
            Self::Instruction(InstructionGoal { most, .. }) => {
                let (heights, last) = (timeline.heights(), start.steps.checked_sub(1)?);
                let earlier = &heights[..heights.partition_point(|height| height.from <= last)];
                let index = earlier.iter().rposition(|height| height.frames <= most)?;
                Some(Moment::instruction(earlier.get(index + 1).map_or(last, |next| next.from - 1)))
            }
        }
    }
}

impl MarkGoal {
    /// The first index in `range` that is the goal. The range goes on from that of the last call.
    pub fn among(&mut self, passes: &Passes, range: Range<usize>) -> Option<usize> {
        passes.blocks(range).find_map(|(floor, block)| {
            (if floor < self.too_deep { block } else { 0..0 }).find(|&index| {
                self.pass(&passes[index]);
                self.admits(&passes[index])
            })
        })
    }

    /// What it refuses now, it refuses for good.
    #[inline]
    pub fn admits(&self, pass: &Pass) -> bool {
        pass.depth < self.too_deep
            && !pass.throws
            && (pass.starts_line || !self.by_line)
            && (self.library || !pass.library)
    }

    /// An entry is the border of its call: what is as deep on the other side is another call, even with no mark of the
    /// caller's between the two.
    #[inline]
    fn pass(&mut self, pass: &Pass) {
        if pass.depth < self.too_deep && !self.enters && !pass.throws {
            self.too_deep = pass.depth + u32::from(!pass.is_entry);
        }
    }
}

impl InstructionGoal {
    fn new(most: usize, first: u64, heights: &[Height]) -> Self {
        Self { most, first, checked: heights.partition_point(|height| height.from <= first) - 1 }
    }

    /// Where it is, once the timeline has got that far.
    pub fn ahead(&mut self, timeline: &Timeline) -> Option<Moment> {
        let heights = timeline.heights();
        while let Some(next) = heights.get(self.checked + 1)
            && (next.from <= self.first || heights[self.checked].frames > self.most)
        {
            self.checked += 1;
        }
        let height = heights[self.checked];
        let moment = Moment::instruction(height.from.max(self.first));
        (height.frames <= self.most && moment <= timeline.frontier()).then_some(moment)
    }
}
