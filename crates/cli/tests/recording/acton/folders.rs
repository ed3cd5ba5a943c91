//! Folders of saved traces.

use std::fs;

use serde_json::{Value, json};
use tycho_types::boc::Boc;

use super::{BoxOffice, RED_TEST, copy, inexact, set_age, write};

const DEFAULT_SEED: &str = "draw with the default seed";
const CHOSEN_SEED: &str = "draw with a chosen seed";
const SALES_REPORT: &str = "runs/plain/junit/TEST-sales.test.tolk.xml";
const REFUNDS_REPORT: &str = "runs/plain/junit/TEST-refunds.test.tolk.xml";

fn bundle(mode: &str, test: &str) -> String {
    format!("runs/{mode}/traces/test_{}_trace.json", test.replace(' ', "_"))
}

/// The hashes of the transactions that Acton saved in a mode, in order.
fn official_hashes(office: &BoxOffice, mode: &str) -> Vec<String> {
    let mut hashes = Vec::new();
    for entry in fs::read_dir(office.path(&format!("runs/{mode}/traces"))).unwrap().map(Result::unwrap) {
        let Ok(bytes) = fs::read(entry.path()) else { continue };
        let bundle: Value = serde_json::from_slice(&bytes).unwrap();
        for chain in bundle["traces"].as_array().unwrap() {
            for saved in chain["transactions"].as_array().unwrap() {
                let transaction = Boc::decode_base64(saved["raw_transaction"].as_str().unwrap()).unwrap();
                hashes.push(transaction.repr_hash().to_string());
            }
        }
    }
    hashes.sort();
    hashes
}

pub fn every_mode_replays_and_shows_the_bug(office: &BoxOffice) {
    for (mode, expected) in [
        ("plain", vec![(DEFAULT_SEED, "code-only"), (CHOSEN_SEED, "code-only")]),
        ("coverage", vec![(CHOSEN_SEED, "logged")]),
        ("backtrace", vec![(CHOSEN_SEED, "logged")]),
        ("verbose", vec![]),
    ] {
        let lines = office.run(&format!("run runs/{mode}/traces --json"), 0).json_lines();
        assert_eq!(inexact(&lines), expected, "{mode}");
        let mut hashes: Vec<_> = lines.iter().map(|line| line["transaction_hash"].as_str().unwrap()).collect();
        hashes.sort_unstable();
        assert_eq!(hashes, official_hashes(office, mode), "{mode}");
        for draw in lines.iter().filter(|line| line["title"] == "BoxOffice: internal Draw") {
            let is_known = mode == "verbose" || draw["test"] == CHOSEN_SEED;
            assert!(!is_known || draw["storage_changes"][0]["after"] == "3", "{draw}");
        }
        if mode == "verbose" {
            continue;
        }

        let red: Vec<_> = lines.iter().filter(|line| line["test_status"] == "failed").collect();
        assert!(red.iter().all(|line| line["test"] == RED_TEST && line["test_file"] == "tests/refunds.test.tolk"));
        let shown = office.run(&format!("run runs/{mode} --execution {}", red[7]["execution"]), 1);
        shown.assert_ends(1, &["FAILED at line 33", "#1 OfficeStorage.bookRefund", "takings: coins = -50000000"]);
        let bounce = lines.iter().find(|line| line["exit_code"] == 420).unwrap();
        let shown = office.run(&format!("run runs/{mode} --execution {}", bounce["execution"]), 1);
        shown.assert_ends(1, &["contracts/Ticket.tolk:45", "used: bool = true"]);
    }
    // A twin would draw another number than the logged run did.
    let verdict = office.run("verify runs/coverage --json", 1).json();
    assert!(verdict["twin"]["without_twin"] == 1 && verdict["twin"]["unmatched"] == 0, "{verdict}");
    assert!(verdict["wrong"] == 0 && verdict["availability"].as_f64().unwrap() > 0.9, "{verdict}");
}

pub fn getters_are_in_no_figure(office: &BoxOffice) {
    for mode in ["plain", "coverage"] {
        let ran = office.run(&format!("coverage runs/{mode} --fail-under branches=65 --json"), 0);
        ran.assert_warns("Acton has not saved 4 chains");
        let summary = &ran.json()["summary"];
        assert_eq!(summary["branches"], json!({ "covered": 32, "total": 49, "unobserved": 4 }), "{mode}");
        let functions = json!({ "covered": 9, "total": 9, "unobserved": 5, "unplaced": 1 });
        assert_eq!(summary["functions"], functions, "{mode}");
    }
    let table = office.run("coverage runs/plain --lcov lcov.info", 0);
    table.assert_prints("not observed in contracts/Ticket.tolk, and in no figure: lines 55-57; function isUsed");
    table.assert_warns("LCOV leaves out what is not observed in contracts/BoxOffice.tolk: lines 102-123");
    assert!(!fs::read_to_string(office.path("lcov.info")).unwrap().contains("seatsLeft"));
    office.run("coverage runs/plain --line BoxOffice.tolk:120", 0).assert_prints("not observed");
}

pub fn a_seed_that_fits_by_luck_is_not_exact(office: &BoxOffice) {
    // Once the test may choose a seed, the logged one could be stale, though it gives the official hash.
    office.edit("tests/support/world.tolk", "testing.setNow(OPENS_AT);", "testing.setRandomSeed(1);");
    let verbose = office.run("run runs/verbose --json", 0).json_lines();
    assert_eq!(inexact(&verbose), [(DEFAULT_SEED, "code-only")]);
    // A log with stacks settles it.
    let logged = office.run("run runs/coverage --test default --json", 0).json_lines();
    assert_eq!(inexact(&logged), []);

    // Under a wrong seed, the drawn number is taken from the log.
    let name = bundle("coverage", DEFAULT_SEED);
    let text = fs::read_to_string(office.path(&name)).unwrap();
    let seed = &text.split_once("block random seed set to ").unwrap().1[..64];
    let mut replays = Vec::new();
    for wrong in 1..=6 {
        write(&office.path(&name), text.replace(seed, &format!("{wrong:064}")));
        let draw = office.run("run runs/coverage --test default --json", 0).json_lines().pop().unwrap();
        replays.push((draw["replay"].clone(), draw["storage_changes"].clone()));
    }
    assert!(replays.iter().any(|(replay, _)| replay == "logged"));
    assert!(replays.iter().all(|(_, changes)| *changes == logged.last().unwrap()["storage_changes"]));
}

/// Puts the chains of the plain bundle of `first` before those of `second`, as if both had the second's name.
fn merge(office: &BoxOffice, first: &str, second: &str) {
    let mut merged = office.json(&bundle("plain", second));
    let earlier = office.json(&bundle("plain", first))["traces"].as_array().unwrap().clone();
    merged["traces"].as_array_mut().unwrap().splice(..0, earlier);
    write(&office.path(&bundle("plain", second)), merged.to_string());
    fs::remove_file(office.path(&bundle("plain", first))).unwrap();
}

/// How many executions each test with this name has, by file and status.
fn shares(office: &BoxOffice, name: &str) -> Vec<(String, usize)> {
    let lines = office.run("run runs/plain --json", 0).json_lines();
    let own: Vec<_> = lines.iter().filter(|line| line["test"] == name).collect();
    let key = |line: &Value| format!("{} {}", line["test_file"].as_str().unwrap(), line["test_status"]);
    own.chunk_by(|a, b| key(a) == key(b)).map(|lines| (key(lines[0]), lines.len())).collect()
}

pub fn merged_tests_are_taken_apart(office: &BoxOffice) {
    let (name, share) = ("no sale after closing", |key: &str, count| (key.to_owned(), count));
    merge(office, RED_TEST, name);
    // With no namesake in the report, they are the runs of a fuzz test.
    assert_eq!(shares(office, name), [share("tests/sales.test.tolk \"passed\"", 13)]);
    office.run("run runs/plain --test closing", 0).assert_prints("attempt 2");

    office.edit(REFUNDS_REPORT, RED_TEST, name);
    let apart = [share("tests/refunds.test.tolk \"failed\"", 8), share("tests/sales.test.tolk \"passed\"", 5)];
    assert_eq!(shares(office, name), apart);

    // Three runs of two tests could be shared out in two ways.
    merge(office, "too little money is refused", name);
    assert_eq!(shares(office, name), [share("tests/refunds.test.tolk or tests/sales.test.tolk null", 18)]);
    office.run("run runs/plain", 0).assert_warns("Acton has merged their traces past telling apart");

    fs::remove_dir_all(office.path("runs/plain/junit")).unwrap();
    assert_eq!(shares(office, name), [share("(unknown file) null", 13), share("tests/sales.test.tolk null", 5)]);
    office.run("run runs/plain --failed", 2).assert_refuses("keep Acton's JUnit report beside its traces");
}

pub fn files_of_other_runs_are_not_believed(office: &BoxOffice) {
    let age = |name: &str, hours| set_age(&office.path(name), hours);
    office.edit(SALES_REPORT, "test no sale after closing", "test no sale at night");
    age(&bundle("plain", "buying deploys a ticket"), 1);
    let ran = office.run("run runs/plain --json", 0);
    ran.assert_warns("2 traces of an earlier run");
    assert_eq!(ran.json_lines().len(), 67 - 5 - 6);

    age(SALES_REPORT, 2);
    age(REFUNDS_REPORT, 2);
    let ran = office.run("run runs/plain --json", 0);
    ran.assert_warns("the JUnit report is of another run");
    assert!(ran.json_lines().iter().all(|line| line["test_status"].is_null()));
}

pub fn what_is_lost_or_damaged_is_named(office: &BoxOffice) {
    office.edit("contracts/Ticket.tolk", "0.01", "0.02");
    office.run("run runs/plain", 0).assert_warns("contracts/Ticket.tolk does not give the code that ran");
    fs::remove_dir_all(office.path("gen")).unwrap();
    office.run("run runs/plain", 0).assert_warns("no map for BoxOffice: gen/Ticket.code.tolk has not been generated");
    copy(&office.shared.join("gen"), &office.path("gen"));

    // The names of these two give one file.
    office.edit(REFUNDS_REPORT, RED_TEST, "no/sale after closing");
    fs::remove_file(office.path(&bundle("plain", RED_TEST))).unwrap();
    office.run("coverage runs/plain --fail-under 1", 1).assert_warns("in one file, so the first is lost");

    let name = bundle("plain", CHOSEN_SEED);
    office.edit(&name, "\"shard_account\":\"te6", "\"shard_account\":\"xe6");
    office.run("run runs/plain", 2).assert_refuses("chosen_seed_trace.json: cannot read a `shard_account`");
    fs::write(office.path(&name), "{\"name\":").unwrap();
    office.run("run runs/plain", 2).assert_refuses("chosen_seed_trace.json is not a trace as Acton saves it");
}
