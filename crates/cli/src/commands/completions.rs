//! `stackmark completions`.

use std::io::Write;

use clap::CommandFactory;

use crate::output::{Status, stdout};

#[derive(clap::Args)]
pub struct Args {
    /// The shell that will read the script
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    // The generator panics if its output is closed, so it gets a buffer.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), env!("CARGO_BIN_NAME"), &mut script);
    let mut out = stdout(false);
    out.write_all(&script)?;
    out.flush()?;
    Ok(Status::Success)
}
