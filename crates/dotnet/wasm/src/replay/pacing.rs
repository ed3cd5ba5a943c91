//! When a run takes checkpoints, compiles its copy, and lets its owner look up.
//!
//! All of this goes by the clock on the wall, and so differs from run to run. None of it can change a state.

use std::time::{Duration, Instant};

use super::Replay;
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

/// How a machine trades time against memory. Nothing here changes what it shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pacing {
    /// How long it runs between two checkpoints.
    pub checkpoint_interval: Duration,
    /// How many bytes its checkpoints may take, beyond one whole copy of the program's memory.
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
    since_checkpoint: Duration,
    since_yield: Duration,
    /// How long the last checkpoint took.
    checkpoint_cost: Duration,
}

impl Default for Pacing {
    fn default() -> Self {
        Self {
            checkpoint_interval: Duration::from_millis(40),
            checkpoint_bytes: 180 << 20,
            slice: 1 << 20,
            compiling: Compiling::WhenNeeded,
        }
    }
}

impl Pace {
    pub fn new(pacing: Pacing) -> Self {
        let pacing = Pacing { slice: pacing.slice.clamp(1, 1 << 30), ..pacing };
        let [since_checkpoint, since_yield, checkpoint_cost] = [Duration::ZERO; 3];
        let last_look = Instant::now();
        Self { pacing, next_look: 0, interpreted: 0, last_look, since_checkpoint, since_yield, checkpoint_cost }
    }

    /// Call when a checkpoint of this time has been restored.
    pub fn restart(&mut self, time: u64) {
        (self.next_look, self.last_look, self.since_checkpoint) = (time, Instant::now(), Duration::ZERO);
    }

    pub fn compiling(&self) -> Compiling {
        self.pacing.compiling
    }

    /// How many bytes the checkpoints of a memory of this size may take.
    pub fn budget(&self, memory: usize) -> usize {
        memory.saturating_add(self.pacing.checkpoint_bytes)
    }
}

impl Replay {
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
        pace.since_checkpoint += worked;
        pace.since_yield += worked;
        let interval = pace.pacing.checkpoint_interval;
        if interval.is_zero() || pace.since_checkpoint >= interval.max(WORK_PER_CHECKPOINT * pace.checkpoint_cost) {
            self.take_checkpoint();
            let pace = &mut self.pace;
            pace.last_look = Instant::now();
            (pace.since_checkpoint, pace.checkpoint_cost) = (Duration::ZERO, pace.last_look - now);
        }
        let is_overdue = self.pace.since_yield >= LONGEST_RUN;
        if is_overdue {
            self.pace.since_yield = Duration::ZERO;
        }
        Ok(is_overdue)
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
