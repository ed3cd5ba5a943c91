//! The public corpora: the official hash, lines for nearly all code, and nothing for `verify` to find.

use std::fs;
use std::path::{Path, PathBuf};

use num_bigint::BigUint;
use stackmark_testbed::{Corpus, Revision, Trial, tester_programs};
use stackmark_tvm_build::compiler::Options;

use super::{FUNC, TOLKS};
use crate::built::options_for;
use crate::figures::Figures;

/// For each of [`TOLKS`], the last commit of tolk-bench that is written for it.
const BENCH_COMMITS: [&str; 5] = [
    "e9f7c2d7826f1f197cc04beb7aaebb9f071efa78",
    "0f416ca611fbfa25e736973d01e5fb70af485468",
    "39763865caf294a5a099da38a26bb7bae7320092",
    "cb9648bdf936f88eb9d773d9058405f74a1e24d9",
    "3e6e35fc74e88d1ab3dc65e245d7701171fd3f68",
];
/// For each of [`TOLKS`], the commit of ton that gave it its number.
const TESTER_COMMITS: [&str; 5] = [
    "e4d0ab7157486a1fd9720cfceb0556ad0e67a6e2",
    "43d2bfde3782b385df90615c382d8af1cbc42519",
    "506273c4b94e6c1fba3a81b57d9565d8f0670768",
    "8f57daf9dedf14ccd4fcb42763cad9cc2e07e8cf",
    "cc2b47e6d3ec81660c91ded2bc2dc37cdf9acf6e",
];

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![
        Corpus::FUNC_TESTS.trial("older::corpus::func_contracts", func_contracts),
        Corpus::FUNC_TESTS.trial("older::corpus::func_cases", |folder| {
            cases(&folder.join("tests"), FUNC).assert_are("func-cases");
        }),
        Corpus::TOLK_BENCH.trial("older::corpus::func_twins", func_twins),
    ];
    for (index, package) in TOLKS.into_iter().enumerate() {
        trials.push(Corpus::TOLK_BENCH.trial(&format!("older::corpus::contracts::{package}"), move |checkout| {
            let then = Revision { repository: "ton-blockchain/tolk-bench", commit: BENCH_COMMITS[index] };
            let folder = extracted(then, checkout, "contracts_Tolk");
            tolk_contracts(&folder, package).assert_are(&format!("{package}-contracts"));
        }));
        trials.push(Corpus::TOLK_TESTER.trial(&format!("older::corpus::cases::{package}"), move |checkout| {
            let then = Revision { repository: "ton-blockchain/ton", commit: TESTER_COMMITS[index] };
            let folder = extracted(then, checkout, "tolk-tester/tests");
            let figures = cases(&folder, package);
            // Figures are published for this version alone.
            if package == "tolk-1.2" {
                figures.assert_are("tolk-1.2-cases");
            } else {
                println!("{figures}");
                figures.assert_nothing_is_wrong();
            }
        }));
    }
    trials
}

fn extracted(revision: Revision, checkout: &Path, folder: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("revisions").join(revision.commit);
    revision.extract(checkout, folder, &root);
    root.join(folder)
}

fn entries(folder: PathBuf) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn func_contracts(folder: &Path) {
    let listed: Vec<(String, String)> =
        serde_json::from_slice(&fs::read(folder.join("legacy_tests.json")).unwrap()).unwrap();
    let folder = folder.join("legacy_tests");
    let mut figures = Figures::of(&folder);
    for (file, hash) in listed {
        if let Some(built) = figures.build(&folder.join(&file), &options_for(FUNC)) {
            assert_eq!(BigUint::from_bytes_be(&built.code.repr_hash().0).to_string(), hash, "{file}");
        }
    }
    figures.assert_are("func-deployed");
}

/// The wrappers have FunC's targets in comments.
fn func_twins(folder: &Path) {
    let mut figures = Figures::of(folder);
    for wrapper in entries(folder.join("wrappers")).into_iter().flat_map(entries) {
        let text = fs::read_to_string(&wrapper).unwrap();
        let sources = folder.join("contracts_FunC").join(wrapper.parent().unwrap().file_name().unwrap());
        let targets = text.split(['\'', '"']).filter(|it| it.ends_with(".fc"));
        let mut preceding: Vec<_> = targets.map(|target| sources.join(target)).collect();
        if let Some(entry) = preceding.pop() {
            figures.build(&entry, &Options { preceding, ..options_for(FUNC) });
        }
    }
    figures.assert_are("func-contracts");
}

fn tolk_contracts(folder: &Path, package: &str) -> Figures {
    let mut figures = Figures::of(folder);
    for path in entries(folder.to_owned()).into_iter().flat_map(entries) {
        if fs::read_to_string(&path).unwrap().contains("fun onInternalMessage") {
            figures.build(&path, &options_for(package));
        }
    }
    figures
}

fn cases(folder: &Path, package: &str) -> Figures {
    let mut figures = Figures::of(folder);
    for program in tester_programs(folder) {
        let Some(built) = figures.build(&program.path, &options_for(package)) else { continue };
        for (method_id, arguments) in &program.cases {
            // A case may pass too few arguments to a function that never touches them.
            let function = built.map.functions.iter().find(|it| it.method_id == Some((*method_id).into()));
            let entries: u32 = function.iter().flat_map(|it| &it.parameters).map(|it| built.map[it.ty].size).sum();
            if arguments.len() < entries as usize {
                figures.note("not run, for too few arguments", &program.path, 1);
            } else {
                figures.run(&program.path, &built, *method_id, arguments);
            }
        }
    }
    figures
}
