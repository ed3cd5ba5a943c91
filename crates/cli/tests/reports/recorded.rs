//! Coverage and profiles of a recording of the real sandbox.

use serde_json::json;
use stackmark_testbed::{Trial, trials, workspace_root};

use crate::coverage::check_with_genhtml;
use crate::project::{Project, sum};

pub fn all() -> Vec<Trial> {
    trials![every_execution_adds_up_to_the_official_gas]
}

fn every_execution_adds_up_to_the_official_gas() {
    let project = Project::new();
    let source = std::fs::read_to_string(workspace_root().join("examples/blueprint/contracts/vault.tolk")).unwrap();
    project.write("vault.tolk", &source);
    project.write("vault.cjs", include_str!("vault.cjs"));
    project.run(0, "build vault.tolk --out .");
    let printed = project.run(0, "record --with vault.boc -- node vault.cjs vault.boc 1").stdout;
    let official: Vec<i64> = serde_json::from_str(printed.lines().next().unwrap()).unwrap();
    assert!(project.run(0, "run stackmark.rec").stdout.contains("out of gas"));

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
    assert_eq!(project.run(0, &query).stderr, "");
    project.write("vault.tolk", format!("\n{source}"));
    assert!(project.run(0, &query).stderr.contains("has changed since it was recorded"));
    assert_eq!(arms(), json!([1, 1]));
}
