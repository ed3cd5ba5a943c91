//! What a session says without running anything.

use std::collections::HashSet;

use stackmark_map::target::{ExecutionId, Session};

use super::Checked;

pub(super) fn check(session: &dyn Session) -> Checked {
    let (executions, maps) = (session.executions(), session.maps());
    ensure!(!executions.is_empty(), "there is no execution to check");
    ensure!(!session.cost_unit().is_empty(), "costs have no unit");
    let hashes: HashSet<_> = maps.iter().map(|map| &map.code_hash).collect();
    ensure!(hashes.len() == maps.len(), "a map is listed twice");

    let mut latest = 0;
    for (index, execution) in executions.iter().enumerate() {
        let id = ExecutionId(index);
        ensure!(execution.number > latest, "execution {index} has the number {}, after {latest}", execution.number);
        latest = execution.number;
        ensure!(execution.cause.is_none_or(|cause| cause < id), "execution {index} starts before its cause");
        if let Some(map) = session.map(id) {
            ensure!(hashes.contains(&map.code_hash), "the map of execution {index} is not among the session's");
        }
    }

    let beyond = ExecutionId(executions.len());
    ensure!(session.map(beyond).is_none(), "an execution that is not there has a map");
    ensure!(session.start(beyond).is_err(), "an execution that is not there starts");
    Ok(())
}
