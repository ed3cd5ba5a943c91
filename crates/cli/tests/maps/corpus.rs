//! The public corpora: the official hash with no fallback, a place for every mark, and nothing for `verify` to find.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use stackmark_testbed::{Corpus, Trial, tester_programs};
use stackmark_tvm_asm::{Block, Item, assemble};
use stackmark_tvm_build::compiler::{Options, PathMapping, compile};

use crate::built::options;
use crate::figures::Figures;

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
    let mut figures = Figures::of(folder);
    for path in files.filter(is_contract) {
        figures.build(&path, &options()).unwrap();
        assert_marks_are_placed(&path, &options());
    }
    figures.assert_are("tolk-1.4-contracts");
}

fn tester(folder: &Path) {
    let mut figures = Figures::of(folder);
    for program in tester_programs(folder) {
        let options = options_of(&program.path);
        let Some(built) = figures.build(&program.path, &options) else { continue };
        assert_marks_are_placed(&program.path, &options);
        for (method_id, arguments) in &program.cases {
            figures.run(&program.path, &built, *method_id, arguments);
        }
    }
    figures.assert_are("tolk-1.4-cases");
}

/// A program of tolk-tester names its aliases in a comment.
fn options_of(path: &Path) -> Options {
    let mapping = |line: &str| {
        let (alias, folder) = line.strip_prefix("@path_mapping ")?.split_once("={DIR}/")?;
        Some(PathMapping { alias: alias.into(), folder: path.with_file_name(folder.trim_end_matches(['/', '\\'])) })
    };
    Options { path_mappings: fs::read_to_string(path).unwrap().lines().filter_map(mapping).collect(), ..options() }
}

/// Checks that each mark in the text of a procedure that is in the code has a place.
fn assert_marks_are_placed(path: &Path, options: &Options) {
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
}
