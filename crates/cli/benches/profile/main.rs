//! Whole runs of `stackmark profile --html` beside the sandbox at `vm_logs_gas`, on the same executions:
//! `cargo bench -p stackmark --bench profile`. The `recording` benchmark does the same for a real suite.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use stackmark_testbed::{Used, node_packages, workspace_root};

const RUNS: usize = 7;

fn command(folder: &Path, words: &[&str]) -> Command {
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).current_dir(folder).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

fn succeed(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?}");
}

/// Records `workload`, runs `logged` to time the sandbox at it, and prints a row.
fn compare(name: &str, folder: &Path, workload: &[&str], logged: &[&str]) {
    let scratch = tempfile::tempdir().unwrap();
    let [recording, times, saved, report] =
        ["run.rec", "times", "profile.json", "report"].map(|name| scratch.path().join(name).display().to_string());
    let stackmark = env!("CARGO_BIN_EXE_stackmark");
    succeed(command(folder, &[stackmark, "record", "--out", &recording]).args(workload));
    succeed(command(folder, logged).env("EMULATOR_TIMES", &times));
    let sandbox = fs::read_to_string(times).unwrap().lines().map(|it| it.parse::<f64>().unwrap() / 1e6).sum::<f64>();

    let mut profile = command(folder, &[stackmark, "profile", &recording, "--save", &saved, "--html", &report]);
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
    let mut run = command(workspace_root(), &[&[env!("CARGO_BIN_EXE_stackmark")], &call[..]].concat());
    succeed(&mut run);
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
        succeed(&mut command(folder.path(), &[env!("CARGO_BIN_EXE_stackmark"), "build", "main.tolk", "--out", "."]));
        let workload = ["--with", "main.boc", "--", "node", "main.cjs", "main.boc", rounds];
        compare(name, folder.path(), &workload, &["node", "--require", &logging, "main.cjs", "main.boc", rounds]);
    }
}
