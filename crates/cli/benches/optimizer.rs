//! The programs in `csharp/` on `dotnet`'s JIT and as our modules: `cargo bench -p stackmark --bench optimizer`.
//!
//! A time is the CPU time of a whole process, less that of one that runs a few rounds, so that no engine is charged for
//! starting or for warming up.

mod csharp;

use std::path::Path;
use std::process::Command;

use csharp::{cpu_seconds, programs, stackmark};
use stackmark_testbed::{Run, Used, dotnet};

const WARM_UP: &str = "50";
const ROUNDS: &str = "200";

/// The time in seconds, and the first line that a short run prints.
fn measure(command: impl Fn() -> Command) -> (f64, String) {
    let printed = command().arg("2").run().stdout;
    let [start, whole] = [WARM_UP, ROUNDS].map(|rounds| cpu_seconds(command().arg(rounds)));
    (whole - start, printed.lines().next().unwrap().to_owned())
}

/// The times on `dotnet`, then of `-O2` and `-O0` on wasmtime.
fn times(source: &Path, folder: &Path) -> [f64; 3] {
    let assembly = folder.join("optimized.dll");
    dotnet().compile(source, &assembly, &["-optimize+"]);
    let jit = measure(|| {
        let mut command = dotnet().command();
        command.arg(&assembly);
        command
    });
    let [optimized, plain] = ["-O2", "-O0"].map(|level| {
        let out = folder.join(level);
        Used::by(stackmark(folder, "build").arg(source).args([level, "--out"]).arg(&out));
        measure(|| {
            let mut command = stackmark(folder, "run");
            command.arg(out.join(source.file_name().unwrap()).with_extension("wasm")).arg("--");
            command
        })
    });
    assert_eq!([&optimized.1, &plain.1], [&jit.1; 2], "{source:?}");
    [jit.0, optimized.0, plain.0]
}

fn main() {
    let (folder, programs) = (tempfile::tempdir().unwrap(), programs());
    println!("CPU ms, and times dotnet's, on runtime {}", dotnet().runtime_version);
    println!("{:10}{:>14}{:>14}{:>14}", "", "dotnet", "-O2", "-O0");
    let print = |name: &str, times: [f64; 3]| {
        println!("{name:10}{}", times.map(|time| format!("{:8.0} {:5.2}", time * 1000.0, time / times[0])).concat());
    };
    let mut means = [1.0; 3];
    for (name, source) in &programs {
        let times = times(source, folder.path());
        print(name, times);
        means.iter_mut().zip(times).for_each(|(mean, time)| *mean *= time.powf(1.0 / programs.len() as f64));
    }
    print("geo. mean", means);
}
