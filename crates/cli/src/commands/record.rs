//! `stackmark record`.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use stackmark_driver::files::explain;
use stackmark_driver::{Context, Driver, Options, Ran, RecordOutcome, RecordRequest, RecordSummary, RunRequest};
use stackmark_report::{ReplayWriter, counted};
use stackmark_tools::RedTest;

use crate::args::{CompilerArgs, driver};
use crate::output::{Status, note, print, warn};

/// The ending shows so many failed tests, and so many executions of each.
const MOST_TESTS: usize = 5;
const MOST_EXECUTIONS: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// Where the recording goes
    #[arg(long, value_name = "FILE", default_value = "stackmark.rec")]
    out: PathBuf,
    /// The source or the built artifact of code that the tests do not compile themselves
    #[arg(long, value_name = "PROGRAM")]
    with: Vec<PathBuf>,
    /// The project's own test command, such as `npx jest` or `acton test`
    #[arg(trailing_var_arg = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    #[command(flatten)]
    compiler: CompilerArgs,
}

pub fn run(Args { out, with, command, compiler }: Args, json: bool) -> Result<Status> {
    let request = RecordRequest { command, out, with, handles_signals: true };
    let RecordOutcome { status, summaries, problem } = driver(&[&compiler]).record(&request)?;
    for summary in &summaries {
        // Standard output is the command's own.
        print(json, summary, |_| {
            note(format_args!("\n{}", summary.lines().join("\n")));
            say_what_is_next(summary);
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

fn say_what_is_next(summary: &RecordSummary) {
    let recording = summary.recording();
    let file = as_argument(recording);
    let Some(failures) = summary.failures() else {
        if summary.is_complete() {
            note(format_args!("Next: stackmark run|coverage|profile|debug {file}"));
        }
        return;
    };
    // The recording is there by now, and the tests' own status must get through whatever happens here.
    if let Err(error) = show_red_tests(recording) {
        warn(format_args!("cannot show the failed tests: {}", explain(&*error)));
    }
    note(format_args!("\n{failures}. Next:"));
    note(format_args!("  stackmark run {file} --failed\n  stackmark debug {file} --failed"));
}

fn show_red_tests(recording: &Path) -> Result<()> {
    // The summary has given the warnings already.
    let driver = Driver::new(Context::new("", |_| {}), Options::default());
    let request = RunRequest { failed: true, ..RunRequest::of(recording) };
    let Ran::Recording(replays) = driver.run(&request, None)? else { bail!("it is no longer a recording") };
    let tests = replays.session().recorded().map(|recorded| recorded.tests()).unwrap_or_default();

    let mut out = anstream::stderr().lock();
    for test in tests.iter().take(MOST_TESTS) {
        let RedTest { test, chains, omitted } = RedTest::of(test.clone(), replays.entries(), MOST_EXECUTIONS);
        writeln!(out)?;
        let mut writer = ReplayWriter::for_list(replays.session().cost_unit());
        writer.write_test(&mut out, &test)?;
        for (entry, depth) in chains {
            writer.write(&mut out, &replays.replay(entry)?, depth)?;
        }
        if omitted > 0 {
            writeln!(out, "        and {} of this test", counted(omitted, "other execution"))?;
        }
    }
    if tests.len() > MOST_TESTS {
        writeln!(out, "\nand {}", counted(tests.len() - MOST_TESTS, "more failure"))?;
    }
    Ok(())
}

/// A path as it must be typed for a shell to pass it on as a file's name.
pub fn as_argument(path: &Path) -> String {
    let name = path.to_string_lossy();
    let name = if name.starts_with('-') { format!("./{name}") } else { name.into_owned() };
    stackmark_report::printable(&shlex::try_quote(&name).unwrap_or_default())
}
