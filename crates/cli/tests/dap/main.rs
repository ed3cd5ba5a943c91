//! `stackmark dap` under Microsoft's test client, and the VS Code extension. The tests are the scripts beside this file.
#![cfg(feature = "ton")]

use std::path::{Path, PathBuf};
use std::process::Command;

use stackmark_testbed::{dap_schema, installed_copy, node, workspace_root};

fn beside(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/dap").join(name)
}

fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{stdout}{stderr}");
}

fn script(name: &str) -> Command {
    let mut command = node();
    command.arg("--test-reporter=spec").arg(beside(name));
    command.env("STACKMARK", env!("CARGO_BIN_EXE_stackmark")).env("DAP_SCHEMA", dap_schema());
    command.env("STACKMARK_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    command
}

#[test]
fn sessions() {
    succeed(&mut script("sessions.cjs"));
}

#[test]
fn sources() {
    succeed(&mut script("sources.cjs"));
}

#[test]
fn recordings() {
    succeed(&mut script("recordings.cjs"));
}

#[test]
fn bad_input() {
    succeed(&mut script("bad-input.cjs"));
}

#[test]
fn extension() {
    let extension = workspace_root().join("editors/vscode");
    let packager = installed_copy("vsce", &extension, &[]);
    succeed(script("extension.cjs").env("EXTENSION", extension).env("PACKAGER", packager.join("node_modules")));
}
