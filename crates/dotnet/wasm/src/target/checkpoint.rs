//! Shortcuts for running a program again.
//!
//! The engine's stack cannot be copied, so going back means starting over. But a moment is also "the nth time that this
//! instruction is reached", and with that one breakpoint the guest gets there at nearly full speed.

use stackmark_machine::Snapshot;
use stackmark_map::target::Frame;

use super::walk::{Call, Moment, Walk};

/// The least number of steps between checkpoints.
pub(super) const INTERVAL: u64 = 1 << 15;
/// At this many, every other one goes.
const MOST: usize = 4096;

pub(super) struct Checkpoint {
    pub moment: Moment,
    pub address: u32,
    /// Which arrival at the address this is, from 1.
    pub visit: u64,
    frames: Snapshot<Frame>,
    calls: Snapshot<Call>,
}

/// In order.
#[derive(Default)]
pub(super) struct Checkpoints {
    all: Vec<Checkpoint>,
    /// How often they have been thinned out.
    halvings: u32,
}

impl Checkpoint {
    pub fn restore(&self, walk: &mut Walk) {
        walk.now = self.moment;
        self.frames.restore(&mut walk.frames, 0, Frame::eq);
        self.calls.restore(&mut walk.calls, 0, Call::eq);
    }
}

impl Checkpoints {
    /// Keeps the present moment if it is time to, and it has never been passed.
    pub fn consider(&mut self, walk: &Walk) {
        let (now, last) = (walk.now, self.all.last());
        let is_due = now.steps >= last.map_or(0, |last| last.moment.steps) + (INTERVAL << self.halvings);
        let Some((index, stop)) = now.stop.zip(walk.stop()) else { return };
        // A hook is not a step every time that it is reached.
        if !is_due || now.steps != walk.visits.steps || stop.hook.is_some() {
            return;
        }
        let frames = Snapshot::of(&walk.frames, last.map(|last| &last.frames), 0, Frame::eq);
        let calls = Snapshot::of(&walk.calls, last.map(|last| &last.calls), 0, Call::eq);
        self.all.push(Checkpoint {
            moment: now,
            address: stop.address,
            visit: walk.visits.counts[index],
            frames,
            calls,
        });
        if self.all.len() == MOST {
            self.all = std::mem::take(&mut self.all).into_iter().skip(1).step_by(2).collect();
            self.halvings += 1;
        }
    }

    /// The last one that has no more than `steps` steps behind it.
    pub fn before(&self, steps: u64) -> Option<&Checkpoint> {
        self.all[..self.all.partition_point(|checkpoint| checkpoint.moment.steps <= steps)].last()
    }
}
