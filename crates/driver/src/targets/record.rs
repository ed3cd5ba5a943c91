//! `record`: one run of a command, of which each target keeps what is its own.

use std::path::Path;

use anyhow::Context;
use schemars::JsonSchema;
use serde::Serialize;
use stackmark_report::counted;
pub use stackmark_suite::RecordRequest;
use stackmark_suite::{check_writable, scratch_folder};

use crate::{Driver, Error};

/// How recording went.
#[derive(Default)]
pub struct RecordOutcome {
    /// The command's status, as a shell gives it.
    pub status: i32,
    /// What was recorded, with a file for each target that ran anything.
    pub summaries: Vec<RecordSummary>,
    /// Why there is no recording, or no complete one.
    pub problem: Option<String>,
}

/// What `record` gives for each file that it writes.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum RecordSummary {
    /// The command ran contracts.
    #[cfg(feature = "ton")]
    Contracts(stackmark_ton::record::RecordSummary),
    /// It called C# libraries.
    #[cfg(feature = "dotnet")]
    Libraries(stackmark_dotnet::record::LibrarySummary),
}

/// Gives the same expression for the summary of any target.
macro_rules! of_any {
    ($summary:expr, $own:ident => $answer:expr) => {
        match $summary {
            #[cfg(feature = "ton")]
            RecordSummary::Contracts($own) => $answer,
            #[cfg(feature = "dotnet")]
            RecordSummary::Libraries($own) => $answer,
        }
    };
}

impl RecordSummary {
    /// The file that was written.
    pub fn recording(&self) -> &Path {
        of_any!(self, own => own.recording.as_ref())
    }

    /// Whether no execution was lost.
    pub fn is_complete(&self) -> bool {
        of_any!(self, own => own.lost == 0)
    }

    /// What failed, in words. Absent if nothing did.
    pub fn failures(&self) -> Option<String> {
        let (tests, others) = of_any!(self, own => (own.failed_tests, own.other_failures));
        let (tests_text, others_text) = (counted(tests, "test"), counted(others, "failure"));
        match (tests, others) {
            (0, 0) => None,
            (_, 0) => Some(format!("{tests_text} failed")),
            (0, _) => Some(format!("{others_text} outside any test")),
            _ => Some(format!("{tests_text} failed, with {others_text} outside any test")),
        }
    }

    /// The summary for a person, line by line.
    pub fn lines(&self) -> Vec<String> {
        of_any!(self, own => own.lines())
    }
}

impl Driver {
    /// Runs a project's own test command, and records every execution.
    pub fn record(&self, request: &RecordRequest) -> Result<RecordOutcome, Error> {
        self.check_recording_output(&request.out, &request.with, is_recorded_suite)?;
        let writable = check_writable(&self.context.locate(&request.out));
        writable.with_context(|| format!("cannot write {}", request.out.display()))?;
        let no_scratch = || format!("cannot write in the temporary folder {}", std::env::temp_dir().display());
        let scratch = scratch_folder().with_context(no_scratch)?;
        self.record_libraries(request, scratch.path())
    }

    /// Runs the command by way of [`Self::record_contracts`], and then takes the calls of libraries from its spool.
    #[cfg(feature = "dotnet")]
    fn record_libraries(&self, request: &RecordRequest, scratch: &Path) -> Result<RecordOutcome, Error> {
        use stackmark_backend::Backend;

        let dotnet = &self.backends.dotnet;
        let (libraries, with): (Vec<_>, _) = request.with.iter().cloned().partition(|it| dotnet.classify(it).is_some());
        let given = dotnet.modules_of(&libraries)?;
        let mut outcome = self.record_contracts(&RecordRequest { with, ..request.clone() }, scratch)?;

        let has_contracts = !outcome.summaries.is_empty();
        let out = if has_contracts { request.out.with_extension("csharp.rec") } else { request.out.clone() };
        let Some(summary) = dotnet.record(scratch, &out, given)? else {
            if !has_contracts {
                let first = outcome.problem.map_or("nothing was recorded: ".into(), |reason| reason + "; and ");
                outcome.problem = Some(first + "no C# library was called through its loader");
            }
            return Ok(outcome);
        };
        outcome.problem = outcome.problem.filter(|_| has_contracts).or_else(|| summary.problem.clone());
        outcome.summaries.push(RecordSummary::Libraries(summary));
        Ok(outcome)
    }

    #[cfg(not(feature = "dotnet"))]
    fn record_libraries(&self, request: &RecordRequest, scratch: &Path) -> Result<RecordOutcome, Error> {
        self.record_contracts(request, scratch)
    }

    /// Runs the command. Contracts are replayed and mapped while it runs.
    #[cfg(feature = "ton")]
    fn record_contracts(&self, request: &RecordRequest, scratch: &Path) -> Result<RecordOutcome, Error> {
        let stackmark_ton::record::RecordOutcome { status, summary, problem } =
            self.backends.ton.record(request, scratch)?;
        Ok(RecordOutcome { status, summaries: summary.map(RecordSummary::Contracts).into_iter().collect(), problem })
    }

    #[cfg(not(feature = "ton"))]
    fn record_contracts(&self, request: &RecordRequest, scratch: &Path) -> Result<RecordOutcome, Error> {
        use stackmark_suite::{Signals, Suite, install};

        request.with.iter().try_for_each(|path| self.classify(path).map(drop))?;
        let signals = if request.handles_signals { Signals::catch(scratch)? } else { Signals::default() };
        let start = || Suite::start(&request.command, &self.context.absolute_folder()?, install(scratch)?);
        Ok(RecordOutcome { status: start()?.wait(&signals)?, ..RecordOutcome::default() })
    }
}

fn is_recorded_suite(path: &Path) -> bool {
    let formats = [
        #[cfg(feature = "ton")]
        stackmark_ton::record::is_recording,
        #[cfg(feature = "dotnet")]
        stackmark_dotnet::record::is_recording,
    ];
    formats.iter().any(|is_recording| is_recording(path))
}
