//! Whole runs of `stackmark` on the installed shared framework, start-up included:
//! `cargo bench -p stackmark --bench dotnet`.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use stackmark_testbed::dotnet;
use wait4::Wait4;

const CORELIB: &str = "System.Private.CoreLib.dll";

fn stackmark(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_stackmark"));
    command.args(arguments).current_dir(&dotnet().framework).stderr(Stdio::null());
    command
}

fn measure(runs: usize, arguments: &[&str]) {
    let (mut wall, mut cpu, mut memory) = (Vec::new(), Vec::new(), 0);
    for _ in 0..runs {
        let mut command = stackmark(arguments);
        let start = Instant::now();
        let used = command.stdout(Stdio::null()).spawn().and_then(|mut child| child.wait4()).unwrap();
        wall.push(start.elapsed());
        assert!(used.status.success(), "{arguments:?}");
        cpu.push(used.rusage.utime + used.rusage.stime);
        memory = memory.max(used.rusage.maxrss);
    }
    let median = |mut times: Vec<Duration>| times.select_nth_unstable(runs / 2).1.as_secs_f64() * 1e3;
    println!("{:9.1} {:9.1} {:9}  {}", median(wall), median(cpu), memory / 1_000_000, arguments.join(" "));
}

fn main() {
    // A generic instance is the slowest to name, since both tables of entry points are read for it.
    let method = "Dictionary<__Canon, __Canon>.TryInsert";
    let found = stackmark(&["lookup", CORELIB, method, "--json"]).output().unwrap();
    let found: serde_json::Value = serde_json::from_slice(&found.stdout).unwrap();

    println!("runtime {}\n  wall ms    CPU ms   peak MB", dotnet().runtime_version);
    measure(41, &["--version"]);
    measure(41, &["lookup", CORELIB, found["matches"][0]["address"].as_str().unwrap()]);
    measure(11, &["lookup", CORELIB, method]);
    measure(11, &["dump", ".", "--summary"]);
    measure(3, &["dump", "."]);
    measure(3, &["verify", "."]);
}
