//! Saved transactions with an input wrong or missing, and calls under other configurations.

use serde_json::{Value, json};
use stackmark_testbed::{Ran, Run};
use stackmark_tvm_run::Config;
use tycho_types::boc::Boc;
use tycho_types::cell::{Cell, CellBuilder};
use tycho_types::dict::Dict;
use tycho_types::models::{GasLimitsPrices, Transaction};

use crate::project::Project;

/// Writes a saved transaction with some keys changed, where null removes one.
fn write_changed(project: &Project, name: &str, changes: &Value) {
    let mut saved: Value = serde_json::from_slice(&project.read(&format!("{name}.json"))).unwrap();
    let keys = saved.as_object_mut().unwrap();
    keys.extend(changes.as_object().unwrap().clone());
    keys.retain(|_, value| !value.is_null());
    project.write("changed.json", saved.to_string());
}

fn run(project: &Project, name: &str, changes: Value) -> Ran {
    write_changed(project, name, &changes);
    project.command(&["run", "changed.json", "--json"]).run()
}

fn key(project: &Project, name: &str, key: &str) -> String {
    let saved: Value = serde_json::from_slice(&project.read(&format!("{name}.json"))).unwrap();
    saved[key].as_str().unwrap().to_owned()
}

fn message_of(project: &Project, name: &str) -> String {
    let transaction = Boc::decode_base64(key(project, name, "transaction")).unwrap();
    Boc::encode_base64(transaction.parse::<Transaction>().unwrap().in_msg.unwrap())
}

/// Today's configuration with one parameter changed or removed.
fn config_with(number: i32, parameter: Option<Cell>) -> String {
    let mut parameters = Dict::<i32, Cell>::from_raw(Some(Config::mainnet().root().clone()));
    match parameter {
        Some(parameter) => _ = parameters.set(number, parameter).unwrap(),
        None => _ = parameters.remove(number).unwrap(),
    }
    Boc::encode_base64(parameters.into_root().unwrap())
}

pub fn each_wrong_or_missing_input_is_named() {
    let project = Project::prebuilt();
    project.play(&["inputs"]);
    for (name, exit_code) in [("sends", 0), ("tock", 78), ("reads", 321)] {
        let ran = run(&project, name, json!({}));
        assert_eq!((&ran.json()["replay"], &ran.json()["exit_code"]), (&json!("exact"), &json!(exit_code)), "{name}");
    }

    let after = String::from_utf8(project.read("sends.after")).unwrap();
    for (name, changes, cause) in [
        ("sends", json!({ "account": after }), "the account is as the transaction left it"),
        ("sends", json!({ "account": key(&project, "reads", "account") }), "the account is of another address"),
        ("sends", json!({ "message": message_of(&project, "reads") }), "the message is not the one"),
        ("sends", json!({ "now": 1_800_100_000 }), "the time is 1800100000, officially"),
        ("sends", json!({ "config": config_with(1, Some(Cell::default())) }), "the configuration is not the one"),
        ("sends", json!({ "randomSeed": null }), "the seed is missing"),
        ("sends", json!({ "randomSeed": "02".repeat(32) }), "the seed may be wrong"),
        ("reads", json!({ "libs": null }), "is missing: give it with --library"),
        ("reads", json!({ "prevBlocksInfo": null }), "the previous blocks are missing"),
        ("tock", json!({ "tickTock": "tick" }), "the transaction is a tock"),
    ] {
        let ran = run(&project, name, changes);
        assert_eq!((ran.status, &ran.json()["replay"]), (Some(1), &json!("diverged")), "{cause}");
        ran.assert_warns(cause);
    }

    // The sandbox has mainnet's prices of early 2026, which need not be given.
    let ran = run(&project, "sends", json!({ "config": null }));
    assert_eq!(ran.json()["replay"], "exact");
    ran.assert_warns("the earlier one of mainnet that gives its outcome, at version 12");

    let blocks = json!([[], ["-1", "9223372036854775808", 99, "1", "2"]]);
    let unchecked = json!({ "transaction": null, "now": 1_800_100_000, "message": message_of(&project, "reads") });
    write_changed(&project, "reads", &unchecked);
    project.write("unchecked.json", project.read("changed.json"));
    assert_eq!(
        run(&project, "unchecked", json!({ "prevBlocksInfo": null, "prevBlocks": blocks })).json()["exit_code"],
        99
    );
    run(&project, "unchecked", json!({ "prevBlocksInfo": null })).assert_warns("the previous blocks are missing");
    let newer = Boc::encode_base64(Config::mainnet().at_version(16).unwrap().root());
    let ran = run(&project, "unchecked", json!({ "config": newer }));
    assert_eq!((&ran.json()["replay"], &ran.json()["exit_code"]), (&json!("unchecked"), &json!(321)));
    ran.assert_warns("asks for global version 16, which runs as 15");

    let tick = json!({ "transaction": null, "now": 1_800_100_000, "tickTock": "tick", "randomSeed": null });
    let ran = run(&project, "tock", tick);
    assert_eq!((&ran.json()["kind"], &ran.json()["exit_code"]), (&json!("tick"), &json!(0)));
    ran.assert_warns("the seed is missing");
}

pub fn what_cannot_run_is_refused_with_its_cause() {
    let project = Project::prebuilt();
    project.play(&["inputs"]);
    let unchecked = json!({ "transaction": null, "now": 1_800_100_000, "message": message_of(&project, "sends") });
    write_changed(&project, "sends", &unchecked);
    project.write("unchecked.json", project.read("changed.json"));

    let free_gas = GasLimitsPrices { gas_price: 0, gas_limit: 1 << 50, ..Config::mainnet().gas_prices(false).unwrap() };
    let free_gas = CellBuilder::build_from(free_gas).unwrap();
    for (changes, cause) in [
        (json!({ "config": config_with(21, None) }), "lacks parameter 21, the basechain's prices of gas"),
        (json!({ "config": config_with(25, None) }), "lacks parameter 25"),
        (json!({ "config": config_with(43, Some(Cell::default())) }), "parameter 43 of the configuration"),
        (json!({ "config": key(&project, "sends", "transaction") }), "configuration"),
        (json!({ "config": config_with(21, Some(free_gas)) }), "past the limit of 1000000000 for a replay"),
        (json!({ "account": key(&project, "reads", "account") }), "and the message is for 0:"),
        (json!({ "now": 1_700_000_000 }), "which is after the transaction's time"),
        (json!({ "tickTock": "tick" }), "a tick or a tock has no `message`"),
        (json!({ "prevBlocks": { "lastMcBlocks": [] } }), "`prevKeyBlock` is missing"),
    ] {
        run(&project, "unchecked", changes).assert_refuses(cause);
    }
}

pub fn a_call_runs_under_mainnet_or_the_given_configuration() {
    let project = Project::empty();
    // The fee for 10,000 gas, and whether 2 to the power of -1 is NaN, as it is from version 13.
    project.write("fee.fif", "<{ DROP 10000 PUSHINT 0 PUSHINT GETGASFEE -1 PUSHINT QPOW2 ISNAN }>c");
    project.run(&["asm", "fee.fif", "--out", "fee.boc"], 0);
    let call = |config: Option<Config>| {
        let mut arguments = vec!["run", "fee.boc", "--call", "7", "--json"];
        if let Some(config) = config {
            project.write("config.boc", Boc::encode(config.root()));
            arguments.extend(["--config", "@config.boc"]);
        }
        project.command(&arguments).run()
    };
    assert_eq!(call(None).json()["result"], json!(["666668", "-1"]));
    assert_eq!(call(Config::early_2026().at_version(13).ok()).json()["result"], json!(["4000000", "-1"]));
    assert_eq!(call(Some(Config::early_2026())).json()["exit_code"], 5);
    assert_eq!(call(Config::mainnet().at_version(5).ok()).json()["exit_code"], 6);
    call(Config::mainnet().at_version(99).ok()).assert_warns("asks for global version 99, which runs as 15");
    call(Some(Config::new(Cell::default())))
        .assert_refuses("--config: the configuration is not the root of a dictionary");
    let without_version = Config::new(Boc::decode_base64(config_with(8, None)).unwrap());
    call(Some(without_version)).assert_refuses("lacks parameter 8");
}
