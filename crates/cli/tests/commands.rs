//! `build`, `run`, `trace`, `lookup`, `show` and `verify` on the examples, as a user meets them.
//!
//! What they print for people is kept in `expected/`. `STACKMARK_BLESS=1` rewrites it: read the difference.
#![cfg(feature = "ton")]

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use stackmark_testbed::{node_packages, workspace_root};

const WALLET: &str = "examples/jetton/wallet.tolk";

struct Printed {
    status: i32,
    stdout: String,
    stderr: String,
}

fn stackmark(command: &str, arguments: &[&str]) -> Printed {
    let mut stackmark = Command::new(env!("CARGO_BIN_EXE_stackmark"));
    stackmark
        .current_dir(workspace_root())
        .env("STACKMARK_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    let output = stackmark.arg(command).arg("--compiler").arg(node_packages()).args(arguments).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Printed { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

impl Printed {
    fn json_lines(&self, status: i32) -> Vec<Value> {
        assert_eq!(self.status, status, "{}", self.stderr);
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn json(&self, status: i32) -> Value {
        self.json_lines(status).remove(0)
    }

    fn assert_is(&self, status: i32, name: &str) {
        assert_eq!(self.status, status, "{}", self.stderr);
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/expected").join(name);
        if std::env::var_os("STACKMARK_BLESS").is_some() {
            fs::write(&path, &self.stdout).unwrap();
        }
        assert_eq!(self.stdout, fs::read_to_string(path).unwrap());
    }

    fn assert_refuses(&self, cause: &str) {
        assert_eq!((self.status, self.stdout.as_str()), (2, ""), "{}", self.stderr);
        assert!(self.stderr.contains(cause) && self.stderr.matches("error: ").count() == 1, "{}", self.stderr);
    }
}

fn source(folder: &tempfile::TempDir, text: &str) -> String {
    let path = folder.path().join("a.tolk");
    fs::write(&path, text).unwrap();
    path.to_str().unwrap().to_owned()
}

#[test]
fn the_readme_command_names_the_failing_line() {
    let arguments = [WALLET, "--call", "simulateTransfer", "--", "100", "100"];
    stackmark("run", &arguments).assert_is(1, "run.txt");

    let report = stackmark("run", &[&["--json"], &arguments[..]].concat()).json(1);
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
    let report = stackmark("run", &["--json", "examples/cases/negative.tolk", "--", "-5"]).json(1);
    assert_eq!((&report["exit_code"], &report["backtrace"][0]["line"]), (&json!(5), &json!(2)));
    assert!(report["meaning"].as_str().unwrap().contains("range"), "{report}");
}

#[test]
fn a_lazy_load_that_fails_is_not_a_failed_assertion() {
    // A transfer, with no storage to load the owner from.
    let printed = stackmark("run", &["--json", WALLET, "--body", "x{53540001}"]);
    assert!(printed.stderr.contains("give one with --storage"), "{}", printed.stderr);
    let report = printed.json(1);
    assert_eq!(
        json!([report["exit_code"], report["backtrace"][0]["line"], report["failed_condition"]]),
        json!([9, 22, null])
    );
}

#[test]
fn a_handler_has_no_result() {
    assert_eq!(stackmark("run", &["--json", WALLET]).json(0)["result"], json!([]));
}

#[test]
fn a_handler_shows_its_message() {
    let report = stackmark("run", &["--json", WALLET, "--body", "x{FF}", "--value", "0.5ton"]).json(1);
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
    let report = stackmark("run", &["--json", WALLET, "--call", "balance", "--storage", "x{12A}"]).json(0);
    assert_eq!(json!([report["exit_code"], report["result"], report["backtrace"]]), json!([0, ["42"], []]));
}

#[test]
fn a_runaway_stops_at_the_gas_limit() {
    let folder = tempfile::tempdir().unwrap();
    let file = source(
        &folder,
        "@noinline fun down(n: int): int {\n return down(n + 1) + 1;\n}\nfun main() { return down(0); }",
    );
    let printed = stackmark("run", &[&file, "--gas-limit", "50000"]);
    assert_eq!(printed.status, 1);
    assert!(
        printed.stdout.starts_with("exit code -14 (") && printed.stdout.contains("more calls"),
        "{}",
        printed.stdout
    );
}

#[test]
fn a_trace_never_shows_a_stale_value() {
    let arguments = ["examples/cases/folded.tolk", "--", "1", "2"];
    stackmark("trace", &arguments).assert_is(0, "trace.txt");

    let steps = stackmark("trace", &[&["--json"], &arguments[..]].concat()).json_lines(0);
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
    let lookup =
        |place: &str| stackmark("lookup", &["--json", "examples/cases/twins.tolk", place]).json(0)["matches"].take();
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
    stackmark("show", &[WALLET, "--function", "Wallet.payForTransfer"]).assert_is(0, "show.txt");
}

#[test]
fn show_clips_text_that_is_wider_forwards_than_backwards() {
    let folder = tempfile::tempdir().unwrap();
    let file =
        source(&folder, &format!("fun main(x: int) {{ /* {} */ return x * 3; }}", "\u{2764}\u{fe0f}a".repeat(60)));
    let printed = stackmark("show", &[&file]);
    assert!(printed.status == 0 && printed.stdout.contains("x * 3"), "{}", printed.stderr);
}

#[test]
fn verify_reports_availability() {
    let verdict = stackmark("verify", &["--json", "examples/cases/hidden-caller.tolk", "--", "-1", "2"]).json(0);
    assert_eq!(json!([verdict["wrong"], verdict["findings"], verdict["availability"]]), json!([0, [], 1.0]));
    assert!(stackmark("verify", &["--json", "--static", WALLET]).json(0)["checked"].as_u64().unwrap() > 500);
}

#[test]
fn verify_names_a_value_that_is_withheld() {
    let folder = tempfile::tempdir().unwrap();
    let file = source(
        &folder,
        "fun main(given: int?) { return take(given!); }\n@noinline fun take(forced: int) { return forced; }",
    );
    let verdict = stackmark("verify", &["--json", &file, "--", "null"]).json(0);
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
    let build = |name| stackmark("build", &["--json", name, "--out", out.to_str().unwrap()]).json(0);
    let (folded, twins) = (build("examples/cases/folded.tolk"), build("examples/cases/twins.tolk"));
    let [boc, map] = ["artifact", "map"].map(|key| folded[key].as_str().unwrap());
    let written: Value = serde_json::from_str(&fs::read_to_string(map).unwrap()).unwrap();
    assert_eq!(
        (&written["code_hash"], &written["files"][1]["path"]),
        (&folded["hash"], &json!("examples/cases/folded.tolk"))
    );
    assert_eq!(stackmark("run", &["--json", boc, "--", "70", "7"]).json(1)["backtrace"][1]["line"], 5);

    // `x = 5` would keep its old value.
    let mut untrue = written;
    untrue["marks"].as_array_mut().unwrap().iter_mut().for_each(|mark| mark["assigns"] = json!([]));
    fs::write(map, untrue.to_string()).unwrap();
    assert!(stackmark("verify", &["--json", boc, "--", "1", "2"]).json(1)["wrong"].as_u64().unwrap() > 0);

    fs::copy(twins["map"].as_str().unwrap(), map).unwrap();
    stackmark("run", &[boc, "--", "1", "2"]).assert_refuses("the map is for other code");
    fs::remove_file(map).unwrap();
    stackmark("show", &[boc]).assert_refuses("has no map");
    assert_eq!(stackmark("run", &["--json", boc, "--", "1", "2"]).json(0)["result"], json!(["14"]));
    fs::write(boc, &fs::read(boc).unwrap()[..20]).unwrap();
    stackmark("run", &[boc]).assert_refuses("cut");
}

#[test]
fn bad_calls_are_refused_by_cause() {
    let call = |arguments: &[&str]| stackmark("run", &[&[WALLET, "--call"], arguments].concat());
    call(&["simulateTransfer", "--", "1"])
        .assert_refuses("takes 2 arguments (balance: coins, amount: coins), but 1 was given");
    call(&["simulateTransfer", "--", "1", "null"]).assert_refuses("`amount: coins`");
    call(&["feeFor"]).assert_refuses("is inlined everywhere");
    call(&["nothing"]).assert_refuses("onInternalMessage, balance, owner, simulateTransfer");
    call(&["balance", "--body", "x{}"]).assert_refuses("for a message handler");
    stackmark("show", &["stackmark.rec"]).assert_refuses("is a recording, and this takes one program");
    stackmark("run", &["Cargo.toml"]).assert_refuses("cannot tell what Cargo.toml is");
}
