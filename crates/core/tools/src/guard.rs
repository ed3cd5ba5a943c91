//! Deciding whether a guarded mark is passed.
//!
//! A guard tests the value that its instruction is about to branch on. If there is no integer to test, as when the
//! program's stack is too short, that instruction throws and neither arm is taken. If it does not throw, the map is
//! wrong, and that is an error: no count may rest on a guess.

use stackmark_map::target::{Machine, TargetError};
use stackmark_map::{MarkId, SourceMap};

/// A guard that cannot be tested where the program has no fault.
#[derive(Debug, thiserror::Error)]
#[error(
    "cannot tell which way the branch at {path}:{line} goes: the map's location for its condition holds no integer"
)]
pub struct UndecidedBranch {
    path: String,
    line: u32,
}

/// The guard at the machine's position that had nothing to test, if there was one.
#[derive(Clone, Copy, Default)]
pub(crate) struct Guards {
    undecided: Option<MarkId>,
}

impl Guards {
    /// Whether the machine passes a mark that is at its position.
    #[inline]
    pub fn pass(&mut self, map: &SourceMap, mark: MarkId, machine: &dyn Machine) -> Result<bool, TargetError> {
        let Some(guard) = &map[mark].guard else { return Ok(true) };
        let holds = guard.holds(machine)?;
        if holds.is_none() {
            self.undecided = Some(mark);
        }
        Ok(holds == Some(true))
    }

    /// Call after the step at that position.
    #[inline]
    pub fn after_step(&mut self, map: &SourceMap, has_thrown: bool, machine: &dyn Machine) -> Result<(), TargetError> {
        let Some(mark) = self.undecided.take() else { return Ok(()) };
        if has_thrown || machine.outcome().is_some_and(|outcome| outcome.failure.is_some()) {
            return Ok(());
        }
        let span = map[mark].span;
        Err(UndecidedBranch { path: map[span.file].path.clone(), line: span.start.line }.into())
    }
}
