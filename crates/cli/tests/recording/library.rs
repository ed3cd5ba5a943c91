//! The driver's example, which does without the command line what `build`, `record` and `coverage` do.

use std::fs;
use std::process::Command;

use stackmark_testbed::{Run, stackmark, workspace_root};

use crate::project::{Project, RECORDING, SOURCE, run};

/// The process's folder is the workspace, so this also shows that the driver works in the folder that it is given.
pub fn the_example_builds_records_and_prints_coverage() {
    let example = fs::read_to_string(workspace_root().join("crates/driver/examples/coverage.rs")).unwrap();
    assert!(example.lines().count() < 40);

    let project = Project::new();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--quiet", "--example", "coverage", "--"]).arg(project.path("")).arg(SOURCE);
    cargo.args(["node", "scenarios.cjs", "kinds"]);
    let printed = stackmark!().in_folder(workspace_root()).through(cargo).run().succeeds().stdout;

    assert!(printed.starts_with("build/probe.boc has the hash ") && project.path("build/probe.map.json").exists());
    let table = run(&project.path(""), &["coverage", RECORDING], 0).stdout;
    assert!(table.contains(SOURCE) && printed.ends_with(&table), "{printed}");
}
