//! `stackmark run`.

use std::io::Write;

use anyhow::anyhow;
use serde_json::json;

use crate::output::{Status, json_line, stdout};
use crate::program::RunArgs;

pub type Args = RunArgs;

pub fn run(args: Args, json: bool) -> anyhow::Result<Status> {
    let (map, machine) = args.start()?;
    let report = stackmark_tools::run(&map, machine).map_err(|error| anyhow!(error))?;
    let outcome = &report.outcome;

    let mut out = stdout();
    if json {
        let result = json!({
            "exit_code": outcome.exit_code,
            "result": outcome.results,
            "gas": report.cost,
            "stdout": outcome.stdout,
            "meaning": outcome.failure.as_ref().and_then(|failure| failure.meaning.as_ref()),
            "failed_condition": report.backtrace.failed_condition.and_then(|span| map.span_text(span)),
            "backtrace": report.backtrace.frames,
        });
        json_line(&mut out, &result)?;
    } else {
        stackmark_report::write_run(&mut out, &map, &report)?;
    }
    out.flush()?;
    Ok(if outcome.failure.is_some() { Status::Failure } else { Status::Success })
}
