//! What the tools cost on the programs in `csharp/`: `cargo bench -p stackmark --bench debugging`.
//!
//! Every figure is that of a whole process on a cached build, and the lesser of two runs.

mod csharp;

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use csharp::{cpu_seconds, programs, stackmark};
use serde_json::json;
use stackmark_testbed::Used;

const ROUNDS: &str = "100";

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
    println!("| program | `run`, CPU ms | `coverage` | `profile` | first stop, ms |");
    println!("|---|---|---|---|---|");
    for (name, source) in programs() {
        let [run, coverage, profile] = ["run", "coverage", "profile"].map(|verb| {
            let command = |rounds| {
                let mut command = stackmark(cache.path(), verb);
                command.arg(&source).args(["--", rounds]);
                command
            };
            // This fills the cache.
            Used::by(&mut command("1"));
            cpu_seconds(&mut command(ROUNDS))
        });
        let [first, second] = [(); 2].map(|()| 1e3 * seconds_to_first_stop(stackmark(cache.path(), "dap"), &source));
        let (coverage, profile, stop) = (coverage / run, profile / run, first.min(second));
        println!("| {name} | {:.0} | {coverage:.2}× | {profile:.2}× | {stop:.0} |", 1e3 * run);
    }
}
