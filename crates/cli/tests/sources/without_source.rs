//! Code that has no source, and code that a contract reaches in a library or in a cell.

use std::path::Path;

use serde_json::{Value, json};
use stackmark_testbed::{Ran, Run, node, stackmark};

use crate::project::{Project, frames};

const APP: &str = "// No test compiles this.
@noinline
fun check(n: int) {
    assert (n < 10) throw 410;
}
fun onInternalMessage(in: InMessage) {
    check(in.body.preloadUint(32));
}
get fun seqno() { return true }
";

/// It runs the code that is its storage.
const HOST: &str = r#"global calls: int
const FIRST = 1
fun run(body: slice, code: slice): void asm "BLESS 0 PUSHINT SWAP 2 0 CALLXARGS"
fun setMethods(code: slice): void asm "BLESS c3 POP"
fun onInternalMessage(in: InMessage) {
    calls = FIRST;
    setMethods(contract.getData().beginParse());
    run(in.body, contract.getData().beginParse());
}
"#;

/// A recording, without maps, of three failures in the code of `main.tolk`: where it is the contract's own code, behind
/// a stub that jumps into it as a library, and where `host.tolk` blesses it. `bare/library.json` is a saved
/// transaction of a contract whose code is the library's cell.
fn recorded() -> Project {
    let project = Project::new(APP);
    project.write("host.tolk", HOST);
    for source in ["main.tolk", "host.tolk"] {
        project.run(&["build", source, "--out", "bare"], 0);
        std::fs::remove_file(project.path("bare").join(source).with_extension("map.json")).unwrap();
    }
    // In a folder of its own, so that `record` finds no source.
    record(&project, "all.rec", "app stub host");
    project
}

fn record(project: &Project, out: &str, contracts: &str) -> Ran {
    let mut record = stackmark!().in_folder(project.path("bare")).line(&format!("record --out ../{out} --"));
    record.arg(node().get_program()).arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sources/libraries.cjs"));
    record.args(contracts.split(' ')).env("NODE_PATH", stackmark_testbed::node_packages()).run().succeeds()
}

fn sum(rows: &Value, key: &str) -> u64 {
    rows.as_array().unwrap().iter().map(|row| row[key].as_u64().unwrap()).sum()
}

#[test]
fn every_execution_is_shown_by_instruction_or_by_the_source_of_what_it_reaches() {
    let project = recorded();
    by_instruction(&project);
    by_source(&project);
    with_a_given_library(&project);

    // `record` finds the source of a library that ran only behind a stub, and does not ask for the stub's.
    project.run(&["build", "main.tolk", "--out", "bare"], 0);
    let recorded = record(&project, "stub.rec", "stub");
    assert!(!format!("{}{}", recorded.stdout, recorded.stderr).contains("no source"), "{}", recorded.stderr);
    assert_eq!(frames(&project.run(&["run", "stub.rec", "--json"], 1).json())[0], "check main.tolk:4 n=50");
}

fn by_instruction(project: &Project) {
    let runs = project.run(&["run", "all.rec", "--json"], 0).json_lines();
    assert_eq!(runs.len(), 3);
    for run in runs {
        let [.., comparison, throw] = run["assembly"].as_array().unwrap().as_slice() else { panic!("{run}") };
        assert_eq!([&comparison["instruction"], &throw["instruction"]], ["10 LESSINT", "410 THROWIFNOT"]);
        assert_eq!(
            [&comparison["stack"], &run["backtrace"]].map(|it| it.as_array().unwrap().last()),
            [Some(&json!("50")), None]
        );
    }
    for command in ["run", "trace", "show"] {
        let text = project.run(&[command, "all.rec", "--execution", "2"], i32::from(command != "show")).stdout;
        assert!(text.lines().any(|line| line.contains("10 LESSINT") && line.ends_with(" 50")), "{command}: {text}");
    }

    let profile = project.run(&["profile", "all.rec", "--json"], 0).json();
    assert_eq!(sum(&profile["lines"], "cost") + sum(&profile["overhead"], "cost"), profile["total"]);
    assert_eq!(
        profile["overhead"].as_array().unwrap().iter().map(|row| &row["name"]).collect::<Vec<_>>(),
        ["exception"]
    );
    let comparison =
        profile["lines"].as_array().unwrap().iter().find(|line| line["text"].as_str().unwrap().ends_with("10 LESSINT"));
    assert_eq!(comparison.unwrap()["cost"], 3 * 26);
    project.stackmark(&["coverage", "all.rec"]).run().assert_refuses("none of the code that ran has a source map");

    assert!(project.run(&["disasm", "bare/main.boc"], 0).stdout.contains("85143 DECLMETHOD seqno"));
    assert!(project.run(&["show", "bare/main.boc", "--function", "seqno"], 0).stdout.contains("-1 PUSHINT"));
    let bare = project.run(&["run", "bare/main.boc", "--json", "--body", "x{00000032}"], 1).json();
    assert_eq!(bare["assembly"].as_array().unwrap().last().unwrap()["instruction"], "410 THROWIFNOT");
}

fn by_source(project: &Project) {
    let with = |command: &str, status| {
        project.run(&[command, "all.rec", "--json", "--with", "main.tolk", "--with", "host.tolk"], status)
    };
    let ran = with("run", 0);
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    let places =
        |run: &Value| frames(run).iter().map(|it| it.split(" in.").next().unwrap().to_owned()).collect::<Vec<_>>();
    let places: Vec<_> = ran.json_lines().iter().map(places).collect();
    let own = ["check main.tolk:4 n=50", "onInternalMessage main.tolk:7"];
    assert_eq!(places, [&own[..], &own, &[own[0], own[1], "onInternalMessage host.tolk:8"]]);

    // One execution reaches its source only through a stub, which has no twin.
    let verdict = with("verify", 1).json();
    assert!(verdict["wrong"] == 0 && verdict["twin"]["without_twin"] == 1, "{verdict}");
    let coverage = with("coverage", 0).json();
    let files = coverage["files"].as_array().unwrap();
    assert_eq!(files.iter().map(|file| &file["file"]).collect::<Vec<_>>(), ["host.tolk", "main.tolk"]);
    assert_eq!(files[1]["lines"].as_array().unwrap().iter().find(|it| it["line"] == 4).unwrap()["hits"], 3);

    // With only the host's source, its frames come with the instructions of what it ran.
    let half = project.run(&["run", "all.rec", "--json", "--execution", "3", "--with", "host.tolk"], 1).json();
    assert!(matches!(&frames(&half)[..], [only] if only.starts_with("onInternalMessage host.tolk:8")), "{half}");
    assert_eq!(half["assembly"].as_array().unwrap().last().unwrap()["instruction"], "410 THROWIFNOT");
}

fn with_a_given_library(project: &Project) {
    let saved = project.run(&["run", "bare/library.json", "--json", "--library", "@bare/main.boc"], 1).json();
    assert_eq!(saved["exit_code"], 410);
    let saved = project.run(&["run", "bare/library.json", "--json", "--with", "main.tolk"], 1).json();
    assert_eq!(frames(&saved)[0], "check main.tolk:4 n=50");

    for code in ["bare/library.boc", "bare/stub.boc"] {
        let text = project.run(&["run", code, "--library", "main.tolk", "--call", "seqno"], 0).stdout;
        assert!(text.starts_with("result: true\n"), "{text}");
        assert!(project.run(&["show", code, "--library", "main.tolk"], 0).stdout.contains("assert (n < 10)"));
        let missing = project.run(&["run", code], 1).stderr;
        assert!(missing.contains("--library") && !missing.contains("--storage"), "{missing}");
    }
    project.stackmark(&["profile", "bare/library.boc"]).run().assert_refuses("only stands for library");
    let text = project.run(&["disasm", "bare/stub.boc", "--library", "@bare/main.boc"], 0).stdout;
    assert!(text.contains("\n//     410 THROWIFNOT"), "{text}");
}
