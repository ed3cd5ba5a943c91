//! `record`, with a stand-in for `acton` that writes what the real one wrote.

use std::fs;
use std::process::Command;

use serde_json::json;
use stackmark_testbed::Run;

use super::{BoxOffice, RED_TEST, copy, inexact, write_acton};

/// `record` of `acton ARGUMENTS`, which plays back a mode.
fn record(office: &BoxOffice, arguments: &str, mode: &str, status: i32) -> Command {
    write_acton(&office.path("bin"), &office.shared);
    let mut command = office.command(&format!("record -- acton {arguments}"));
    command.env("SAVED", office.path(&format!("runs/{mode}"))).env("STATUS", status.to_string());
    command.env("ARGUMENTS", office.path("arguments"));
    command
}

/// What Acton was given, but for our two folders.
fn arguments(office: &BoxOffice) -> String {
    let words = fs::read_to_string(office.path("arguments")).unwrap();
    let is_ours = |word: &str| word.starts_with("--save-test-trace=/") || word.starts_with("--junit-path=/");
    words.lines().filter(|word| !is_ours(word)).collect::<Vec<_>>().join(" ")
}

pub fn the_command_keeps_its_output_and_status(office: &BoxOffice) {
    copy(&office.path("runs/plain/traces"), &office.path("build/traces"));
    let ran = record(office, "--color never test tests -f seed", "backtrace", 1).run().ends(1);
    assert_eq!(ran.stdout, fs::read_to_string(office.path("runs/backtrace/console.txt")).unwrap());
    let added = "--junit-merge --reporter console,junit --backtrace full";
    assert_eq!(arguments(office), format!("--color never test {added} tests -f seed"));
    for text in ["Recorded 26 transactions", "2 contracts with source", RED_TEST, "in OfficeStorage.bookRefund"] {
        ran.assert_warns(text);
    }
    assert!(!office.path("test-results").exists());

    // The recording needs neither the project nor Acton any more.
    for part in ["contracts", "tests", "bin"] {
        fs::remove_dir_all(office.path(part)).unwrap();
    }
    let lines = office.run("run stackmark.rec --json", 0).json_lines();
    assert_eq!((lines.len(), inexact(&lines)), (26, vec![("draw with a chosen seed", "logged")]));
    let last = office.run("run stackmark.rec --failed --json", 0).last_json();
    office.run(&format!("run stackmark.rec --execution {}", last["execution"]), 1).assert_prints("= -50000000");
    assert_eq!(office.run("coverage stackmark.rec --json", 0).json()["summary"]["branches"]["unobserved"], 4);
}

pub fn the_users_reports_and_traces_are_kept(office: &BoxOffice) {
    let settings = "[test]\nreporter = [\"dot\", \"junit\"]\njunit-path = \"ci\"\n\n[import-mappings]";
    office.edit("Acton.toml", "[import-mappings]", settings);
    copy(&office.path("runs/plain/traces"), &office.path("mine"));
    // Paths start at the project's root, whatever the current folder.
    let mut command = record(office, "test --save-test-trace mine --backtrace=full", "verbose", 0);
    command.current_dir(office.path("tests")).run().succeeds().assert_warns("Recorded 16 transactions");
    assert_eq!(arguments(office), "test --reporter dot,junit --backtrace=full");
    for (own, saved) in [
        ("ci/TEST-sales.test.tolk.xml", "junit/TEST-sales.test.tolk.xml"),
        ("mine/test_draw_with_the_default_seed_trace.json", "traces/test_draw_with_the_default_seed_trace.json"),
    ] {
        assert_eq!(fs::read(office.path(own)).unwrap(), fs::read(office.path("runs/verbose").join(saved)).unwrap());
    }

    record(office, "test --reporter teamcity --reporter=dot --save-test-trace", "verbose", 0).run().succeeds();
    assert_eq!(arguments(office), "test --junit-merge --reporter teamcity,dot,junit --backtrace full");
    assert!(office.path("build/traces/contracts/Ticket.json").is_file());
}

pub fn a_failure_outside_the_report_is_kept(office: &BoxOffice) {
    let ran = record(office, "test", "verbose", 1).run().ends(1);
    ran.assert_warns("1 failure outside any test");
    office.run("run stackmark.rec --failed", 0).assert_prints("a test file may not compile");

    let earlier = fs::read(office.path("stackmark.rec")).unwrap();
    record(office, "test --mutate", "verbose", 0).run().assert_refuses("--mutate");
    let bundle = office.path("runs/verbose/traces/test_draw_with_the_default_seed_trace.json");
    fs::write(&bundle, "{}").unwrap();
    record(office, "test", "verbose", 3).run().ends(3).assert_warns("is not a trace as Acton saves it");
    fs::remove_file(bundle).unwrap();
    record(office, "test", "verbose", 0).run().ends(2).assert_warns("nothing was recorded");
    assert_eq!(fs::read(office.path("stackmark.rec")).unwrap(), earlier);
    office.run("record -- sh -c true", 2).assert_warns("give `acton test` itself as the command");
}

pub fn a_replaced_bundle_is_not_lost(office: &BoxOffice) {
    let (first, second) =
        ("test_no_sale_after_closing_trace.json", "test_payout_above_the_balance_is_skipped_trace.json");
    fs::rename(office.path("runs/plain/traces").join(second), office.path("later.json")).unwrap();
    let mut command = record(office, "test", "plain", 1);
    command.env("REPLACED", first).env("REPLACING", office.path("later.json")).run().ends(1);
    let lines = office.run("run stackmark.rec --json", 0).json_lines();
    assert_eq!(json!([lines.len(), lines[0]["incomplete_recording"]]), json!([67, false]));
}
