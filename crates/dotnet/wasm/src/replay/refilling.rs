//! Keeping the way back short.
//!
//! A step back runs on from the checkpoint before its goal. That is quick near the present, where checkpoints are dense.
//! But after a move into the past, a long gap may lie just behind. So gaps are filled before the user comes to them, a
//! part at a time, until none is longer than [its distance allows](super::checkpoints::Focus::allows).

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::{Attention, Replay};
use crate::error::Result;

impl Replay {
    /// Fills the gaps that are too long, the nearest first, and is back at the present in about the time `allowed`.
    pub fn refill(&mut self, allowed: Duration, interrupt: &AtomicBool) -> Result<()> {
        let (started, present) = (Instant::now(), self.state.time);
        // Leaving and coming back each take a checkpoint and restore one.
        let way = 2 * self.pace.checkpoint_cost();
        if self.has_ended() || allowed < 3 * way || self.checkpoints.gap_to_fill(self.focus(), present).is_none() {
            return Ok(());
        }
        let has_time = || started.elapsed() + way < allowed && !interrupt.load(Ordering::Relaxed);
        self.take_checkpoint();
        self.absent_from = Some(present);
        let filled = self.fill_gaps(present, has_time);
        self.absent_from = None;
        filled?;
        self.go_to(present)
    }

    fn fill_gaps(&mut self, mut before: u64, has_time: impl Fn() -> bool) -> Result<()> {
        // Where memory is short, filling one gap opens another. So each is tried only once.
        while has_time()
            && let Some(gap) = self.checkpoints.gap_to_fill(self.focus(), before)
        {
            let goal = gap.end - self.focus().allows(gap.end) / 2;
            self.restore(gap.start);
            while self.state.time < goal && has_time() {
                self.run(goal, Attention { yields: true, ..Attention::NONE })?;
            }
            self.take_checkpoint();
            before = gap.start;
        }
        Ok(())
    }
}
