//! `dump`, `symbolicate`, `verify`, `lookup` and `show` on ReadyToRun images, as a user runs them.

mod managed;
mod own;
mod specimens;

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use stackmark_testbed::{Ran, Run, run_trials};

/// Runs `stackmark` in a folder, with the words of `line` as its arguments.
fn stackmark(folder: &Path, line: &str) -> Ran {
    stackmark_testbed::stackmark!().in_folder(folder).line(line).run()
}

/// A folder with these files, under a name that is not plain ASCII.
fn folder_of(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let folder = tempfile::Builder::new().prefix("образы 像 ").tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    folder
}

fn main() -> ExitCode {
    run_trials([own::trials(), specimens::trials(), managed::trials()].into_iter().flatten().collect())
}
