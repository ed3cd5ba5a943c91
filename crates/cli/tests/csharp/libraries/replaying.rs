//! Recordings of libraries, from the loader itself and from `record`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use stackmark_driver::{Context, Driver, Options, Purpose, RunRequest};
use stackmark_interop::recording::{Header, Recording, Writer};
use stackmark_interop::tape::{self, Crossing, Event};
use stackmark_machine::conformance;
use stackmark_testbed::{Ran, Run, Trial, dap_schema, installed_copy, node, node_24, trials};

use super::{example, kinds, visit};
use crate::{beside, folder_of, stackmark};

pub fn trials() -> Vec<Trial> {
    trials![the_loaders_recordings_replay, a_failure_in_chromium_is_downloaded_and_explained]
}

/// These share what the engine compiles, which takes longer than all else, so they run one after the other.
fn the_loaders_recordings_replay() {
    every_call_is_exact_and_a_failure_has_its_variables();
    counts_are_those_of_stepping();
    an_editor_moves_between_calls();
    runs_that_stop_or_are_long();
    damage_is_found();
    jest_and_vitest_are_recorded_with_their_tests();
    a_killed_process_leaves_an_incomplete_recording();
    long_batches_arrive_whole_whichever_thread_writes_them();
}

fn run(line: &str) -> Ran {
    stackmark(kinds(), line).run()
}

fn record(out: &str, arguments: &[&str]) -> Ran {
    let mut record = stackmark(kinds(), &format!("record --out {out} --"));
    record.arg(node_24().get_program()).args(arguments).run()
}

fn column(lines: &[Value], key: &str) -> Value {
    lines.iter().map(|line| line[key].clone()).collect()
}

/// The names and values in the innermost frame of a failure.
fn variables(line: &Value) -> Value {
    let all = line["backtrace"][0]["variables"].as_array().unwrap();
    all.iter().map(|it| (it["name"].as_str().unwrap(), it["value"].clone())).collect()
}

fn every_call_is_exact_and_a_failure_has_its_variables() {
    let lines = run("run calls.rec --json").succeeds().json_lines();
    assert_eq!(lines.len(), 39);
    assert!(lines.iter().all(|line| line["replay"] == "exact"));
    let titled = |title: &str| lines.iter().find(|line| line["title"] == title).unwrap();
    assert_eq!(titled("Kinds.Host.Keep(3)")["result"], json!(["\"200:0,201:1,202:2\""]));
    assert_eq!(titled("Kinds.State.Print(\"привет\")")["stdout"], "привет\n");
    // It comes after three calls that changed the field, and before its own `finally`.
    assert_eq!(variables(titled("Kinds.State.Share(0)")), json!({ "parts": "0", "before": "121" }));
    assert_eq!(titled("Kinds.Plain.Divide(1, 0)")["backtrace"][0]["function"], "Kinds.Plain.Divide");
}

fn counts_are_those_of_stepping() {
    let covered = run("coverage calls.rec --json --line Kinds.cs:51").succeeds().json();
    assert_eq!(covered["hits"], 2);

    // Of these calls, one throws, one reads the clock, and one's import throws.
    let driver = Driver::new(Context::new(kinds(), |_| {}), Options::default());
    let request = |execution| RunRequest { execution: Some(execution), ..RunRequest::of("calls.rec") };
    for execution in [25, 30, 33] {
        assert_eq!(conformance::check(&*driver.open(&request(execution), Purpose::Measure).unwrap()), []);
    }
    // This one's import calls back, and takes too many steps for the suite.
    let counted = run("profile calls.rec --execution 36 --json").succeeds().json();
    assert_eq!(counted["total"], run("run calls.rec --execution 36 --json").succeeds().json()["gas"]);
}

fn an_editor_moves_between_calls() {
    let mut script = stackmark_testbed::stackmark!().in_folder(env!("CARGO_MANIFEST_DIR")).through(node());
    script.arg("--test-reporter=spec").arg(beside("libraries/session.cjs")).arg(kinds());
    script.env("DAP_SCHEMA", dap_schema()).run().succeeds();
}

fn runs_that_stop_or_are_long() {
    node_24().current_dir(kinds()).arg("ends.mjs").run().succeeds();
    assert_eq!(run("run quit.rec --json").json()["exit_code"], 3);
    run("run deep.rec").assert_ends(1, &["cannot be replayed: its engine stopped it (RangeError"]);

    // The first 32 calls are gone, and their effect is in the memory that the rest starts from.
    let long = run("run long.rec --json").ends(1);
    long.assert_warns("has only the last 39 calls");
    assert_eq!(variables(&long.last_json())["before"], (100 + (70 << 20)).to_string());
}

fn damage_is_found() {
    let file = fs::read(kinds().join("calls.rec")).unwrap();
    let folder = folder_of(&[]);
    let open = |bytes: &[u8]| {
        fs::write(folder.path().join("a.rec"), bytes).unwrap();
        stackmark(kinds(), "run --json").arg(folder.path().join("a.rec")).run()
    };
    let mut flipped = file.clone();
    flipped[file.len() / 2] ^= 1;
    open(&flipped).assert_refuses("the recording is damaged");
    open(&file[..file.len() - 3]).assert_ends(1, &["is incomplete"]);
    open(&[&file[..16], &[2, 0, 0, 0]].concat()).assert_refuses("the recording has version 2");

    // With `Not(false)` in place of `Not(true)`, the replay gives another result than the tape has.
    let mut instance = Recording::read(&file).unwrap().instances.remove(0);
    instance.tape[6..14].fill(0);
    let mut writer = Writer::new(Vec::new()).unwrap();
    writer.record(&Header::Instance { name: instance.name, hash: instance.hash }, &[]).unwrap();
    writer.record(&Header::Calls { instance: 0, place: None }, &instance.tape).unwrap();
    writer.record(&Header::End, &[]).unwrap();
    assert!(open(&writer.finish()).ends(1).json_lines().iter().all(|line| line["replay"] == "diverged"));
}

fn jest_and_vitest_are_recorded_with_their_tests() {
    let runners = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recording/runners");
    let packages = installed_copy("runners", &runners, &[]).join("node_modules");
    let [jest, vitest] = ["jest/bin/jest.js", "vitest/vitest.mjs"].map(|it| packages.join(it).display().to_string());
    let settings = r#"{"rootDir": ".", "testMatch": ["**/*.spec.mjs"], "transform": {}}"#;
    let commands =
        [["--experimental-vm-modules", &jest, "--config", settings], [&vitest, "run", "--globals", "--pool=threads"]];
    for command in commands {
        record("suite.rec", &command)
            .assert_ends(1, &["Recorded 4 calls of 2 tests", "in Kinds.State.Share at Kinds.cs:51"]);
        // The recording holds its module, so it opens anywhere.
        let elsewhere = folder_of(&[]);
        fs::rename(kinds().join("suite.rec"), elsewhere.path().join("suite.rec")).unwrap();
        let lines = stackmark(elsewhere.path(), "run suite.rec --failed --json").run().succeeds().json_lines();
        assert_eq!(column(&lines, "test"), json!(["shares", "shares"]));
        assert_eq!(column(&lines, "test_stage"), json!(["set-up", "body"]));
        assert_eq!(variables(&lines[1])["before"], "102");
    }
}

fn a_killed_process_leaves_an_incomplete_recording() {
    let script = "
        const { State } = (await (await import('./host.mjs')).start()).Kinds;
        State.Add(1);
        await new Promise((resolve) => setTimeout(resolve, 100));
        State.Add(2);
        process.kill(process.pid, 'SIGKILL');";
    record("killed.rec", &["--input-type=module", "--eval", script]).assert_ends(137, &["killed.rec is incomplete"]);
    assert_eq!(run("run killed.rec --json").ends(1).json()["result"], json!(["101"]));
    record("none.rec", &["--eval", "0"]).assert_refuses("no C# library was called");
}

fn long_batches_arrive_whole_whichever_thread_writes_them() {
    // Node has one other thread here, and in the second half that is busy.
    let script = "
        const { State } = (await (await import('./host.mjs')).start()).Kinds;
        for (let round = 0; round < 40; round++) {
          if (round === 20) (await import('node:crypto')).pbkdf2('', '', 500_000, 8, 'sha256', () => {});
          State.Measure(new Uint8Array(300_000).fill(round));
        }
        process.exit();";
    let mut record = stackmark(kinds(), "record --out batches.rec --");
    record.arg(node_24().get_program()).args(["--input-type=module", "--eval", script]).env("UV_THREADPOOL_SIZE", "1");
    record.run().assert_ends(0, &["Recorded 40 calls"]);

    let recording = Recording::read(&fs::read(kinds().join("batches.rec")).unwrap()).unwrap();
    let mut round = 0;
    for event in tape::events(&recording.instances[0].tape) {
        if let Event::Value(Crossing::Block(bytes)) = event {
            assert!(bytes == vec![round; 300_000], "round {round}");
            round += 1;
        }
    }
    assert_eq!((round, recording.has_end), (40, true));
}

fn a_failure_in_chromium_is_downloaded_and_explained() {
    let folder = example();
    let run = |line: &str| stackmark(folder.path(), line).run();
    run("build Shop.csproj").succeeds();
    let visitor = "
        let shown = '';
        while (document.querySelector('#quote').disabled) await new Promise((resolve) => setTimeout(resolve, 20));
        for (const count of [3, 50]) {
          document.querySelector('[name=count]').value = count;
          document.querySelector('#quote').click();
          shown += document.querySelector('output').value + ';';
        }
        document.querySelector('#download:not([hidden])').click();";
    let shown = visit(folder.path(), visitor, "Shop.rec");
    assert_eq!(shown, "13.50 EUR;System.IndexOutOfRangeException: Index was outside the bounds of the array.;");

    let failure = run("run saved/Shop.rec --execution 2 --json").ends(1).json();
    assert_eq!(failure["backtrace"][0]["line"], 30);
    assert_eq!(variables(&failure), json!({ "count": "50", "dozens": "4" }));
    run("report saved/Shop.rec --out shop.html").succeeds();

    // Any other build is refused, and the source gives the right one again.
    run("build Shop.csproj -O0").succeeds();
    run("run saved/Shop.rec").assert_refuses("build/Shop.wasm is another build");
    run("run saved/Shop.rec --with build/Shop.wasm").assert_refuses("is another build");
    run("run saved/Shop.rec --with Shop.csproj").assert_ends(0, &["in Shop.Prices.Discount"]);
}
