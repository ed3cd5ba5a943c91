//! Maps in the two exported forms, beside a BoC.

use serde_json::{Value, json};
use stackmark_testbed::{Run, workspace_root};

use crate::project::{Project, frames};

#[test]
fn both_forms_are_read_back() {
    let project = Project::new("").with_func_example();
    project.run(&["build", "auction.fc"], 0);
    let report = |command, status| {
        let call = [command, "build/auction.boc", "--json", "--call", "simulate_bids", "--", "100", "103"];
        project.run(&call, status).json()
    };
    let costs = || {
        let lines = report("profile", 1)["lines"].take();
        let paid = lines.as_array().unwrap().iter().filter(|it| it["cost"] != 0);
        Value::from_iter(paid.map(|it| json!([it["file"], it["line"], it["cost"]])))
    };
    let own = costs();
    for (format, variables) in [("tolk-v1", ""), ("ton-source-map", " last=? amount=? least=?")] {
        let export = ["export", "auction.fc", "--format", format, "--out", "build/auction.map.json"];
        project.run(&export, 0);
        let run = report("run", 1);
        assert_eq!(frames(&run)[0], format!("outbid bids.fc:12{variables}"));
        assert!(frames(&run)[1].starts_with("simulate_bids auction.fc:28"), "{format}: {:?}", frames(&run));
        assert_eq!(costs(), own, "{format}");
        // It has no twin, so nothing but its consistency can be checked.
        let verdict = report("verify", 1);
        assert_eq!(json!([verdict["wrong"], verdict["twin"]["without_twin"]]), json!([0, 1]));
    }
}

/// The code and the map that the manual shows, in `share.boc` and `share.map.json`.
fn the_manuals_example() -> (Project, Value) {
    let page = std::fs::read_to_string(workspace_root().join("docs/reference/exports.md")).unwrap();
    let section = page.split_once("## Reading another compiler's map").unwrap().1;
    let block = |language| section.split("```").find_map(|block| block.strip_prefix(language)).unwrap();
    let project = Project::bare("");
    project.write("share.fif", block("fift"));
    project.write("share.map.json", block("json"));
    project.run(&["asm", "share.fif", "--out", "share.boc"], 0);
    (project, serde_json::from_str(block("json")).unwrap())
}

#[test]
fn another_languages_map_works_with_our_tools() {
    let (project, _) = the_manuals_example();
    let run = project.run(&["run", "share.boc", "--json", "--", "0"], 1).json();
    assert_eq!(frames(&run), ["share share.toy:2 parts=0"]);
    assert_eq!(run["precision"], "line");
    let text = project.run(&["coverage", "share.boc", "--", "4"], 0).stdout;
    assert!(text.contains("precision: line (toy 0.1.0)"), "{text}");
}

#[test]
fn a_map_that_does_not_fit_is_refused() {
    let (project, map) = the_manuals_example();
    let hash = map["assemblyMapping"]["cells"].as_object().unwrap().keys().next().unwrap();
    let instruction = format!("/assemblyMapping/cells/{hash}/instructions/0");
    for (pointer, value, reason) in [
        ("/highlevelMapping/version", json!("2.0.0"), "has version \"2.0.0\", and only 1 is supported"),
        ("/highlevelMapping/locations/0/loc/file", json!("gone.toy"), "names the file \"gone.toy\""),
        ("/highlevelMapping/locations/0/loc/line", json!(-1), "not a valid `ton-source-map` map"),
        (&format!("{instruction}/debugSections/0"), json!(99), "names the location 99"),
        (&format!("{instruction}/offset"), json!(1), "the code has no instruction at bit 1 of"),
    ] {
        let mut changed = map.clone();
        *changed.pointer_mut(pointer).unwrap() = value;
        project.write("share.map.json", changed.to_string());
        let message = project.stackmark(&["show", "share.boc"]).run().refusal();
        assert!(message.contains("share.map.json") && message.contains(reason), "{message}");
    }
    project.write("share.map.json", map["highlevelMapping"].to_string());
    assert!(project.stackmark(&["show", "share.boc"]).run().refusal().contains("has no `assembly_mapping`"));
}
