//! When a run takes checkpoints, compiles its copy, and lets its owner look up.
//!
//! All of this goes by the clock on the wall, and so differs from run to run. None of it can change a state.

use std::time::{Duration, Instant};

use super::Replay;
use super::checkpoints::Focus;
use super::copy::Variant;
use crate::error::Result;

/// After so many interpreted ops, the copy is looked for in the cache.
const WORTH_LOADING: u64 = 100_000;
/// After so many, it is compiled.
const WORTH_COMPILING: u64 = 10_000_000;
/// How long a run that yields goes on at most, give or take a slice.
const LONGEST_RUN: Duration = Duration::from_millis(20);
/// A run works this many times as long as it takes checkpoints, at least.
const WORK_PER_CHECKPOINT: u32 = 3;
/// The speed of a run is that of about its last so many seconds.
const SPEED_MEMORY: f64 = 0.2;

/// How a machine trades time against memory. Nothing here changes what it shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pacing {
    /// How long it runs between two checkpoints. With no time at all, it takes one after each slice.
    pub checkpoint_interval: Duration,
    /// How many bytes its checkpoints may take, beyond one whole copy of the memory that the program uses.
    pub checkpoint_bytes: usize,
    /// How many instructions it runs before it looks at the time.
    pub slice: u32,
    /// When it runs a compiled copy of the module.
    pub compiling: Compiling,
}

/// When a machine has its module compiled. Until that is done, it interprets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiling {
    /// Once the run has turned out to be long, while it goes on.
    WhenNeeded,
    /// Before it runs anything.
    AtOnce,
    /// Never.
    Never,
}

pub(super) struct Pace {
    pacing: Pacing,
    /// The time of the run at which to look around next.
    pub next_look: u64,
    /// How many ops have been interpreted that a copy could have run.
    pub interpreted: u64,
    last_look: Instant,
    /// The time of the run at that look.
    looked_at: u64,
    /// How many ops have run lately, and in how many seconds.
    lately: (f64, f64),
    since_checkpoint: Duration,
    since_yield: Duration,
    /// How long the last checkpoint took.
    checkpoint_cost: Duration,
}

impl Default for Pacing {
    fn default() -> Self {
        Self {
            checkpoint_interval: Duration::from_millis(40),
            checkpoint_bytes: 200 << 20,
            slice: 1 << 20,
            compiling: Compiling::WhenNeeded,
        }
    }
}

impl Pace {
    pub fn new(pacing: Pacing) -> Self {
        let pacing = Pacing { slice: pacing.slice.clamp(1, 1 << 30), ..pacing };
        let [since_checkpoint, since_yield, checkpoint_cost] = [Duration::ZERO; 3];
        // A coarse clock may give no time for the first slices.
        let (last_look, lately) = (Instant::now(), (0.0, 1e-3));
        Self {
            pacing,
            next_look: 0,
            interpreted: 0,
            last_look,
            looked_at: 0,
            lately,
            since_checkpoint,
            since_yield,
            checkpoint_cost,
        }
    }

    /// Call when a checkpoint of this time has been restored.
    pub fn restart(&mut self, time: u64) {
        (self.next_look, self.last_look, self.since_checkpoint) = (time, Instant::now(), Duration::ZERO);
        self.looked_at = time;
    }

    pub fn compiling(&self) -> Compiling {
        self.pacing.compiling
    }

    pub fn budget(&self) -> usize {
        self.pacing.checkpoint_bytes
    }

    pub fn checkpoint_cost(&self) -> Duration {
        self.checkpoint_cost
    }

    /// How long to run between two checkpoints.
    fn interval(&self) -> Duration {
        let wanted = self.pacing.checkpoint_interval;
        if wanted.is_zero() { wanted } else { wanted.max(WORK_PER_CHECKPOINT * self.checkpoint_cost) }
    }

    /// About how many ops run in some time.
    pub fn ops_in(&self, time: Duration) -> u64 {
        let (ops, seconds) = self.lately;
        (ops / seconds * time.as_secs_f64()) as u64
    }

    /// Call when the run has come to a time since the last look, with this much work.
    fn note_work(&mut self, time: u64, worked: Duration) {
        let ops = time - std::mem::replace(&mut self.looked_at, time);
        let fading = 1.0 - worked.as_secs_f64() / SPEED_MEMORY;
        self.lately = (self.lately.0 * fading + ops as f64, self.lately.1 * fading + worked.as_secs_f64());
        self.since_checkpoint += worked;
        self.since_yield += worked;
    }
}

impl Replay {
    pub(super) fn focus(&self) -> Focus {
        let interval = self.pace.ops_in(self.pace.interval()).max(self.pace.pacing.slice.into());
        Focus { present: self.absent_from.unwrap_or(self.state.time), interval }
    }

    /// Does what is due between two slices. Tells whether the run has gone on for long enough to yield.
    pub(super) fn look_around(&mut self, variant: Variant) -> Result<bool> {
        self.find_copy(variant)?;
        let pace = &mut self.pace;
        let mut slice = u64::from(pace.pacing.slice);
        if !self.native.has(variant) {
            slice = slice.min(WORTH_LOADING);
        }
        pace.next_look = self.state.time + slice;

        // A longer time was mostly the user's.
        let now = Instant::now();
        let worked = (now - std::mem::replace(&mut pace.last_look, now)).min(LONGEST_RUN);
        pace.note_work(self.state.time, worked);
        if pace.since_checkpoint >= pace.interval() {
            self.pace.checkpoint_cost = self.take_checkpoint();
        }
        let is_overdue = self.pace.since_yield >= LONGEST_RUN;
        if is_overdue {
            self.pace.since_yield = Duration::ZERO;
        }
        Ok(is_overdue)
    }

    /// Gives how long that took.
    pub fn take_checkpoint(&mut self) -> Duration {
        let started = Instant::now();
        if !self.has_ended() {
            self.state.stack.settle(&self.program);
            self.native.report_writes(&self.program, &mut self.changes);
            let (focus, budget) = (self.focus(), self.pace.budget());
            self.checkpoints.take(&self.state, self.native.memory(), &mut self.changes, focus, budget);
        }
        let cost = started.elapsed();
        self.pace.last_look += cost;
        self.pace.since_checkpoint = Duration::ZERO;
        cost
    }

    fn find_copy(&mut self, variant: Variant) -> Result<()> {
        let interpreted = self.pace.interpreted;
        match self.pace.pacing.compiling {
            _ if self.native.has(variant) => return Ok(()),
            Compiling::Never => return Ok(()),
            Compiling::WhenNeeded if interpreted < WORTH_LOADING => return Ok(()),
            Compiling::WhenNeeded if interpreted < WORTH_COMPILING => {}
            Compiling::WhenNeeded => self.program.compile(variant, false)?,
            Compiling::AtOnce => self.program.compile(variant, true)?,
        }
        if let Some(copy) = self.program.copy(variant)? {
            self.native.add(variant, copy)?;
            // The other variant has yet to earn its keep.
            self.pace.interpreted = 0;
        }
        Ok(())
    }
}
