//! The files are of `dap/relay.tolk`. The map lacks the standard library's text, and the recording ran under a
//! configuration of prices alone.

use serde_json::json;

use crate::stackmark;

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

#[test]
fn a_baseline_of_version_1() {
    let profile = stackmark("profile relay-1.rec --baseline baseline-1.json").remove(0);
    assert_eq!(profile["baseline"]["lines"], json!([]));
}
