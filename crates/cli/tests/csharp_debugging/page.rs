//! The page of a C# run, in Chromium.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::{Value, json};
use stackmark_testbed::{Run, STEP_ON_PAGE, Trial, browse, step_of_trace, trials};

use crate::{OPTIMIZED, line, scratch, stackmark};

pub fn trials() -> Vec<Trial> {
    trials![a_failure_leads_to_its_steps, a_long_run_keeps_its_end]
}

/// Writes the page of a run with one argument.
fn reported(folder: &Path, options: &str, argument: &str) -> PathBuf {
    LazyLock::force(&OPTIMIZED);
    let (module, page) = (scratch().join("O2/Stated.wasm"), folder.join(format!("{argument}.html")));
    stackmark(&format!("report {options} --out")).args([&page, &module]).args(["--", argument]).run().succeeds();
    page
}

fn lines(labels: &[&str]) -> Value {
    labels.iter().map(|label| line(label).to_string()).collect()
}

fn a_failure_leads_to_its_steps() {
    let folder = tempfile::tempdir().unwrap();
    let (own, library) = (reported(folder.path(), "", "throw"), reported(folder.path(), "", "library"));
    let mut trace = stackmark("--json trace");
    let trace = trace.arg(scratch().join("O2/Stated.wasm")).args(["--", "throw"]).run().ends(1).json_lines();
    let before_throw = trace.iter().position(|step| step["line"] == line("throws")).unwrap();

    let mut steps = vec![
        json!({ "open": own, "texts": ".tabs a", "is": ["Run", "Steps", "Source", "Coverage", "Cost"] }),
        json!({ "texts": "[open] .failing .n", "is": lines(&["throws"]) }),
        json!({ "click": ".primary", "texts": ".event", "is": ["uncaught exception InvalidOperationException: no"] }),
        json!({ "texts": ".current .n", "is": lines(&["throws"]) }),
        json!({ "seen": ".current .lit", "is": true }),
        json!({ "keys": "O", "texts": ".current .n", "is": lines(&["calls"]) }),
    ];
    for (index, step) in trace[..=before_throw].iter().enumerate() {
        steps.push(
            json!({ "keys": if index == 0 { "r" } else { "s" }, "read": STEP_ON_PAGE, "is": step_of_trace(step) }),
        );
    }

    // What the line's instructions and the library take adds up to the line's own cost.
    let numbers = "(text) => text.replaceAll(',', '').match(/[0-9]+/g).map(Number)";
    let adds_up = format!(
        "{{ const of = (selector) => ({numbers})(document.querySelector(selector).textContent);
        const [own, library] = of('.split'), rows = [...document.querySelectorAll('.row > :last-child')];
        const listed = rows.reduce((sum, it) => sum + ({numbers})(it.textContent)[0], 0);
        [own === listed, library > own, own + library === of('.selected .self')[0]] }}"
    );
    let has_library = "document.querySelectorAll('.by-function .tag:not(.poor)').length > 0";
    steps.extend([
        json!({ "open": library, "at": "view=steps", "texts": ".current .n", "is": lines(&["indexes"]) }),
        json!({ "read": "document.querySelector('.event').textContent.includes('ArgumentOutOfRange')", "is": true }),
        json!({ "open": library, "at": format!("file=Stated.cs&line={}", line("indexes")) }),
        json!({ "read": adds_up, "is": [true, true, true] }),
        json!({ "open": library, "at": "view=functions", "read": has_library, "is": false }),
        json!({ "click": ".by-function .switch a:last-child", "read": has_library, "is": true }),
    ]);
    browse(folder.path(), &steps.into());
}

fn a_long_run_keeps_its_end() {
    let folder = tempfile::tempdir().unwrap();
    let page = reported(folder.path(), "--max-steps 50", "long");
    let spins = "[...document.querySelectorAll('.locals .name')].find((it) => it.textContent === 'spins')";
    let steps = json!([
        { "open": page, "at": "view=steps", "texts": ".position b", "is": ["Step 1 of the last 50"] },
        { "texts": ".current .n", "is": lines(&["counts"]) },
        { "click": format!(".stepped [data-line='{}'] code", line("counted")) },
        { "read": format!("{spins}.nextSibling.textContent"), "is": (0..30_000).sum::<i64>().to_string() },
    ]);
    browse(folder.path(), &steps);
}
