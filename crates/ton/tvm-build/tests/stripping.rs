//! Stripping real `DEBUGMARK` instructions from compiled contracts restores the official code and the same places.

#[path = "../../tvm-asm/tests/asm/official.rs"]
mod official;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use stackmark_testbed::{Corpus, Trial, node_packages, run_trials, workspace_root};
use stackmark_tvm_asm::{assemble, disassemble, strip_marks};
use stackmark_tvm_build::compiler::{Choice, Options, compile};

fn main() -> ExitCode {
    let examples = Trial::test("examples", || {
        let names = ["jetton/wallet.tolk", "cases/twins.tolk", "cases/hidden-caller.tolk"];
        check(&names.map(|name| workspace_root().join("examples").join(name)));
        Ok(())
    });
    run_trials(vec![examples, Corpus::TOLK_BENCH.trial("tolk_bench", tolk_bench)])
}

fn tolk_bench(folder: &Path) {
    let children = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    // Contracts are capitalized, and the files that they import are not.
    let is_contract = |file: &PathBuf| file.file_name().unwrap().as_encoded_bytes()[0].is_ascii_uppercase();
    let files = children(folder.join("contracts_Tolk")).flat_map(children);
    let contracts: Vec<_> =
        files.filter(|file| is_contract(file) && file.extension() == Some("tolk".as_ref())).collect();
    assert_eq!(contracts.len(), 12);
    check(&contracts);
}

fn check(entries: &[PathBuf]) {
    let cache_folder = Some(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    let options = Options { compiler: Choice::Folder(node_packages()), cache_folder, ..Options::default() };
    let compiled: Vec<_> = entries.iter().map(|entry| compile(entry, &options).unwrap()).collect();
    let marked = official::assemble(&compiled.iter().map(|it| official::with_real_marks(&it.fift)).collect::<Vec<_>>());

    for ((entry, compiled), marked) in entries.iter().zip(compiled).zip(marked) {
        let name = entry.display();
        assert_ne!(marked.repr_hash().0, compiled.hash, "{name} has no marks to strip");
        let marks = assemble(&compiled.fift).unwrap().marks();
        let as_debugmark = |word| if str::starts_with(word, "MARK_") { "DEBUGMARK " } else { word };
        let text: String = compiled.fift.split_inclusive([' ', '\t']).map(as_debugmark).collect();
        let disassembled = assemble(&disassemble(&marked).unwrap()).unwrap().root;
        // No hash is given: the likeliest reading must be the right one.
        let stripped = [&marked, &disassembled].map(|root| strip_marks(root, None).unwrap().assembly);
        for assembly in stripped.into_iter().chain([assemble(&text).unwrap()]) {
            assert_eq!(assembly.root.repr_hash().0, compiled.hash, "{name}");
            assert!(assembly.marks() == marks, "{name}: the marks are in other places");
        }
    }
}
