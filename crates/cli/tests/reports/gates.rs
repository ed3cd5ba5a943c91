//! No check passes on a recording that lacks executions.

use std::fs;

use serde_json::{Value, json};
use stackmark_testbed::{Trial, stackmark, trials};

use crate::page::browse;
use crate::project::Project;

pub fn all() -> Vec<Trial> {
    trials![
        an_incomplete_shard_fails_every_check,
        every_report_says_that_it_is_incomplete,
        a_baseline_is_of_a_whole_run,
        a_closed_pipe_does_not_pass_a_check
    ]
}

const GAP: &str = "a recording is incomplete";

/// With `cut.rec`, which has every execution of a shard and lacks only the end.
fn project() -> Project {
    let project = Project::of_shards();
    let whole = fs::read(project.path("shard-2.rec")).unwrap();
    project.write("cut.rec", &whole[..whole.len() - 8]);
    project
}

fn an_incomplete_shard_fails_every_check() {
    let project = project();
    project.run(0, "profile shard-1.rec shard-2.rec --save gas.json");
    for check in ["coverage --fail-under 0", "profile --baseline gas.json", "run", "verify"] {
        project.run(0, &format!("{check} shard-1.rec shard-2.rec"));
        let message = project.run(1, &format!("{check} shard-1.rec cut.rec")).stderr;
        let last = message.lines().last().unwrap();
        assert!(message.contains("cut.rec ends early") && last.starts_with("failed: "), "{check}: {message}");
        assert!(last.ends_with(GAP), "{check}: {message}");
    }
}

fn every_report_says_that_it_is_incomplete() {
    let project = project();
    for command in ["coverage", "profile"] {
        assert!(project.run(0, &format!("{command} cut.rec --html .")).stdout.contains(GAP), "{command}");
        let flags = ["shard-1.rec", "cut.rec"].map(|file| project.json(0, &format!("{command} {file}")));
        assert_eq!(flags.map(|result| result["incomplete_recording"].clone()), [false, true], "{command}");
    }
    let steps = json!([{ "open": project.path("index.html") }, { "texts": ".gap", "is": [format!("Only a part of the run is here: {GAP}.")] }]);
    browse(&project, steps);
}

fn a_baseline_is_of_a_whole_run() {
    let project = project();
    project.run(0, "profile shard-1.rec --save gas.json");
    let saved = project.read("gas.json");
    assert!(project.run(1, "profile cut.rec --save gas.json").stderr.contains("gas.json is not saved"));
    // Nor does a run that exceeds the baseline take its place.
    let mut cheaper: Value = serde_json::from_str(&saved).unwrap();
    cheaper["messages"][0]["tests"][0]["costs"][0] = json!(1);
    let saved = cheaper.to_string();
    project.write("gas.json", &saved);
    project.run(1, "profile shard-1.rec --baseline gas.json --save gas.json");
    assert_eq!(project.read("gas.json"), saved);
    project.run(0, "profile shard-1.rec --baseline gas.json --save gas.json --tolerance 100");
    assert_ne!(project.read("gas.json"), saved);

    project.write("part.json", project.json(0, "profile cut.rec").to_string());
    project.refuses("profile shard-1.rec --baseline part.json", "the baseline is of a part of its run");
}

fn a_closed_pipe_does_not_pass_a_check() {
    let project = project();
    let mut coverage = stackmark!().in_folder(project.path(".")).line("coverage --fail-under 0 cut.rec");
    let unread = std::io::pipe().unwrap().1;
    assert_eq!(coverage.stdout(unread).output().unwrap().status.code(), Some(1));
}
