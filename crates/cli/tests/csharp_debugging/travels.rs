//! The program `Travels.cs`, for the tests that move through it.

use std::sync::{Arc, LazyLock};

use stackmark_tools::debugger::{Breakpoint, Debugger, Direction, Granularity, Motion, Stop, Trigger};
use stackmark_wasm::{Compiling, Module, Pacing};

use crate::{build, go, session};

const SOURCE: &str = include_str!("Travels.cs");

pub static PLAIN: LazyLock<Arc<Module>> = LazyLock::new(|| build("Travels", "O0"));
pub static OPTIMIZED: LazyLock<Arc<Module>> = LazyLock::new(|| build("Travels", "O2"));

pub const OVER: Motion = Motion::StepOver(Granularity::Line);
pub const OUT: Motion = Motion::StepOut(Granularity::Line);

/// A debugger that only interprets, which is quicker for a short run than compiling.
pub fn debugger(module: &Arc<Module>, arguments: &[&str]) -> Debugger<'static> {
    let pacing = Pacing { compiling: Compiling::Never, ..Pacing::default() };
    Debugger::new(session(module, arguments).with_pacing(pacing), None).unwrap()
}

pub fn at_both_levels(test: fn(&Arc<Module>)) {
    test(&PLAIN);
    test(&OPTIMIZED);
}

/// The number of the line that ends in `// LABEL`.
pub fn line(label: &str) -> u32 {
    SOURCE.lines().position(|text| text.ends_with(&format!("// {label}"))).expect(label) as u32 + 1
}

/// A breakpoint on that line.
pub fn on(label: &str) -> Breakpoint {
    Trigger::Line { path: "Travels.cs".into(), line: line(label), column: None }.into()
}

/// Continues to a breakpoint, and removes it.
#[track_caller]
pub fn run_to(debugger: &mut Debugger, label: &str, condition: Option<&str>) {
    let id = debugger.add_breakpoint(Breakpoint { condition: condition.map(Into::into), ..on(label) }).unwrap().id;
    assert_eq!(go(debugger, Motion::Continue, Direction::Forward), Stop::Breakpoint(vec![id]));
    debugger.remove_breakpoint(id);
}

/// For each frame, the label of its line or else the line's text.
pub fn labels(debugger: &Debugger) -> Vec<&'static str> {
    let label = |line: u32| SOURCE.lines().nth(line as usize - 1).unwrap().rsplit("// ").next().unwrap().trim();
    debugger.frames().map(|frame| debugger.place(&frame).line.map_or("?", label)).collect()
}

/// Moves so many times, and gives the label of each stop.
pub fn walk(debugger: &mut Debugger, motion: Motion, direction: Direction, count: usize) -> Vec<&'static str> {
    let mut stops = Vec::new();
    for _ in 0..count {
        go(debugger, motion, direction);
        stops.push(labels(debugger).first().copied().unwrap_or("no frame"));
    }
    stops
}
