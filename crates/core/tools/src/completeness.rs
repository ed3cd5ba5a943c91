//! Whether figures rest on all that ran.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stackmark_map::target::{ExecutionId, Fidelity, Session, TargetError};

/// What a result leaves out of its run. No check passes on a part of a run, since the rest could have failed it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Completeness {
    /// Whether a recording lacks executions: it was cut, or its recorder was killed or lost some.
    #[serde(default)]
    pub incomplete_recording: bool,
    /// How many executions are left out because their replay diverged.
    #[serde(default)]
    pub diverged: usize,
}

/// Whether an execution's machine does what the real one did. Only a recorded one can differ.
pub fn fidelity(session: &dyn Session, execution: ExecutionId) -> Result<Fidelity, TargetError> {
    match session.recorded() {
        Some(recorded) => recorded.fidelity(execution),
        None => Ok(Fidelity::Exact),
    }
}

impl Completeness {
    /// For a result that leaves out so many of a session's executions.
    pub fn of(session: &dyn Session, diverged: usize) -> Self {
        Self { incomplete_recording: session.recorded().is_some_and(|recorded| !recorded.is_complete()), diverged }
    }

    /// What is left out, in words. Absent if nothing is.
    pub fn gap(self) -> Option<String> {
        let diverged = match self.diverged {
            0 => None,
            1 => Some("1 execution is left out, since its replay diverged".to_owned()),
            many => Some(format!("{many} executions are left out, since their replays diverged")),
        };
        match (self.incomplete_recording, diverged) {
            (false, diverged) => diverged,
            (true, None) => Some("a recording is incomplete".to_owned()),
            (true, Some(diverged)) => Some(format!("a recording is incomplete, and {diverged}")),
        }
    }
}
