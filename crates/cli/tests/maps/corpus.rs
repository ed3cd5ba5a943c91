//! The public corpora: the official hash with no fallback, a place for every mark, and nothing for `verify` to find.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use stackmark_testbed::{Corpus, Trial, tester_programs};
use stackmark_tools::verify::Verdict;
use stackmark_tvm_asm::{Block, Item, assemble};
use stackmark_tvm_build::compiler::{Options, PathMapping, compile};
use stackmark_tvm_run::parse_argument;

use crate::built::{Built, options};

pub fn trials() -> Vec<Trial> {
    vec![
        Corpus::TOLK_BENCH.trial("corpus::tolk_bench", bench),
        Corpus::TOLK_TESTER.trial("corpus::tolk_tester", tester),
    ]
}

fn bench(folder: &Path) {
    let entries = |folder: PathBuf| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = entries(folder.join("contracts_Tolk")).filter(|path| path.is_dir()).flat_map(entries);
    let is_contract = |path: &PathBuf| {
        path.extension().is_some_and(|it| it == "tolk")
            && fs::read_to_string(path).unwrap().contains("fun onInternalMessage")
    };
    let (mut contracts, mut marks) = (0, 0);
    for path in files.filter(is_contract) {
        assert_eq!(Built::file(&path).static_verdict().findings, [], "{}", path.display());
        contracts += 1;
        marks += placed_marks(&path, &options());
    }
    println!("{contracts} contracts, {marks} marks");
    assert_eq!(contracts, 12);
}

fn tester(folder: &Path) {
    let (mut programs, mut marks, mut cases, mut verdict) = (0, 0, 0, Verdict::default());
    for program in tester_programs(folder) {
        let options = options_of(&program.path);
        if compile(&program.path, &options).is_err() {
            println!("the compiler refuses {}", program.path.display());
            continue;
        }
        let built = Built::with(&program.path, &options);
        programs += 1;
        marks += placed_marks(&program.path, &options);
        verdict.check_map(&built.map, &*built.program);
        for (method_id, arguments) in program.cases {
            let arguments = arguments.iter().map(|text| parse_argument(text).unwrap()).collect();
            verdict.check_run(&built.map, built.call(method_id, arguments)).unwrap();
            cases += 1;
        }
    }
    for problem in verdict.withheld_values.iter().chain(&verdict.findings) {
        let place = problem
            .place
            .as_ref()
            .map(|it| format!("{}:{} {}", it.file.as_deref().unwrap_or(""), it.line.unwrap_or(0), it.function));
        println!("{:?} {}: {}", problem.check, place.unwrap_or_default(), problem.message);
    }
    println!("{programs} programs, {marks} marks, {cases} cases, {} checks", verdict.checked);
    println!("{} values withheld, {} cases skipped for their arguments", verdict.withheld, verdict.skipped);
    println!("variables {:.4} {:?}", verdict.variables.known_share().unwrap(), verdict.variables);
    println!("scalars {:.4} {:?}", verdict.scalars.known_share().unwrap(), verdict.scalars);
    assert!(cases > 1700);
    assert_eq!(verdict.wrong, 0);
}

/// A program of tolk-tester names its aliases in a comment.
fn options_of(path: &Path) -> Options {
    let mapping = |line: &str| {
        let (alias, folder) = line.strip_prefix("@path_mapping ")?.split_once("={DIR}/")?;
        Some(PathMapping { alias: alias.into(), folder: path.with_file_name(folder.trim_end_matches(['/', '\\'])) })
    };
    Options { path_mappings: fs::read_to_string(path).unwrap().lines().filter_map(mapping).collect(), ..options() }
}

/// Checks that each mark in the text of a procedure that is in the code has a place, and counts them.
fn placed_marks(path: &Path, options: &Options) -> usize {
    fn callees(block: &Block, names: &mut HashSet<String>) {
        for item in &block.items {
            if let Item::Op(op) = item {
                names.extend(op.callee.iter().map(|name| name.to_string()));
                op.blocks.iter().for_each(|block| callees(block, names));
            }
        }
    }
    let fift = compile(path, options).unwrap().fift;
    let assembly = assemble(&fift).unwrap();
    let mut emitted: HashSet<_> =
        assembly.procedures.iter().filter_map(|it| Some(it.name.as_ref()?.to_string())).collect();
    assembly.procedures.iter().for_each(|procedure| callees(&procedure.body, &mut emitted));

    let (mut written, mut is_emitted) = (HashSet::new(), false);
    for line in fift.lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [name, opening] if opening.starts_with("PROC") => is_emitted = emitted.contains(name),
            [id, kind, ..] if is_emitted && kind.starts_with("MARK_") => {
                written.insert(id.parse::<u32>().unwrap());
            }
            _ => {}
        }
    }
    assert_eq!(written, assembly.marks().iter().map(|mark| mark.id.0).collect(), "{}", path.display());
    written.len()
}
