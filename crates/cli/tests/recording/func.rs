//! Suites whose contracts are FunC.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use stackmark_testbed::{Run, installed_copy, node_packages, workspace_root};

use crate::project::{BENCH_PACKAGES, Project, RECORDING, assert_exact, record_corpus, run};

/// The sources are in a folder that only the callback knows, and the second bid is too low.
const SUITE: &str = r#"
const { beginCell, Cell, contractAddress } = require("@ton/core");
const { Blockchain } = require("@ton/sandbox");
const sources = (name) => require("node:fs").readFileSync(`contracts/${name}`, "utf8");
require("@ton-community/func-js").compileFunc({ targets: ["cells.fc", "auction.fc"], sources }).then(async (built) => {
  const init = { code: Cell.fromBase64(built.codeBoc), data: Cell.EMPTY };
  const bidder = await (await Blockchain.create()).treasury("bidder");
  const body = beginCell().storeUint(1, 32).endCell();
  for (const value of [100000000n, 101000000n]) await bidder.send({ to: contractAddress(0, init), init, value, body, bounce: false });
});
"#;

fn auction_project() -> Project {
    let project = Project::new();
    for name in ["auction.fc", "bids.fc", "cells.fc"] {
        project
            .write(&format!("contracts/{name}"), fs::read(workspace_root().join("examples/func").join(name)).unwrap());
    }
    project
}

pub fn the_suites_own_compilation_is_mapped() {
    let project = auction_project();
    project.write("suite.cjs", SUITE);
    assert_eq!(project.run(&["record", "--json", "--", "node", "suite.cjs"], 0).json()["maps"], 1);

    let lines = project.run(&["run", RECORDING, "--json"], 0).json_lines();
    let failed = lines.last().unwrap();
    let place = |frame: &Value| json!([frame["file"], frame["line"]]);
    assert_eq!(
        Value::from_iter(failed["backtrace"].as_array().unwrap().iter().map(place)),
        json!([["contracts/bids.fc", 12], ["contracts/auction.fc", 21]])
    );
    assert_eq!((&failed["exit_code"], &failed["precision"]), (&json!(601), &json!("line")));
    assert_eq!(project.run(&["profile", RECORDING, "--json"], 0).json()["total"], assert_exact(&lines));

    let coverage = project.run(&["coverage", RECORDING, "--json"], 0).json();
    let file = coverage["files"].as_array().unwrap().iter().find(|it| it["file"] == "contracts/auction.fc").unwrap();
    let hits = |line| file["lines"].as_array().unwrap().iter().find(|it| it["line"] == line).unwrap()["hits"].clone();
    assert_eq!([9, 11, 16, 21, 23, 27].map(hits), [1, 1, 0, 2, 1, 0]);
}

pub fn an_older_func_has_lines_and_an_idle_option_is_named() {
    let project = auction_project();
    // The hook knows a compiler by the name of its folder.
    let old = project.path("old/node_modules/@ton-community");
    fs::create_dir_all(&old).unwrap();
    Command::new("cp").arg("-R").arg(node_packages().join("func-js-0.5")).arg(old.join("func-js")).run().succeeds();
    project.write("old/suite.cjs", SUITE);

    let chosen =
        |command: &[&str]| project.run(&[&[command[0], "--compiler", "func@0.4.6"], &command[1..]].concat(), 0);
    chosen(&["record", "--", "node", "old/suite.cjs"])
        .assert_warns("--compiler has no effect on what the tests compile");
    let coverage = chosen(&["coverage", RECORDING]);
    coverage.assert_prints("precision: line (func 0.4.1)");
    coverage
        .assert_warns("--compiler has no effect on stackmark.rec: to map its code anew, give the source with --with");

    let built = chosen(&["build", "contracts/auction.fc", "--func-target", "contracts/cells.fc"]);
    assert!(!built.stderr.contains("no effect"), "{}", built.stderr);
    chosen(&["show", "build/auction.boc"])
        .assert_warns("--compiler has no effect on build/auction.boc, which is built");
}

/// The wrappers have FunC's settings in comments, before Tolk's.
fn switch_to_func(wrapper: &Path) {
    let text = fs::read_to_string(wrapper).unwrap();
    let (func, _) = text.split_once("lang: 'tolk'").unwrap();
    fs::write(wrapper, format!("{}}};", func.replace("// ", ""))).unwrap();
}

/// Only the jetton suite expects the same of both languages.
pub fn tolk_bench(corpus: &Path) {
    let project = &installed_copy("tolk-bench-func", corpus, &BENCH_PACKAGES);
    for contract in ["JettonMinter", "JettonWallet"] {
        switch_to_func(&project.join(format!("wrappers/01_jetton/{contract}.compile.ts")));
    }
    let summary = record_corpus(project, "01_jetton");
    assert_eq!((&summary["mismatches"], &summary["lost"], &summary["maps"]), (&json!(0), &json!(0), &json!(2)));

    let lines = run(project, &["run", RECORDING, "--json"], 0).json_lines();
    assert_eq!(run(project, &["profile", RECORDING, "--json"], 0).json()["total"], assert_exact(&lines));
    assert_eq!((&summary["tests"], lines.len()), (&json!(24), 194));
    let failures: Vec<_> = lines.iter().filter(|line| line["backtrace"].get(0).is_some()).collect();
    for failure in &failures {
        let (frame, code) = (&failure["backtrace"][0], failure["exit_code"].as_i64().unwrap());
        let text = fs::read_to_string(project.join(frame["file"].as_str().unwrap())).unwrap();
        let line = text.lines().nth(frame["line"].as_u64().unwrap() as usize - 1).unwrap();
        let throws_it = line.contains(&format!("throw_unless({code},")) || line.contains(&format!("throw({code:#x})"));
        assert!(throws_it && frame["exact"] == true, "exit code {code} at {frame}");
    }

    let verdict = run(project, &["verify", RECORDING, "--json"], 0).json();
    assert_eq!((failures.len(), &verdict["wrong"]), (15, &json!(0)));
    assert_eq!(format!("{:.3}", verdict["availability"].as_f64().unwrap()), "0.950");
}
