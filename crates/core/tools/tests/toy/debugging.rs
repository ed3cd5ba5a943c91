//! Steps, breakpoints and values.

use std::sync::atomic::AtomicBool;

use stackmark_machine::toy::FAILED_ASSERTION;
use stackmark_map::target::{Kind, State};
use stackmark_tools::ShownValue;
use stackmark_tools::debugger::Direction::{self, Backward, Forward};
use stackmark_tools::debugger::Granularity::{Expression, Instruction, Line};
use stackmark_tools::debugger::Motion::{self, Continue, StepIn, StepOut, StepOver};
use stackmark_tools::debugger::{Breakpoint, Debugger, Output, Stop, Trigger};

use crate::{calls, listed, number};

fn debug(n: i64) -> Debugger<'static> {
    Debugger::new(calls(&[n]), None).unwrap()
}

fn go(debugger: &mut Debugger, motion: Motion, direction: Direction) -> Stop {
    debugger.go(motion, direction, &AtomicBool::new(false)).unwrap()
}

fn on_line(line: u32) -> Breakpoint {
    Trigger::Line { path: "sums.toy".into(), line, column: None }.into()
}

fn run_to(debugger: &mut Debugger, line: u32) {
    let id = debugger.add_breakpoint(on_line(line)).unwrap().id;
    assert_eq!(go(debugger, Continue, Forward), Stop::Breakpoint(vec![id]));
    debugger.remove_breakpoint(id);
}

/// Each frame's line and variables, innermost first.
fn stack(debugger: &Debugger) -> Vec<String> {
    let text = |frame| {
        let variables = ShownValue::all(debugger.machine(), debugger.variables(&frame).unwrap());
        format!("{}: {}", debugger.place(&frame).line.unwrap(), listed(&variables))
    };
    debugger.frames().map(text).collect()
}

/// What `look` gives at each stop, until there are no more.
fn walk<T>(debugger: &mut Debugger, motion: Motion, direction: Direction, look: fn(&Debugger) -> T) -> Vec<T> {
    let mut seen = Vec::new();
    while !matches!(go(debugger, motion, direction), Stop::Start | Stop::Finished(_)) {
        seen.push(look(debugger));
    }
    seen
}

fn line(debugger: &Debugger) -> u32 {
    debugger.place(&debugger.frame(0).unwrap()).line.unwrap()
}

fn top(debugger: &Debugger) -> String {
    stack(debugger).swap_remove(0)
}

#[test]
fn stepping_in_enters_calls_and_stepping_over_does_not() {
    assert_eq!(walk(&mut debug(1), StepIn(Line), Forward, line), [8, 9, 10, 11, 12, 1, 2, 10, 14, 15, 18, 19, 4, 5]);
    let mut debugger = debug(1);
    assert_eq!(walk(&mut debugger, StepOver(Line), Forward, line), [8, 9, 10, 11, 12, 10, 14, 15, 18, 19]);
    assert_eq!(debugger.machine().outcome().unwrap().results, [Kind::integer(1)]);
}

#[test]
fn going_back_shows_what_going_forward_did() {
    for granularity in [Line, Expression, Instruction] {
        let mut debugger = debug(3);
        let forward = walk(&mut debugger, StepIn(granularity), Forward, stack);
        let mut backward = walk(&mut debugger, StepIn(granularity), Backward, stack);
        backward.reverse();
        assert!(forward.len() > 20 && backward.ends_with(&forward), "{granularity:?}: {forward:?} {backward:?}");
    }
}

#[test]
fn stepping_out_goes_to_either_side_of_the_call() {
    let mut debugger = debug(3);
    run_to(&mut debugger, 2);
    run_to(&mut debugger, 2);
    assert_eq!(stack(&debugger), ["2: n=2", "12: n=3 total=1 i=2"]);
    go(&mut debugger, StepOut(Line), Backward);
    assert_eq!(stack(&debugger), ["12: n=3 total=1 i=2"]);
    run_to(&mut debugger, 2);
    go(&mut debugger, StepOut(Line), Forward);
    go(&mut debugger, StepOver(Line), Forward);
    assert_eq!((debugger.frame_count(), top(&debugger).ends_with("total=5 i=2")), (1, true));
}

#[test]
fn a_breakpoint_has_the_same_hits_in_either_direction() {
    let conditional = Breakpoint { condition: Some("i % 2 == 1 && total < 99".into()), ..on_line(12) };
    let counted = Breakpoint { hit_condition: Some(">= 3".into()), ..Trigger::Function("square".into()).into() };
    for (breakpoint, mut hits) in
        [(conditional, ["12: n=4 total=0 i=1", "12: n=4 total=5 i=3"]), (counted, ["1: n=3", "1: n=4"])]
    {
        let mut debugger = debug(4);
        debugger.add_breakpoint(breakpoint).unwrap();
        assert_eq!(walk(&mut debugger, Continue, Forward, top), hits);
        hits.reverse();
        assert_eq!(walk(&mut debugger, Continue, Backward, top), hits);
    }
}

#[test]
fn a_data_breakpoint_leads_back_to_each_assignment() {
    let mut debugger = debug(2);
    run_to(&mut debugger, 18);
    let total = debugger.data_target("total", debugger.frame(0).as_ref()).unwrap();
    debugger.add_breakpoint(Trigger::Data(total).into()).unwrap();
    let mut changes = Vec::new();
    while let Stop::Data(change) = go(&mut debugger, Continue, Backward) {
        changes.push(format!("{}: {}", line(&debugger), number(&change.new.unwrap())));
    }
    assert_eq!(changes, ["12: 5", "12: 1", "8: 0"]);
}

#[test]
fn a_variable_that_has_left_the_machine_is_last_seen() {
    let value = |debugger: &Debugger, expression| {
        let value = debugger.evaluate(expression, debugger.frame(0).as_ref()).unwrap();
        (value.state, value.kind.unwrap())
    };
    let mut debugger = debug(3);
    run_to(&mut debugger, 14);
    assert_eq!(value(&debugger, "i"), (State::Live, Kind::integer(3)));
    run_to(&mut debugger, 19);
    go(&mut debugger, StepOver(Line), Backward);
    assert_eq!(value(&debugger, "i"), (State::LastSeen, Kind::integer(3)));
    assert_eq!(value(&debugger, "total + 2 * i"), (State::LastSeen, Kind::integer(20)));
    assert_eq!(value(&debugger, "$stack[0]"), (State::Live, Kind::integer(14)));
}

#[test]
fn an_exception_stops_before_its_throw_and_output_comes_once() {
    let mut debugger = debug(5);
    for _ in 0..2 {
        let Stop::Exception(exception) = go(&mut debugger, Continue, Forward) else { panic!() };
        assert_eq!((exception.code, exception.caught), (FAILED_ASSERTION, false));
        assert_eq!(stack(&debugger), ["18: n=5 total=55 i=5"]);
        debugger.restart().unwrap();
    }
    assert_eq!(debugger.take_output(), [Output::Printed("55\n".into())]);
}
