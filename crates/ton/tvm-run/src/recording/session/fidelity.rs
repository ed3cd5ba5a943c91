//! Whether a replay does what the official emulator did.

use stackmark_map::target::{ExecutionId, Fidelity, TargetError};

use super::{ReplaySession, invocation_of};
use crate::replay::Guide;

impl ReplaySession {
    pub(super) fn compare(&self, execution: ExecutionId) -> Result<Fidelity, TargetError> {
        let (replay, log) = self.decode(execution)?;
        let invocation = invocation_of(&replay)?;
        let Some(difference) = replay.difference(&invocation.run()) else { return Ok(Fidelity::Exact) };
        let log = log.ok_or_else(|| "there is no official log to fall back on".to_owned());
        Ok(match log.and_then(|log| Guide::new(&log, &replay, invocation)) {
            Ok(_) => Fidelity::Logged(difference),
            Err(why) => Fidelity::Diverged(format!("{difference}; {why}")),
        })
    }
}
