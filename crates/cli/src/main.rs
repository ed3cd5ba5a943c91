//! The `stackmark` binary.

mod args;
mod commands;
mod notices;
mod output;
#[cfg(all(test, feature = "ton", feature = "dotnet"))]
mod reference;

use std::io;
use std::process::ExitCode;

use clap::Parser;
use stackmark_driver::files::explain;

use crate::output::Status;

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let result = cli.command.run(cli.json);
    notices::clear_progress();
    match result {
        Ok(Status::Success) => ExitCode::SUCCESS,
        Ok(Status::Failure) => ExitCode::from(1),
        Ok(Status::Passed(status)) => std::process::exit(status),
        // The reader has what it wanted, as in `stackmark trace ... | head`.
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            output::note(format_args!("error: {}", explain(&*error)));
            ExitCode::from(2)
        }
    }
}

/// Whether standard output was closed.
fn is_broken_pipe(error: &anyhow::Error) -> bool {
    let cause: Option<&io::Error> = match error.downcast_ref() {
        Some(stackmark_driver::Error::Target(error)) => error.downcast_ref(),
        Some(stackmark_driver::Error::Backend(error)) => error.downcast_ref(),
        _ => error.downcast_ref(),
    };
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
