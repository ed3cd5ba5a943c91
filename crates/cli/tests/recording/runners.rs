//! Test runners, package managers and version managers, other than Jest under npm as it comes.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use serde_json::{Value, json};
use stackmark_testbed::{Ran, Run, installed_by_yarn, installed_copy, path_starting_with, stackmark};

use crate::project::{Project, RECORDING, column, run};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recording").join(name)
}

/// A copy of `runners/`. The tests share it, so each has its own name for what it writes.
pub fn runners() -> &'static Path {
    static COPY: OnceLock<PathBuf> = OnceLock::new();
    COPY.get_or_init(|| installed_copy("runners", &fixture("runners"), &[]))
}

fn yarn() -> PathBuf {
    runners().join("node_modules/@yarnpkg/cli-dist/bin/yarn.js")
}

/// A copy of `pnp/`.
fn plug_and_play() -> &'static Path {
    static COPY: OnceLock<PathBuf> = OnceLock::new();
    COPY.get_or_init(|| installed_by_yarn("pnp", &fixture("pnp"), &yarn()))
}

/// Records a command that must succeed, and lists its executions.
fn executions(project: &Path, out: &str, command: &[&str]) -> Vec<Value> {
    run(project, &[&["record", "--out", out, "--"], command].concat(), 0);
    run(project, &["run", out, "--json"], 0).json_lines()
}

fn covered_files(project: &Path, recording: &str) -> Value {
    let coverage = run(project, &["coverage", recording, "--json"], 0).json();
    column(coverage["files"].as_array().unwrap(), "file")
}

pub fn a_command_that_replaces_node_options_is_recorded() {
    let lines = executions(runners(), "script.rec", &["npm", "test"]);
    assert_eq!(column(&lines, "test"), json!(["a module"]));

    // As `cross-env` does it, but with no search of PATH that could bring the hook back.
    for start in ["spawn", "spawnSync"] {
        let script =
            format!("child_process.{start}(process.execPath, ['get.cjs', '1'], {{ env: {{ NODE_OPTIONS: '' }} }}); 0");
        assert_eq!(executions(runners(), "spawned.rec", &["node", "--eval", &script]).len(), 1, "{start}");
    }
}

pub fn a_named_import_of_fs_keeps_the_sources_folder() {
    executions(runners(), "import.rec", &["node", "dice.mjs"]);
    assert_eq!(covered_files(runners(), "import.rec"), json!(["contracts/dice.tolk"]));
}

pub fn every_pool_of_vitest_gives_the_right_names() {
    let (inner, left, right) = ("hooks > inner", "together > left", "together > right");
    let names = json!([null, "first", null, inner, inner, inner, null, right, left, right, right, null]);
    for pool in ["forks", "threads", "vmForks", "vmThreads"] {
        let patient = ["--testTimeout=300000", "--hookTimeout=300000"];
        let command = [&["node_modules/.bin/vitest", "run", "names", "--pool", pool], &patient[..]].concat();
        let lines = executions(runners(), "vitest.rec", &command);
        assert_eq!(column(&lines, "test"), names, "{pool}");
        assert!(lines.iter().all(|line| line["test_file"] == "names.test.mjs"), "{pool}");
    }
}

pub fn plug_and_play_builds_with_the_projects_compilers() {
    run(plug_and_play(), &["build", "contracts/dice.tolk", "--out", "build"], 0);
    let map: Value = serde_json::from_slice(&fs::read(plug_and_play().join("build/dice.map.json")).unwrap()).unwrap();
    assert_eq!(map["producer"]["compiler_version"], "1.2.0");

    let broken = Project::empty();
    broken.write(".pnp.cjs", "throw new Error('out of date');");
    broken.write("main.tolk", "fun main() {}");
    broken.assert_refuses(&["build", "main.tolk"], "(`yarn install` may mend that): out of date");
}

/// This sandbox has an old version of TVM, in which the dice cost another amount of gas.
pub fn plug_and_play_records_an_old_sandbox_with_maps() {
    let yarn = yarn();
    for command in [&["node", "both.cjs"][..], &["test"]] {
        let lines = executions(plug_and_play(), "pnp.rec", &[&["node", yarn.to_str().unwrap()], command].concat());
        assert_eq!(column(&lines, "replay"), json!(["exact", "exact"]), "{command:?}");
        assert_eq!(covered_files(plug_and_play(), "pnp.rec"), json!(["contracts/dice.tolk", "contracts/idle.fc"]));
    }
}

pub fn what_node_options_preloads_stays_out_of_our_scripts() {
    let project = Project::new();
    project.write("setup.cjs", "console.log('set up');");
    let mut record = project.command(&["record", "--json", "--", "node", "scenarios.cjs", "versioned"]);
    let ran = record.env("NODE_OPTIONS", "--require ./setup.cjs").run();
    ran.assert_prints("set up");
    assert_mapped_and_logged(&project, &ran);
}

/// FunC's debug build gets an altered text where there is an `until`.
pub fn a_build_inside_the_command_is_not_taken_for_the_tests_own() {
    let project = Project::new();
    project.write("count.fc", "int main(int n) { do { n += 1; } until (n > 5); return n; }");
    project.write("get.cjs", include_str!("runners/get.cjs"));
    let script = r#""$0" build count.fc --out build && node get.cjs 1"#;
    let summary = project.run(&["record", "--json", "--", "sh", "-c", script, stackmark!().binary()], 0).json();
    assert_eq!((&summary["maps"], &summary["same_code"]), (&json!(0), &json!([])));
}

/// Volta's `node` on Windows hands its arguments to `cmd.exe`. This one has the same limits.
pub fn a_node_that_cuts_its_arguments_compiles_and_logs() {
    let project = Project::new();
    let limits = r#"line="$*"
        [ ${#line} -le 8191 ] && [ "$(printf %s "$line" | wc -l)" -eq 0 ] || exit 1
        echo "${1##*/}" >>calls"#;
    let ran = record_through_shim(&project, limits, "versioned").run();
    assert_mapped_and_logged(&project, &ran);
    assert_eq!(project.read("calls"), b"scenarios.cjs\ncompile.cjs\nlog.cjs\n");
}

/// The tests wait for their input to end, so the compiler is sure to start while they run.
pub fn mapping_gives_way_to_the_tests() {
    let project = Project::new();
    project.write("priorities", "");
    let note_priority = r#"PATH=$PLAIN_PATH node --print "os.getPriority()" >>priorities"#;
    let mut record = record_through_shim(&project, note_priority, "waiting");
    let recorder = record.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let priorities = || -> Vec<i32> {
        String::from_utf8(project.read("priorities")).unwrap().lines().map(|line| line.parse().unwrap()).collect()
    };
    let start = Instant::now();
    while priorities().len() < 2 && start.elapsed() < Duration::from_secs(300) {
        thread::sleep(Duration::from_millis(100));
    }
    Ran::new(&record, recorder.wait_with_output().unwrap()).succeeds();
    let [tests, compiler, ..] = priorities()[..] else { panic!("{:?}", priorities()) };
    assert_eq!(compiler, (tests + 10).min(19));
}

/// Records a scenario with a `node` on PATH that runs these commands of the shell before the real one.
fn record_through_shim(project: &Project, commands: &str, scenario: &str) -> Command {
    project.write("shims/node", format!("#!/bin/sh\n{commands}\nPATH=$PLAIN_PATH exec node \"$@\"\n"));
    fs::set_permissions(project.path("shims/node"), fs::Permissions::from_mode(0o755)).unwrap();
    let mut record = project.command(&["record", "--json", "--", "node", "scenarios.cjs", scenario]);
    record.env("PATH", path_starting_with(&project.path("shims"))).env("PLAIN_PATH", env::var_os("PATH").unwrap());
    record
}

/// The scenario `versioned` takes both of our scripts: one to compile, and one for the log of its get method.
fn assert_mapped_and_logged(project: &Project, recorded: &Ran) {
    assert_eq!(recorded.json()["maps"], 1, "{}", recorded.stderr);
    assert_eq!(project.run(&["run", RECORDING, "--json"], 0).last_json()["replay"], "logged");
}
