//! The programs in this folder. The argument of each says how many rounds to run.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use stackmark_testbed::Used;

/// Each with its name, in order of name.
pub fn programs() -> Vec<(String, PathBuf)> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/csharp")).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|it| it == "cs"));
    let mut programs: Vec<_> = paths.map(|path| (path.file_stem().unwrap().display().to_string(), path)).collect();
    programs.sort();
    programs
}

/// A command of ours whose cache is in `folder`.
pub fn stackmark(folder: &Path, verb: &str) -> Command {
    stackmark_testbed::stackmark!().with_dotnet().with_cache(folder).command([verb])
}

/// The lesser CPU time of two runs, in seconds.
pub fn cpu_seconds(command: &mut Command) -> f64 {
    Used::by(command).cpu.min(Used::by(command).cpu)
}
