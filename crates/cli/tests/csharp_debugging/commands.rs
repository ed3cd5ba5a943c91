//! The commands on a C# program, as a user and an editor run them.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use serde_json::{Value, json};
use stackmark_testbed::{Ran, Run, Trial, dap_schema, node, trial};

use crate::{OPTIMIZED, PLAIN, binary, line, scratch, stackmark};

pub fn trials() -> Vec<Trial> {
    let tests: [(&str, fn()); 4] = [("run", run), ("reports", reports), ("refusals", refusals), ("dap", dap)];
    let after_builds = |test: fn()| {
        move || {
            [&PLAIN, &OPTIMIZED].into_iter().for_each(|module| _ = LazyLock::force(module));
            test();
        }
    };
    tests.map(|(name, test)| trial(format!("commands::{name}"), after_builds(test))).into()
}

#[track_caller]
fn json(line: &str, status: i32) -> Value {
    stackmark(&format!("--json {line}")).run().ends(status).json()
}

fn run() {
    assert_eq!(stackmark("run Stated.cs --call Cases.Main").run().ends(0).stdout, "done\n");
    let input = scratch().join("input.txt");
    fs::write(&input, "é\n").unwrap();
    let Ran { stdout: out, stderr: errors, .. } =
        stackmark("run Stated.cs --stdin").arg(&input).args(["--", "echo"]).run().ends(1);
    assert!(out == "é\n" && errors.ends_with("exit code 3\n"), "{out}{errors}");
    for command in ["trace", "coverage", "profile"] {
        stackmark(&format!("{command} Stated.cs --stdin")).arg(&input).args(["--", "echo"]).run().ends(1);
    }
    stackmark("run Stated.cs -- throw")
        .run()
        .ends(1)
        .assert_warns("Unhandled exception. System.InvalidOperationException: no\n\n#0 Cases.Fail");

    for (argument, meaning, label) in [
        ("throw", "System.InvalidOperationException: no", "throws"),
        ("library", "System.ArgumentOutOfRangeException", "indexes"),
        ("overflow", "stack overflow", "recurses"),
        ("memory", "System.OutOfMemoryException", "allocates"),
        ("wild", "access outside memory", "wild"),
    ] {
        let report = json(&format!("run Stated.cs -- {argument}"), 1);
        assert!(report["exit_code"] == 134 && report["meaning"].as_str().unwrap().starts_with(meaning), "{argument}");
        let frames = report["backtrace"].as_array().unwrap();
        let own = frames.iter().find(|frame| frame["file"] == "Stated.cs").unwrap();
        assert_eq!((&own["line"], &frames.last().unwrap()["function"]), (&json!(line(label)), &json!("Cases.Main")));
    }

    for level in ["-O0", "-O2"] {
        let main = line("ends");
        let again = json(&format!("run Stated.cs {level} -- again"), 1);
        let expected = [(line("throws"), false), (line("first"), false), (line("again"), true), (main, false)];
        assert_eq!(own_lines(&again["backtrace"]), expected);

        let wrapped = json(&format!("run Stated.cs {level} -- await"), 1);
        assert_eq!(own_lines(&wrapped["backtrace"]), [(line("wraps"), false), (main, false)]);
        let expected = [(line("throws"), false), (line("resumes"), false), (line("awaits"), true)];
        assert_eq!(own_lines(&wrapped["causes"][0]), expected);
    }
}

/// The lines of a backtrace, each with whether it throws again.
fn own_lines(frames: &Value) -> Vec<(u32, bool)> {
    let own = |frame: &Value| Some((frame["line"].as_u64()? as u32, frame["rethrows"] == true));
    frames.as_array().unwrap().iter().filter_map(own).collect()
}

fn reports() {
    let mut steps = stackmark("trace Stated.cs --json").run().succeeds().json_lines().into_iter();
    let last = steps.rfind(|step| step["line"] == line("loop")).unwrap();
    let variable = |name: &str| last["variables"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
    assert_eq!(
        [&variable("i")["value"], &variable("twice")["value"], &last["depth"]],
        [&json!("39"), &json!("78"), &json!(1)]
    );

    let found = &json(&format!("lookup Stated.cs Stated.cs:{}", line("loop")), 0)["matches"][0];
    let back = json(&format!("lookup Stated.cs {}", found["address"].as_str().unwrap()), 0);
    assert_eq!(back["matches"][0]["instruction"], found["instruction"]);
    assert!(stackmark("show Stated.cs --function Cases.Loops").run().ends(0).stdout.contains("sum += twice;"));

    let verdict = json("verify Stated.cs", 0);
    assert!(verdict["wrong"] == 0 && verdict["compared"].as_u64() > Some(5000), "{verdict}");
    let needed = &verdict["needed"];
    assert!(
        needed["live"].as_u64() > Some(1000) && needed["last_seen"] == 0 && needed["optimized_out"] == 0,
        "{needed}"
    );
    assert!(
        verdict["functions"].as_array().unwrap().iter().any(|it| it["name"] == "Cases.Hoisted.lambda"),
        "{verdict}"
    );
    assert_eq!(json("verify Stated.cs --static", 0)["compared"], 0);
}

fn refusals() {
    let refused = |line: &str, path: &Path, reason: &str| {
        stackmark(line).arg(path).run().ends(2).assert_warns(reason);
    };
    refused("run --call Loops", "Stated.cs".as_ref(), "exports nothing, so it starts at Main");
    let folder = tempfile::tempdir().unwrap();
    let (module, map) = (folder.path().join("app.wasm"), folder.path().join("app.map.json"));
    fs::write(&module, OPTIMIZED.wasm()).unwrap();
    refused("trace", &module, "has no map");
    let Ran { stdout: out, stderr: errors, .. } = stackmark("run").arg(&module).run().ends(0);
    assert!(out == "done\n" && errors.contains("no source lines"), "{errors}");

    fs::write(&map, PLAIN.map().to_json()).unwrap();
    ["run", "trace", "show"].into_iter().for_each(|command| refused(command, &module, "the map is for another module"));
    let mut bare = stackmark_map::SourceMap::clone(OPTIMIZED.map()).into_tables();
    (bare.marks, bare.sites) = Default::default();
    fs::write(&map, stackmark_map::SourceMap::new(bare).unwrap().to_json()).unwrap();
    refused("coverage", &module, "no debug information");
    fs::write(&module, &OPTIMIZED.wasm()[..1000]).unwrap();
    refused("run", &module, "not a valid WebAssembly module");
}

fn dap() {
    let mut script = binary().in_folder(env!("CARGO_MANIFEST_DIR")).through(node());
    script.args(["--test-reporter=spec", "tests/csharp_debugging/session.cjs"]);
    script.env("DAP_SCHEMA", dap_schema()).run().succeeds();
}
