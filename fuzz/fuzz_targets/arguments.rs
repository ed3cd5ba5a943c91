//! A typed argument, as each type of a contract that has every kind of them.
#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use stackmark_map::{SourceMap, TypeId};
use stackmark_testbed::{node_packages, workspace_root};
use stackmark_tvm_build::compiler::{Choice, Options};
use stackmark_tvm_run::{parse_typed, parse_typed_cell};

static MAP: LazyLock<SourceMap> = LazyLock::new(|| {
    let source = workspace_root().join("crates/ton/tvm-run/tests/target/serialized.tolk");
    let options = Options { compiler: Choice::Folder(node_packages()), ..Options::default() };
    stackmark_tvm_build::build(&source, &options).unwrap().map
});

libfuzzer_sys::fuzz_target!(init: LazyLock::force(&MAP), |text: &str| {
    // That names a file.
    if text.contains('@') {
        return;
    }
    _ = parse_typed_cell(&MAP, &[], text, Path::new(""));
    for ty in (0..MAP.types.len()).map(TypeId::from_index) {
        if let Ok(entries) = parse_typed(&MAP, ty, text, Path::new("")) {
            assert_eq!(entries.len(), MAP[ty].size as usize, "as {}", MAP[ty].name);
        }
    }
});
