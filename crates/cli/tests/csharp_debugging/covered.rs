//! Coverage counts what the source has. `Covered.cs` states that.

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;
use stackmark_testbed::{Run, Trial, dotnet, program, trial};

use crate::{binary, scratch};

const SOURCE: &str = include_str!("Covered.cs");
const OPTIMIZED_SOURCE: &str = include_str!("Optimized.cs");
const SPILLED_SOURCE: &str = include_str!("Spilled.cs");

/// Each function of the source, with its calls.
const FUNCTIONS: [(&str, u64); 19] = [
    ("Program.Main", 1),
    ("Switches.Day", 9),
    ("Switches.Kind", 4),
    ("Switches.Nested", 1),
    ("Switches.Sections", 1),
    ("Plumbing.Run", 1),
    ("Plumbing.Run.lambda", 1),
    ("Plumbing.Call", 1),
    ("Resumed.Run", 1),
    ("Resumed.Truth", 5),
    ("Resumed.Truth.lambda", 5),
    ("Resumed.None", 1),
    ("Resumed.Two", 1),
    ("Resumed.Retry", 1),
    ("Box<T>.Get", 2),
    ("Box<T>.Put<U>", 0),
    ("Item..ctor", 1),
    ("Twins..ctor", 1),
    ("Twins..ctor", 0),
];

pub fn trials() -> Vec<Trial> {
    vec![
        trial("covered::counts_the_source", counts_the_source),
        trial("covered::counts_the_source_of_an_optimized_assembly", counts_the_source_of_an_optimized_assembly),
        trial("covered::counts_what_is_spilled", || counts_what_is_spilled("-optimize-")),
        trial("covered::counts_what_is_spilled_in_an_optimized_assembly", || counts_what_is_spilled("-optimize+")),
    ]
}

fn counts_the_source() {
    let root = scratch().join("repository");
    fs::create_dir_all(root.join("src/App")).unwrap();
    fs::write(root.join("src/App/Covered.cs"), SOURCE).unwrap();
    let stackmark = binary().in_folder(&root);

    let ran = stackmark.line("coverage src/App/Covered.cs --json --lcov lcov.info").run().ends(1);
    assert!(ran.stderr.contains("FAIL one test\n1 failed\n"), "{}", ran.stderr);
    let report = ran.json();
    let [file] = &list(&report["files"])[..] else { panic!("{report:#}") };

    assert_eq!(arms_by_line(file), stated(SOURCE, "//= "));

    let missed = list(&file["lines"]).iter().filter(|line| line["hits"] == 0);
    assert_eq!(missed.map(|line| (number(&line["line"]), String::new())).collect::<Vec<_>>(), stated(SOURCE, "//!"));
    let functions = list(&file["functions"]).iter().map(|it| (it["name"].as_str().unwrap(), number(&it["hits"])));
    assert_eq!(functions.collect::<Vec<_>>(), FUNCTIONS);

    assert!(fs::read_to_string(root.join("lcov.info")).unwrap().contains("SF:src/App/Covered.cs\n"));

    let ran = stackmark.line("coverage src/App/Covered.cs").run().ends(1);
    assert!(ran.stdout.starts_with("FAIL one test\nfile ") && ran.stderr.contains("1 failed\n"), "{}", ran.stdout);
    let profile = stackmark.line("profile src/App/Covered.cs --json").run().ends(1).json();
    assert_eq!(list(&profile["functions"]).iter().find(|it| it["name"] == "Resumed.Run").unwrap()["calls"], 1);
    assert!(stackmark.line("show src/App/Covered.cs --function Day").run().succeeds().stdout.contains("case \"mon\""));
    program("genhtml").args(["--branch-coverage", "-o", "html", "lcov.info"]).current_dir(&root).run().succeeds();
}

fn counts_the_source_of_an_optimized_assembly() {
    let file = &cover_assembly("Optimized", OPTIMIZED_SOURCE, "-optimize+");
    assert_eq!(arms_by_line(file), stated(OPTIMIZED_SOURCE, "//= "));

    let calls = |name: &str| number(&list(&file["functions"]).iter().find(|it| it["name"] == name).unwrap()["hits"]);
    for name in ["Items", "Turns", "Waits", "Tries", "Streams", "Never"] {
        assert_eq!(calls(&format!("Loops.{name}")), 2, "{name}");
    }
}

fn counts_what_is_spilled(optimization: &str) {
    let file = &cover_assembly("Spilled", SPILLED_SOURCE, optimization);
    assert_eq!(arms_by_line(file), stated(SPILLED_SOURCE, "//= "));
    let loops = list(&file["functions"]).iter().filter(|it| it["name"].as_str().unwrap().starts_with("Loops."));
    assert_eq!(loops.map(|it| number(&it["hits"])).collect::<Vec<_>>(), [2; 10]);
}

/// The coverage of a source that Roslyn has compiled with this option.
fn cover_assembly(name: &str, text: &str, optimization: &str) -> Value {
    let folder = scratch().join(format!("{name}{optimization}"));
    let [source, assembly] = ["cs", "dll"].map(|extension| folder.join(name).with_extension(extension));
    fs::create_dir_all(&folder).unwrap();
    fs::write(&source, text).unwrap();
    dotnet().compile(&source, &assembly, &[optimization, "-debug:portable", "-embed"]);
    binary().line("coverage --json").arg(&assembly).run().succeeds().json()["files"][0].take()
}

/// The hits of each decision's arms, as the sources state them.
fn arms_by_line(file: &Value) -> Vec<(u64, String)> {
    let mut arms: BTreeMap<u64, Vec<String>> = BTreeMap::new();
    for decision in list(&file["branches"]) {
        let mut hits: Vec<_> = list(&decision["arms"]).iter().map(|arm| number(&arm["hits"])).collect();
        hits.sort_unstable();
        let hits = hits.iter().map(u64::to_string).collect::<Vec<_>>().join(" ");
        arms.entry(number(&decision["line"])).or_default().push(hits);
    }
    arms.into_iter().map(|(line, decisions)| (line, decisions.join(" | "))).collect()
}

/// Each line that has this kind of comment, with the rest of that.
fn stated(source: &str, start: &str) -> Vec<(u64, String)> {
    (1..).zip(source.lines()).filter_map(|(line, text)| Some((line, text.split_once(start)?.1.to_owned()))).collect()
}

fn list(value: &Value) -> &Vec<Value> {
    value.as_array().unwrap()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}
