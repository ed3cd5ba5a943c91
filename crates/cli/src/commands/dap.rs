//! `stackmark dap`.

use std::{fs, io};

use anyhow::{Context as _, Result, ensure};
use stackmark_dap::{Launch, Opened, Setting, serve};
use stackmark_driver::files::explain;
use stackmark_driver::{Context, Driver, Options, Purpose, RunRequest};
use stackmark_map::target::Session;
use stackmark_report::MapQuality;

use crate::notices;
use crate::output::Status;

pub fn run() -> Result<Status> {
    serve(io::stdin(), io::stdout(), |launch| open(launch).map_err(|error| explain(&*error).into()))?;
    Ok(Status::Success)
}

fn open(launch: &Launch) -> Result<Opened<Box<dyn Session>>> {
    if let Some(folder) = &launch.cwd {
        fs::read_dir(folder.join(".")).with_context(|| format!("cannot enter {}", folder.display()))?;
    }
    // Beside a recording, a program is taken as `--with` would take it.
    let mut paths = launch.recording.iter().chain(&launch.program).cloned();
    let mut request = RunRequest {
        input: paths.next().context("give a `program` or a `recording`")?,
        with: paths.collect(),
        call: launch.call.clone(),
        arguments: launch.args.clone(),
        test: launch.test.clone(),
        ..RunRequest::default()
    };
    let mut options = Options::default();
    for Setting { name, value, is_listed } in launch.settings() {
        let is_known = options.set(&mut request, &name, value.as_deref())?;
        ensure!(is_known || !is_listed, "in `options`: there is no option --{name}");
    }

    let context = Context::new(launch.cwd.clone().unwrap_or_default(), notices::show);
    let session = Driver::new(context, options).open(&request, Purpose::Debug)?;
    Ok(Opened { caveats: MapQuality::of(&session.maps()).caveats(), session })
}
