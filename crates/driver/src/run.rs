//! Opening a run, and running it to its end.

use std::sync::Arc;

use stackmark_backend::{Context, Purpose, RunRequest};
use stackmark_map::SourceMap;
use stackmark_map::target::{ExecutionId, Fidelity, RecordedEntry, Session, Streams};
use stackmark_tools::{
    Completeness, Executed, Replay, RunDetail, RunReport, fidelity, in_chains, instructions_outside_source,
};

use crate::classify::Classified;
use crate::{Driver, Error};

/// How many instructions lead up to a failure outside the source: of the only execution, and of one among many.
const INSTRUCTIONS_OF_ONLY: u64 = 16;
const INSTRUCTIONS_OF_EACH: u64 = 3;

/// What running a request gives.
pub enum Ran {
    /// The one call of a program.
    Call {
        /// The program's map, which is blank if it has none.
        map: Arc<SourceMap>,
        /// How the call went.
        report: Box<RunReport>,
        /// What ran up to its failure, where that is in no function of the source. Absent for a run at full speed.
        assembly: Option<Vec<Executed>>,
        /// What its cost is counted in.
        unit: &'static str,
        /// What may help with the way it ended.
        advice: Option<String>,
    },
    /// The executions of recordings, which are replayed as they are asked for.
    Recording(Replays),
}

/// The selected entries of recordings.
pub struct Replays {
    context: Context,
    session: Box<dyn Session>,
    entries: Vec<RecordedEntry>,
}

impl Driver {
    /// The one call of a program, or the executions that the request selects.
    pub fn open(&self, request: &RunRequest, purpose: Purpose) -> Result<Box<dyn Session>, Error> {
        let Classified { input, backend } = self.classify_run(request)?;
        Ok(backend.open(&input, request, purpose)?)
    }

    /// Runs a program, or prepares to replay a recording. A program that has streams of its own writes to `streams` as
    /// it runs, or without them into its report.
    pub fn run(&self, request: &RunRequest, streams: Option<Streams>) -> Result<Ran, Error> {
        let Classified { input, backend } = self.classify_run(request)?;
        let session = backend.open(&input, request, Purpose::Run)?;
        if let Some(entries) = session.recorded().map(|recorded| recorded.entries()) {
            return Ok(Ran::Recording(Replays { context: self.context.clone(), session, entries }));
        }
        let only = ExecutionId(0);
        let report = RunReport::of(&*session, only, streams)?;
        let map = session.map(only).unwrap_or_else(|| SourceMap::blank().into());
        let assembly = match (&report.detail, &report.outcome.failure) {
            (RunDetail::FullSpeed { .. }, _) => None,
            (RunDetail::Stepped { .. }, None) => Some(Vec::new()),
            (RunDetail::Stepped { .. }, Some(failure)) => {
                let place = (failure.step, &report.backtrace);
                Some(instructions_outside_source(&*session, only, place, INSTRUCTIONS_OF_ONLY)?)
            }
        };
        let (advice, unit) = (backend.advice(&report.outcome), session.cost_unit());
        Ok(Ran::Call { map, report: report.into(), assembly, unit, advice })
    }

    /// Whether what an execution's machine shows is true. It warns if the replay differs from the real run.
    pub fn can_trust(&self, session: &dyn Session, execution: ExecutionId) -> Result<bool, Error> {
        let fidelity = fidelity(session, execution)?;
        warn_of(&self.context, session.executions()[execution.0].number, &fidelity);
        Ok(!matches!(fidelity, Fidelity::Diverged(_)))
    }
}

impl Replays {
    /// The session that they are of.
    pub fn session(&self) -> &dyn Session {
        &*self.session
    }

    /// The entries by number, whether or not they ran any code.
    pub fn entries(&self) -> &[RecordedEntry] {
        &self.entries
    }

    /// Each entry followed by all that its messages led to, with its depth in that chain.
    pub fn in_chains(&self) -> Vec<(RecordedEntry, usize)> {
        in_chains(self.entries.clone())
    }

    /// Replays one of the entries. It warns if the replay differs from the real run.
    pub fn replay(&self, entry: RecordedEntry) -> Result<Replay, Error> {
        self.replay_as(entry, self.entries.len() == 1)
    }

    /// As [`Self::replay`], with all that is shown of an only entry.
    pub fn replay_in_full(&self, entry: RecordedEntry) -> Result<Replay, Error> {
        self.replay_as(entry, true)
    }

    fn replay_as(&self, entry: RecordedEntry, is_only: bool) -> Result<Replay, Error> {
        let instructions = if is_only { INSTRUCTIONS_OF_ONLY } else { INSTRUCTIONS_OF_EACH };
        let mut replay = Replay::of(&*self.session, entry, instructions)?;
        if is_only && let (Some(transaction), Some(execution)) = (&mut replay.transaction, replay.entry.execution) {
            transaction.find_assignments(&*self.session, execution)?;
        }
        if let Some(fidelity) = &replay.fidelity {
            warn_of(&self.context, replay.entry.number, fidelity);
        }
        Ok(replay)
    }

    /// What is left out of the run if so many replays diverged.
    pub fn completeness(&self, diverged: usize) -> Completeness {
        Completeness::of(&*self.session, diverged)
    }
}

fn warn_of(context: &Context, number: usize, fidelity: &Fidelity) {
    match fidelity {
        Fidelity::Exact => {}
        Fidelity::CodeOnly(why) => {
            context.warn(format_args!("only the code of execution {number} replays exactly: {why}"))
        }
        Fidelity::Logged(why) => {
            context.warn(format_args!("execution {number} replays otherwise ({why}); following the official log"));
        }
        Fidelity::Diverged(why) => context.warn(format_args!("execution {number} cannot be replayed: {why}")),
    }
}
