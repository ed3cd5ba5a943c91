//! How long `verify` takes on each suite of tolk-bench, beside the suite itself:
//! `STACKMARK_TOLK_BENCH=… cargo bench -p stackmark --bench verify -- [SUITE]`.

use std::fs;
use std::process::Command;

use stackmark_testbed::{Corpus, Used, installed_copy, stackmark};

fn main() {
    let Some(corpus) = Corpus::TOLK_BENCH.folder() else {
        return eprintln!("skipped: set {}", Corpus::TOLK_BENCH.variable);
    };
    let wanted = std::env::args().skip(1).find(|argument| argument != "--bench").unwrap_or_default();
    let project = installed_copy("tolk-bench", &corpus, &["@ton/tolk-js@1.4.2"]);
    let suites = fs::read_dir(project.join("contracts_Tolk")).unwrap().map(|entry| entry.unwrap());
    let suites = suites.filter(|entry| entry.path().is_dir()).map(|entry| entry.file_name().into_string().unwrap());
    let mut suites: Vec<_> = suites.filter(|suite| suite.contains(&wanted)).collect();
    suites.sort();

    println!("{}", Used::HEADING);
    for suite in suites {
        // With a new cache for each suite, the first `verify` compiles its twins.
        let cache = tempfile::tempdir().unwrap();
        let stackmark = stackmark!().in_folder(&project).with_cache(cache.path());
        let jest = ["jest", "--runInBand", "--testTimeout=900000", &suite];
        Used::by(stackmark.line("record -- npx").args(jest));
        let plain = Used::by(stackmark.through(Command::new("npx")).args(jest)).print(&suite);
        for name in ["  verify", "  verify again"] {
            let used = Used::by(&mut stackmark.line("verify stackmark.rec --compiler .")).print(name);
            println!(
                "    {:.2} of the suite's time, and {:.2} of its CPU time",
                used.wall / plain.wall,
                used.cpu / plain.cpu
            );
        }
    }
}
