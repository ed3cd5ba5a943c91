//! `build`, `run`, `trace`, `lookup`, `show` and `verify` on the examples, as a user meets them.
//!
//! What they print for people is kept in `expected/`. `STACKMARK_BLESS=1` rewrites it: read the difference.
#![cfg(feature = "ton")]

use std::fs;

use serde_json::{Value, json};
use stackmark_testbed::{Ran, Run, assert_snapshot, stackmark, workspace_root};

const WALLET: &str = "examples/jetton/wallet.tolk";

fn stackmark(command: &str, arguments: &[&str]) -> Ran {
    stackmark!().in_folder(workspace_root()).with_pinned_compilers().command([command]).args(arguments).run()
}

fn source(folder: &tempfile::TempDir, text: &str) -> String {
    let path = folder.path().join("a.tolk");
    fs::write(&path, text).unwrap();
    path.to_str().unwrap().to_owned()
}

#[test]
fn the_readme_command_names_the_failing_line() {
    let arguments = [WALLET, "--call", "simulateTransfer", "--", "100", "100"];
    assert_snapshot(&stackmark("run", &arguments).ends(1).stdout, "tests/expected/run.txt");

    let report = stackmark("run", &[&["--json"], &arguments[..]].concat()).ends(1).json();
    assert_eq!((&report["exit_code"], &report["failed_condition"]), (&json!(704), &json!("amount <= self.balance")));
    let frames = report["backtrace"].as_array().unwrap().iter();
    assert_eq!(
        frames
            .map(|it| json!([it["function"], it["file"], it["line"], it["column"], it["inlined"]]))
            .collect::<Value>(),
        json!([
            ["Wallet.debit", "examples/jetton/storage.tolk", 22, 5, true],
            ["Wallet.payForTransfer", "examples/jetton/fees.tolk", 19, 10, false],
            ["simulateTransfer", WALLET, 93, 12, false],
        ])
    );
}

#[test]
fn a_standard_exit_code_is_explained() {
    let report = stackmark("run", &["--json", "examples/cases/negative.tolk", "--", "-5"]).ends(1).json();
    assert_eq!((&report["exit_code"], &report["backtrace"][0]["line"]), (&json!(5), &json!(2)));
    assert!(report["meaning"].as_str().unwrap().contains("range"), "{report}");
}

#[test]
fn a_lazy_load_that_fails_is_not_a_failed_assertion() {
    // A transfer, with no storage to load the owner from.
    let printed = stackmark("run", &["--json", WALLET, "--body", "x{53540001}"]);
    printed.assert_warns("give one with --storage");
    let report = printed.ends(1).json();
    assert_eq!(
        json!([report["exit_code"], report["backtrace"][0]["line"], report["failed_condition"]]),
        json!([9, 22, null])
    );
}

#[test]
fn a_handler_has_no_result() {
    assert_eq!(stackmark("run", &["--json", WALLET]).ends(0).json()["result"], json!([]));
}

#[test]
fn a_handler_shows_its_message() {
    let report = stackmark("run", &["--json", WALLET, "--body", "x{FF}", "--value", "0.5ton"]).ends(1).json();
    let variables = report["backtrace"][0]["variables"].as_array().unwrap().iter().take(3);
    assert_eq!(
        variables.map(|it| json!([it["name"], it["value"]])).collect::<Value>(),
        json!([
            ["in.body", "x{FF}"],
            ["in.senderAddress", format!("0:{}", "22".repeat(32))],
            ["in.valueCoins", "500000000"]
        ])
    );
}

#[test]
fn a_get_method_reads_the_given_storage() {
    let report = stackmark("run", &["--json", WALLET, "--call", "balance", "--storage", "x{12A}"]).ends(0).json();
    assert_eq!(json!([report["exit_code"], report["result"], report["backtrace"]]), json!([0, ["42"], []]));
}

#[test]
fn a_runaway_stops_at_the_gas_limit() {
    let folder = tempfile::tempdir().unwrap();
    let file = source(
        &folder,
        "@noinline fun down(n: int): int {\n return down(n + 1) + 1;\n}\nfun main() { return down(0); }",
    );
    let printed = stackmark("run", &[&file, "--gas-limit", "50000"]).ends(1);
    assert!(
        printed.stdout.starts_with("exit code -14 (") && printed.stdout.contains("more calls"),
        "{}",
        printed.stdout
    );
}

#[test]
fn a_trace_never_shows_a_stale_value() {
    let arguments = ["examples/cases/folded.tolk", "--", "1", "2"];
    assert_snapshot(&stackmark("trace", &arguments).ends(0).stdout, "tests/expected/trace.txt");

    let steps = stackmark("trace", &[&["--json"], &arguments[..]].concat()).ends(0).json_lines();
    let x = |step: &Value| step["variables"].as_array().unwrap().iter().find(|it| it["name"] == "x").cloned();
    let shown = steps.iter().filter_map(|step| x(step).map(|x| json!([step["line"], x["value"], x["state"]])));
    assert_eq!(
        shown.take(4).collect::<Value>(),
        json!([[5, "3", "live"], [6, "3", "last-seen"], [7, "5", "live"], [8, "5", "live"]])
    );
    assert!(steps.iter().all(|step| step["depth"] == u32::from(step["function"] == "sink")));
}

#[test]
fn lookup_goes_both_ways_and_tells_twins_apart() {
    let lookup = |place: &str| {
        stackmark("lookup", &["--json", "examples/cases/twins.tolk", place]).ends(0).json()["matches"].take()
    };
    let [cc, dd] = ["twins.tolk:6", "twins.tolk:8"].map(|line| lookup(line)[0].take());
    assert_eq!(cc["address"], dd["address"]);
    assert_ne!(cc["position"], dd["position"]);
    let both = lookup(cc["address"].as_str().unwrap());
    let functions = both.as_array().unwrap().iter().map(|it| it["frames"][0]["function"].clone());
    assert_eq!(functions.collect::<Value>(), json!(["cc", "dd"]));

    stackmark("lookup", &[WALLET, "storage.tolk:20"]).assert_refuses("the next line that has some is 21");
    stackmark("lookup", &[WALLET, "nowhere.tolk:1"]).assert_refuses("has no file nowhere.tolk");
}

#[test]
fn show_puts_source_beside_instructions() {
    assert_snapshot(
        &stackmark("show", &[WALLET, "--function", "Wallet.payForTransfer"]).ends(0).stdout,
        "tests/expected/show.txt",
    );
}

#[test]
fn show_clips_text_that_is_wider_forwards_than_backwards() {
    let folder = tempfile::tempdir().unwrap();
    let file =
        source(&folder, &format!("fun main(x: int) {{ /* {} */ return x * 3; }}", "\u{2764}\u{fe0f}a".repeat(60)));
    stackmark("show", &[&file]).succeeds().assert_prints("x * 3");
}

#[test]
fn verify_reports_availability() {
    let verdict = stackmark("verify", &["--json", "examples/cases/hidden-caller.tolk", "--", "-1", "2"]).ends(0).json();
    assert_eq!(json!([verdict["wrong"], verdict["findings"], verdict["availability"]]), json!([0, [], 1.0]));
    assert!(stackmark("verify", &["--json", "--static", WALLET]).ends(0).json()["checked"].as_u64().unwrap() > 500);
}

#[test]
fn verify_names_a_value_that_is_withheld() {
    let folder = tempfile::tempdir().unwrap();
    let file = source(
        &folder,
        "fun main(given: int?) { return take(given!); }\n@noinline fun take(forced: int) { return forced; }",
    );
    let verdict = stackmark("verify", &["--json", &file, "--", "null"]).ends(0).json();
    let withheld = &verdict["withheld_values"][0];
    assert_eq!(
        json!([verdict["wrong"], withheld["message"], withheld["line"]]),
        json!([0, "`forced` holds no `int`", 2])
    );
}

#[test]
fn a_built_artifact_runs_only_with_its_own_map() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("with spaces");
    let build = |name| stackmark("build", &["--json", name, "--out", out.to_str().unwrap()]).ends(0).json();
    let (folded, twins) = (build("examples/cases/folded.tolk"), build("examples/cases/twins.tolk"));
    let [boc, map] = ["artifact", "map"].map(|key| folded[key].as_str().unwrap());
    let written: Value = serde_json::from_str(&fs::read_to_string(map).unwrap()).unwrap();
    assert_eq!(
        (&written["code_hash"], &written["files"][1]["path"]),
        (&folded["hash"], &json!("examples/cases/folded.tolk"))
    );
    assert_eq!(stackmark("run", &["--json", boc, "--", "70", "7"]).ends(1).json()["backtrace"][1]["line"], 5);

    // `x = 5` would keep its old value.
    let mut untrue = written;
    untrue["marks"].as_array_mut().unwrap().iter_mut().for_each(|mark| mark["assigns"] = json!([]));
    fs::write(map, untrue.to_string()).unwrap();
    assert!(stackmark("verify", &["--json", boc, "--", "1", "2"]).ends(1).json()["wrong"].as_u64().unwrap() > 0);

    fs::copy(twins["map"].as_str().unwrap(), map).unwrap();
    stackmark("run", &[boc, "--", "1", "2"]).assert_refuses("the map is for other code");
    fs::remove_file(map).unwrap();
    stackmark("verify", &["--static", boc]).assert_refuses("has no map");
    assert_eq!(stackmark("run", &["--json", boc, "--", "1", "2"]).ends(0).json()["result"], json!(["14"]));
    fs::write(boc, &fs::read(boc).unwrap()[..20]).unwrap();
    stackmark("run", &[boc]).assert_refuses("cut");
}

#[test]
fn bad_calls_are_refused_by_cause() {
    let call = |arguments: &[&str]| stackmark("run", &[&[WALLET, "--call"], arguments].concat());
    call(&["simulateTransfer", "--", "1"])
        .assert_refuses("takes 2 arguments (balance: coins, amount: coins), but 1 was given");
    call(&["simulateTransfer", "--", "1", "null"]).assert_refuses("`amount: coins`");
    call(&["nothing"]).assert_refuses("onInternalMessage, balance, owner, simulateTransfer");
    call(&["balance", "--body", "x{}"]).assert_refuses("for a message handler");
    stackmark("lookup", &["stackmark.rec", "a.tolk:1"]).assert_refuses("is a recording, and this takes one program");
    stackmark("run", &["Cargo.toml"]).assert_refuses("cannot tell what Cargo.toml is");
}
