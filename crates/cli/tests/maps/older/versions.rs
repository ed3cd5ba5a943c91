//! Each compiler on programs of our own: the official hash, and what the programs in `cases/` state.

use std::path::Path;

use stackmark_map::Precision;
use stackmark_testbed::{Trial, node, trial, workspace_root};

use super::{FUNC, OLDEST_FUNC, TOLKS};
use crate::built::{Built, options_for};
use crate::line_ends::assert_same_with_crlf;
use crate::stated;

pub fn trials() -> Vec<Trial> {
    let func_cases = [(FUNC, "calls.fc"), (FUNC, "flow.fc"), (OLDEST_FUNC, "flow.fc")];
    let cases = TOLKS.map(|tolk| (tolk, "inlined.tolk")).into_iter().chain(func_cases);
    let case = |(package, file)| trial(format!("older::versions::{file}::{package}"), move || check(package, file));
    let layout = |package| trial(format!("older::versions::layout::{package}"), move || layout(package));
    let long = trial("older::versions::long_function".to_owned(), long_function);
    cases.map(case).chain([long]).chain([FUNC, OLDEST_FUNC].map(layout)).collect()
}

fn check(package: &str, file: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/maps/older/cases").join(file);
    let built = Built::with(&path, &options_for(package));
    let script = workspace_root().join("crates/ton/tvm-build/tests/frontend/official-hash.cjs");
    let official = node()
        .args(["--no-wasm-dynamic-tiering", "--no-wasm-tier-up"])
        .arg(script)
        .arg(&path)
        .arg(package)
        .output()
        .unwrap()
        .stdout;
    assert_eq!(built.map.code_hash, str::from_utf8(&official).unwrap().trim());
    // There are lines only if our assembler gave that hash too.
    assert_eq!((built.map.precision, &built.map.notes[..]), (Precision::Line, &[][..]));
    stated::check(&built, &path);
    assert_same_with_crlf(&built.map, &path, &options_for(package));
}

/// With its markers, this overflows the stack that Node.js has by default.
fn long_function() {
    let statements: String = (7..507).map(|divisor| format!("a = a % {divisor} + b;\n")).collect();
    let path = Built::write("long-function.tolk", &format!("fun main(a: int, b: int) {{\n{statements}return a;\n}}"));
    let map = Built::with(&path, &options_for("tolk-1.2")).map;
    assert_eq!((map.statements.len(), &map.notes[..]), (501, &[][..]));
}

/// Each word whose rule has changed, with every amount of room around its thresholds.
fn layout(package: &str) {
    let words = ["x{AB} PUSHSLICE", "b{1} STSLICECONST", "x{AB} SDBEGINS", "x{ABCD} SDBEGINSQ"];
    let bodies = words.iter().flat_map(|word| (118..124).map(move |bytes| format!("{}{word}", "NOP ".repeat(bytes))));
    let function =
        |(body, id)| format!("() a{id}() impure asm \"{body}\";\n() f{id}() method_id({id}) {{ a{id}(); }}\n");
    let source: String = bodies.zip(1000..).map(function).chain(["() main() { }".to_owned()]).collect();
    let path = Built::write(&format!("layout-{}.fc", package.replace('/', "-")), &source);
    let notes = &Built::with(&path, &options_for(package)).map.notes;
    assert!(notes.iter().all(|note| !note.contains("only the methods")), "{notes:?}");
}
