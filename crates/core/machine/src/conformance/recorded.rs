//! Capabilities that tell of a run beyond its machines. A target that lacks one passes its check.

use stackmark_map::target::{ExecutionId, Fidelity, RecordedEntry, Session};

use super::{Checked, Transcript};

pub(super) fn check_entries(session: &dyn Session) -> Checked {
    let Some(recorded) = session.recorded() else { return Ok(()) };
    let (entries, executions) = (recorded.entries(), session.executions());
    ensure!(entries.is_sorted_by(|a, b| a.number < b.number), "the entries are not in order of number");
    let ran: Vec<_> = entries.iter().filter_map(|entry| Some((entry.execution?.0, entry.number))).collect();
    let expected: Vec<_> = executions.iter().map(|execution| execution.number).enumerate().collect();
    ensure_eq!(ran, expected, "the executions of the entries, with their numbers");

    for entry in &entries {
        let number = entry.number;
        ensure!(entry.execution.is_some() != entry.skipped.is_some(), "entry {number} must either run or be skipped");
        let Some(id) = entry.execution else { continue };
        ensure!(recorded.entry_of(id).as_ref() == Some(entry), "entry {number} is another when it is asked for alone");
        if let Some(cause) = executions[id.0].cause {
            ensure_eq!(entry.cause, executions.get(cause.0).map(|cause| cause.number), "the cause of entry {number}");
        }
        if let Some(map) = session.map(id) {
            ensure_eq!(entry.code_hash.as_ref(), Some(&map.code_hash), "the code of entry {number}");
        }
    }

    let unmapped = recorded.unmapped_code();
    ensure!(unmapped.is_sorted_by(|a, b| a.hash < b.hash), "the unmapped code is not in order of hash");
    for code in unmapped {
        let runs = entries.iter().filter(|entry| entry.code_hash.as_ref() == Some(&code.hash));
        let without_map = runs.filter_map(|entry| entry.execution).filter(|&id| session.map(id).is_none());
        ensure_eq!(code.executions, without_map.count(), "how often {} ran without a map", code.hash);
    }
    Ok(())
}

pub(super) fn check_replay(run: &Transcript<'_>) -> Checked {
    let Some(recorded) = run.session.recorded() else { return Ok(()) };
    let fidelity = recorded.fidelity(run.id)?;
    let mut machine = run.start()?;
    machine.go_to(u64::MAX)?;
    if machine.replayed().is_some_and(|replayed| replayed.ended_as_recorded())
        && !matches!(fidelity, Fidelity::CodeOnly(_))
    {
        ensure_eq!(fidelity, Fidelity::Exact, "the fidelity of a machine that ended as recorded");
    }
    if !matches!(fidelity, Fidelity::Diverged(_))
        && let Some(official) = entry_of(run.session, run.id).and_then(|entry| entry.official)
    {
        ensure_eq!(run.outcome.exit_code, official.exit_code, "the exit code of a trusted replay");
        if let Some(cost) = official.cost {
            ensure_eq!(run.end().cost, cost, "the cost of a trusted replay");
        }
    }

    let alternatives = recorded.same_code(&run.map).map_or(0, |same| same.maps().len().saturating_sub(1));
    for alternative in 0..alternatives {
        let mut machine = recorded.start_alternative(run.id, alternative)?;
        machine.go_to(u64::MAX)?;
        ensure_eq!(machine.outcome(), Some(&run.outcome), "the outcome under alternative {alternative}");
    }
    ensure!(recorded.start_alternative(run.id, alternatives).is_err(), "an alternative that is not there starts");
    Ok(())
}

pub(super) fn check_messages(session: &dyn Session, id: ExecutionId) -> Checked {
    let Some(messages) = session.messages() else { return Ok(()) };
    ensure_eq!(messages.queuing_step(id, u32::MAX)?, None, "the step that queued an action that is not there");
    let sent = messages.sending_step(id)?;
    let Some(cause) = session.executions()[id.0].cause else {
        ensure_eq!(sent, None, "the step that sent a message without a cause");
        return Ok(());
    };
    if let Some(step) = sent {
        let mut machine = session.start(cause)?;
        machine.go_to(step)?;
        ensure!(machine.outcome().is_none(), "the message is sent in step {step}, which its cause never takes");
    }
    if let Some(action) = entry_of(session, id).and_then(|entry| entry.action) {
        ensure_eq!(sent, messages.queuing_step(cause, action)?, "the step that sent the message of action {action}");
    }
    Ok(())
}

fn entry_of(session: &dyn Session, id: ExecutionId) -> Option<RecordedEntry> {
    session.recorded()?.entry_of(id)
}
