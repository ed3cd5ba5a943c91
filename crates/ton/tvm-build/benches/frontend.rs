//! Times a compilation beside the official command line, a cache hit, and the parser.

use std::hint::black_box;
use std::time::{Duration, Instant};

use stackmark_testbed::{node, node_packages, workspace_root};
use stackmark_tvm_build::compiler::{Choice, Language, Options, compile};

fn report<T>(name: &str, runs: usize, mut run: impl FnMut() -> T) {
    let time = |_| {
        let start = Instant::now();
        black_box(run());
        start.elapsed()
    };
    let mut times: Vec<Duration> = (0..runs).map(time).collect();
    times.sort();
    println!("{name:<32} best {:>9.2?}   median {:>9.2?}", times[0], times[runs / 2]);
}

fn main() {
    let entry = workspace_root().join("examples/jetton/wallet.tolk");
    let with_empty_cache = || {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let cache_folder = Some(folder.path().to_owned());
        (folder, Options { compiler: Choice::Folder(node_packages()), cache_folder, ..Options::default() })
    };
    report("tolk-js, without marks", 5, || {
        let cli = node_packages().join("@ton/tolk-js/dist/cli.js");
        assert!(node().arg(cli).arg(&entry).output().unwrap().status.success());
    });
    report("compile, not cached", 5, || compile(&entry, &with_empty_cache().1).unwrap());

    let (_folder, options) = with_empty_cache();
    let compiled = compile(&entry, &options).unwrap();
    report("compile, cached", 200, || compile(&entry, &options).unwrap());
    report("build, cached: the above, assembly and the map", 50, || {
        stackmark_tvm_build::build(&entry, &options).unwrap()
    });
    report("parse @stdlib/common.tolk", 200, || Language::Tolk.has_entry_point(&compiled.sources[0].text));
}
