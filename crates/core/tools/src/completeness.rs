//! Whether figures rest on all that ran.

use serde::{Deserialize, Serialize};

/// What a result leaves out of its run. No check passes on a part of a run, since the rest could have failed it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Completeness {
    /// Whether a recording lacks executions: it was cut, or its recorder was killed or lost some.
    #[serde(default)]
    pub incomplete_recording: bool,
    /// How many executions are left out because their replay diverged.
    #[serde(default)]
    pub diverged: usize,
}

impl Completeness {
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
