//! Commands that go wrong, and recordings that are not what they were.

use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::json;
use stackmark_testbed::{Run, stackmark};

use crate::project::{PROBE, Project, RECORDING, SOURCE, assert_exact};

pub fn a_command_without_contracts_is_explained() {
    let (bare, project) = (Project::empty(), Project::new());
    let node = |script| ["record", "node", "--eval", script];
    project.write(RECORDING, "an earlier recording");
    project.assert_refuses(&["record", "--", stackmark!().binary(), "--version"], "started no Node.js process");
    project.assert_refuses(&["record", "--", "no-such-command"], "cannot run `no-such-command`");
    project.assert_refuses(&node("0"), "never loaded @ton/sandbox");
    project.assert_refuses(&node("require('@ton/sandbox')"), "loaded @ton/sandbox, but ran no contract");
    project.assert_refuses(&["record", "--out", "contracts", "--", "node"], "cannot write contracts");
    assert_eq!(project.read(RECORDING), b"an earlier recording");

    bare.assert_refuses(&node("0"), "@ton/sandbox is not installed");
    bare.write("node_modules/@ton/sandbox/package.json", r#"{"name": "@ton/sandbox", "version": "9.0.0"}"#);
    bare.write("node_modules/@ton/sandbox/dist/executor/Executor.js", "exports.Executor = class {};");
    bare.assert_refuses(&node("require('@ton/sandbox/dist/executor/Executor')"), "@ton/sandbox 9.0.0 is not supported");

    let mut record = bare.command(&node("console.log(process.title); console.error('err'); process.exit(7)"));
    let ran = record.env("NODE_OPTIONS", "--title=own").run();
    assert_eq!((ran.status, ran.stdout.as_str()), (Some(7), "own\n"));
    assert!(ran.stderr.starts_with("err\n"));
}

pub fn a_source_that_gets_no_map_is_named_with_the_cause() {
    let project = Project::prebuilt();
    fs::remove_dir_all(project.path("build")).unwrap();
    project.write(SOURCE, "fun main() { return missing; }");
    let ran = project.run(&["record", "--", "node", "scenarios.cjs", "library"], 0);
    ran.assert_warns("probe.tolk may be a missing source, but cannot be built: undefined symbol `missing`");

    let compiler = "node_modules/@ton/tolk-js";
    let older = Project::empty();
    older.write(&format!("{compiler}/package.json"), r#"{"name": "@ton/tolk-js", "version": "0.6.0"}"#);
    let compile = "exports.runTolkCompiler = async (config) => (config.fsReadCallback('a.tolk'), { status: 'ok', codeBoc64: '' });";
    older.write(&format!("{compiler}/dist/index.js"), compile);
    let script = format!(
        "require({}).runTolkCompiler({{ entrypointFileName: 'a.tolk', fsReadCallback: () => '' }})",
        json!(older.path(&format!("{compiler}/dist/index.js")))
    );
    project.write("older.cjs", format!("{script}; require('./scenarios.cjs');"));
    let ran = project.run(&["record", "--", "node", "older.cjs", "library"], 0);
    ran.assert_warns("no map for a.tolk, which the tests compiled: Tolk 0.6.0 in ");
}

pub fn a_killed_suite_keeps_its_executions_and_its_status() {
    let project = Project::prebuilt();
    project.run(&["record", "--", "node", "scenarios.cjs", "killed"], if cfg!(unix) { 128 + 9 } else { 1 });
    let ran = project.run(&["run", RECORDING, "--json"], 0);
    assert_eq!((ran.json_lines().len(), ran.stderr.as_str()), (2, ""));
    assert_exact(&ran.json_lines());
}

pub fn a_second_or_a_killed_recorder_leaves_a_readable_file() {
    let project = Project::prebuilt();
    let mut record =
        project.command(&["record", "--with", "build/probe.boc", "--", "node", "scenarios.cjs", "waiting"]);
    let mut recorder = record.stdin(Stdio::piped()).spawn().unwrap();
    let listed = || project.command(&["run", RECORDING, "--json"]).run();
    let start = Instant::now();
    while listed().json_lines().len() < 2 && start.elapsed() < Duration::from_secs(300) {
        std::thread::sleep(Duration::from_millis(500));
    }
    project.assert_refuses(
        &["record", "--", "node", "scenarios.cjs", "killed"],
        "another `stackmark record` is writing it",
    );
    recorder.kill().unwrap();
    recorder.wait().unwrap();
    listed().assert_warns("ends early, after 2 whole executions");
    assert_eq!(listed().last_json()["title"], "probe: internal comment");
}

pub fn damaged_cut_and_newer_files_are_named() {
    const HEADER: usize = "stackmark recording\n".len();
    let project = Project::recorded();
    let (whole, listed) = (project.read(RECORDING), project.run(&["run", RECORDING, "--json"], 0));
    let with = |bytes: &[u8]| {
        project.write("bad.rec", bytes);
        project.command(&["run", "bad.rec", "--json"]).run()
    };
    with(b"").assert_warns("not a recording");
    with(PROBE.as_bytes()).assert_warns("not a recording");
    with(&[&whole[..HEADER], &[3, 0, 0, 0], &whole[HEADER + 4..]].concat()).assert_warns("format version 3");
    with(&whole.repeat(2)).assert_warns("after the end");

    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..12 {
        let (mut flipped, at) = (whole.clone(), random.usize(HEADER + 4..whole.len()));
        flipped[at] ^= 1 << random.u8(0..8);
        let ran = with(&flipped);
        assert!(ran.stderr.contains("damaged") || ran.stdout == listed.stdout, "byte {at}: {}", ran.stderr);

        let ran = with(&whole[..at]);
        ran.assert_warns("ends early");
        assert_exact(&ran.json_lines());
    }
    let all_but_the_end = listed.stdout.replace("\"incomplete_recording\":false", "\"incomplete_recording\":true");
    assert_eq!(with(&whole[..whole.len() - 8]).stdout, all_but_the_end);
}

pub fn changed_sources_are_reported() {
    let project = Project::recorded();
    let before = project.run(&["run", RECORDING], 0);
    project.write(SOURCE, format!("\u{feff}{}", PROBE.replace('\n', "\r\n")));
    assert_eq!(project.run(&["run", RECORDING], 0).stderr, "");
    project.write(SOURCE, format!("// a new line\n{PROBE}"));
    let after = project.run(&["run", RECORDING], 0);
    after.assert_warns("\"contracts/probe.tolk\" has changed since it was recorded");
    assert_eq!(after.stdout, before.stdout);
}

pub fn bad_selections_are_named() {
    let project = Project::recorded();
    project.assert_refuses(&["run", RECORDING, "--execution", "0"], "numbered from 1 to");
    project.assert_refuses(&["trace", RECORDING, "--execution", "7"], "execution 7 ran no code");
    project.assert_refuses(&["run", RECORDING, "--test", "nothing"], "no test's file or name contains \"nothing\"");
    project.assert_refuses(&["run", RECORDING, "--call", "world"], "takes no --call");
    project.assert_refuses(&["run", SOURCE, "--test", "x"], "is not a recording");
    project.assert_refuses(&["run", "missing.rec"], "cannot read missing.rec");
}
