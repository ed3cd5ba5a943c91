//! `stackmark run`.

use std::io::Write;

use anyhow::{Context, anyhow};
use serde_json::json;
use stackmark_map::SourceMap;
use stackmark_map::target::{ExecutionId, Session};
use stackmark_tools::RunReport;

use crate::output::{Status, json_line, stdout};
use crate::program::{RunArgs, RunSession};
use crate::recording::listing;

pub type Args = RunArgs;

pub fn run(args: Args, json: bool) -> anyhow::Result<Status> {
    let session = args.session()?;
    if let RunSession::Recorded(session) = &session {
        return listing::run(session, json);
    }
    let map = session.map(ExecutionId(0)).context("the code has no map")?;
    let report = session.start(ExecutionId(0)).and_then(|machine| stackmark_tools::run(&map, machine));
    let report = report.map_err(|error| anyhow!(error))?;

    let mut out = stdout();
    if json {
        json_line(&mut out, &report_json(&map, &report))?;
    } else {
        stackmark_report::write_run(&mut out, &map, &report)?;
    }
    out.flush()?;
    Ok(if report.outcome.failure.is_some() { Status::Failure } else { Status::Success })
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
        "failed_condition": report.backtrace.failed_condition.and_then(|span| map.span_text(span)),
        "backtrace": report.backtrace.frames,
    })
}
