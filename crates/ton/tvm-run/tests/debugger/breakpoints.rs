//! Breakpoints on lines, functions and exceptions.

use std::sync::atomic::AtomicBool;

use stackmark_report::exception_text;
use stackmark_tools::debugger::Direction::{self, Backward, Forward};
use stackmark_tools::debugger::Granularity::Line;
use stackmark_tools::debugger::Motion::{Continue, StepOver};
use stackmark_tools::debugger::{Breakpoint, Exception, ExceptionFilter, ExitCodes, Stop, Trigger};

use crate::rig::{CONTROL, Rig, debug};

/// The value of an expression at each hit, until there are no more.
fn at_hits(rig: &mut Rig, direction: Direction, expression: &str) -> String {
    let mut values = Vec::new();
    while matches!(rig.go(Continue, direction), Stop::Breakpoint(_) | Stop::Function(_)) {
        values.push(rig.value(expression));
    }
    values.join(" ")
}

fn line(path: &str, line: u32) -> Breakpoint {
    Trigger::Line { path: path.into(), line, column: None }.into()
}

#[test]
fn a_line_without_code_lands_on_the_next_and_says_so() {
    let mut rig = debug(&CONTROL, &[3]);
    let Trigger::Line { line: blank, .. } = rig.on("blank").trigger else { panic!() };
    let placed = rig.0.add_breakpoint(line(r"C:\my project\tests\debugger\control.tolk", blank)).unwrap();
    assert_eq!(placed.landing.unwrap().span.start.line, blank + 1);
    assert_eq!(rig.forward(Continue), Stop::Breakpoint(vec![placed.id]));
    assert_eq!(rig.here(), "counter");
}

#[test]
fn a_line_is_hit_once_each_time_it_runs_in_either_direction() {
    for (name, expression, values) in [("body", "i", "0 1 2"), ("doubling", "a", "3 4"), ("base", "n", "3 2 1 2 1")] {
        let mut rig = debug(&CONTROL, &[3]);
        rig.set(rig.on(name));
        assert_eq!(at_hits(&mut rig, Forward, expression), values);
        assert_eq!(at_hits(&mut rig, Backward, expression), values.chars().rev().collect::<String>());
    }
}

#[test]
fn a_column_picks_one_expression_of_a_line() {
    let mut rig = debug(&CONTROL, &[3]);
    let Trigger::Line { path, line, .. } = rig.on("total").trigger else { panic!() };
    let placed = rig.0.add_breakpoint(Trigger::Line { path, line, column: Some(27) }.into()).unwrap();
    rig.forward(Continue);
    let span = rig.0.frame(0).unwrap().source.span.unwrap();
    assert_eq!((placed.landing.unwrap().span, rig.0.map().span_text(span)), (span, Some("double(p.y)")));
}

#[test]
fn running_from_the_start_hits_a_breakpoint_on_the_first_stop() {
    let mut rig = debug(&CONTROL, &[3]);
    let id = rig.set(Trigger::Function("main".into()).into());
    assert_eq!(rig.0.run(&AtomicBool::new(false)).unwrap(), Stop::Function(vec![id]));
    assert!(matches!(rig.forward(Continue), Stop::Finished(_)));
}

#[test]
fn a_function_breakpoint_covers_inlined_copies() {
    let mut rig = debug(&CONTROL, &[3]);
    rig.set(Trigger::Function("double".into()).into());
    for argument in ["3", "4"] {
        assert!(matches!(rig.forward(Continue), Stop::Function(_)));
        assert_eq!(rig.stack(), ["double", "total"]);
        rig.forward(StepOver(Line));
        assert_eq!(rig.value("a"), argument);
    }
    assert!(matches!(rig.forward(Continue), Stop::Finished(_)));
}

#[test]
fn a_step_ends_early_at_a_breakpoint() {
    let mut rig = debug(&CONTROL, &[3]);
    rig.run_to("call");
    let id = rig.set(rig.on("counting"));
    assert_eq!(rig.forward(StepOver(Line)), Stop::Breakpoint(vec![id]));
    rig.run_to("counter");
    assert_eq!(rig.back(StepOver(Line)), Stop::Breakpoint(vec![id]));
}

#[test]
fn conditions_and_hit_counts_pick_the_same_hits_in_either_direction() {
    for (condition, hits, values) in [
        ("i % 4 == 1", "", "1 5"),
        ("", "3", "2"),
        ("", ">= 8", "7 8"),
        ("", "%4", "3 7"),
        ("", "< 3", "0 1"),
        ("i > 3 && total != 0", "2", "5"),
    ] {
        let mut rig = debug(&CONTROL, &[9]);
        // Set only at the end, it still counts from the start.
        rig.forward(Continue);
        rig.set(Breakpoint { condition: Some(condition.into()), hit_condition: Some(hits.into()), ..rig.on("body") });
        assert_eq!(at_hits(&mut rig, Backward, "i"), values.chars().rev().collect::<String>());
        assert_eq!(at_hits(&mut rig, Forward, "i"), values);
    }
}

#[test]
fn a_condition_without_a_value_stops_and_says_why() {
    let mut rig = debug(&CONTROL, &[3]);
    let id = rig.set(Breakpoint { condition: Some("totl > 3".into()), ..rig.on("body") });
    assert_eq!(rig.forward(Continue), Stop::Breakpoint(vec![id]));
    assert_eq!(rig.printed(), ["the condition `totl > 3` has no value here: there is no variable `totl` here"]);
}

#[test]
fn logpoints_print_in_the_order_of_travel_and_only_up_to_the_stop() {
    let mut rig = debug(&CONTROL, &[3]);
    rig.set(Breakpoint { log_message: Some("{{{i}}} of {n}, {j}".into()), ..rig.on("body") });
    rig.set(Breakpoint { log_message: Some("{total}".into()), ..rig.on("next") });
    rig.set(Breakpoint { condition: Some("i == 2".into()), ..rig.on("while") });
    let missing = "<there is no variable `j` here>";
    let mut expected = [format!("{{0}} of 3, {missing}"), "14".into(), format!("{{1}} of 3, {missing}"), "15".into()];
    rig.forward(Continue);
    assert_eq!(rig.printed(), expected);
    assert_eq!(rig.back(Continue), Stop::Start);
    expected.reverse();
    assert_eq!(rig.printed(), expected);
}

#[test]
fn exceptions_stop_before_the_throw_as_the_filter_says() {
    let exception = |caught| Stop::Exception(Exception { code: 77, object: None, caught, meaning: None });
    let mut rig = debug(&CONTROL, &[5]);
    assert_eq!(rig.forward(Continue), exception(false));
    assert_eq!((rig.stack(), rig.value("value")), (vec!["assert".into(), "fatal".into()], "114".into()));
    assert_eq!(rig.0.exception().map(Stop::Exception), Some(exception(false)));
    assert!(matches!(rig.forward(Continue), Stop::Finished(outcome) if outcome.exit_code == 77));

    rig.0.exceptions = ExceptionFilter::new(true, false, &ExitCodes::ALL);
    assert_eq!(rig.back(Continue), exception(true));
    assert_eq!(rig.stack(), ["assert", "risky", "guard"]);
    assert_eq!((rig.back(Continue), rig.0.exception()), (Stop::Start, None));
    assert_eq!(rig.forward(Continue), exception(true));
    assert!(matches!(rig.forward(Continue), Stop::Finished(_)));
}

#[test]
fn running_out_of_gas_stops_like_an_exception() {
    let mut rig = debug(&CONTROL, &[1_000_000]);
    let Stop::Exception(exception) = rig.forward(Continue) else { panic!() };
    assert_eq!(exception_text(&exception), "uncaught exception -14: out of gas: the limit is 5000000");
    assert!(["while", "body", "next"].contains(&rig.here().as_str()));
}

#[test]
fn a_breakpoint_that_cannot_be_set_says_why_and_changes_nothing() {
    let mut rig = debug(&CONTROL, &[3]);
    let body = rig.on("body");
    for (breakpoint, message) in [
        (line("constants.tolk", 1), "constants.tolk has no code on or after line 1"),
        (line("control.tolk", u32::MAX), "control.tolk has no code on or after line 4294967295"),
        (line("other.tolk", 1), "other.tolk is not a source of this program"),
        (line("", 1), " is not a source of this program"),
        (Trigger::Function("ain".into()).into(), "the program has no code for a function named `ain`"),
        (Trigger::Function("".into()).into(), "the program has no code for a function named ``"),
        (
            Breakpoint { condition: Some("i =".into()), ..body.clone() },
            "in the condition: expected `==` at column 3, found `=`",
        ),
        (
            Breakpoint { hit_condition: Some("% 0".into()), ..body.clone() },
            "`% 0` is not a hit count: expected a number above 0, alone or after ==, >, >=, <, <= or %",
        ),
        (
            Breakpoint { log_message: Some("i is {i".into()), ..body },
            "in the log message: expected `}` at column 8, found the end",
        ),
    ] {
        assert_eq!(rig.0.add_breakpoint(breakpoint).unwrap_err().to_string(), message);
    }
    assert_eq!(rig.0.breakpoints().count(), 0);
    assert!(matches!(rig.forward(Continue), Stop::Finished(_)));
}
