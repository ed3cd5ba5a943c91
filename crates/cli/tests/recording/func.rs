//! Suites whose contracts are FunC.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use stackmark_testbed::{installed_copy, workspace_root};

use crate::project::{Project, RECORDING, assert_exact, run};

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

pub fn the_suites_own_compilation_is_mapped() {
    let project = Project::new();
    for name in ["auction.fc", "bids.fc", "cells.fc"] {
        project
            .write(&format!("contracts/{name}"), fs::read(workspace_root().join("examples/func").join(name)).unwrap());
    }
    project.write("suite.cjs", SUITE);
    assert_eq!(project.run(&["record", "--json", "--", "node", "suite.cjs"], 0).json()["maps"], 1);

    let lines = project.run(&["run", RECORDING, "--json"], 0).lines();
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

/// The wrappers have FunC's settings in comments, before Tolk's.
fn switch_to_func(wrapper: &Path) {
    let text = fs::read_to_string(wrapper).unwrap();
    let (func, _) = text.split_once("lang: 'tolk'").unwrap();
    fs::write(wrapper, format!("{}}};", func.replace("// ", ""))).unwrap();
}

pub fn tolk_bench(corpus: &Path) {
    let project = &installed_copy("tolk-bench-func", corpus, &["@ton/tolk-js@1.4.2"]);
    let files = |folder| walkdir::WalkDir::new(project.join(folder)).into_iter().map(|it| it.unwrap().into_path());
    files("wrappers").filter(|path| path.to_str().unwrap().ends_with(".compile.ts")).for_each(|it| switch_to_func(&it));
    let summary = run(project, &["record", "--json", "--", "npx", "jest", "--testTimeout=900000"], 0).json();
    assert_eq!((&summary["mismatches"], &summary["lost"], &summary["maps"]), (&json!(0), &json!(0), &json!(12)));

    let lines = run(project, &["run", RECORDING, "--json"], 0).lines();
    assert_eq!(run(project, &["profile", RECORDING, "--json"], 0).json()["total"], assert_exact(&lines));
    let failures: Vec<_> = lines.iter().filter(|line| line["backtrace"].get(0).is_some()).collect();
    failures.iter().for_each(|failure| assert_blames_its_cause(project, failure));

    let verdict = run(project, &["verify", RECORDING, "--json"], 0).json();
    println!("{summary}\n{} failures\n{verdict}", failures.len());
    assert!(failures.len() > 100 && verdict["wrong"] == 0 && verdict["availability"].as_f64().unwrap() >= 0.8);
}

/// The statement names the exit code, or something that is declared with it, or else works on cells as TVM complains.
fn assert_blames_its_cause(project: &Path, failure: &Value) {
    let (frame, code) = (&failure["backtrace"][0], failure["exit_code"].as_i64().unwrap());
    let file = project.join(frame["file"].as_str().unwrap());
    let text = fs::read_to_string(&file).unwrap();
    let from: String = text.split_inclusive('\n').skip(frame["line"].as_u64().unwrap() as usize - 1).collect();
    let statement = from.split(";\n").next().unwrap();

    let words = |text: &str| Vec::from_iter(text.split(|c| " \n\t,;()\"~.=".contains(c)).map(str::to_owned));
    let is_code = |word: &String| *word == code.to_string() || *word == format!("{code:#x}");
    let sources =
        fs::read_dir(file.parent().unwrap()).unwrap().map(|it| fs::read_to_string(it.unwrap().path()).unwrap());
    let declarations: Vec<_> = sources.flat_map(|text| Vec::from_iter(text.lines().map(words))).collect();
    let stands_for_it = |word: &String| {
        let declares = |line: &&Vec<String>| line.iter().any(|it| it == "const" || it == "asm") && line.contains(word);
        is_code(word) || word.len() > 5 && declarations.iter().filter(declares).any(|line| line.iter().any(is_code))
    };
    let is_right = match code {
        -14 => true,
        2..=9 => ["load", "parse", "store", "skip"].iter().any(|verb| statement.contains(verb)),
        _ => words(statement).iter().any(stands_for_it),
    };
    assert!(is_right && frame["exact"] == true, "exit code {code} at {frame}: {statement}");
}
