//! `stackmark debug`.

use std::io::{IsTerminal, stdin, stdout};

use anyhow::{Context, bail};
use stackmark_driver::Purpose;
use stackmark_map::target::ExecutionId;
use stackmark_tools::debugger::{Debugger, Reach};
use stackmark_tui::Screen;

use crate::args::{RunArgs, driver};
use crate::output::Status;

#[derive(clap::Args)]
pub struct Args {
    /// Run to a breakpoint first: LINE, FILE:LINE or FUNCTION, and optionally `hits COUNT` and `if CONDITION`
    #[arg(long = "break", short, value_name = "PLACE")]
    breakpoints: Vec<String>,
    /// Run to such an exception first, and stop for no other: exit codes, or `except` and exit codes, optionally after
    /// `all` or `caught`
    #[arg(long, value_name = "CODES", allow_hyphen_values = true)]
    catch: Option<String>,
    /// Step through the standard library too
    #[arg(long)]
    stdlib: bool,
    #[command(flatten)]
    run: RunArgs,
}

pub fn run(args: Args, json: bool) -> anyhow::Result<Status> {
    let request = args.run.request();
    let session = driver(&[&args.run]).open(&request, Purpose::Debug)?;
    // The session also has what that execution led to, which may have source where it has none.
    let chosen = session.executions().iter().position(|execution| Some(execution.number) == request.execution);
    let mut debugger = Debugger::new(session, chosen.map(ExecutionId))?;
    (debugger.library, debugger.reach) = (args.stdlib, Reach::Session);
    let mut screen = Screen::new(debugger)?;
    for place in &args.breakpoints {
        screen.set_breakpoint(place).with_context(|| format!("--break {place}"))?;
    }
    if let Some(codes) = &args.catch {
        screen.catch(codes).with_context(|| format!("--catch {codes}"))?;
    }
    if json || !stdin().is_terminal() || !stdout().is_terminal() {
        bail!(
            "`debug` needs a terminal and prints no JSON: `trace` prints every step, and `dap` serves other programs"
        );
    }
    screen.show(!args.breakpoints.is_empty() || args.catch.is_some())?;
    Ok(Status::Success)
}
