//! Running an execution to its end.

use std::sync::atomic::AtomicBool;

use stackmark_map::SourceMap;
use stackmark_map::target::{Machine, Outcome, TargetError, Values};

use crate::Backtrace;

/// How an execution went.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunReport {
    /// How it ended.
    pub outcome: Outcome,
    /// What it cost.
    pub cost: u64,
    /// Where it failed; empty if it did not.
    pub backtrace: Backtrace,
}

/// Runs `machine` at full speed, and once more with its variables only if it fails.
pub fn run(map: &SourceMap, mut machine: impl Machine + Values) -> Result<RunReport, TargetError> {
    let outcome = loop {
        match machine.outcome() {
            Some(outcome) => break outcome.clone(),
            None => machine.run_until(&[], &AtomicBool::new(false), &mut drop)?,
        };
    };
    let cost = machine.cost();
    let backtrace = outcome.failure.as_ref().map(|failure| Backtrace::at(map, machine, failure.step)).transpose()?;
    Ok(RunReport { outcome, cost, backtrace: backtrace.unwrap_or_default() })
}
