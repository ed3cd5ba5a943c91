//! How tests ended, where in them things ran, and what they call accounts, under Jest and Vitest.

use serde_json::json;
use stackmark_map::target::{Recorded, RecordedEntry, Test, TestStage, TestStatus};
use stackmark_tvm_run::recording::{Recording, ReplaySession, Selection};

use crate::project::{Project, RECORDING, column, run};
use crate::runners::runners;

const SUITE: &str = include_str!("runners/outcomes.test.cjs");

pub fn under_jest() {
    let tests = check("jest outcomes.rec", "jest --testMatch **/outcomes.test.cjs --testTimeout=300000");
    let line = 1 + SUITE.lines().position(|line| line.ends_with("// red")).unwrap() as u32;
    assert_eq!(tests.iter().find(|test| test.has_failed()).unwrap().line, Some(line));
}

pub fn under_vitest() {
    check("vitest outcomes.rec", "vitest run outcomes --globals --testTimeout=300000 --hookTimeout=300000");
}

/// The runners join a test's name to those of its groups in different ways.
fn name_of(test: &Test) -> String {
    test.name.as_deref().unwrap_or("-").replace(" > ", " ")
}

/// Records the suite with a runner, checks what both have in common, and gives the tests.
fn check(out: &str, command: &str) -> Vec<Test> {
    let command = format!("node_modules/.bin/{command}");
    let record: Vec<_> = ["record", "--out", out, "--"].into_iter().chain(command.split(' ')).collect();
    let printed = run(runners(), &record, 1).stderr;
    let session =
        ReplaySession::new(vec![Recording::open(&runners().join(out)).unwrap()], vec![], &Selection::default());

    let describe = |entry: &RecordedEntry| {
        let (test, stage) = (name_of(entry.test.as_ref().unwrap()), entry.stage.map(TestStage::name).unwrap());
        let what = if entry.has_result { &entry.message } else { &entry.title };
        format!("{what} | {test} | {stage} | {}", entry.retry)
    };
    let expected = [
        "get 1 | - | set-up | 0",
        "get 2 | hooks red | set-up | 0",
        "get 3 | hooks red | body | 0",
        "get 4 | hooks red | tear-down | 0",
        "get 5 | - | tear-down | 0",
        "get 6 | broken hook never starts | set-up | 0",
        "get 7 | - | tear-down | 0",
        "get 8 | twin | body | 0",
        "get 9 | retried flaky | body | 0",
        "get 9 | retried flaky | body | 1",
        "alice: deploy, internal | names | body | 0",
        "боб: deploy, internal | names | body | 0",
        "Safe: internal | names | body | 0",
        "spare: internal | names | body | 0",
    ];
    assert_eq!(session.entries().iter().map(describe).collect::<Vec<_>>(), expected);

    let tests = session.tests();
    let with_status = |status| tests.iter().filter(move |test| test.status == Some(status));
    let passed: Vec<_> = with_status(TestStatus::Passed).map(name_of).collect();
    assert_eq!(passed, ["broken group green", "twin", "retried flaky", "names"]);
    let failed: Vec<_> = with_status(TestStatus::Failed).collect();
    let expected = [
        ("hooks red", "pear"),
        ("broken hook never starts", "TypeError: no set-up"),
        ("-", "no tear-down"),
        ("twin", "2"),
    ];
    assert_eq!(failed.len(), expected.len(), "{failed:?}");
    for (test, (name, words)) in failed.iter().zip(expected) {
        assert!(name_of(test) == name && test.message.as_ref().unwrap().contains(words), "{test:?}");
    }

    // The ending leaves out a set-up that went well, and has a test that ran nothing.
    let (_, ending) = printed.split_once("\nRecorded ").unwrap();
    for (text, is_shown) in [("get 2", false), ("get 3", true), ("get 6", true), ("get 8", false), ("twin (2)", true)] {
        assert_eq!(ending.contains(text), is_shown, "{text} in:\n{ending}");
    }
    assert!(
        ending.contains(&format!(
            "3 tests failed, with 1 failure outside any test. Next:\n  stackmark run '{out}' --failed\n"
        )),
        "{ending}"
    );

    let selected =
        |more: &[&str]| run(runners(), &[&["run", out, "--json", "--failed"], more].concat(), 0).json_lines();
    assert_eq!(column(&selected(&[]), "execution"), json!([2, 3, 4, 6, 7]));
    assert_eq!(column(&selected(&["--test", "HOOKS"]), "execution"), json!([2, 3, 4]));
    run(runners(), &["run", out, "--failed", "--test", "names"], 2).assert_refuses("no failed test's file or name");
    run(runners(), &["trace", out, "--failed", "--execution", "8"], 2).assert_refuses("not in a test that failed");
    tests
}

pub fn a_script_has_no_failed_tests_to_select() {
    let project = Project::recorded();
    for command in ["run", "trace", "coverage", "profile", "verify", "debug"] {
        project.assert_refuses(&[command, RECORDING, "--failed"], "--failed needs the outcomes of tests");
    }
}
