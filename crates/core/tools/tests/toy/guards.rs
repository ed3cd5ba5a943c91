//! A guard that cannot be tested is an error in every tool, and never a branch that was not taken.

use std::sync::atomic::AtomicBool;

use stackmark_machine::toy::Calls;
use stackmark_map::Location;
use stackmark_map::target::{ExecutionId, Session, TargetError};
use stackmark_tools::coverage::Coverage;
use stackmark_tools::debugger::{Debugger, Direction, Granularity, Motion, Stop};
use stackmark_tools::verify::Verdict;
use stackmark_tools::{Counts, Trace, TraceOptions};

use crate::{calls_with_map, start};

/// A slot that is always empty.
const EMPTY: Location = Location::Stack(99);

fn with_guards_at(n: i64, line: u32, location: &Location) -> Calls {
    calls_with_map(&[n], |tables| {
        let marks = tables.marks.iter_mut().filter(|mark| mark.span.start.line == line);
        for guard in marks.filter_map(|mark| mark.guard.as_mut()) {
            guard.location = location.clone();
        }
    })
}

fn debug_to_end(session: Calls, motion: Motion) -> Result<(), TargetError> {
    let mut debugger = Debugger::new(session, None)?;
    while !matches!(debugger.go(motion, Direction::Forward, &AtomicBool::new(false))?, Stop::Finished(_)) {}
    Ok(())
}

#[track_caller]
fn assert_every_tool_fails(n: i64, line: u32, location: &Location, message: &str) {
    let session = || with_guards_at(n, line, location);
    let map = session().map(ExecutionId(0)).unwrap();
    let results = [
        ("coverage", Counts::collect(&session()).map(drop).map_err(TargetError::from)),
        ("trace", Trace::new(&map, start(&session()), TraceOptions::default()).try_for_each(|step| step.map(drop))),
        ("verify", Verdict::default().check_run(&map, start(&session()))),
        ("continue", debug_to_end(session(), Motion::Continue)),
        ("step", debug_to_end(session(), Motion::StepOver(Granularity::Line))),
    ];
    for (tool, result) in results {
        let error = result.expect_err(tool).to_string();
        assert!(error.contains(message), "{tool}: {error}");
    }
}

#[test]
fn a_guard_whose_read_fails_is_an_error() {
    assert_every_tool_fails(3, 15, &Location::Local(0), "the toy machine has no value of size 1 at Local(0)");
}

#[test]
fn a_guard_with_nothing_to_test_is_an_error() {
    for line in [10, 15, 18] {
        assert_every_tool_fails(3, line, &EMPTY, &format!("cannot tell which way the branch at sums.toy:{line} goes"));
    }
}

#[test]
fn a_failure_in_a_later_step_does_not_excuse_a_guard() {
    assert_every_tool_fails(0, 18, &EMPTY, "cannot tell which way the branch at sums.toy:18 goes");
}

#[test]
fn an_instruction_that_throws_with_nothing_to_test_takes_neither_arm() {
    let coverage = Coverage::of(&Counts::collect(&with_guards_at(5, 18, &EMPTY)).unwrap(), |_| true);
    let assertion = coverage.files[0].branches.last().unwrap();
    assert_eq!((assertion.line, assertion.arms[0].hits, assertion.arms[1].hits), (18, 0, 0));
}

#[test]
fn a_debugger_stays_where_it_was_and_never_gets_past_such_a_guard() {
    for location in [Location::Local(0), EMPTY] {
        for motion in [Motion::Continue, Motion::StepIn(Granularity::Instruction)] {
            let mut debugger = Debugger::new(with_guards_at(3, 15, &location), None).unwrap();
            let mut errors = 0;
            while errors < 4 {
                let before = (debugger.machine().steps(), debugger.frame(0));
                match debugger.go(motion, Direction::Forward, &AtomicBool::new(false)) {
                    Ok(stop) => assert_eq!((stop, errors), (Stop::Step, 0), "{motion:?} with {location:?}"),
                    Err(_) => {
                        assert_eq!((debugger.machine().steps(), debugger.frame(0)), before);
                        errors += 1;
                    }
                }
            }
        }
    }
}
