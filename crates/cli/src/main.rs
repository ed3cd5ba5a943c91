//! The `stackmark` binary.

mod commands;
mod counted;
mod destination;
#[cfg(feature = "dotnet")]
mod dotnet;
#[cfg(feature = "ton")]
mod expected;
mod input;
mod output;
mod precision;
mod program;
mod progress;
#[cfg(feature = "ton")]
mod recording;
mod screen;
mod verified;

use std::io;
use std::process::ExitCode;

use clap::Parser;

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
    match cli.command.run(cli.json) {
        Ok(Status::Success) => ExitCode::SUCCESS,
        Ok(Status::Failure) => ExitCode::from(1),
        // The reader has what it wanted, as in `stackmark trace ... | head`.
        Err(error) if error.downcast_ref::<io::Error>().is_some_and(|io| io.kind() == io::ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            anstream::eprintln!("error: {}", output::explain(&error));
            ExitCode::from(2)
        }
    }
}
