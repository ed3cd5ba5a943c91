//! Steps a second beside TON's own emulator, and how long it takes to go back. Times are CPU time.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/emulator/sandbox.rs"]
mod sandbox;
mod timing;

use std::sync::Arc;
use std::time::Duration;

use cpu_time::ThreadTime;
use stackmark_map::target::Machine;
use stackmark_tvm_build::compiler::{Choice, Options};
use stackmark_tvm_run::{Config, Entry, Program, TvmMachine};

use crate::sandbox::Case;
use crate::timing::{ROUNDS, best};

fn main() {
    let source = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/workloads.tolk");
    let cache_folder = Some(std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    let options =
        Options { compiler: Choice::Folder(stackmark_testbed::node_packages()), cache_folder, ..Options::default() };
    let build = stackmark_tvm_build::build(&source, &options).unwrap();
    let program = Arc::new(Program::with_map(&build.code, Arc::new(build.map)).unwrap());

    println!(
        "| workload | steps | engine | machine | sandbox | sandbox, logging gas | machine over that | slowest step back |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    // The sandbox keeps its whole log in memory, so it gets a shorter run.
    for (name, method_id, size, short) in
        [("calls", 100, 23, 15), ("cells", 101, 22_000, 500), ("maps", 102, 25_000, 600)]
    {
        let case = |size| Case {
            method_id,
            gas_limit: 1 << 40,
            ..Case::new(name, build.code.clone(), vec![Entry::integer(size)])
        };
        let invocation = case(size).invocation();
        let (outcome, short_outcome) = (invocation.run(), case(short).invocation().run());
        let rate = |steps: u64, time: Duration| steps as f64 / time.as_secs_f64() / 1e6;

        let engine = rate(outcome.steps, best(|| drop(invocation.run())));
        let finished = || {
            let mut machine = TvmMachine::new(program.clone(), &invocation).unwrap();
            machine.go_to(u64::MAX).unwrap();
            machine
        };
        let machine = rate(outcome.steps, best(|| drop(finished())));
        let [quiet, logging] = [0, 3].map(|verbosity| {
            let answers = sandbox::run(&vec![case(short); ROUNDS], Some(&Config::early_2026()), verbosity);
            let answers: Vec<_> = answers.into_iter().map(Result::unwrap).collect();
            assert!(answers.iter().all(|answer| (answer.exit_code, answer.gas) == (0, short_outcome.gas)));
            let time = answers.iter().map(|answer| answer.cpu_microseconds).min().unwrap();
            rate(short_outcome.steps, Duration::from_micros(time))
        });

        let mut past = finished();
        let mut random = fastrand::Rng::with_seed(1);
        let mut step_back = |_| {
            let step = random.u64(1..outcome.steps);
            past.go_to(step).unwrap();
            let start = ThreadTime::now();
            past.go_to(step - 1).unwrap();
            start.elapsed()
        };
        let back = (0..200).map(&mut step_back).max().unwrap();
        let rates = [engine, machine, quiet, logging].map(|rate| format!("{rate:.2} M/s")).join(" | ");
        println!("| {name} | {} | {rates} | {:.0}× | {back:.1?} |", outcome.steps, machine / logging);
    }
}
