//! A project around `probe.tolk`, and the binary run in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use serde_json::Value;
use stackmark_testbed::{PATIENCE, Ran, Run, node_packages, stackmark};
use stackmark_tvm_run::recording::{Recording, ReplaySession, Selection};
use tempfile::TempDir;

use crate::receipts::checked_transactions;

pub const PROBE: &str = include_str!("probe.tolk");
pub const SOURCE: &str = "contracts/probe.tolk";
pub const RECORDING: &str = "stackmark.rec";

/// What tolk-bench runs with, in place of its own versions.
pub const BENCH_PACKAGES: [&str; 2] = ["@ton/tolk-js@1.4.2", "@ton/sandbox@0.41.0"];

pub struct Project(TempDir);

/// Runs the binary, which must end with `status`.
#[track_caller]
pub fn run(folder: &Path, args: &[&str], status: i32) -> Ran {
    stackmark!().in_folder(folder).command(args).run().ends(status)
}

/// Records a suite of tolk-bench under Jest, which can take longer than any other command, and gives the summary.
pub fn record_corpus(project: &Path, filter: &str) -> Value {
    let line = format!("record --json -- npx jest {filter} --testTimeout=900000");
    stackmark!().in_folder(project).line(&line).run_with("", 10 * PATIENCE).succeeds().json()
}

/// The line of the probe that ends in this comment.
pub fn line_of(comment: &str) -> usize {
    1 + PROBE.lines().position(|line| line.ends_with(&format!("// {comment}"))).unwrap()
}

impl Project {
    /// Its name has what quoting gets wrong.
    pub fn empty() -> Self {
        Self::named("проект \"a b\" ")
    }

    /// An empty one, whose name starts with `prefix`.
    pub fn named(prefix: &str) -> Self {
        Self(tempfile::Builder::new().prefix(prefix).tempdir().unwrap())
    }

    /// Its scenarios compile the probe.
    pub fn new() -> Self {
        let project = Self::empty();
        project.write(SOURCE, PROBE);
        project.write("scenarios.cjs", include_str!("scenarios.cjs"));
        #[cfg(unix)]
        std::os::unix::fs::symlink(node_packages(), project.path("node_modules")).unwrap();
        #[cfg(windows)]
        std::os::windows::fs::symlink_dir(node_packages(), project.path("node_modules")).unwrap();
        project
    }

    /// Its scenarios read the probe's code from a file, and `build` has the map.
    pub fn prebuilt() -> Self {
        static BUILT: OnceLock<[Vec<u8>; 2]> = OnceLock::new();
        let project = Self::new();
        let [code, map] = BUILT.get_or_init(|| {
            project.run(&["build", SOURCE, "--out", "build"], 0);
            ["build/probe.boc", "build/probe.map.json"].map(|name| project.read(name))
        });
        project.write("probe.hex", hex::encode(code));
        project.write("build/probe.boc", code);
        project.write("build/probe.map.json", map);
        project
    }

    /// With a recording of the scenario `kinds`, which is made once.
    pub fn recorded() -> Self {
        static BYTES: OnceLock<Vec<u8>> = OnceLock::new();
        let project = Self::new();
        let bytes = BYTES.get_or_init(|| {
            project.record("kinds");
            project.read(RECORDING)
        });
        project.write(RECORDING, bytes);
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = stackmark!().in_folder(&self.0).command(args);
        command.env("TMPDIR", self.0.path());
        command
    }

    #[track_caller]
    pub fn run(&self, args: &[&str], status: i32) -> Ran {
        run(self.0.path(), args, status)
    }

    /// Records a scenario, and gives the summary.
    pub fn record(&self, scenario: &str) -> Value {
        self.command(&["record", "--json", "--", "node", "scenarios.cjs", scenario]).run().succeeds().json()
    }

    /// Runs a scenario without recording it, and gives what it prints.
    pub fn play(&self, args: &[&str]) -> String {
        Command::new("node").arg("scenarios.cjs").args(args).current_dir(self.0.path()).run().succeeds().stdout
    }

    /// Fails unless the binary refuses these arguments with a message that has `cause`.
    #[track_caller]
    pub fn assert_refuses(&self, args: &[&str], cause: &str) {
        self.run(args, 2).assert_warns(cause);
    }
}

/// One key of each line.
pub fn column(lines: &[Value], key: &str) -> Value {
    lines.iter().map(|line| line[key].clone()).collect()
}

/// Fails unless every execution that ran code replays exactly and costs the official gas. Gives the sum of that gas.
pub fn assert_exact(lines: &[Value]) -> u64 {
    let ran = lines.iter().filter(|line| line["skipped"].is_null());
    let gas = ran.map(|line| {
        assert_eq!((line["replay"].as_str(), &line["gas"]), (Some("exact"), &line["official_gas"]), "{line}");
        line["gas"].as_u64().unwrap()
    });
    gas.sum()
}

/// Asserts that every transaction of a recording gets its official hash, and that its money adds up. Returns how many
/// there are.
pub fn assert_receipts(recording: &Path) -> usize {
    let session = ReplaySession::new(vec![Recording::open(recording).unwrap()], Vec::new(), &Selection::default());
    checked_transactions(&session).len()
}
