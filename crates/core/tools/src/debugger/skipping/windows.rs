//! Cutting the past into the stretches that a search backwards scans, the latest first.
//!
//! What is looked for is mostly near, so the first windows are short. Then each reaches back to a checkpoint. A window
//! that turns out to be crowded with stops is given up, and its later half is tried first.

use std::ops::Range;

use stackmark_map::target::Skipper;

use crate::cursor::Moment;

/// The lengths of the first windows, in steps. The shortest is never too crowded.
const NEAR: [u64; 2] = [2_000, 30_000];
/// How many stops make a window crowded.
const CROWD: usize = 200;

pub(super) struct Windows {
    floor: Moment,
    /// All from here on has been scanned.
    end: Moment,
    /// How many have been scanned, since the search's first jump if it has made one.
    count: usize,
    has_jumped: bool,
    /// A step before `end` at which there is known to be a stop.
    crowded_at: Option<u64>,
}

/// A stretch to scan.
pub(super) struct Window {
    pub moments: Range<Moment>,
    /// At so many stops, the scan should be given up.
    pub crowd: usize,
}

impl Windows {
    pub fn new(all: Range<Moment>) -> Self {
        Self { floor: all.start, end: all.end, count: 0, has_jumped: false, crowded_at: None }
    }

    pub fn end(&self) -> Moment {
        self.end
    }

    pub fn next(&self, skipper: &dyn Skipper) -> Option<Window> {
        if self.end <= self.floor {
            return None;
        }
        let end = self.end.steps;
        let start = match (self.crowded_at, NEAR.get(self.count)) {
            (Some(crowded), _) => crowded.midpoint(end).min(end.saturating_sub(NEAR[0])),
            (None, Some(&length)) => end.saturating_sub(length),
            (None, None) => skipper.checkpoint_before(end.saturating_sub(NEAR[0])),
        };
        let crowd = if end - start <= NEAR[0] { usize::MAX } else { CROWD };
        Some(Window { moments: Moment::first_of(start).max(self.floor)..self.end, crowd })
    }

    /// Call when a window has been scanned to its end.
    pub fn pass(&mut self, window: &Window) {
        self.end = window.moments.start;
        self.count += 1;
        self.crowded_at.take_if(|crowded| *crowded >= window.moments.start.steps);
    }

    /// Call when a scan was given up at this step.
    pub fn give_up(&mut self, step: u64) {
        self.crowded_at = Some(step);
    }

    /// Leaves out all from `moment` on.
    pub fn jump(&mut self, moment: Moment) {
        if moment < self.end {
            // A short window far from a checkpoint costs as much as a long one. A line may make any number of calls,
            // so only the first jump is worth trying short ones again.
            self.count = if self.has_jumped { NEAR.len() } else { 0 };
            (self.end, self.has_jumped) = (moment, true);
            self.crowded_at.take_if(|crowded| *crowded >= moment.steps);
        }
    }
}
