//! What recording costs a suite of tolk-bench, and how fast its recording replays, beside the sandbox:
//! `STACKMARK_TOLK_BENCH=… cargo bench -p stackmark --bench recording -- [SUITE [ROUNDS]]`. It needs a POSIX shell.
//! `STACKMARK_BINARY` names another build to measure.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use stackmark_testbed::{Corpus, installed_copy};
use wait4::Wait4;

#[derive(Clone, Copy)]
struct Used {
    wall: f64,
    cpu: f64,
    megabytes: u64,
}

fn shell(project: &Path, script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]).current_dir(project).env("STACKMARK_CACHE_DIR", project.join("cache"));
    command.env("SM", std::env::var_os("STACKMARK_BINARY").unwrap_or(env!("CARGO_BIN_EXE_stackmark").into()));
    command
}

/// A command with all the processes that it starts.
fn measure(project: &Path, script: &str) -> Used {
    let start = Instant::now();
    let child = shell(project, script).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    let used = child.and_then(|mut child| child.wait4()).unwrap();
    assert!(used.status.success(), "{script}");
    let cpu = (used.rusage.utime + used.rusage.stime).as_secs_f64();
    Used { wall: start.elapsed().as_secs_f64(), cpu, megabytes: used.rusage.maxrss / 1_000_000 }
}

/// Prints the run of median CPU time, and gives that time.
fn report(name: &str, mut runs: Vec<Used>) -> f64 {
    runs.sort_by(|a, b| a.cpu.total_cmp(&b.cpu));
    let Used { wall, cpu, megabytes } = runs[runs.len() / 2];
    println!("{wall:9.3} {cpu:9.3} {megabytes:9}  {name}");
    cpu
}

fn main() {
    let Some(corpus) = Corpus::TOLK_BENCH.folder() else { return println!("set {}", Corpus::TOLK_BENCH.0) };
    let mut arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let suite = arguments.next().unwrap_or_else(|| "05_wallet-v5".into());
    let rounds = arguments.next().map_or(3, |rounds| rounds.parse().unwrap());
    let project = &installed_copy("tolk-bench", &corpus, &["@ton/tolk-js@1.4.2"]);
    let jest = format!("npx jest --runInBand --testTimeout=900000 {suite}");

    println!("   wall s     CPU s   peak MB");
    // This also fills Jest's cache and ours, and keeps what the hook reported.
    let keeping = format!(r#"mkdir spool; "$SM" record -- sh -c '{jest} && cp "$STACKMARK_SPOOL"/*.jsonl spool'"#);
    measure(project, &keeping);
    let pair = |_| (measure(project, &jest), measure(project, &format!(r#""$SM" record -- {jest}"#)));
    let (plain, recorded) = (0..rounds).map(pair).unzip();
    let (plain, recorded) = (report("the suite", plain), report("the suite under record", recorded));

    let mut profiled = Vec::new();
    for times in [1, 10] {
        let copies = format!(
            r#"for n in $(seq {times}); do for f in spool/*; do cp $f "$STACKMARK_SPOOL/$n-${{f#*/}}"; done; done"#
        );
        let (file, each) =
            (format!("{times}.rec"), |script: String| (0..5).map(|_| measure(project, &script)).collect());
        let recording = measure(project, &format!(r#""$SM" record --out {file} -- sh -c '{copies}'"#));
        let size = fs::metadata(project.join(&file)).unwrap().len();
        report(&format!("record alone, {times} times the executions: {size} bytes"), vec![recording]);
        profiled.push(report("  profile", each(format!(r#""$SM" profile {file}"#))));
        report("  coverage --html", each(format!(r#""$SM" coverage {file} --html report"#)));
    }

    let peer = concat!("node ", env!("CARGO_MANIFEST_DIR"), "/benches/sandbox.cjs spool");
    let printed = String::from_utf8(shell(project, peer).output().unwrap().stdout).unwrap();
    let [steps, sandbox] = printed.split_whitespace().map(|number| number.parse().unwrap()).collect::<Vec<f64>>()[..]
    else {
        panic!("the sandbox printed {printed:?}")
    };
    println!("recording adds {:.1}% of CPU time", 100.0 * (recorded / plain - 1.0));
    println!("{steps} steps; in a CPU second, the sandbox at vm_logs_gas takes {:.0}", steps / sandbox);
    println!("and `profile` {:.0}, or {:.0} of ten times as many", steps / profiled[0], 10.0 * steps / profiled[1]);
}
