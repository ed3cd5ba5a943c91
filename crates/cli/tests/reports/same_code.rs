//! Two sources that compile to the same code, of which the tests run one.

use serde_json::{Value, json};
use stackmark_testbed::{Trial, node_packages, trials};

use crate::project::{Project, sum};
use crate::unplaced::hits;

pub fn all() -> Vec<Trial> {
    trials![both_are_named_and_neither_is_covered, a_search_finds_both, one_source_compiled_twice_is_one]
}

const ALPHA: &str = r#"import "shared"
fun onInternalMessage(in: InMessage) {
    assert (isBlank(in.body)) throw 401;
    contract.setData(createEmptyCell());
}
"#;
const BETA: &str = r#"import "shared"
// Another contract.
fun onInternalMessage(in: InMessage) {
    val payload = in.body;
    assert (isBlank(payload)) throw 401;
    contract.setData(createEmptyCell());
}
"#;
const NOTE: &str = "alpha.tolk and beta.tolk compile to the same code";

fn project() -> Project {
    let project = Project::new();
    project.write("alpha.tolk", ALPHA);
    project.write("beta.tolk", BETA);
    project.write("shared.tolk", "@noinline\nfun isBlank(body: slice) {\n    return body.isEmpty();\n}\n");
    project.write("test.cjs", include_str!("same_code.cjs"));
    project
}

fn both_are_named_and_neither_is_covered() {
    let project = project();
    assert!(project.run(0, "record -- node test.cjs alpha beta").stderr.contains(NOTE));

    let place = |frame: &Value| json!([frame["file"], frame["line"], frame["exact"]]);
    let failure = project.json(1, "run stackmark.rec");
    assert_eq!(place(&failure["backtrace"][0]), json!(["alpha.tolk", 3, false]));
    assert_eq!(place(&failure["alternatives"][0]["backtrace"][0]), json!(["beta.tolk", 5, true]));
    let text = project.run(1, "run stackmark.rec").stdout;
    assert!(text.contains("alpha.tolk:3:5") && text.contains("beta.tolk:5:5"), "{text}");

    // What did not run is missed in both, and what they share ran whichever was meant.
    let coverage = project.json(0, "coverage stackmark.rec");
    let files = coverage["files"].as_array().unwrap().iter();
    let files: Vec<_> = files.map(|file| json!([file["file"], hits(file), file["unplaced"]["lines"]])).collect();
    assert_eq!(
        json!(files),
        json!([
            ["alpha.tolk", [[4, 0]], [2, 3]],
            ["beta.tolk", [[6, 0]], [3, 4, 5]],
            ["shared.tolk", [[2, 1], [3, 1]], []]
        ])
    );
    assert!(project.run(1, "coverage stackmark.rec --fail-under 51").stderr.contains(NOTE));

    let profile = project.json(0, "profile stackmark.rec");
    let lines = profile["lines"].as_array().unwrap();
    assert!(!lines.is_empty() && lines.iter().all(|line| line["file"] == "shared.tolk"), "{lines:?}");
    assert!(profile["overhead"].as_array().unwrap().iter().any(|row| row["name"] == "code of several sources"));
    assert_eq!(json!(sum(&profile["lines"], "cost") + sum(&profile["overhead"], "cost")), failure["official_gas"]);

    let chosen = project.json(0, "coverage stackmark.rec --with beta.tolk");
    assert_eq!(chosen["files"][0]["file"], "beta.tolk");
    assert_eq!(hits(&chosen["files"][0]), json!([[3, 1], [4, 1], [5, 1], [6, 0]]));
}

fn a_search_finds_both() {
    let project = project();
    let record = format!("record --compiler {} -- node test.cjs build/beta.boc", node_packages().display());
    project.run(0, "build alpha.tolk");
    project.run(0, "build beta.tolk");
    assert_eq!(project.json(0, &record)["same_code"][0]["sources"], json!(["alpha.tolk", "beta.tolk"]));

    // Without their maps, the sources are compiled.
    for name in ["build/alpha.map.json", "build/beta.map.json"] {
        std::fs::remove_file(project.path(name)).unwrap();
    }
    assert!(project.run(0, &record).stderr.contains(NOTE));
}

fn one_source_compiled_twice_is_one() {
    let project = project();
    assert_eq!(project.json(0, "record -- node test.cjs beta ./beta")["same_code"], json!([]));
    project.write("beta.tolk", BETA.replace('\n', "\r\n"));
    project.run(0, "record --out windows.rec -- node test.cjs beta");
    let coverage = project.json(0, "coverage stackmark.rec windows.rec");
    assert_eq!(hits(&coverage["files"][0]), json!([[3, 2], [4, 2], [5, 2], [6, 0]]));
}
