//! A suite whose contract is Tact, built by the real compiler.

use std::fs;
use std::process::Command;

use serde_json::json;
use stackmark_testbed::{Run, installed_copy, workspace_root};

use crate::project::{RECORDING, assert_exact, run};

const GENERATED: &str = "output/Till_Till.fc";

pub fn the_generated_func_is_found_and_mapped() {
    let project = &installed_copy("tact", &workspace_root().join("crates/cli/tests/recording/tact"), &[]);
    Command::new("node_modules/.bin/tact").args(["--config", "tact.config.json"]).current_dir(project).run().succeeds();

    let summary = run(project, &["record", "--json", "--", "node", "suite.cjs"], 0).json();
    assert_eq!([&summary["maps"], &summary["unmatched"]], [&json!(1), &json!([])]);
    let lines = run(project, &["run", RECORDING, "--json"], 0).json_lines();
    assert_exact(&lines);

    let failed = lines.last().unwrap();
    let frame = &failed["backtrace"][0];
    let text = fs::read_to_string(project.join(GENERATED)).unwrap();
    let line = 1 + text.lines().position(|line| line.contains("throw_unless(470,")).unwrap();
    assert_eq!(json!([failed["exit_code"], frame["file"], frame["line"]]), json!([470, GENERATED, line]));
    let variables = frame["variables"].as_array().unwrap();
    let value = |name: &str| variables.iter().find(|it| it["name"] == name).unwrap()["value"].clone();
    assert_eq!(["$take'amount", "$self'held"].map(value), ["7", "3"]);
}
