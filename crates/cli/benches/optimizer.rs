//! The programs in `csharp/` on `dotnet`'s JIT and as our modules: `cargo bench -p stackmark --bench optimizer`.
//!
//! A program's argument says how many rounds to run. A time is the CPU time of a whole process, less that of one that
//! runs a few rounds, so that no engine is charged for starting or for warming up.

use std::fs;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};

use stackmark_testbed::dotnet;
use wait4::Wait4;

const WARM_UP: &str = "50";
const ROUNDS: &str = "200";
const RUNS: usize = 2;

/// The least CPU time of some runs in seconds, and the first line that they print.
fn least(command: &dyn Fn() -> Command, rounds: &str) -> (f64, String) {
    let run = |_| {
        let (mut out, mut command, mut text) = (tempfile::tempfile().unwrap(), command(), String::new());
        command.arg(rounds).stdout(out.try_clone().unwrap()).stderr(Stdio::null());
        let used = command.spawn().and_then(|mut child| child.wait4()).unwrap();
        assert!(used.status.success(), "{command:?}");
        out.rewind().and_then(|()| out.read_to_string(&mut text)).unwrap();
        ((used.rusage.utime + used.rusage.stime).as_secs_f64(), text.lines().next().unwrap().to_owned())
    };
    (0..RUNS).map(run).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
}

fn measure(command: &dyn Fn() -> Command) -> (f64, String) {
    let (start, (whole, printed)) = (least(command, WARM_UP).0, least(command, ROUNDS));
    (whole - start, printed)
}

/// The times on `dotnet`, then of `-O2` and `-O0` on wasmtime.
fn times(source: &Path, folder: &Path) -> Vec<f64> {
    let stackmark = |verb: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_stackmark"));
        command.arg(verb).current_dir(folder).env("DOTNET_ROOT", dotnet().root()).env("STACKMARK_CACHE_DIR", folder);
        command
    };
    let assembly = folder.join("optimized.dll");
    dotnet().compile(source, &assembly, &["-optimize+"]);
    let modules = ["-O2", "-O0"].map(|level| {
        let out = folder.join(level);
        assert!(stackmark("build").arg(source).args([level, "--out"]).arg(&out).output().unwrap().status.success());
        out.join(source.file_name().unwrap()).with_extension("wasm")
    });

    let with = |mut command: Command, arguments: &[&Path]| {
        command.args(arguments);
        command
    };
    let mut measured = vec![measure(&|| with(dotnet().command(), &[&assembly]))];
    measured.extend(modules.iter().map(|module| measure(&|| with(stackmark("run"), &[module, "--".as_ref()]))));
    assert!(measured.iter().all(|(_, printed)| *printed == measured[0].1), "{source:?} printed {measured:?}");
    measured.into_iter().map(|(time, _)| time).collect()
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let sources = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/csharp")).unwrap();
    let mut sources: Vec<_> = sources.map(|entry| entry.unwrap().path()).collect();
    sources.sort();

    println!("CPU ms, and times dotnet's, on runtime {}", dotnet().runtime_version);
    println!("{:10}{:>14}{:>14}{:>14}", "", "dotnet", "-O2", "-O0");
    let print = |name: &str, times: &[f64]| {
        let cells: String = times.iter().map(|time| format!("{:8.0} {:5.2}", time * 1000.0, time / times[0])).collect();
        println!("{name:10}{cells}");
    };
    let mut means = [1.0; 3];
    for source in &sources {
        let times = times(source, folder.path());
        print(&source.file_stem().unwrap().to_string_lossy(), &times);
        means.iter_mut().zip(times).for_each(|(mean, time)| *mean *= time.powf(1.0 / sources.len() as f64));
    }
    print("geo. mean", &means);
}
