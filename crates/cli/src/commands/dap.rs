//! `stackmark dap`

use std::path::Path;
use std::{env, io};

use anyhow::{Context, Result, anyhow};
use clap::{Args as _, FromArgMatches};
use stackmark_dap::{Launch, serve};

use crate::output::{Status, explain};
use crate::program::{RunArgs, RunSession};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, _json: bool) -> Result<Status> {
    let home = env::current_dir().unwrap_or_default();
    serve(io::stdin(), io::stdout(), |launch| open(launch, &home).map_err(|error| explain(&error).into()))?;
    Ok(Status::Success)
}

fn open(launch: &Launch, home: &Path) -> Result<RunSession> {
    if let Some(folder) = &launch.cwd {
        env::set_current_dir(home.join(folder)).with_context(|| format!("cannot enter {}", folder.display()))?;
    }
    let Launch { program, call, args, recording, options, .. } = launch.clone();
    let mut run = RunArgs::launch(program, call, args, recording)?;
    #[cfg(feature = "ton")]
    {
        run = run.select(launch.test.clone(), None);
    }
    let command = RunArgs::augment_args_for_update(clap::Command::new("options").no_binary_name(true));
    let matches = command.disable_help_flag(true).try_get_matches_from(options);
    matches.and_then(|matches| run.update_from_arg_matches(&matches)).map_err(|error| {
        // What follows the first line is about a command line's usage.
        anyhow!("in `options`: {}", error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: "))
    })?;
    run.session_to_debug()
}
