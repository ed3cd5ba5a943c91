//! Pages on disk, in headless Chromium.

use std::path::Path;

use serde_json::{Value, json};

use crate::{PATIENCE, Run, node, require_program};

/// An expression for what a report shows of its present step, in the form of [`step_of_trace`]. It opens every value.
pub const STEP_ON_PAGE: &str = include_str!("../js/step-on-page.js");

/// Takes the steps that `js/browser.cjs` knows, and gives what they read. The browser keeps its profile in `folder`.
/// It fails if a page throws, opens a dialog, breaks its policy or loads anything.
pub fn read_pages(folder: &Path, steps: &Value) -> Vec<Value> {
    require_program("chromium");
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("js/browser.cjs");
    let ran = node().arg(script).arg(folder.join("profile")).run_with(&steps.to_string(), PATIENCE).succeeds();
    serde_json::from_str(&ran.stdout).expect("Chromium ended before the steps did")
}

/// As [`read_pages`], and checks that each step that reads something reads its `is`.
#[track_caller]
pub fn browse(folder: &Path, steps: &Value) {
    let values = read_pages(folder, steps);
    let numbered = steps.as_array().expect("the steps are a list").iter().enumerate();
    let checks: Vec<_> = numbered.filter(|(_, step)| step.get("is").is_some()).collect();
    assert_eq!(values.len(), checks.len());
    let mut faults = String::new();
    for (value, (index, step)) in values.iter().zip(checks).filter(|(value, (_, step))| **value != step["is"]) {
        faults += &format!("\nstep {index} read {value}\n  in {step}");
    }
    assert!(faults.is_empty(), "{faults}");
}

/// What a report must show of a line of `trace --json`.
pub fn step_of_trace(line: &Value) -> Value {
    let rows = |variables: &Value| {
        let mut rows = Vec::new();
        add_rows(&mut rows, variables, 1);
        rows
    };
    json!({
        "kind": line["kind"], "function": line["function"], "file": line["file"], "line": line["line"],
        "column": line["column"], "depth": line["depth"], "cost": line["cost"],
        "variables": rows(&line["variables"]), "globals": rows(&line["globals"]),
    })
}

fn add_rows(rows: &mut Vec<Value>, variables: &Value, level: usize) {
    for variable in variables.as_array().into_iter().flatten() {
        rows.push(json!([level, variable["name"], variable["type"], variable["state"], variable["value"]]));
        add_rows(rows, &variable["fields"], level + 1);
    }
}
