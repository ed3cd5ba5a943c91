//! Our nodes have the ranges that the official compiler puts in its marks.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use stackmark_testbed::{Corpus, REFUSED_TESTER_PROGRAMS, node_packages, workspace_root};

use crate::compiler::{Choice, Compiled, Error, Options, compile_uncached};
use crate::syntax::tolk::{Kind, Node, parse};

fn compile(entry: &Path) -> Result<Compiled, Error> {
    compile_uncached(entry, &Options { compiler: Choice::Folder(node_packages()), ..Options::default() })
}

#[derive(Deserialize)]
struct Mark {
    kind: String,
    range: Option<[u32; 5]>,
}

fn tolk_files(folder: &Path, recursive: bool) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.flat_map(|path| if recursive && path.is_dir() { tolk_files(&path, true) } else { vec![path] });
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "tolk")).collect()
}

/// Parses, and checks that children lie in their parent and in order.
pub fn checked_tree(name: &str, text: &str) -> Node {
    let tree = parse(text).unwrap_or_else(|error| panic!("{name}: {error}"));
    for node in tree.descendants() {
        let inner = node.children.iter().flat_map(|child| [child.range.start, child.range.end]);
        let bounds: Vec<usize> = [node.range.start].into_iter().chain(inner).chain([node.range.end]).collect();
        assert!(bounds.is_sorted(), "{name}: {:?} has the bounds {bounds:?}", node.kind);
    }
    tree
}

/// Returns how many ranges there were.
fn check_marks(compiled: &Compiled) -> usize {
    let trees: Vec<Node> = compiled.sources.iter().map(|source| checked_tree(&source.name, &source.text)).collect();
    let marks: Vec<Mark> = serde_json::from_str(compiled.marks().unwrap().events.get()).unwrap();
    for Mark { kind, range } in &marks {
        let &Some([file, line, column, end_line, end_column]) = range else { continue };
        let source = &compiled.sources[file as usize];
        let range = source.offset(line, column).unwrap()..source.offset(end_line, end_column).unwrap();
        let node = trees[file as usize].enclosing(range.clone()).last().unwrap();
        let closing_brace = kind == "leave_fun" && range == (node.range.end - 1..node.range.end);
        let found = node.range == range || node.keyword() == Some(range) || closing_brace;
        assert!(found, "{}:{line}:{column}: this {kind} mark is only inside a {:?}", source.name, node.kind);
    }
    marks.iter().filter(|mark| mark.range.is_some()).count()
}

/// Checks the tree of each file, and gives those that do not compile.
fn check_corpus(files: &[PathBuf]) -> Vec<&str> {
    let mut refused = Vec::new();
    for file in files {
        checked_tree(&file.to_string_lossy(), &fs::read_to_string(file).unwrap());
        match compile(file) {
            Ok(compiled) => _ = check_marks(&compiled),
            Err(_) => refused.push(file.file_name().unwrap().to_str().unwrap()),
        }
    }
    refused.sort();
    refused
}

/// The corpora add their programs, if their variables are set.
#[test]
fn every_mark_is_on_a_node() {
    for program in ["examples/jetton/wallet.tolk", "crates/ton/tvm-build/tests/frontend/every-construct.tolk"] {
        let compiled = compile(&workspace_root().join(program)).unwrap_or_else(|e| panic!("{e}"));
        assert!(check_marks(&compiled) > 100);
    }
    if let Some(folder) = Corpus::TOLK_BENCH.folder() {
        let files = tolk_files(&folder.join("contracts_Tolk"), true);
        assert_eq!(files.len() - check_corpus(&files).len(), 12);
    }
    if let Some(folder) = Corpus::TOLK_TESTER.folder() {
        // The first needs a path mapping.
        let refused = [&["imports-tests.tolk"][..], &REFUSED_TESTER_PROGRAMS].concat();
        assert_eq!(check_corpus(&tolk_files(&folder, false)), refused);
    }
}

#[test]
fn the_standard_library_parses() {
    let mut functions = 0;
    for file in tolk_files(&node_packages().join("@ton/tolk-js/dist/tolk-stdlib"), false) {
        let text = fs::read_to_string(&file).unwrap();
        let tree = checked_tree(&file.to_string_lossy(), &text);
        let declared = tree.children.iter().filter(|node| matches!(node.kind, Kind::Function { .. })).count();
        assert_eq!(tree.functions().count(), declared);
        functions += declared;
    }
    assert!(functions > 300, "{functions}");
}
