//! The moments to which a run can be put back.
//!
//! They are taken at even intervals, and thinned out to keep within a budget of memory. Those that stay are dense near
//! the present, where the user is, and sparser with the distance from it.

use std::ops::Range;

use super::State;
use super::memory::{Changes, Snapshot};

/// More would make choosing among them slow, and gain nothing.
const MOST: usize = 512;
/// A gap in the past may be so many times as long as it is far. Steps then fill it before they come to it.
const GROWTH: u64 = 4;
/// What is left of the strain after each checkpoint.
const RELIEF: f64 = 0.95;
/// The excess of a gap that has the present in it.
const WORST: f64 = 1000.0;

/// Where checkpoints should be dense.
#[derive(Clone, Copy)]
pub(super) struct Focus {
    /// The time at which the user is.
    pub present: u64,
    /// How many ops run between two checkpoints, if none is dropped.
    pub interval: u64,
}

pub(super) struct Checkpoint {
    pub state: State,
    pub memory: Snapshot,
}

/// In order of time. The first is at the start, and stays.
#[derive(Default)]
pub(super) struct Checkpoints {
    all: Vec<Checkpoint>,
    /// What they take besides the chunks of memory.
    size: usize,
    /// By what factor the gaps that were lately left are too long, for lack of room. Filling a gap that is no worse
    /// would only open another.
    strain: f64,
}

impl Focus {
    /// How long before its goal a long move leaves a checkpoint.
    pub fn rung(self) -> u64 {
        self.interval / 4
    }

    /// How long a gap that ends at this time in the past may be, before it is filled.
    pub fn allows(self, end: u64) -> u64 {
        self.interval + self.interval / 2 + GROWTH * (self.present - end)
    }

    /// How long such a gap may get by dropping a checkpoint. That is less, so that rungs stay.
    fn wants(self, end: u64) -> u64 {
        1 + self.rung() + GROWTH * (self.present - end)
    }
}

impl Checkpoint {
    fn size(&self) -> usize {
        self.state.stack.size() + self.memory.size()
    }
}

impl Checkpoints {
    /// Keeps a state, and drops others to stay within `budget` bytes.
    pub fn take(&mut self, state: &State, memory: &[u8], changes: &mut Changes, focus: Focus, budget: usize) {
        let now = state.time;
        if self.all.binary_search_by_key(&now, |it| it.state.time).is_ok() {
            return;
        }
        let budget = budget.saturating_sub(state.stack.size());
        self.strain *= RELIEF;
        let mut make_room = |changes: &Changes| {
            while self.all.len() >= MOST || self.size + changes.kept() > budget {
                if !self.drop_one(focus, now) {
                    return false;
                }
            }
            true
        };
        make_room(changes);
        let checkpoint = Checkpoint { memory: changes.snapshot(memory, make_room), state: state.clone() };
        self.size += checkpoint.size();
        self.all.insert(self.count_through(now), checkpoint);
    }

    /// The last one that is no later than `time`.
    pub fn before(&self, time: u64) -> &Checkpoint {
        &self.all[self.count_through(time) - 1]
    }

    /// The time of the last of those after `time` for which something holds that, once false, stays false. Without
    /// any, it is `time`.
    pub fn last_from(&self, time: u64, holds: impl Fn(&State) -> bool) -> u64 {
        let later = &self.all[self.count_through(time)..];
        later[..later.partition_point(|it| holds(&it.state))].last().map_or(time, |it| it.state.time)
    }

    /// The latest gap up to the time `end` that is longer than it may be.
    pub fn gap_to_fill(&self, focus: Focus, mut end: u64) -> Option<Range<u64>> {
        for checkpoint in self.all[..self.count_through(end)].iter().rev() {
            let start = checkpoint.state.time;
            if (end - start) as f64 > focus.allows(end) as f64 * self.strain.max(1.0) {
                return Some(start..end);
            }
            end = start;
        }
        None
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    fn count_through(&self, time: u64) -> usize {
        self.all.partition_point(|it| it.state.time <= time)
    }

    /// Drops the one that is missed least, while another is being taken at the time `coming`.
    fn drop_one(&mut self, focus: Focus, coming: u64) -> bool {
        let time = |index: usize| self.all[index].state.time;
        let loss = |index: usize| {
            let mut next = self.all.get(index + 1).map_or(u64::MAX, |next| next.state.time);
            if time(index) < coming {
                next = next.min(coming);
            }
            let gap = (next - time(index - 1)) as f64;
            // What matters most is the way back: the present's own checkpoint, and then gaps within their bounds.
            let excess = match (time(index) <= focus.present, next <= focus.present) {
                (true, false) => WORST,
                (true, true) => (gap / focus.wants(next) as f64).clamp(1.0, WORST),
                (false, _) => 1.0,
            };
            // With the root of the distance, far gaps grow slowly enough that a jump there is still quick.
            (excess, gap / (time(index).abs_diff(focus.present) as f64).sqrt())
        };
        let losses = (1..self.all.len()).map(|index| (index, loss(index)));
        let least = losses.min_by(|(_, a), (_, b)| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let Some((index, (excess, _))) = least else { return false };
        self.strain = self.strain.max(excess);
        self.size -= self.all.remove(index).size();
        true
    }
}
