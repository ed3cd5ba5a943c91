//! `stackmark dap` under Microsoft's test client, and the VS Code extension. The tests are the scripts beside this file.
#![cfg(feature = "ton")]

use std::path::{Path, PathBuf};
use std::process::Command;

use stackmark_dap::Launch;
use stackmark_testbed::{Run, dap_schema, installed_copy, node, stackmark, workspace_root};

fn beside(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/dap").join(name)
}

fn script(name: &str) -> Command {
    let mut command = stackmark!().through(node());
    command.arg("--test-reporter=spec").arg(beside(name)).env("DAP_SCHEMA", dap_schema());
    command
}

#[test]
fn sessions() {
    script("sessions.cjs").run().succeeds();
}

#[test]
fn sources() {
    script("sources.cjs").run().succeeds();
}

#[test]
fn launches() {
    let own_keys = serde_json::to_string(&Launch::default()).unwrap();
    let manifest = workspace_root().join("editors/vscode/package.json");
    script("launches.cjs").env("OWN_KEYS", own_keys).env("MANIFEST", manifest).run().succeeds();
}

#[test]
fn values() {
    script("values.cjs").run().succeeds();
}

#[test]
fn recordings() {
    script("recordings.cjs").run().succeeds();
}

#[test]
fn bad_input() {
    script("bad-input.cjs").run().succeeds();
}

#[test]
fn extension() {
    let extension = workspace_root().join("editors/vscode");
    let packager = installed_copy("vsce", &extension, &[]);
    script("extension.cjs").env("EXTENSION", extension).env("PACKAGER", packager.join("node_modules")).run().succeeds();
}
