//! What the tools cost on the programs in `csharp/`: `cargo bench -p stackmark --bench debugging`.
//!
//! Every figure is that of a whole process on a cached build, and the least of some runs.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::json;
use stackmark_testbed::dotnet;
use wait4::Wait4;

const ROUNDS: &str = "200";
/// The first fills the cache.
const RUNS: usize = 4;

fn least(measure: impl Fn() -> f64) -> f64 {
    (0..RUNS).map(|_| measure()).fold(f64::INFINITY, f64::min)
}

fn cpu_seconds(command: &mut Command) -> f64 {
    let used = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().and_then(|mut it| it.wait4()).unwrap();
    assert!(used.status.success(), "{command:?}");
    (used.rusage.utime + used.rusage.stime).as_secs_f64()
}

/// From the start of the adapter to its `stopped` event.
fn seconds_to_first_stop(mut adapter: Command, source: &Path) -> f64 {
    let start = Instant::now();
    let mut adapter = adapter.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = adapter.stdin.take().unwrap();
    let requests = [
        ("initialize", json!({ "adapterID": "stackmark" })),
        ("launch", json!({ "program": source, "args": [ROUNDS], "stopOnEntry": true })),
        ("configurationDone", json!({})),
    ];
    for ((command, arguments), seq) in requests.into_iter().zip(1..) {
        let request = json!({ "seq": seq, "type": "request", "command": command, "arguments": arguments }).to_string();
        write!(input, "Content-Length: {}\r\n\r\n{request}", request.len()).unwrap();
    }
    let mut parts = BufReader::new(adapter.stdout.take().unwrap()).split(b',');
    assert!(parts.any(|part| String::from_utf8_lossy(&part.unwrap()).contains(r#""event":"stopped""#)));
    let seconds = start.elapsed().as_secs_f64();
    drop(input);
    adapter.wait().unwrap();
    seconds
}

fn main() {
    let cache = tempfile::tempdir().unwrap();
    let stackmark = |verb: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_stackmark"));
        command.arg(verb).env("DOTNET_ROOT", dotnet().root()).env("STACKMARK_CACHE_DIR", cache.path());
        command
    };
    let sources = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/csharp")).unwrap();
    let mut sources: Vec<_> = sources.map(|entry| entry.unwrap().path()).collect();
    sources.sort();

    println!("{:10}{:>14}{:>12}{:>12}{:>16}", "", "run, CPU ms", "coverage", "profile", "first stop, ms");
    for source in &sources {
        let time = |verb| least(|| cpu_seconds(stackmark(verb).arg(source).args(["--", ROUNDS])));
        let [run, coverage, profile] = ["run", "coverage", "profile"].map(time);
        let stop = least(|| seconds_to_first_stop(stackmark("dap"), source));
        let name = source.file_stem().unwrap().to_string_lossy();
        println!("{name:10}{:14.0}{:11.2}x{:11.2}x{:16.0}", run * 1000.0, coverage / run, profile / run, stop * 1000.0);
    }
}
