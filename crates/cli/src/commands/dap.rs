//! `stackmark dap`.

use std::path::PathBuf;
use std::{env, fs, io};

use anyhow::{Context as _, Result, ensure};
use stackmark_dap::{Launch, Opened, serve};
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
        arguments: launch.arguments().to_vec(),
        test: launch.test.clone(),
        ..RunRequest::default()
    };
    let mut options = Options::default();
    for setting in launch.settings()? {
        let is_known = options.set(&mut request, &setting.name, setting.value.as_deref())?;
        ensure!(is_known, setting.unknown());
    }

    let cwd = launch.cwd.clone().unwrap_or_default();
    let folder = if cwd.is_absolute() { cwd.clone() } else { own_folder()?.join(&cwd) };
    let session = Driver::new(Context::new(cwd, notices::show), options).open(&request, Purpose::Debug)?;
    Ok(Opened { caveats: MapQuality::of(&session.maps()).caveats(), folder, session })
}

/// The folder of this process, with the symbolic links by which the user's shell, and so their editor, reached it.
fn own_folder() -> Result<PathBuf> {
    let real = env::current_dir().context("cannot tell the current folder")?;
    match env::var_os("PWD").map(PathBuf::from) {
        Some(shells) if shells.is_absolute() && fs::canonicalize(&shells).is_ok_and(|it| it == real) => Ok(shells),
        _ => Ok(real),
    }
}
