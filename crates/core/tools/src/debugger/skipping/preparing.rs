//! How much time a motion gives the machine [to make the next steps back quick](Skipper::prepare_way_back).
//!
//! After a long way, the user is ready to wait a little longer. Short moves back each do a part of the work.

use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

#[cfg(doc)]
use stackmark_map::target::Skipper;
use stackmark_map::target::TargetError;

use super::skipper_mut;
use crate::debugger::{Debugger, Motion};

/// A short move prepares until it has taken this long in all.
const SHORT_TIME: Duration = Duration::from_millis(100);
/// But it takes at most so many times its own time for that, so that a move that is instant stays so.
const SHORT_FACTOR: u32 = 10;
/// From so many steps on, a continue is long. They take some tens of milliseconds.
const LONG_WAY: u64 = 100_000_000;
/// It then prepares for up to this long, or for as long as it has taken.
const LONG_TIME: Duration = Duration::from_secs(3);

/// When a motion began, and how many steps lay behind then.
pub(in crate::debugger) struct Departure {
    instant: Instant,
    steps: u64,
}

impl Debugger<'_> {
    pub(in crate::debugger) fn departure(&self) -> Departure {
        Departure { instant: Instant::now(), steps: self.machine().steps() }
    }

    /// Call when a motion has ended. Only a machine that skips has anything to prepare.
    pub(in crate::debugger) fn prepare_way_back(
        &mut self,
        motion: Motion,
        departure: Departure,
        interrupt: &AtomicBool,
    ) -> Result<(), TargetError> {
        if !self.skips() {
            return Ok(());
        }
        let (took, steps) = (departure.instant.elapsed(), self.machine().steps());
        let allowed = if motion == Motion::Continue && steps.abs_diff(departure.steps) >= LONG_WAY {
            took.max(LONG_TIME)
        } else if steps < departure.steps {
            SHORT_TIME.saturating_sub(took).min(SHORT_FACTOR * took)
        } else {
            return Ok(());
        };
        skipper_mut(self.timeline.machine_mut()).prepare_way_back(allowed, interrupt)
    }
}
