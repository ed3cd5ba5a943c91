//! `stackmark run`.

use anyhow::{Context, anyhow};
use serde_json::json;
use stackmark_map::SourceMap;
use stackmark_map::target::{ExecutionId, Session};
use stackmark_tools::RunReport;

use crate::output::Status;
use crate::precision::Basis;
use crate::program::RunArgs;

pub type Args = RunArgs;

pub fn run(args: Args, json: bool) -> anyhow::Result<Status> {
    #[cfg(feature = "dotnet")]
    if let Some(program) = args.csharp() {
        return crate::dotnet::run::run(&args, program, json);
    }
    let session = args.session()?;
    #[cfg(feature = "ton")]
    if let crate::program::RunSession::Recorded(session) = &session {
        return crate::recording::listing::run(session, json);
    }
    let map = session.map(ExecutionId(0)).context("the code has no map")?;
    let report = session.start(ExecutionId(0)).and_then(|machine| stackmark_tools::run(&map, machine));
    let report = report.map_err(|error| anyhow!(error))?;

    Basis::of([&map])
        .print(json, &report_json(&map, &report), |out| stackmark_report::write_run(out, &map, &report))?;
    #[cfg(feature = "ton")]
    if let crate::program::RunSession::Call(call) = &session {
        call.warn_of_empty_storage(report.outcome.exit_code);
    }
    Ok(Status::success_if(report.outcome.is_success))
}

/// What `--json` says of any execution.
pub fn report_json(map: &SourceMap, report: &RunReport) -> serde_json::Value {
    let outcome = &report.outcome;
    json!({
        "exit_code": outcome.exit_code,
        "result": outcome.results,
        "gas": report.cost,
        "stdout": outcome.stdout,
        "meaning": outcome.failure.as_ref().and_then(|failure| failure.meaning.as_ref()),
        "failed_condition": report.backtrace.failed_condition.and_then(|span| map.expression_text(span)),
        "backtrace": report.backtrace.frames,
    })
}
