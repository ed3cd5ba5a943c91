//! `--patch`. What it foretells is compared with what the sandbox does when the edited source is really run.

use std::fs;

use serde_json::{Value, json};
use stackmark_testbed::assert_snapshot;

use crate::bank::{self, Played};
use crate::project::{PROBE, Project, RECORDING, SOURCE, column, run};

#[track_caller]
fn edited(source: &str, old: &str, new: &str) -> String {
    assert!(source.contains(old), "{old}");
    source.replace(old, new)
}

/// The executions that happen, by what does not depend on addresses, which change with the code.
fn course(lines: &[Value]) -> Vec<String> {
    let mut course = Vec::new();
    for line in lines.iter().filter(|line| line["effect"] != "removed") {
        let actions = column(line["actions"].as_array().unwrap(), "fate");
        let [test, title, code, gas, result] = ["test", "title", "exit_code", "gas", "result"].map(|key| &line[key]);
        course.push(format!("{test} {title}: {code} after {gas}, {result} {actions}"));
    }
    course.sort();
    course
}

fn with_effect(lines: &[Value], effect: &str) -> Vec<Value> {
    lines.iter().filter(|line| line["effect"] == effect).cloned().collect()
}

#[cfg(unix)]
pub fn a_planted_bug_is_gone_with_the_mended_source() {
    const VAULT: &str = "contracts/vault.tolk";
    let (example, project) = (&crate::suites::example().project, Project::named("patched"));
    let files = ["package.json", "jest.config.json", "tsconfig.json", "wrappers/Vault.ts", "wrappers/Vault.compile.ts"];
    for name in files.into_iter().chain(["tests/deposit.spec.ts", "tests/withdraw.spec.ts"]) {
        project.write(name, fs::read(example.join(name)).unwrap());
    }
    std::os::unix::fs::symlink(example.join("node_modules"), project.path("node_modules")).unwrap();
    let mended = fs::read_to_string(example.join(VAULT)).unwrap();
    project.write(VAULT, edited(&mended, "sender == self.owner", "sender != self.owner"));
    project.run(&["record", "--", "npx", "jest"], 1);
    project.write(VAULT, &mended);

    let patched = |more: &[&str], status| project.run(&[&["run", RECORDING, "--patch", VAULT], more].concat(), status);
    assert_snapshot(&patched(&[], 1).stdout, "tests/recording/patched.txt");
    let owner = ["--failed", "--test", "pays the owner", "--json"];
    let lines = patched(&owner, 0).json_lines();
    assert_eq!(column(&lines, "effect"), json!(["same", "behaviour", "removed", "added"]));
    assert_eq!((&lines[1]["recorded"]["exit_code"], &lines[1]["exit_code"]), (&json!(101), &json!(0)));
    assert_eq!((&lines[3]["title"], &lines[3]["value"]), (&json!("owner: internal Payout"), &json!("3000000000")));
    assert_eq!((&lines[1]["test_status"], &lines[1]["replay"]), (&Value::Null, &json!("unchecked")));

    // The last test pays an address that the recorded run never reached.
    let stopped = patched(&["--json"], 1);
    stopped.assert_warns("the recording cannot tell all that the patch does to 1 execution");
    let is_whole = |line: &Value| line["test"] != "a withdrawal returns from an empty address";
    let foretold: Vec<_> = stopped.json_lines().into_iter().filter(is_whole).collect();
    let real: Vec<_> =
        run(example, &["run", RECORDING, "--json"], 0).json_lines().into_iter().filter(is_whole).collect();
    assert_eq!(course(&foretold), course(&real));

    // A number means the same execution with the patch as without.
    let [withdrawal, bounce] = [1, 2].map(|place| lines[place]["execution"].to_string());
    patched(&["--execution", &withdrawal], 0).assert_prints("done: send Payout with 3 TON to owner");
    patched(&["--execution", &bounce], 0).assert_prints("no longer happens");
    let traced = project.run(&["trace", RECORDING, "--patch", VAULT, "--execution", &withdrawal], 0);
    traced.assert_prints("payout.send(");
    project.assert_refuses(&["trace", RECORDING, "--patch", VAULT, "--execution", &bounce], "none of the selected");
    project.run(&["profile", RECORDING, "--patch", VAULT], 0).assert_warns("an account that the recording lacks");
}

/// The script goes back to a snapshot, which must also take back what the patch did in between.
pub fn later_messages_find_what_the_patch_did_before() {
    let source = edited(bank::source("bank.tolk"), "bank.totals.deposits += 1;", "bank.totals.deposits += 10;");
    let source = edited(&source, "msg.amount * settings.rate", "msg.amount * settings.rate + 3");
    let real = Played::with_bank(&source);

    let project = bank::TOLK.project();
    project.write("contracts/bank.tolk", source);
    project.write("contracts/types.tolk", bank::source("types.tolk"));
    let lines = project.run(&["run", RECORDING, "--patch", "contracts/bank.tolk", "--json"], 0).json_lines();
    assert_eq!(course(&lines), course(&real.lines));
    let totals = |lines: &[Value]| -> Vec<Value> {
        let changes = lines.iter().flat_map(|line| line["storage_changes"].as_array().unwrap());
        let is_total = |path: &str| path == "shares" || path.starts_with("totals.");
        changes.filter(|change| is_total(change["path"].as_str().unwrap())).cloned().collect()
    };
    assert_eq!(totals(&lines), totals(&real.lines));

    let last_deposit = &lines[bank::TOLK.number("bank: internal Deposit", 2) - 1];
    assert_eq!(
        last_deposit["storage_differences"][0],
        json!({"path": "totals.deposits", "before": "2", "after": "20"})
    );
    // It finds the storage different, and leaves it so.
    assert_eq!(lines[bank::TOLK.number("bank: internal Forward", 0) - 1]["storage_differences"], json!([]));
}

pub fn unchanged_code_differs_nowhere_and_a_library_is_patched_too() {
    let project = Project::recorded();
    let recorded = project.run(&["run", RECORDING, "--json"], 0).json_lines();
    let unchanged = project.run(&["run", RECORDING, "--patch", SOURCE], 0);
    assert_eq!(unchanged.stdout, format!("{} executions: no difference\n", recorded.len()));

    // Under another name, it is known by its get methods.
    let source = edited(PROBE, "return parameters();", "return 5;");
    project.write("copy.tolk", edited(&source, "throw 77", "throw 79"));
    let lines = project.run(&["run", RECORDING, "--patch", "copy.tolk", "--json"], 0).json_lines();
    let changed = with_effect(&lines, "behaviour");
    assert_eq!(column(&changed, "kind"), json!(["external", "get", "get"]));
    assert_eq!(column(&changed, "exit_code"), json!([79, 0, 0]));
    assert_eq!((&changed[2]["result"], &changed[2]["address"]), (&json!(["5"]), &recorded.last().unwrap()["address"]));
}

pub fn what_a_test_sets_by_hand_holds() {
    let project = Project::new();
    project.record("meddling");
    project.write(SOURCE, edited(PROBE, ".storeSlice(ownAddress());", ".storeSlice(ownAddress()).storeUint(1, 1);"));
    let lines = project.run(&["run", RECORDING, "--patch", SOURCE, "--json"], 1).json_lines();
    let [deployed, after_balance, after_storage] = &lines[..] else { panic!("{lines:?}") };
    assert_eq!(after_balance["balance"]["before"], "7000000000");
    let bits = |line: &Value, side: &str| line["storage_changes"][0][side].clone();
    assert_eq!(bits(after_balance, "before"), bits(deployed, "after"));
    assert_eq!((&deployed["gaps"], &after_balance["gaps"]), (&json!([]), &json!([])));
    assert!(after_storage["gaps"][0].as_str().unwrap().contains("changed from outside"));
}

pub fn a_patch_that_fits_no_code_is_refused_with_the_choices() {
    let project = bank::TOLK.project();
    project.write("other.tolk", "fun onInternalMessage(in: InMessage) { throw 123; }");
    let patch = ["run", RECORDING, "--patch", "other.tolk"];
    let refused = project.run(&patch, 2);
    refused.assert_warns("cannot tell which code other.tolk replaces");
    let share = bank::TOLK.titled("share: deploy, internal Credit", 0)["hash"].as_str().unwrap();
    refused.assert_warns(&format!("code {} (contracts/share.tolk)", &share[..8]));

    let lines = project.run(&[&patch[..], &["--replace", &share[..8], "--json"]].concat(), 0).json_lines();
    assert!(lines.iter().any(|line| line["exit_code"] == 123) && !with_effect(&lines, "added").is_empty());
    project.assert_refuses(&[&patch[..], &["--replace", "xyz"]].concat(), "not the start of one code's hash");
    let twice = ["--patch", "other.tolk", "--replace", share, "--replace", share];
    project.assert_refuses(&[&patch[..], &twice].concat(), "two patches replace");
    project.assert_refuses(&["run", "other.tolk", "--patch", "other.tolk"], "is a program");
}
