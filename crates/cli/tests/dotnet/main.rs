//! `dump`, `symbolicate`, `verify`, `lookup` and `show` on ReadyToRun images, as a user runs them.

mod own;
mod specimens;

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use serde_json::Value;
use stackmark_testbed::run_trials;

struct Ran {
    status: i32,
    out: String,
    err: String,
}

/// Runs `stackmark` in a folder, with the words of `line` as its arguments.
fn stackmark(folder: &Path, line: &str) -> Ran {
    let output =
        Command::new(env!("CARGO_BIN_EXE_stackmark")).args(line.split(' ')).current_dir(folder).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { status: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

impl Ran {
    #[track_caller]
    fn succeeds(self) -> String {
        assert_eq!(self.status, 0, "{}", self.err);
        self.out
    }

    #[track_caller]
    fn json(self) -> Vec<Value> {
        self.succeeds().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    fn is_refused(&self, message: &str) {
        assert!(self.status == 2 && self.err.contains(message), "status {}: {}", self.status, self.err);
    }
}

/// A folder with these files, under a name that is not plain ASCII.
fn folder_of(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let folder = tempfile::Builder::new().prefix("образы 像 ").tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    folder
}

fn main() -> ExitCode {
    run_trials(own::trials().into_iter().chain(specimens::trials()).collect())
}
