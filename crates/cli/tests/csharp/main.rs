//! C# compiled to wasm, as a user builds it, against what `dotnet` does with the same program.

mod bad_input;
mod builds;
mod corpus;
mod exports;
mod generated;
mod lldb;
mod programs;
mod records;

use std::fs;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use stackmark_testbed::{dotnet, run_trials};

/// When a process is taken to hang.
const PATIENCE: Duration = Duration::from_secs(300);

struct Ran {
    /// As a shell gives it, and `None` if the process had to be stopped.
    status: Option<i32>,
    out: String,
    err: String,
}

/// A `stackmark` command in a folder, with the words of `line` as its arguments.
fn stackmark(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_stackmark"));
    command.args(line.split_whitespace()).current_dir(folder).env("DOTNET_ROOT", dotnet().root());
    command.env("STACKMARK_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("csharp-cache"));
    command
}

fn run(command: &mut Command) -> Ran {
    run_with(command, "", PATIENCE)
}

fn run_with(command: &mut Command, input: &str, patience: Duration) -> Ran {
    let [mut stdin, stdout, stderr] = [(); 3].map(|()| tempfile::tempfile().unwrap());
    stdin.write_all(input.as_bytes()).and_then(|()| stdin.rewind()).unwrap();
    command.stdin(stdin).stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let start = Instant::now();
    let status = loop {
        match child.try_wait().unwrap() {
            Some(status) => break Some(status.code().unwrap_or_else(|| 128 + signal(status))),
            None if start.elapsed() < patience => std::thread::sleep(Duration::from_millis(5)),
            None => break child.kill().and_then(|()| child.wait()).map(|_| None).unwrap(),
        }
    };
    let text = |mut file: fs::File| {
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
        String::from_utf8_lossy(&bytes).into_owned()
    };
    Ran { status, out: text(stdout), err: text(stderr) }
}

#[cfg(unix)]
fn signal(status: std::process::ExitStatus) -> i32 {
    std::os::unix::process::ExitStatusExt::signal(&status).unwrap()
}

#[cfg(not(unix))]
fn signal(_: std::process::ExitStatus) -> i32 {
    unreachable!("only Unix ends a process without a code")
}

impl Ran {
    #[track_caller]
    fn succeeds(self) -> Self {
        assert_eq!(self.status, Some(0), "{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    fn ends_with(&self, status: i32, words: &[&str]) {
        let text = format!("{}{}", self.out, self.err);
        let as_expected = self.status == Some(status) && words.iter().all(|word| text.contains(word));
        assert!(as_expected, "expected status {status} and {words:?}, and got {:?}:\n{text}", self.status);
    }
}

/// A folder with these files, under a name that needs quoting everywhere.
fn folder_of(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::Builder::new().prefix("код 像, a=b ").tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
    }
    folder
}

/// A file or folder beside this one.
fn beside(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/csharp").join(name)
}

fn main() -> ExitCode {
    let trials = [
        programs::trials(),
        builds::trials(),
        bad_input::trials(),
        corpus::trials(),
        exports::trials(),
        generated::trials(),
        lldb::trials(),
        records::trials(),
    ];
    run_trials(trials.into_iter().flatten().collect())
}
