//! Running an execution to its end.

use stackmark_map::SourceMap;
use stackmark_map::target::{ExecutionId, FullSpeedRun, Machine, Outcome, Session, Streams, TargetError};

use crate::error_names::name_of_failure;
use crate::{Backtrace, ShownValue};

/// How an execution went.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunReport {
    /// How it ended.
    pub outcome: Outcome,
    /// What the called function returned, if its type is known. The outcome has the same untyped.
    pub returned: Option<ShownValue>,
    /// Where it failed; empty if it did not.
    pub backtrace: Backtrace,
    /// The constant that names the exit code of its failure.
    pub exit_name: Option<String>,
    /// What else is known, which depends on how it was run.
    pub detail: RunDetail,
}

/// What only one way of running tells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RunDetail {
    /// It ran on its machine.
    Stepped {
        /// What it cost.
        cost: u64,
    },
    /// It ran at full speed.
    FullSpeed {
        /// What it printed to its standard error, unless that went to a stream.
        stderr: String,
        /// Whether it has printed why it failed.
        has_reported_failure: bool,
        /// The backtrace of each exception that caused the fatal one, from the outermost.
        causes: Vec<Backtrace>,
    },
}

impl RunReport {
    /// Runs an execution in the fastest way that its session has. Only a run at full speed writes to `streams`.
    pub fn of(session: &dyn Session, execution: ExecutionId, streams: Option<Streams>) -> Result<Self, TargetError> {
        let map = session.map(execution).unwrap_or_else(|| SourceMap::blank().into());
        let Some(target) = session.full_speed() else { return Self::of_machine(&map, session.start(execution)?) };

        let FullSpeedRun { outcome, stderr, has_reported_failure, throws, causes } = target.run(execution, streams)?;
        let backtrace = |throws| Backtrace::of_throws(&map, throws, target);
        let causes = causes.into_iter().map(backtrace).collect();
        let detail = RunDetail::FullSpeed { stderr, has_reported_failure, causes };
        Ok(Self { outcome, returned: None, backtrace: backtrace(throws), exit_name: None, detail })
    }

    /// Runs `machine` without looking at its variables, and once more with them only if it fails.
    pub fn of_machine(map: &SourceMap, mut machine: Box<dyn Machine>) -> Result<Self, TargetError> {
        machine.go_to(u64::MAX)?;
        let outcome = machine.outcome().ok_or("the machine stopped before its execution ended")?.clone();
        let detail = RunDetail::Stepped { cost: machine.cost() };
        let Some(failure) = &outcome.failure else {
            let returned = ShownValue::result(&*machine);
            return Ok(Self { outcome, returned, backtrace: Backtrace::default(), exit_name: None, detail });
        };
        let backtrace = Backtrace::at(map, machine, failure.step)?;
        let exit_name = name_of_failure(map, outcome.exit_code, failure.meaning.is_some(), &backtrace);
        Ok(Self { outcome, returned: None, backtrace, exit_name, detail })
    }

    /// What it cost, if that was counted.
    pub fn cost(&self) -> Option<u64> {
        match self.detail {
            RunDetail::Stepped { cost } => Some(cost),
            RunDetail::FullSpeed { .. } => None,
        }
    }
}
