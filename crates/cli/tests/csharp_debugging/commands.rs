//! The commands on a C# program, as a user and an editor run them.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use serde_json::{Value, json};
use stackmark_testbed::{Trial, dap_schema, dotnet, node, trial};

use crate::{OPTIMIZED, PLAIN, cache, line, ran, scratch, stackmark};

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
    serde_json::from_str(&ran(&mut stackmark(&format!("--json {line}")), status).0).unwrap()
}

fn run() {
    assert_eq!(ran(&mut stackmark("run Stated.cs --call Cases.Main"), 0).0, "done\n");
    let input = scratch().join("input.txt");
    fs::write(&input, "é\n").unwrap();
    let (out, errors) = ran(stackmark("run Stated.cs --stdin").arg(&input).args(["--", "echo"]), 1);
    assert!(out == "é\n" && errors.ends_with("exit code 3\n"), "{out}{errors}");
    for command in ["trace", "coverage", "profile"] {
        ran(stackmark(&format!("{command} Stated.cs --stdin")).arg(&input).args(["--", "echo"]), 1);
    }
    let (_, errors) = ran(&mut stackmark("run Stated.cs -- throw"), 1);
    assert!(errors.contains("Unhandled exception. System.InvalidOperationException: no\n\n#0 Cases.Fail"), "{errors}");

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
    let (trace, _) = ran(&mut stackmark("trace Stated.cs --json"), 0);
    let mut steps = trace.lines().map(|step| serde_json::from_str::<Value>(step).unwrap());
    let last = steps.rfind(|step| step["line"] == line("loop")).unwrap();
    let variable = |name: &str| last["variables"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
    assert_eq!(
        [&variable("i")["value"], &variable("twice")["value"], &last["depth"]],
        [&json!("39"), &json!("78"), &json!(1)]
    );

    let found = &json(&format!("lookup Stated.cs Stated.cs:{}", line("loop")), 0)["matches"][0];
    let back = json(&format!("lookup Stated.cs {}", found["address"].as_str().unwrap()), 0);
    assert_eq!(back["matches"][0]["instruction"], found["instruction"]);
    assert!(ran(&mut stackmark("show Stated.cs --function Cases.Loops"), 0).0.contains("sum += twice;"));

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
        let (_, errors) = ran(stackmark(line).arg(path), 2);
        assert!(errors.contains(reason), "{errors}");
    };
    refused("run --call Loops", "Stated.cs".as_ref(), "always starts at Main");
    let folder = tempfile::tempdir().unwrap();
    let (module, map) = (folder.path().join("app.wasm"), folder.path().join("app.map.json"));
    fs::write(&module, OPTIMIZED.wasm()).unwrap();
    refused("trace", &module, "has no map");
    let (out, errors) = ran(stackmark("run").arg(&module), 0);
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
    let mut script = node();
    script
        .arg("--test-reporter=spec")
        .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/csharp_debugging/session.cjs"));
    script.env("STACKMARK", env!("CARGO_BIN_EXE_stackmark")).env("DAP_SCHEMA", dap_schema());
    ran(script.env("STACKMARK_CACHE_DIR", cache()).env("DOTNET_ROOT", dotnet().root()), 0);
}
