//! Times our part of a build, for FunC and older Tolk, beside the official compiler's command line.
//!
//! The corpora add real contracts, if their variables are set.

use std::hint::black_box;
use std::path::Path;

use cpu_time::ThreadTime;
use stackmark_testbed::{Corpus, Used, node, node_packages, workspace_root};
use stackmark_tvm_build::Build;
use stackmark_tvm_build::compiler::{Choice, Options, compile};

const FUNC: &str = "@ton-community/func-js";

fn measure(package: &str, entry: &Path) {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (compiler, cache_folder) = (node_packages().join(package), Some(folder.path().to_owned()));
    let output = if package == FUNC { "--boc" } else { "--output-json" };
    let official =
        |_| Used::by(node().arg(compiler.join("dist/cli.js")).arg(entry).arg(output).arg(folder.path().join("out")));
    let official = Used::median((0..3).map(official)).cpu;

    let compiled =
        compile(entry, &Options { compiler: Choice::Folder(compiler), cache_folder, ..Options::default() }).unwrap();
    let ours = |_| {
        let (compiled, start) = (compiled.clone(), ThreadTime::now());
        black_box(Build::from_compiled(compiled, workspace_root()).unwrap().map.to_json());
        start.elapsed().as_secs_f64()
    };
    let ours = (0..5).map(ours).fold(f64::INFINITY, f64::min);
    let name = entry.file_name().unwrap().display();
    println!("{:11.0} {:9.1} {:7.4}  {package}: {name}", official * 1e3, ours * 1e3, ours / official);
}

fn main() {
    println!("official ms   ours ms   ratio  (CPU time)");
    measure(FUNC, &workspace_root().join("examples/func/auction.fc"));
    measure("tolk-1.2", &workspace_root().join("crates/cli/tests/maps/older/cases/inlined.tolk"));
    if let Some(folder) = Corpus::FUNC_TESTS.folder() {
        measure(FUNC, &folder.join("legacy_tests/elector/elector-code.fc"));
    }
}
