//! Runs a project's tests with Stackmark's hook in every Node.js process.
//!
//! The hook, in `js/hook`, reports the tests and what they execute on any target. Its reports go to a *spool* in a
//! scratch folder, from which each target's recorder takes the events that are its own.

mod command;
mod preload;
mod spool;

use std::ffi::OsString;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::{fs, io};

pub use command::{Signals, Suite};
pub use preload::{Variable, install};
pub use spool::{Report, reports_in};
use tempfile::TempDir;

/// What to record.
#[derive(Clone, Debug, Default)]
pub struct RecordRequest {
    /// The project's own test command, such as `npx jest`. It runs in the context's folder, with this process's streams.
    pub command: Vec<OsString>,
    /// Where the recording goes.
    pub out: PathBuf,
    /// The programs behind code that the tests do not compile themselves.
    pub with: Vec<PathBuf>,
    /// Whether to take over this process's signals, for good: Ctrl-C, SIGTERM and SIGHUP then end only the tests, and
    /// the recording is finished. A second Ctrl-C ends the process.
    pub handles_signals: bool,
}

/// A temporary folder for the hook and its spool, which other users cannot look into.
pub fn scratch_folder() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("stackmark-").tempdir()
}

/// Fails before the tests run, not after, and leaves a recording that is there as it is.
pub fn check_writable(out: &Path) -> io::Result<()> {
    if out.exists() {
        return fs::File::options().append(true).open(out).map(drop);
    }
    let folder = std::path::absolute(out)?.with_file_name("");
    fs::create_dir_all(&folder)?;
    tempfile::tempfile_in(folder).map(drop)
}

/// What a recording calls a test's file: its path from the project, if it lies in there.
pub fn test_file_name(file: String, project: &Path) -> String {
    match Path::new(&file).strip_prefix(project) {
        Ok(inside) => inside.to_string_lossy().replace(MAIN_SEPARATOR, "/"),
        Err(_) => file,
    }
}
