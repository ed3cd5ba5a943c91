//! Results of `run --patch`.

use schemars::JsonSchema;
use serde::Serialize;
use stackmark_tools::{PatchEffect, PatchedReplay};

use super::{Run, StorageChange};

/// One execution of either run. The keys of `run` tell how it goes with the patch.
#[derive(Serialize, JsonSchema)]
pub struct PatchedRun<'a> {
    /// The execution with the patch.
    #[serde(flatten)]
    pub patched: Run<'a>,
    /// How it compares with the recorded execution that has its number.
    pub effect: PatchEffect,
    /// That execution, as a line of `run`. Null if the effect is `same` or `added`.
    pub recorded: Option<Run<'a>>,
    /// The parts of the storage that it leaves otherwise, with the recorded value as `before` and the patched as `after`.
    pub storage_differences: Vec<StorageChange<'a>>,
    /// The indices of the recorded `actions` that it lacks.
    pub removed_actions: &'a [usize],
    /// The indices of its `actions` that the recorded execution lacks.
    pub added_actions: &'a [usize],
    /// What the recording cannot tell of it, or of what it leads to.
    pub gaps: &'a [String],
}

impl<'a> PatchedRun<'a> {
    /// The line of one comparison.
    pub fn new(replay: &'a PatchedReplay, incomplete_recording: bool) -> Self {
        let recorded = replay.recorded.as_ref().filter(|_| replay.effect != PatchEffect::Same);
        Self {
            patched: Run::of_replay(&replay.patched, incomplete_recording),
            effect: replay.effect,
            recorded: recorded.map(|recorded| Run::of_replay(recorded, incomplete_recording)),
            storage_differences: replay.storage.iter().map(StorageChange::from).collect(),
            removed_actions: &replay.removed_actions,
            added_actions: &replay.added_actions,
            gaps: &replay.gaps,
        }
    }
}
