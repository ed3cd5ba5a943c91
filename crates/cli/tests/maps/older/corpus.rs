//! The public corpora: the official hash, lines for nearly all code, and nothing for `verify` to find.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use num_bigint::BigUint;
use stackmark_map::{MarkKind, Precision, Span};
use stackmark_testbed::{Corpus, Trial, tester_programs};
use stackmark_tools::verify::Verdict;
use stackmark_tvm_build::compiler::{Options, compile};
use stackmark_tvm_run::parse_argument;

use super::{FUNC, TOLKS};
use crate::built::{Built, options_for};

pub fn trials() -> Vec<Trial> {
    let func = [
        Corpus::FUNC_TESTS.trial("older::corpus::func_contracts", func_contracts),
        Corpus::FUNC_TESTS
            .trial("older::corpus::func_cases", |folder| cases(&folder.join("tests"), &options_for(FUNC))),
        Corpus::TOLK_BENCH.trial("older::corpus::func_twins", func_twins),
    ];
    let tolk = |package: &'static str| {
        let own = move |folder: &Path| folder.join(format!("{}.0", package.trim_start_matches("tolk-")));
        [
            Corpus::OLDER_TOLK.trial(&format!("older::corpus::contracts::{package}"), move |folder| {
                tolk_contracts(&own(folder).join("contracts_Tolk"), &options_for(package));
            }),
            Corpus::OLDER_TOLK.trial(&format!("older::corpus::cases::{package}"), move |folder| {
                cases(&own(folder).join("tolk-tester/tests"), &options_for(package));
            }),
        ]
    };
    func.into_iter().chain(TOLKS.into_iter().flat_map(tolk)).collect()
}

/// Instructions of functions, in maps that have lines.
#[derive(Debug, Default)]
struct Instructions {
    all: usize,
    exact: usize,
    /// The lines on which statements start.
    placed_lines: usize,
    unplaced_lines: usize,
}

impl Instructions {
    /// Also checks the map's tables, and that our assembler gave the official code.
    fn add(&mut self, path: &Path, built: &Built) {
        let map = &built.map;
        map.notes.iter().for_each(|note| println!("{}: {note}", path.display()));
        assert!(map.notes.iter().all(|note| !note.contains("only the methods")), "{}", path.display());
        assert_eq!(built.static_verdict().findings, [], "{}", path.display());
        let line = |span: &Span| (span.file, span.start.line);
        let unplaced: HashSet<_> = map.unplaced.iter().map(line).collect();
        let lines: HashSet<_> = map.statements.iter().map(|it| line(&it.span)).collect();
        self.placed_lines += lines.difference(&unplaced).count();
        self.unplaced_lines += unplaced.len();
        for site in map.sites.iter().filter(|site| site.position.end == 0 && map.precision == Precision::Line) {
            let Some(owner) = site.owner.map(|owner| &map[owner]) else { continue };
            self.all += 1;
            self.exact += usize::from(!owner.approximate && owner.kind != MarkKind::Entry);
        }
    }

    fn share(&self) -> f64 {
        let share = self.exact as f64 / self.all as f64;
        println!("{} of {} instructions are of a statement, and not approximate: {share:.4}", self.exact, self.all);
        println!("{} lines are placed, and {} are not", self.placed_lines, self.unplaced_lines);
        share
    }
}

fn entries(folder: PathBuf) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn func_contracts(folder: &Path) {
    let listed: Vec<(String, String)> =
        serde_json::from_slice(&fs::read(folder.join("legacy_tests.json")).unwrap()).unwrap();
    let (mut instructions, mut precisions) = (Instructions::default(), Vec::new());
    for (file, hash) in listed {
        let path = folder.join("legacy_tests").join(&file);
        if let Err(error) = compile(&path, &options_for(FUNC)) {
            println!("func-js refuses {file}: {error}");
            continue;
        }
        let built = Built::with(&path, &options_for(FUNC));
        assert_eq!(BigUint::from_bytes_be(&built.code.repr_hash().0).to_string(), hash, "{file}");
        instructions.add(&path, &built);
        precisions.push(built.map.precision);
    }
    println!("{precisions:?}");
    assert!(precisions.len() >= 18 && instructions.share() >= 0.95);
}

/// The wrappers have FunC's targets in comments.
fn func_twins(folder: &Path) {
    let (mut instructions, mut precisions) = (Instructions::default(), Vec::new());
    for wrapper in entries(folder.join("wrappers")).into_iter().flat_map(entries) {
        let text = fs::read_to_string(&wrapper).unwrap_or_default();
        let sources = folder.join("contracts_FunC").join(wrapper.parent().unwrap().file_name().unwrap());
        let targets = text.split(['\'', '"']).filter(|it| it.ends_with(".fc"));
        let mut preceding: Vec<_> = targets.map(|target| sources.join(target)).collect();
        let Some(entry) = preceding.pop() else { continue };
        let built = Built::with(&entry, &Options { preceding, ..options_for(FUNC) });
        instructions.add(&entry, &built);
        precisions.push(built.map.precision);
    }
    println!("{precisions:?}");
    assert!(precisions.len() >= 12 && instructions.share() >= 0.95);
}

fn tolk_contracts(folder: &Path, options: &Options) {
    let (mut contracts, mut instructions) = (0, Instructions::default());
    for path in entries(folder.to_owned()).into_iter().flat_map(entries) {
        if fs::read_to_string(&path).unwrap().contains("fun onInternalMessage") {
            instructions.add(&path, &Built::with(&path, options));
            contracts += 1;
        }
    }
    assert!(instructions.share() >= 0.95 && contracts == 12, "{contracts} contracts");
    assert!(instructions.placed_lines > instructions.unplaced_lines * 50);
}

fn cases(folder: &Path, options: &Options) {
    let (mut programs, mut cases, mut instructions, mut verdict) = (0, 0, Instructions::default(), Verdict::default());
    let mut failures = Vec::new();
    for program in tester_programs(folder) {
        if compile(&program.path, options).is_err() {
            println!("the compiler refuses {}", program.path.display());
            continue;
        }
        let built = match stackmark_tvm_build::build(&program.path, options) {
            Ok(build) => Built::new(build.code, build.map),
            Err(error) => {
                failures.push(error.to_string());
                continue;
            }
        };
        instructions.add(&program.path, &built);
        programs += 1;
        for (method_id, arguments) in program.cases.into_iter().filter(|_| built.map.precision == Precision::Line) {
            // A case may pass too few arguments to a function that never touches them.
            let function = built.map.functions.iter().find(|it| it.method_id == Some(method_id.into()));
            let entries: u32 = function.iter().flat_map(|it| &it.parameters).map(|it| built.map[it.ty].size).sum();
            if arguments.len() < entries as usize {
                continue;
            }
            let arguments = arguments.iter().map(|text| parse_argument(text).unwrap()).collect();
            verdict.check_run(&built.map, built.call(method_id, arguments)).unwrap();
            cases += 1;
        }
    }
    verdict.findings.iter().for_each(|finding| println!("{finding:?}"));
    println!("{programs} programs, {cases} cases, {} checks", verdict.checked);
    println!("variables {:.4} {:?}", verdict.variables.known_share().unwrap(), verdict.variables);
    let share = instructions.share();
    assert_eq!((verdict.wrong, failures), (0, Vec::new()));
    assert!(cases > 100 && share >= 0.9);
}
