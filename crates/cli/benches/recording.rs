//! What recording costs a suite of tolk-bench, and how fast its recording replays, beside the sandbox:
//! `STACKMARK_TOLK_BENCH=… cargo bench -p stackmark --bench recording -- [SUITE [ROUNDS]]`. It needs a POSIX shell.

use std::fs;
use std::path::Path;
use std::process::Command;

use stackmark_testbed::{Corpus, Run, Used, installed_copy, stackmark};

fn shell(project: &Path, script: &str) -> Command {
    let mut command = stackmark!().in_folder(project).with_cache(project.join("cache")).through(Command::new("sh"));
    command.args(["-c", script]);
    command
}

fn measure(project: &Path, script: &str) -> Used {
    Used::by(&mut shell(project, script))
}

/// Prints the medians.
fn report(name: &str, runs: Vec<Used>) -> Used {
    Used::median(runs).print(name)
}

/// Where the hook reports, in a shell under `record`: beside the first folder of its `PATH`.
const SPOOL: &str = "${PATH%%:*}/../spool";

fn main() {
    let Some(corpus) = Corpus::TOLK_BENCH.folder() else {
        return eprintln!("skipped: set {}", Corpus::TOLK_BENCH.variable);
    };
    let mut arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let suite = arguments.next().unwrap_or_else(|| "05_wallet-v5".into());
    let rounds = arguments.next().map_or(3, |rounds| rounds.parse().unwrap());
    let project = &installed_copy("tolk-bench", &corpus, &["@ton/tolk-js@1.4.2"]);
    let jest = format!("npx jest --runInBand --testTimeout=900000 {suite}");

    println!("{}", Used::HEADING);
    // This also fills Jest's cache and ours, and keeps what the hook reported.
    let keeping = format!(r#"mkdir spool; stackmark record -- sh -c '{jest} && cp "{SPOOL}"/* spool'"#);
    measure(project, &keeping);
    let pair = |_| (measure(project, &jest), measure(project, &format!("stackmark record -- {jest}")));
    let (plain, recorded) = (0..rounds).map(pair).unzip();
    let (plain, recorded) = (report("the suite", plain), report("the suite under record", recorded));
    let setup = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/sandbox-coverage.cjs");
    let covered = measure(project, &format!("{jest} --setupFilesAfterEnv '{setup}'"));
    let covered = report("the suite with the sandbox's coverage", vec![covered]);

    let mut profiled = Vec::new();
    for times in [1, 10] {
        let copies =
            format!(r#"for n in $(seq {times}); do for f in spool/*; do cp $f "{SPOOL}/$n-${{f#*/}}"; done; done"#);
        let (file, each) =
            (format!("{times}.rec"), |script: String| (0..5).map(|_| measure(project, &script)).collect());
        let recording = measure(project, &format!("stackmark record --out {file} -- sh -c '{copies}'"));
        let size = fs::metadata(project.join(&file)).unwrap().len();
        report(&format!("record alone, {times} times the executions: {size} bytes"), vec![recording]);
        profiled.push((times, report("  profile", each(format!("stackmark profile {file}")))));
        report("  coverage --html", each(format!("stackmark coverage {file} --html report")));
    }

    let peer = concat!("node ", env!("CARGO_MANIFEST_DIR"), "/benches/sandbox.cjs spool");
    let printed = shell(project, peer).run().stdout;
    let [steps, sandbox] = printed.split_whitespace().map(|number| number.parse().unwrap()).collect::<Vec<f64>>()[..]
    else {
        panic!("the sandbox printed {printed:?}")
    };
    for (name, Used { wall, cpu, .. }) in [("recording", recorded), ("the sandbox's coverage", covered)] {
        let [wall, cpu] = [wall / plain.wall, cpu / plain.cpu].map(|ratio| 100.0 * (ratio - 1.0));
        println!("{name}: {wall:+.1}% of wall time, {cpu:+.1}% of CPU time");
    }
    println!("{steps} steps; the sandbox at vm_logs_gas takes {:.0} a CPU second", steps / sandbox);
    for (times, Used { wall, cpu, .. }) in profiled {
        let [wall, cpu] = [wall, cpu].map(|time| f64::from(times) * sandbox / time);
        println!("`profile` of {times} times the executions is {wall:.0} times as fast, or {cpu:.0} by CPU time");
    }
}
