//! Coverage and profiles of a recording of the real sandbox.

use std::path::Path;
use std::process::Command;

use serde_json::json;
use stackmark_testbed::{Corpus, Trial, installed_copy, trials, workspace_root};

use crate::coverage::check_with_genhtml;
use crate::project::{Project, sum};

pub fn all() -> Vec<Trial> {
    let mut trials = trials![every_execution_adds_up_to_the_official_gas];
    trials.push(Corpus::TOLK_BENCH.trial("reports::recorded::telemint", telemint));
    trials
}

fn every_execution_adds_up_to_the_official_gas() {
    let project = Project::new();
    let source = std::fs::read_to_string(workspace_root().join("examples/blueprint/contracts/vault.tolk")).unwrap();
    project.write("vault.tolk", &source);
    project.write("vault.cjs", include_str!("vault.cjs"));
    project.run(0, "build vault.tolk --out .");
    let printed = project.run(0, "record --with vault.boc -- node vault.cjs vault.boc 1").0;
    let official: Vec<i64> = serde_json::from_str(printed.lines().next().unwrap()).unwrap();
    assert!(project.run(0, "run stackmark.rec").0.contains("out of gas"));

    let mut booked = Vec::new();
    for number in 1..=official.len() {
        let profile = project.json(0, &format!("profile stackmark.rec --execution {number}"));
        booked.push(sum(&profile["lines"], "cost") + sum(&profile["overhead"], "cost"));
    }
    assert_eq!(booked, official);

    // Shards add up.
    std::fs::copy(project.path("stackmark.rec"), project.path("shard.rec")).unwrap();
    assert_eq!(project.json(0, "profile stackmark.rec shard.rec")["total"], 2 * official.iter().sum::<i64>());
    check_with_genhtml(&project, &project.json(0, "coverage stackmark.rec --lcov lcov.info")["summary"]);

    let line = source.lines().position(|line| line.contains("throw ERROR_TOO_SMALL")).unwrap() + 1;
    let query = format!("coverage stackmark.rec --line vault.tolk:{line}");
    let arms = || {
        json!(
            project.json(0, &query)["branches"][0]["arms"]
                .as_array()
                .unwrap()
                .iter()
                .map(|arm| &arm["hits"])
                .collect::<Vec<_>>()
        )
    };
    assert_eq!(arms(), json!([1, 1]));

    // The recording has its own text, so an edit changes nothing but for a warning.
    assert_eq!(project.run(0, &query).1, "");
    project.write("vault.tolk", format!("\n{source}"));
    assert!(project.run(0, &query).1.contains("has changed since it was recorded"));
    assert_eq!(arms(), json!([1, 1]));
}

/// The blocks at lines 263-269 and 281-287 compile to identical cells.
fn telemint(corpus: &Path) {
    let project = Project::new();
    let mut record = Command::new(env!("CARGO_BIN_EXE_stackmark"));
    record.current_dir(installed_copy("telemint", corpus, &["@ton/tolk-js@1.4.2"]));
    record.env("STACKMARK_CACHE_DIR", project.path("cache")).args(["record", "--out"]).arg(project.path("run.rec"));
    let output = record.args(["--", "npx", "jest", "--testTimeout=900000", "07_telemint"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let coverage = project.json(0, "coverage run.rec --test startAuction");
    let files = coverage["files"].as_array().unwrap();
    let item = files.iter().find(|file| file["file"].as_str().unwrap().ends_with("TelemintItem.tolk")).unwrap();
    for (range, ran) in [(263..=269, true), (281..=287, false)] {
        let lines = item["lines"].as_array().unwrap().iter().filter(|it| range.contains(&it["line"].as_u64().unwrap()));
        let lines: Vec<_> = lines.collect();
        assert!(lines.len() >= 2 && lines.iter().all(|line| (line["hits"] != 0) == ran), "{lines:?}");
    }
}
