//! Whole runs of `stackmark` on the installed shared framework, start-up included:
//! `cargo bench -p stackmark --bench dotnet`.

use std::process::Command;

use stackmark_testbed::{Run, Used, dotnet, stackmark};

const CORELIB: &str = "System.Private.CoreLib.dll";

fn stackmark(arguments: &[&str]) -> Command {
    stackmark!().in_folder(&dotnet().framework).command(arguments)
}

fn measure(runs: usize, arguments: &[&str]) {
    Used::median((0..runs).map(|_| Used::by(&mut stackmark(arguments)))).print(&arguments.join(" "));
}

fn main() {
    let method = "Dictionary<__Canon, __Canon>.TryInsert";
    let found = stackmark(&["lookup", CORELIB, method, "--json"]).run().succeeds().json();

    println!("runtime {}\n{}", dotnet().runtime_version, Used::HEADING);
    measure(41, &["--version"]);
    measure(41, &["lookup", CORELIB, found["matches"][0]["address"].as_str().unwrap()]);
    measure(11, &["lookup", CORELIB, method]);
    measure(11, &["dump", ".", "--summary"]);
    measure(3, &["dump", "."]);
    measure(3, &["verify", "."]);
}
