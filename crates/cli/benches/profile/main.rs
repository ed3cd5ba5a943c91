//! Whole runs of `stackmark profile --html` beside the sandbox at `vm_logs_gas`, on the same executions:
//! `cargo bench -p stackmark --bench profile`. The `recording` benchmark does the same for a real suite.

use std::fs;
use std::path::Path;
use std::process::Command;

use stackmark_testbed::{Run, Used, node_packages, stackmark, workspace_root};

const RUNS: usize = 7;

/// Records `workload`, runs Node.js with the arguments `logged` to time the sandbox at it, and prints a row.
fn compare(name: &str, folder: &Path, workload: &[&str], logged: &[&str]) {
    let scratch = tempfile::tempdir().unwrap();
    let [recording, times, saved, report] =
        ["run.rec", "times", "profile.json", "report"].map(|name| scratch.path().join(name).display().to_string());
    let stackmark = stackmark!().in_folder(folder);
    stackmark.command(["record", "--out", &recording]).args(workload).run().succeeds();
    Command::new("node").args(logged).current_dir(folder).env("EMULATOR_TIMES", &times).run().succeeds();
    let sandbox = fs::read_to_string(times).unwrap().lines().map(|it| it.parse::<f64>().unwrap() / 1e6).sum::<f64>();

    let mut profile = stackmark.command(["profile", &recording, "--save", &saved, "--html", &report]);
    let Used { wall, cpu, megabytes } = Used::median((0..RUNS).map(|_| Used::by(&mut profile)));
    let profile: serde_json::Value = serde_json::from_str(&fs::read_to_string(saved).unwrap()).unwrap();
    let (executions, steps) = (&profile["executions"], &profile["steps"]);
    println!(
        "| {name} | {executions} | {steps} | {sandbox:.1} s | {wall:.3} s | {cpu:.3} s | {:.0}× | {:.0}× | {megabytes} MB |",
        sandbox / wall,
        sandbox / cpu
    );
}

/// The README's call, once it has been compiled.
fn cached_run() {
    let call = ["run", "examples/jetton/wallet.tolk", "--call", "simulateTransfer", "--", "1000", "250"];
    let mut run = stackmark!().in_folder(workspace_root()).command(call);
    Used::by(&mut run);
    println!("{}", Used::HEADING);
    Used::median((0..RUNS).map(|_| Used::by(&mut run))).print("a cached run of the example\n");
}

fn main() {
    cached_run();
    let path = |name: &str| workspace_root().join(name).display().to_string();
    let logging = path("crates/cli/benches/profile/logging.cjs");
    println!("| workload | executions | steps | sandbox | wall | CPU | faster by wall | by CPU | memory |");
    println!("|---|---|---|---|---|---|---|---|---|");

    // Below the pinned packages, so that the scripts and the compiler find them.
    let folder = tempfile::tempdir_in(node_packages().parent().unwrap()).unwrap();
    let (vault, loops) = ("examples/blueprint/contracts/vault.tolk", "crates/ton/tvm-run/benches/workloads.tolk");
    for (name, source, script, rounds) in [
        ("long loops", loops, "crates/cli/benches/profile/loops.cjs", ""),
        ("vault", vault, "crates/cli/tests/reports/vault.cjs", "50"),
        ("vault, ten times", vault, "crates/cli/tests/reports/vault.cjs", "500"),
    ] {
        fs::copy(path(source), folder.path().join("main.tolk")).unwrap();
        fs::copy(path(script), folder.path().join("main.cjs")).unwrap();
        stackmark!().in_folder(&folder).line("build main.tolk --out .").run().succeeds();
        let workload = ["--with", "main.boc", "--", "node", "main.cjs", "main.boc", rounds];
        compare(name, folder.path(), &workload, &["--require", &logging, "main.cjs", "main.boc", rounds]);
    }
}
