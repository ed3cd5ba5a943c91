//! `stackmark dap`.

use std::path::Path;
use std::{env, io};

use anyhow::{Context, Result, anyhow};
use clap::{Args as _, FromArgMatches};
use stackmark_dap::{Launch, Opened, serve};
use stackmark_map::target::Session;

use crate::output::{Status, explain};
use crate::precision::Basis;
use crate::program::{RunArgs, RunSession};

pub fn run() -> Result<Status> {
    let home = env::current_dir().unwrap_or_default();
    serve(io::stdin(), io::stdout(), |launch| open(launch, &home).map_err(|error| explain(&error).into()))?;
    Ok(Status::Success)
}

fn open(launch: &Launch, home: &Path) -> Result<Opened<RunSession>> {
    if let Some(folder) = &launch.cwd {
        env::set_current_dir(home.join(folder)).with_context(|| format!("cannot enter {}", folder.display()))?;
    }
    let mut run = RunArgs::launch(launch)?;
    let command = RunArgs::augment_args_for_update(clap::Command::new("options").no_binary_name(true));
    let matches = command.disable_help_flag(true).try_get_matches_from(&launch.options);
    matches.and_then(|matches| run.update_from_arg_matches(&matches)).map_err(|error| {
        // What follows the first line is about a command line's usage.
        anyhow!("in `options`: {}", error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: "))
    })?;
    let session = run.session_to_debug()?;
    Ok(Opened { caveats: Basis::of(&session.maps()).caveats(), session })
}
