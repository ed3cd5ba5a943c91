//! `stackmark record`.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail};
use stackmark_driver::ton::record::{RecordOutcome, RecordRequest};

use crate::args::{CompilerArgs, driver};
use crate::output::{Status, note, print};

#[derive(clap::Args)]
pub struct Args {
    /// Where the recording goes
    #[arg(long, value_name = "FILE", default_value = "stackmark.rec")]
    out: PathBuf,
    /// The source or the built artifact of code that the tests do not compile themselves
    #[arg(long, value_name = "PROGRAM")]
    with: Vec<PathBuf>,
    /// The project's own test command, such as `npx jest`
    #[arg(trailing_var_arg = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    #[command(flatten)]
    compiler: CompilerArgs,
}

pub fn run(Args { out, with, command, compiler }: Args, json: bool) -> Result<Status> {
    let request = RecordRequest { command, out, with, handles_signals: true };
    let RecordOutcome { status, summary, problem } = driver(&[&compiler]).record(&request)?;
    if let Some(summary) = &summary {
        // Standard output is the command's own.
        print(json, summary, |_| {
            note(format_args!("\n{}", summary.lines().join("\n")));
            Ok(())
        })?;
    }
    match problem {
        Some(problem) if status == 0 => bail!(problem),
        // A failure of the command itself is the greater news, and keeps its status.
        Some(problem) => note(format_args!("error: {problem}")),
        None => {}
    }
    Ok(Status::Passed(status))
}
