//! Public projects, recorded under their own tests with their own compilers and sandboxes.
//!
//! The folder has a checkout of each under its repository's name, with its packages installed and Tact's
//! output built. Each recording is left there.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use serde_json::{Value, json};
use stackmark_testbed::{Corpus, PATIENCE, Revision, Run, Trial, node_24, path_starting_with, stackmark};
use stackmark_tvm_run::recording::Recording;

use crate::figures::{Instructions, assert_figures};

const CHECKOUTS: Corpus = Corpus::files("STACKMARK_TON_PROJECTS");

#[derive(Clone, Copy)]
struct Project {
    revision: Revision,
    /// Where in the checkout its tests run.
    folder: &'static str,
    /// Jest's arguments.
    tests: &'static [&'static str],
    needs_newer_node: bool,
}

const fn project(repository: &'static str, commit: &'static str, tests: &'static [&'static str]) -> Project {
    Project { revision: Revision { repository, commit }, folder: "", tests, needs_newer_node: false }
}

const PROJECTS: [Project; 6] = [
    project("ton-blockchain/stablecoin-contract", "56fd5b983f18288d42d65ab9c937f3637e27fa0d", &["JettonWallet"]),
    project(
        "ton-blockchain/liquid-staking-contract",
        "1f4e9badbed52a4cf80cc58e4bb36ed375c6c8e7",
        &["tests/Governor", "tests/SmokeNFT"],
    ),
    project("ston-fi/dex-core-v2", "af0a955cc835af9697cd383e201fefcbe1a6a87e", &["tests/Pool", "tests/Router"]),
    project("tact-lang/jetton", "8b72747e48f203cd4dd4256a8e5cb468d47f4643", &["base/jetton", "-t", "Base Jetton"]),
    project(
        "HipoFinance/contract",
        "1d81808bcf448e82e8d84112b3f897675ad59044",
        &["tests/Access", "--setupFilesAfterEnv=./tests/setup-jest.ts"],
    ),
    Project {
        folder: "contracts",
        needs_newer_node: true,
        ..project(
            "smartcontractkit/chainlink-ton",
            "54e3c441f8b2cdb6591a17ec902084e81008b8e9",
            &["RBACTimelockCancel", "RBACTimelockExecute"],
        )
    },
];

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for project in PROJECTS {
        let (owner, name) = project.revision.repository.split_once('/').unwrap();
        trials.push(CHECKOUTS.trial(&format!("projects::{owner}/{name}"), move |checkouts| {
            let folder = checkouts.join(name).join(project.folder);
            project.revision.assert_checked_out(&folder);
            assert_figures(&figures_of(&project, &folder), &format!("{owner}-{name}"));
        }));
    }
    trials
}

fn figures_of(project: &Project, folder: &Path) -> String {
    let stackmark = stackmark!().in_folder(folder);
    // Checking the tests' types would take longer than running them.
    let typescript = json!(["ts-jest", { "isolatedModules": true, "diagnostics": false }]);
    let config = json!({ "transform": { "\\.ts$": typescript }, "testTimeout": 900_000 });
    let mut record = stackmark.line("record --json -- npx jest --runInBand");
    record.arg(format!("--config={config}")).args(project.tests);
    if project.needs_newer_node {
        let program = node_24().args(["--print", "process.execPath"]).run().succeeds().stdout;
        record.env("PATH", path_starting_with(Path::new(program.trim()).parent().unwrap()));
    }
    let summary = record.run_with("", 10 * PATIENCE).succeeds().json();
    assert_eq!((&summary["mismatches"], &summary["lost"]), (&json!(0), &json!(0)));
    assert_eq!(stackmark.line("verify stackmark.rec --json").run_with("", 10 * PATIENCE).succeeds().json()["wrong"], 0);

    let mut text = format!("tests: {}\n", summary["tests"]);
    for (contract, instructions) in contracts(&folder.join("stackmark.rec")) {
        writeln!(text, "instructions with a line in {contract}: {instructions}").unwrap();
    }
    writeln!(text, "codes without source: {}", summary["unmatched"].as_array().unwrap().len()).unwrap();

    let executions = stackmark.line("run stackmark.rec --json").run().succeeds().json_lines();
    let has_failed = |execution: &&Value| !matches!(execution["exit_code"].as_i64(), None | Some(0 | 1));
    let failures: Vec<_> = executions.iter().filter(has_failed).collect();
    writeln!(text, "failures: {}", failures.len()).unwrap();
    for failure in failures {
        let frame = &failure["backtrace"][0];
        let has_source = failure["precision"] == "line" || failure["precision"] == "expression";
        if !(has_source && frame["exact"] == true && frame["line"].is_u64()) {
            writeln!(text, "without a line: exit code {} in {}", failure["exit_code"], failure["test"]).unwrap();
        }
    }
    text
}

/// All that the tests compiled, whether or not it ran, by the file of its entry point and the start of its hash.
fn contracts(recording: &Path) -> BTreeMap<String, Instructions> {
    let mut contracts = BTreeMap::new();
    for map in &Recording::open(recording).unwrap().maps {
        let entry = map.functions.iter().find(|function| function.method_id == Some(0)).and_then(|it| it.span);
        let file = entry.map_or("", |span| map[span.file].path.rsplit('/').next().unwrap());
        contracts.insert(format!("{file} {:.8}", map.code_hash), Instructions::of(map));
    }
    contracts
}
