//! How long the debugger keeps its user waiting in runs of a million instructions. Times are CPU time, and each
//! includes reading the innermost frames and the variables of the first.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use cpu_time::ThreadTime;
use stackmark_tools::debugger::Direction::{self, Backward, Forward};
use stackmark_tools::debugger::Granularity::{Expression, Instruction, Line};
use stackmark_tools::debugger::Motion::{self, Continue, StepIn, StepOut, StepOver};
use stackmark_tools::debugger::{Breakpoint, Debugger, Stop, Trigger};
use stackmark_tvm_build::compiler::{Choice, Options};
use stackmark_tvm_run::{Contract, Entry, Program, Run};

const SOURCE: &str = include_str!("million.tolk");
/// Name, size, and at least how often the hot line runs.
const WORKLOADS: [(&str, i64, u64); 6] = [
    ("loop", 84_000, 84_000),
    ("calls", 24, 150_000),
    ("cells", 42_000, 42_000),
    ("depth 1,000", 130, 130_000),
    ("depth 10,000", 10, 100_000),
    ("depth 112,000", 1, 112_000),
];
const PLACES: usize = 100;

fn line(comment: &str) -> Breakpoint {
    let line = SOURCE.lines().position(|line| line.ends_with(comment)).unwrap() as u32 + 1;
    Trigger::Line { path: "million.tolk".into(), line, column: None }.into()
}

fn look(debugger: &Debugger) {
    let frames: Vec<_> = debugger.frames().take(20).collect();
    std::hint::black_box(frames.first().map(|frame| debugger.variables(frame).unwrap()));
}

fn go(debugger: &mut Debugger, motion: Motion, direction: Direction) -> (Stop, Duration) {
    let start = ThreadTime::now();
    let stop = debugger.go(motion, direction, &AtomicBool::new(false)).unwrap();
    look(debugger);
    (stop, start.elapsed())
}

fn run_to(debugger: &mut Debugger, breakpoint: Breakpoint) -> (Stop, Duration) {
    debugger.restart().unwrap();
    let id = debugger.add_breakpoint(breakpoint).unwrap().id;
    let result = go(debugger, Continue, Forward);
    debugger.remove_breakpoint(id);
    result
}

fn peak_memory() -> Option<String> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
    Some(format!("{} MB", kilobytes.parse::<u64>().ok()? * 1024 / 1_000_000))
}

fn measure(workload: usize) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/million.tolk");
    let cache_folder = Some(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    let options =
        Options { compiler: Choice::Folder(stackmark_testbed::node_packages()), cache_folder, ..Options::default() };
    let (name, size, hits) = WORKLOADS[workload];
    let hot = line(&format!("hot: {}", name.split(' ').next().unwrap()));

    let start = ThreadTime::now();
    let build = stackmark_tvm_build::build(&source, &options).unwrap();
    let program = Arc::new(Program::with_map(&build.code, Arc::new(build.map)).unwrap());
    let invocation = move || {
        let contract = Contract { gas_limit: Some(1 << 40), ..Contract::new(build.code.clone()) };
        Ok(contract.get_method(0, vec![Entry::integer(workload as i64), Entry::integer(size)])?)
    };
    let mut debugger = Debugger::new(Run::new(program, name, invocation), None).unwrap();
    look(&debugger);
    let first = start.elapsed();

    let (stop, to_end) = run_to(&mut debugger, line("last"));
    assert!(matches!(stop, Stop::Breakpoint(_)));
    let steps = debugger.machine().steps();
    // Over the whole million, and back.
    let mut times = [Vec::new(), Vec::new()];
    times[1].push(go(&mut debugger, StepOver(Line), Backward).1);
    assert!(debugger.machine().steps() < 100);
    times[0].push(go(&mut debugger, StepOver(Line), Forward).1);

    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..PLACES {
        run_to(&mut debugger, Breakpoint { hit_condition: Some(random.u64(1..hits).to_string()), ..hot.clone() });
        for _ in 0..8 {
            let granularity = [Line, Expression, Instruction][random.usize(..3)];
            let motion = [StepIn, StepOver, StepOut][random.usize(..3)](granularity);
            let index = random.usize(..2);
            times[index].push(go(&mut debugger, motion, [Forward, Backward][index]).1);
        }
    }
    let [forward, backward] = times.map(|mut times| {
        times.sort();
        format!("{:.2?}, {:.1?}", times[times.len() / 2], times[times.len() - 1])
    });

    let (stop, condition) = run_to(&mut debugger, Breakpoint { condition: Some("round < 0".into()), ..hot });
    assert!(matches!(stop, Stop::Finished(_)));
    let memory = peak_memory().unwrap_or_default();
    println!("| {name} | {steps} | {first:.1?} | {to_end:.0?} | {forward} | {backward} | {condition:.0?} | {memory} |");
}

fn main() {
    // Each workload has a process of its own, so that the peak of memory is its own.
    if let Some(workload) = std::env::args().nth(1).and_then(|argument| argument.parse().ok()) {
        return measure(workload);
    }
    println!(
        "| workload | instructions | first stop | first run to the end | step forward: median, slowest \
         | step back: median, slowest | run with a condition on the hot line | peak memory |\n{}|",
        "|---".repeat(8)
    );
    for workload in 0..WORKLOADS.len() {
        let mut command = std::process::Command::new(std::env::current_exe().unwrap());
        assert!(command.arg(workload.to_string()).status().unwrap().success());
    }
}
