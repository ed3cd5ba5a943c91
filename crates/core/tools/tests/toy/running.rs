//! Backtraces and traces.

use stackmark_machine::toy::ARITHMETIC_ERROR;
use stackmark_map::target::{ExecutionId, Session};
use stackmark_tools::{RunReport, Trace, TraceOptions};

use crate::{calls, listed, start};

#[test]
fn a_failure_has_the_calls_and_variables_of_its_moment() {
    let report = RunReport::of(&calls(&[0]), ExecutionId(0), None).unwrap();
    assert_eq!(report.outcome.exit_code, ARITHMETIC_ERROR);
    let mut frames = Vec::new();
    for frame in &report.backtrace.frames {
        frames.push(format!("{}:{} {}", frame.place.function, frame.place.line.unwrap(), listed(&frame.variables)));
    }
    assert_eq!(frames, ["share:5 total=0 parts=0", "main:19 n=0 total=0 i=0"]);
    assert_eq!(RunReport::of(&calls(&[1]), ExecutionId(0), None).unwrap().backtrace.frames, []);
}

#[test]
fn a_trace_has_the_state_before_each_statement() {
    let session = calls(&[1]);
    let map = session.map(ExecutionId(0)).unwrap();
    let mut steps = Vec::new();
    for step in Trace::new(&map, start(&session), TraceOptions::default()).take(9) {
        let step = step.unwrap();
        steps.push((step.place.line.unwrap(), step.depth, step.cost, listed(&step.variables)));
    }
    let expected = [
        (7, 0, 0, "n=1"),
        (8, 0, 1, "n=1"),
        (9, 0, 2, "n=1 total=0"),
        (10, 0, 3, "n=1 total=0 i=0"),
        (11, 0, 7, "n=1 total=0 i=0"),
        (12, 0, 11, "n=1 total=0 i=1"),
        (1, 1, 17, "n=1"),
        (2, 1, 18, "n=1"),
        (10, 0, 25, "n=1 total=1 i=1"),
    ];
    assert_eq!(steps, expected.map(|(line, depth, cost, variables)| (line, depth, cost, variables.to_owned())));
}
