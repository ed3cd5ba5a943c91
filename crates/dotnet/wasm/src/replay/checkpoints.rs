//! The moments to which a run can be put back.
//!
//! They are taken at even intervals, and thinned out to keep within a budget of memory. Those that stay are dense near
//! the present, where the user is, and sparser with the distance from it.

use super::State;
use super::memory::{Changes, Snapshot};

/// More would make choosing among them slow, and gain nothing.
const MOST: usize = 512;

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
}

impl Checkpoint {
    fn size(&self) -> usize {
        self.state.stack.size() + self.memory.size()
    }
}

impl Checkpoints {
    /// Keeps the present, and drops others to stay within `budget` bytes.
    pub fn take(&mut self, state: &State, memory: &[u8], changes: &mut Changes, budget: usize) {
        let now = state.time;
        if self.all.binary_search_by_key(&now, |it| it.state.time).is_ok() {
            return;
        }
        let budget = budget.saturating_sub(state.stack.size());
        let mut make_room = |changes: &Changes| {
            while (self.all.len() >= MOST || self.size + changes.kept() > budget) && self.drop_one(now) {}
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

    pub fn count(&self) -> usize {
        self.all.len()
    }

    fn count_through(&self, time: u64) -> usize {
        self.all.partition_point(|it| it.state.time <= time)
    }

    /// Drops the one that is missed least: it leaves the shortest gap for its distance from `now`. With the root of the
    /// distance, far gaps grow slowly enough that a jump there is still quick.
    fn drop_one(&mut self, now: u64) -> bool {
        let time = |index: usize| self.all[index].state.time;
        let loss = |index: usize| {
            let mut next = self.all.get(index + 1).map_or(u64::MAX, |next| next.state.time);
            if time(index) < now {
                next = next.min(now);
            }
            (next - time(index - 1)) as f64 / (time(index).abs_diff(now) as f64).sqrt()
        };
        let Some(index) = (1..self.all.len()).min_by(|&a, &b| loss(a).total_cmp(&loss(b))) else { return false };
        self.size -= self.all.remove(index).size();
        true
    }
}
