//! The files are of `dap/relay.tolk`. The map lacks the standard library's text, and the recordings ran under a
//! configuration of prices alone.

use std::path::Path;

use serde_json::json;
use stackmark_map::target::{Recorded, TestStatus};
use stackmark_testbed::Run;
use stackmark_tvm_run::recording::{Recording, ReplaySession, Selection};

use crate::{binary, stackmark};

#[test]
fn a_map_of_version_1() {
    let steps = stackmark("trace relay.boc --storage x{05} --body x{0000000700}");
    let saving = steps.iter().find(|step| step["line"] == 13).unwrap();
    let seen = saving["variables"].as_array().unwrap().iter().find(|it| it["name"] == "seen").unwrap();
    assert_eq!(seen["value"], "Seen { hops: 6 }");
}

#[test]
fn a_recording_of_version_1() {
    let executions = stackmark("run relay-1.rec");
    let replays = executions.iter().map(|it| json!([it["replay"], it["cause"], it["title"]]));
    let exact = |cause: Option<u8>| json!(["exact", cause, "relay: internal Hop"]);
    assert_eq!(replays.collect::<Vec<_>>(), [None, Some(1), Some(2), None].map(exact));
    assert_eq!(stackmark("coverage relay-1.rec --line relay.tolk:16")[0]["hits"], 2);
}

/// Jest ran the tests `stops` and `hops`, each after a hook that sends one message.
#[test]
fn a_recording_of_version_2() {
    let recording = Recording::open(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats/relay-2.rec")).unwrap();
    let [stops, hops] = recording.tests.as_slice() else { panic!("{:?}", recording.tests) };
    assert_eq!((stops.status, hops.status, hops.line), (Some(TestStatus::Passed), Some(TestStatus::Failed), Some(20)));
    assert!(hops.message.as_ref().unwrap().ends_with("Expected: 3\nReceived: 2"), "{hops:?}");
    let entries = ReplaySession::new(vec![recording], Vec::new(), &Selection::default()).entries();
    let stages: Vec<_> = entries.iter().map(|entry| entry.stage.unwrap().name()).collect();
    assert_eq!(stages, ["set-up", "body", "set-up", "body", "body"]);

    let executions = stackmark("run relay-2.rec --failed");
    let replays = executions.iter().map(|it| json!([it["execution"], it["replay"], it["title"]]));
    assert_eq!(replays.collect::<Vec<_>>(), [3, 4, 5].map(|number| json!([number, "exact", "first: internal Hop"])));
}

#[test]
fn a_baseline_of_version_1_with_messages() {
    let profile = stackmark("profile relay-2.rec --failed --baseline baseline-1-messages.json").remove(0);
    let hop = &profile["baseline"]["messages"][0];
    assert_eq!(json!([hop["count_before"], hop["compared"], hop["before"]]), json!([5, 3, profile["total"]]));
}

#[test]
fn a_baseline_of_version_1() {
    let profile = stackmark("profile relay-1.rec --baseline baseline-1.json").remove(0);
    assert_eq!(profile["baseline"]["lines"], json!([]));

    // It has no messages, so its total is judged.
    let doubled = binary().line("profile relay-1.rec relay-2.rec --baseline baseline-1.json").run().ends(1);
    doubled.assert_warns("only the total is judged");
    doubled.assert_warns("failed: the total grew by");
}
