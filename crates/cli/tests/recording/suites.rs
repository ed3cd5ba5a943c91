//! Real projects under Jest.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde_json::{Value, json};
use stackmark_testbed::{Ran, assert_snapshot, installed_copy, workspace_root};

use crate::project::{BENCH_PACKAGES, RECORDING, assert_exact, column, record_corpus, run};

/// A test whose name would be markup, or a command to a terminal, if it were not kept as text.
const HOSTILE: &str = r#"
import { Blockchain } from '@ton/sandbox';
it('<script>alert(1)</script> \u001b[2J "ж"', async () => void (await (await Blockchain.create()).treasury('a')));
it('fails', () => expect(1).toBe(2));
"#;

/// A copy of `examples/blueprint` in which `record` has run.
pub struct Example {
    pub project: PathBuf,
    ran: Ran,
    recording: Vec<u8>,
}

pub fn example() -> &'static Example {
    static EXAMPLE: OnceLock<Example> = OnceLock::new();
    EXAMPLE.get_or_init(|| {
        let project = installed_copy("blueprint", &workspace_root().join("examples/blueprint"), &[]);
        let ran = run(&project, &["record", "--json", "--", "npx", "blueprint", "test"], 0);
        Example { recording: fs::read(project.join(RECORDING)).unwrap(), project, ran }
    })
}

/// `blueprint test` runs `npm test`, which runs Jest. The tests need the matchers of the project's setup file.
pub fn the_example_records_under_blueprint_test() {
    let Example { project, ran, recording } = example();
    ran.assert_warns("6 passed, 6 total");
    let mut summary = ran.json();
    assert_eq!(summary["bytes"].take(), recording.len());
    let expected = json!({
        "recording": RECORDING, "bytes": null, "transactions": 25, "get_methods": 2, "tests": 6, "maps": 1,
        "failed_tests": 0, "other_failures": 0, "mismatches": 0, "lost": 0, "same_code": [], "unmatched": [],
    });
    assert_eq!(summary, expected);
    let listing = run(project, &["run", RECORDING], 0);
    assert_snapshot(&listing.stdout, "tests/recording/example.txt");

    run(project, &["run", RECORDING, "--failed"], 2).assert_refuses("no test failed: 6 tests passed");
    let selected = run(project, &["run", RECORDING, "--test", "EMPTY address", "--json"], 0).json_lines();
    assert_eq!(column(&selected, "cause"), json!([null, 23, 24, 25, null]));
    assert_eq!(column(&selected, "action"), json!([null, 0, 0, null, null]));

    fs::write(project.join("tests/hostile.spec.ts"), HOSTILE).unwrap();
    let command =
        ["record", "--out", "out/workers.rec", "--", "npx", "jest", "--maxWorkers=2", "--workerIdleMemoryLimit=4GB"];
    run(project, &command, 1).assert_warns("1 failed, 7 passed");
    let lines = run(project, &["run", "out/workers.rec", "--json"], 0).json_lines();
    assert_exact(&lines);
    assert_eq!((lines.len(), &lines[10]["test"]), (28, &json!("<script>alert(1)</script> \u{1b}[2J \"ж\"")));
    run(project, &["run", "out/workers.rec"], 0).assert_prints("<script>alert(1)</script> \u{fffd}[2J");
}

pub fn tolk_bench(corpus: &Path) {
    let project = &installed_copy("tolk-bench", corpus, &BENCH_PACKAGES);
    let summary = record_corpus(project, "");
    assert_eq!((&summary["mismatches"], &summary["lost"], &summary["maps"]), (&json!(0), &json!(0), &json!(12)));
    assert_eq!((&summary["transactions"], &summary["get_methods"]), (&json!(9_832), &json!(3_197)));
    let executions = run(project, &["run", RECORDING, "--json"], 0).json_lines();
    assert_eq!(executions.iter().filter(|it| it["replay"] == "exact").count(), 12_423);
    let gas = assert_exact(&executions);
    assert_eq!(run(project, &["profile", RECORDING, "--json"], 0).json()["total"], Value::from(gas));
    assert_eq!(summary["transactions"], crate::project::assert_receipts(&project.join(RECORDING)));

    let coverage = run(project, &["coverage", RECORDING, "--json"], 0).json();
    let mut unchanged = vec!["run", RECORDING];
    for file in coverage["files"].as_array().unwrap().iter().map(|file| file["file"].as_str().unwrap()) {
        let source = fs::read_to_string(project.join(file)).unwrap();
        if source.contains("fun onInternalMessage") || source.contains("fun onExternalMessage") {
            unchanged.extend(["--patch", file]);
        }
    }
    assert_eq!(unchanged.len(), 2 + 2 * 12);
    run(project, &unchanged, 0).assert_prints("13,029 executions: no difference");

    let verdict = run(project, &["verify", RECORDING, "--json"], 0).json();
    println!("{summary}\n{verdict}");
    assert!(verdict["wrong"] == 0 && verdict["availability"].as_f64().unwrap() >= 0.95);

    // The blocks at these lines compile to identical cells.
    let coverage = run(project, &["coverage", RECORDING, "--test", "startAuction", "--json"], 0).json();
    let files = coverage["files"].as_array().unwrap();
    let item = files.iter().find(|file| file["file"].as_str().unwrap().ends_with("TelemintItem.tolk")).unwrap();
    for (range, ran) in [(263..=269, true), (281..=287, false)] {
        let lines = item["lines"].as_array().unwrap().iter().filter(|it| range.contains(&it["line"].as_u64().unwrap()));
        let lines: Vec<_> = lines.collect();
        assert!(lines.len() >= 2 && lines.iter().all(|line| (line["hits"] != 0) == ran), "{lines:?}");
    }
}
