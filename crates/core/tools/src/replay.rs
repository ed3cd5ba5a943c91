//! Running the entries of a recording again, to learn where and why each one failed.

use std::collections::BTreeMap;
use std::sync::Arc;

use stackmark_map::SourceMap;
use stackmark_map::target::{
    AccountEvent, ActionFailure, ExecutionId, Fidelity, Ledger, RecordedEntry, Session, TargetError,
};

use crate::{Backtrace, Executed, RunReport, ShownTransaction, fidelity, instructions_outside_source};

/// An entry of a recording, and what running it again showed.
pub struct Replay {
    /// What the recording says of it.
    pub entry: RecordedEntry,
    /// How the run compares with the real one. Absent if the entry ran no code, unless it has diverged.
    pub fidelity: Option<Fidelity>,
    /// Absent if it ran no code, or if its replay cannot be trusted.
    pub run: Option<ReplayedRun>,
    /// Its message, and what it did to money and storage. Absent if it is no transaction.
    pub transaction: Option<ShownTransaction>,
}

/// What a replay adds to a recording's summary.
pub struct ReplayedRun {
    /// The map of its code, which is blank for code without source.
    pub map: Arc<SourceMap>,
    /// How it ended.
    pub report: RunReport,
    /// Where the action that failed was queued.
    pub queued_at: Backtrace,
    /// What ran up to the failure, where that is in no function of the source.
    pub assembly: Vec<Executed>,
    /// The same execution in each other source that gives this code.
    pub alternatives: Vec<Alternative>,
}

/// The backtraces of an execution in another source of the same code.
pub struct Alternative {
    /// What tells that source from the others.
    pub name: String,
    /// Its map.
    pub map: Arc<SourceMap>,
    /// Where the execution failed.
    pub backtrace: Backtrace,
    /// Where the action that failed was queued.
    pub queued_at: Backtrace,
}

impl Replay {
    /// Replays one of the session's entries. Of a failure outside the source, it keeps so many `instructions`.
    pub fn of(session: &dyn Session, entry: RecordedEntry, instructions: u64) -> Result<Self, TargetError> {
        let transaction = ShownTransaction::of(session, &entry)?;
        let mut replay = Self { entry, fidelity: None, run: None, transaction };
        let Some(id) = replay.entry.execution else {
            replay.fidelity = replay.transaction.as_ref().and_then(|it| it.difference.clone()).map(Fidelity::Diverged);
            return Ok(replay);
        };
        let fidelity = fidelity(session, id)?;
        if !matches!(fidelity, Fidelity::Diverged(_)) {
            replay.run = Some(replay.run_again(session, id, instructions)?);
        }
        replay.fidelity = Some(fidelity);
        Ok(replay)
    }

    /// What a recording would say of the one call of a session that is none.
    pub fn entry_of_call(session: &dyn Session) -> RecordedEntry {
        let title = session.executions().first().map(|call| call.title.clone()).unwrap_or_default();
        RecordedEntry {
            number: 1,
            execution: Some(ExecutionId(0)),
            skipped: None,
            message: title.clone(),
            title,
            contract: None,
            test: None,
            stage: None,
            retry: 0,
            kind: "call",
            has_result: true,
            address: String::new(),
            code_hash: None,
            cause: None,
            action: None,
            official: None,
        }
    }

    /// What went wrong after its code had succeeded.
    pub fn action_failure(&self) -> Option<&ActionFailure> {
        match &self.entry.official {
            Some(official) => official.action_failure.as_ref(),
            None => self.transaction.as_ref()?.effects.as_ref()?.failure.as_ref(),
        }
    }

    /// Whether no code could run for it, or it was replayed and its code or one of its actions failed.
    pub fn has_failed(&self) -> bool {
        match &self.run {
            Some(run) => run.report.outcome.failure.is_some() || self.action_failure().is_some(),
            None => self.entry.skipped.is_some(),
        }
    }

    /// Whether its replay ends otherwise than the real run, and so is not shown.
    pub fn has_diverged(&self) -> bool {
        matches!(self.fidelity, Some(Fidelity::Diverged(_)))
    }

    /// The exit code of its code: the replay's, or else the official one.
    pub fn exit_code(&self) -> Option<i64> {
        let replayed = self.run.as_ref().map(|run| run.report.outcome.exit_code);
        replayed.or(self.entry.official.as_ref().map(|official| official.exit_code))
    }

    /// What its code cost: in the replay, or else officially.
    pub fn cost(&self) -> Option<u64> {
        match &self.run {
            Some(run) => run.report.cost(),
            None => self.entry.official.as_ref()?.cost,
        }
    }

    /// Its money, if it is a transaction that took place and replays exactly.
    pub fn ledger(&self) -> Option<&Ledger> {
        Some(&self.transaction.as_ref()?.effects.as_ref()?.ledger)
    }

    /// Whether it is a message that made no transaction.
    pub fn is_refused(&self) -> bool {
        self.transaction.as_ref().is_some_and(|transaction| transaction.hash.is_none())
    }

    /// What became of its account, if that was not just kept.
    pub fn account_event(&self) -> Option<AccountEvent> {
        self.transaction.as_ref()?.effects.as_ref()?.account
    }

    fn run_again(&self, session: &dyn Session, id: ExecutionId, instructions: u64) -> Result<ReplayedRun, TargetError> {
        let map = session.map(id).unwrap_or_else(|| SourceMap::blank().into());
        let mut report = RunReport::of(session, id, None)?;
        // A recording is opened to learn why something failed, which takes the variables.
        if session.recorded().is_some() && report.cost().is_none() && report.outcome.failure.is_some() {
            report = RunReport::of_machine(&map, session.start(id)?)?;
        }
        if !self.entry.has_result {
            report.outcome.results.clear();
        }

        let queuing = match (session.messages(), self.action_failure().and_then(|failure| failure.action)) {
            (Some(messages), Some(action)) => messages.queuing_step(id, action)?,
            _ => None,
        };
        let queued_at = match queuing {
            Some(step) => Backtrace::at(&map, session.start(id)?, step)?,
            None => Backtrace::default(),
        };

        let failing = report.outcome.failure.as_ref().map(|failure| (failure.step, &report.backtrace));
        let assembly = match failing.or(queuing.map(|step| (step, &queued_at))) {
            // A run at full speed does not know the step of its failure.
            Some(place) if report.cost().is_some() => instructions_outside_source(session, id, place, instructions)?,
            _ => Vec::new(),
        };
        let alternatives = alternatives(session, &map, id, queuing)?;
        Ok(ReplayedRun { map, report, queued_at, assembly, alternatives })
    }
}

fn alternatives(
    session: &dyn Session,
    map: &SourceMap,
    id: ExecutionId,
    queuing: Option<u64>,
) -> Result<Vec<Alternative>, TargetError> {
    let Some(recorded) = session.recorded() else { return Ok(Vec::new()) };
    let Some(sources) = recorded.same_code(map) else { return Ok(Vec::new()) };
    let mut alternatives = Vec::new();
    for (index, (map, name)) in sources.maps().iter().zip(sources.names()).skip(1).enumerate() {
        let backtrace = RunReport::of_machine(map, recorded.start_alternative(id, index)?)?.backtrace;
        let queued_at = match queuing {
            Some(step) => Backtrace::at(map, recorded.start_alternative(id, index)?, step)?,
            None => Backtrace::default(),
        };
        alternatives.push(Alternative { name, map: map.clone(), backtrace, queued_at });
    }
    Ok(alternatives)
}

/// Each entry followed by all that it led to, with its depth in its chain of messages. `entries` are by number.
pub fn in_chains(entries: Vec<RecordedEntry>) -> Vec<(RecordedEntry, usize)> {
    let numbers: Vec<usize> = entries.iter().map(|entry| entry.number).collect();
    let mut effects: BTreeMap<Option<usize>, Vec<RecordedEntry>> = BTreeMap::new();
    for entry in entries {
        // One whose cause was not selected starts a chain.
        let cause = entry.cause.filter(|cause| numbers.binary_search(cause).is_ok());
        effects.entry(cause).or_default().push(entry);
    }
    let mut effects_of = |cause, depth| effects.remove(&cause).into_iter().flatten().rev().map(move |one| (one, depth));
    let mut pending: Vec<_> = effects_of(None, 0).collect();
    let mut listed = Vec::new();
    while let Some((entry, depth)) = pending.pop() {
        pending.extend(effects_of(Some(entry.number), depth + 1));
        listed.push((entry, depth));
    }
    listed
}
