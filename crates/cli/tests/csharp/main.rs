//! C# compiled to wasm, as a user builds it, against what `dotnet` does with the same program.

mod bad_input;
mod builds;
mod corpus;
mod exports;
mod generated;
mod libraries;
mod lldb;
mod programs;
mod projects;
mod records;
#[cfg(unix)]
mod systems;
mod unsupported;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use stackmark_testbed::run_dotnet_trials;

/// A `stackmark` command in a folder, with the words of `line` as its arguments.
fn stackmark(folder: &Path, line: &str) -> Command {
    stackmark_testbed::stackmark!().in_folder(folder).with_dotnet().line(line)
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
        projects::trials(),
        bad_input::trials(),
        corpus::trials(),
        exports::trials(),
        generated::trials(),
        libraries::trials(),
        lldb::trials(),
        records::trials(),
        #[cfg(unix)]
        systems::trials(),
        unsupported::trials(),
    ];
    run_dotnet_trials(trials.into_iter().flatten().collect())
}
