//! What is recorded, and how it replays.

use std::fs;

use serde_json::{Value, json};
use stackmark_testbed::Run;

use crate::project::{Project, RECORDING, SOURCE, assert_exact, assert_receipts, column, line_of};

fn listed(project: &Project) -> Vec<Value> {
    project.run(&["run", RECORDING, "--json"], 0).json_lines()
}

pub fn every_kind_of_execution_matches() {
    let project = Project::recorded();
    let mut lines = listed(&project);
    let gas = assert_exact(&lines);
    assert_eq!(assert_receipts(&project.path(RECORDING)), lines.iter().filter(|line| line["kind"] != "get").count());
    assert_eq!(project.run(&["profile", RECORDING, "--json"], 0).json()["total"], gas);

    lines.retain(|line| line["skipped"].is_null());
    let endings: Vec<_> = lines.iter().map(|line| (line["title"].as_str().unwrap(), &line["exit_code"])).collect();
    assert_eq!(
        json!(endings),
        json!([
            ["probe: deploy, internal", 0],
            ["probe: internal comment", 0],
            ["probe: external", 0],
            ["probe: external", 77],
            ["probe: internal 0x00000001", -14],
            ["probe: internal 0x00000002", 0],
            ["probe: internal 0x00000003", 0],
            ["probe: get world", 0],
            ["probe: deploy, internal", 0],
            ["probe: tick", 0],
            ["probe: tock", 78],
            ["probe: internal comment", 0],
            ["probe: get world", 0],
        ])
    );
    assert_eq!(lines[3]["backtrace"][0]["line"], line_of("refuses"));
    assert_eq!(lines[4]["backtrace"][0]["line"], line_of("starves"));
    assert_eq!(lines[4]["backtrace"][0]["file"], SOURCE);

    // The file needs neither the project nor Node.js.
    let elsewhere = Project::empty();
    elsewhere.write("copy", project.read(RECORDING));
    let ran = elsewhere.command(&["run", "copy", "--execution", "4"]).env("PATH", "").run();
    assert_eq!((ran.status, ran.stderr.as_str()), (Some(1), ""));
    ran.assert_prints("assert (body.loadUint(8) == 1) throw 77;");
}

pub fn actions_are_traced_to_their_lines() {
    let lines = listed(&Project::recorded());
    let titled = |title: &str| lines.iter().find(|line| line["title"] == title).unwrap();

    // The first action was skipped, so the only message is the second's.
    let sender = &titled("probe: internal 0x00000002")["execution"];
    let sent: Vec<_> = lines.iter().filter(|line| line["cause"] == *sender).cloned().collect();
    assert_eq!(column(&sent, "action"), json!([1]));

    let failure = &titled("probe: internal 0x00000003")["action_failure"];
    assert_eq!((&failure["code"], &failure["action"]), (&json!(37), &json!(1)));
    assert_eq!(
        column(failure["backtrace"].as_array().unwrap(), "line"),
        json!([line_of("queues"), line_of("overdraws")])
    );
}

/// The configuration asks for a version that the sandbox's emulator does not have, and so does not run.
pub fn a_mismatch_falls_back_on_the_official_log() {
    let project = Project::prebuilt();
    assert_eq!(project.record("outdated")["mismatches"], 5);
    let ran = project.run(&["run", RECORDING, "--json"], 1);
    let lines = ran.json_lines();
    assert_eq!(column(&lines, "replay"), json!(["exact", "logged", "diverged", "logged", "diverged", "logged"]));
    assert_eq!(column(&lines, "exit_code"), json!([0, 5, 5, 5, 5, 0]));
    assert_eq!(column(&lines, "gas"), column(&lines, "official_gas"));
    ran.assert_warns("execution 2 replays otherwise (exit code 9, officially 5");
    ran.assert_warns("the official log is cut: the emulator keeps only its last 32 MiB");
    ran.assert_warns("there is no official log");
    assert_eq!(lines[1]["backtrace"][0]["line"], line_of("fails"));
    assert_eq!((&lines[2]["backtrace"], &lines[5]["result"][0]), (&json!([]), &json!("5")));

    // A replay is counted before it is known to diverge, and must leave no trace.
    let profile = project.run(&["profile", RECORDING, "--json"], 0);
    profile.assert_warns("execution 2 is counted from its log");
    profile.assert_warns("execution 3 is left out");
    let trusted = lines.iter().filter(|line| line["replay"] != "diverged");
    assert_eq!(profile.json()["total"], trusted.map(|line| line["gas"].as_u64().unwrap()).sum::<u64>());

    // No check passes on the rest.
    let gap = "2 executions are left out, since their replays diverged";
    project.run(&["profile", RECORDING, "--execution", "1", "--save", "gas.json"], 0);
    project.run(&["profile", RECORDING, "--baseline", "gas.json", "--tolerance", "1000000000"], 1).assert_warns(gap);
    project.run(&["coverage", RECORDING, "--fail-under", "0"], 1).assert_warns(gap);
    project.run(&["verify", RECORDING], 1).assert_warns(gap);
    assert_eq!(project.run(&["coverage", RECORDING, "--json"], 0).json()["diverged"], 2);

    let steps = project.run(&["trace", RECORDING, "--execution", "6", "--json"], 0).json_lines();
    let caught = steps.iter().find(|step| step["line"] == line_of("is caught")).unwrap();
    assert_eq!(column(caught["variables"].as_array().unwrap(), "value"), lines[5]["result"]);
}

pub fn a_library_costs_a_jump_before_tvm_9() {
    let project = Project::prebuilt();
    project.record("library");
    let lines = listed(&project);
    assert_exact(&lines);
    assert_eq!(column(&lines, "gas"), json!([133, 23, 23]));
}

pub fn shards_are_numbered_through() {
    let project = Project::recorded();
    project.write("second.rec", project.read(RECORDING));
    let (one, both) = (listed(&project), project.run(&["run", RECORDING, "second.rec", "--json"], 0).json_lines());
    assert_eq!(column(&both, "execution"), (1..=2 * one.len()).collect::<Value>());
    let shifted = one.iter().map(|line| json!(line["cause"].as_u64().map(|cause| cause + one.len() as u64)));
    assert_eq!(column(&both[one.len()..], "cause"), shifted.collect::<Value>());
    assert_eq!(project.run(&["profile", RECORDING, "second.rec", "--json"], 0).json()["total"], 2 * assert_exact(&one));
    project.assert_refuses(&["run", RECORDING, "./stackmark.rec"], "given twice");
}

pub fn code_is_found_by_search_or_given_or_shown_as_assembly() {
    let project = Project::prebuilt();
    fs::rename(project.path("build"), project.path(".hidden")).unwrap();
    assert_eq!(project.record("saved")["maps"], 1, "the search compiles the source");

    fs::remove_file(project.path(SOURCE)).unwrap();
    let summary = project.record("saved");
    let hash = summary["unmatched"][0]["hash"].as_str().unwrap();
    assert_eq!((&summary["maps"], &summary["unmatched"][0]["executions"]), (&json!(0), &json!(2)));
    project.run(&["run", RECORDING], 0).assert_prints(&format!("no source for code {hash} (2 executions)"));
    let failed = project.run(&["run", RECORDING, "--execution", "2", "--json"], 1).json();
    assert_eq!(failed["assembly"].as_array().unwrap().last().unwrap()["instruction"], "ENDS");
    let steps = project.run(&["trace", RECORDING, "--execution", "2", "--json"], 1).json_lines();
    assert_eq!(failed["official_gas"], steps.iter().map(|step| step["gas"].as_u64().unwrap()).sum::<u64>());

    let given = project.run(&["run", RECORDING, "--execution", "2", "--with", ".hidden/probe.boc", "--json"], 1).json();
    assert_eq!(given["backtrace"][0]["line"], line_of("fails"));
    let command = ["record", "--json", "--with", ".hidden/probe.boc", "--", "node", "scenarios.cjs", "saved"];
    assert_eq!(project.run(&command, 0).json()["unmatched"], json!([]));
}

pub fn made_up_sources_get_a_map() {
    let project = Project::new();
    let mut record = project.command(&["record", "--", "node", "scenarios.cjs", "saved"]);
    record.env("MADE_UP", "// not on disk\n\n").run().succeeds();
    let place = &listed(&project)[1]["backtrace"][0];
    assert_eq!((&place["file"], &place["line"]), (&json!("probe.tolk"), &json!(line_of("fails") + 2)));
}

pub fn a_saved_transaction_runs_and_is_checked() {
    let project = Project::prebuilt();
    project.play(&["saved"]);
    let run = |file| project.run(&["run", file, "--with", "build/probe.boc", "--json"], 1).json();
    let (inputs, checked) = (run("inputs.json"), run("checked.json"));
    assert_eq!((&inputs["replay"], &checked["replay"]), (&json!("unchecked"), &json!("exact")));
    assert_eq!(inputs["backtrace"][0]["line"], line_of("fails"));
    assert_eq!(inputs["gas"], checked["official_gas"]);

    // Without the official transaction, the storage fee is our own reckoning.
    let balances = |file| {
        let steps = project.run(&["trace", file, "--with", "build/probe.boc", "--json"], 1).json_lines();
        let variables = steps.iter().flat_map(|step| step["variables"].as_array().unwrap());
        variables.filter(|variable| variable["name"] == "balance").map(|variable| variable["value"].clone()).next()
    };
    let balance: u64 = balances("checked.json").unwrap().as_str().unwrap().parse().unwrap();
    assert!((5_900_000_000..5_995_000_000).contains(&balance), "{balance}");
    assert_eq!(balances("inputs.json"), Some(json!(balance.to_string())));

    let mut saved: Value = serde_json::from_slice(&project.read("inputs.json")).unwrap();
    saved["message"] = json!("te6c");
    project.write("bad.json", saved.to_string());
    project.assert_refuses(&["run", "bad.json"], "`message`");
    project.write("bad.json", r#"{"acount": ""}"#);
    project.assert_refuses(&["run", "bad.json"], "unknown field `acount`");
}

pub fn a_bounce_that_the_compiler_handles_is_verified() {
    let project = Project::new();
    project.write(
        "contracts/deaf.tolk",
        "fun onInternalMessage(in: InMessage) { assert (in.valueCoins > 0 && in.body.isEmpty()) throw 9; }",
    );
    let script = r#"
        const { Address, Cell, contractAddress } = require("@ton/core");
        const { Blockchain, createShardAccount, internal } = require("@ton/sandbox");
        (async () => {
          const fsReadCallback = (name) => require("node:fs").readFileSync(name, "utf8");
          const entrypointFileName = "contracts/deaf.tolk";
          const built = await require("@ton/tolk-js").runTolkCompiler({ entrypointFileName, fsReadCallback });
          const init = { code: Cell.fromBase64(built.codeBoc64), data: Cell.EMPTY };
          const [chain, to] = [await Blockchain.create(), contractAddress(0, init)];
          await chain.setShardAccount(to, createShardAccount({ address: to, ...init, balance: 10n ** 9n }));
          const from = new Address(0, Buffer.alloc(32));
          for (const bounced of [true, false]) await chain.sendMessage(internal({ from, to, value: 10n ** 8n, bounced }));
        })();"#;
    project.write("deaf.cjs", script);
    project.run(&["record", "--", "node", "deaf.cjs"], 0);
    assert_eq!(project.run(&["verify", RECORDING, "--json"], 0).json()["twin"]["whole"], 2);
}
