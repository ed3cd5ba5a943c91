//! Data breakpoints, and where a value came from.

use std::sync::atomic::AtomicBool;

use stackmark_report::value_text;
use stackmark_tools::Outline;
use stackmark_tools::debugger::Direction::{self, Backward, Forward};
use stackmark_tools::debugger::Motion::Continue;
use stackmark_tools::debugger::{Breakpoint, Change, Stop, Trigger};

use crate::rig::{CONTROL, Rig, build, debug};

fn watch(rig: &Rig, expression: &str) -> Breakpoint {
    Trigger::Data(rig.0.data_target(expression, rig.0.frame(0).as_ref()).unwrap()).into()
}

fn text(value: &Option<Box<Outline>>) -> String {
    value.as_deref().map_or("?".into(), value_text)
}

/// The line of each stop, with the values before and after.
fn changes(rig: &mut Rig, direction: Direction) -> Vec<String> {
    let mut changes = Vec::new();
    while let Stop::Data(Change { old, new, .. }) = rig.go(Continue, direction) {
        changes.push(format!("{}: {} {}", rig.here(), text(&old), text(&new)));
    }
    changes
}

fn origins(line: &str, expression: &str) -> Vec<String> {
    let mut rig = debug(&CONTROL, &[3]);
    rig.run_to(line);
    rig.set(watch(&rig, expression));
    changes(&mut rig, Backward)
}

#[test]
fn going_back_stops_on_each_assignment_that_changed_the_value() {
    // The first `total += i` adds 0.
    assert_eq!(origins("recursion", "total"), ["body: 15 17", "body: 14 15", "total: ? 14"]);
}

#[test]
fn a_field_is_told_from_its_neighbour_even_through_a_call_that_may_change_both() {
    for (field, change) in [("p.x", "call: 3 17"), ("p.y", "recursion: 4 10")] {
        let origins = origins("result", field);
        assert!(
            matches!(&origins[..], [last, first] if last == change && first.starts_with("point: ?")),
            "{origins:?}"
        );
    }
}

#[test]
fn a_parameter_comes_from_the_call() {
    assert_eq!(origins("shifting", "by"), ["call: ? 14"]);
    assert_eq!(origins("doubling", "a"), ["total: ? 3"]);
}

#[test]
fn a_global_is_followed_into_the_function_that_sets_it() {
    assert_eq!(origins("result", "calls"), ["counting: ? 17"]);
}

#[test]
fn going_forward_stops_once_the_new_value_shows() {
    let mut rig = debug(&CONTROL, &[3]);
    rig.run_to("while");
    rig.set(Breakpoint { condition: Some("i != 2".into()), ..watch(&rig, "i") });
    for value in ["1", "3"] {
        let Stop::Data(change) = rig.forward(Continue) else { panic!() };
        assert_eq!([text(&change.new), rig.value("i")], [value, value]);
    }
    assert!(matches!(rig.forward(Continue), Stop::Finished(_)));
}

#[test]
fn a_variable_of_one_call_is_not_that_of_another_in_a_recursion() {
    let mut rig = debug(&CONTROL, &[4]);
    rig.run_to("product");
    rig.run_to("product");
    rig.set(watch(&rig, "rest"));
    assert_eq!(changes(&mut rig, Forward), [""; 0]);
    assert_eq!(changes(&mut rig, Backward), ["recurse: ? 2"]);
}

#[test]
fn an_assignment_that_left_no_code_is_still_found() {
    let mut rig = debug(&build("../../../examples/cases/folded.tolk"), &[1, 2]);
    let id = rig.set(Trigger::Line { path: "folded.tolk".into(), line: 13, column: None }.into());
    rig.forward(Continue);
    rig.0.remove_breakpoint(id);
    rig.set(watch(&rig, "x"));
    assert!(matches!(rig.back(Continue), Stop::Data(change) if text(&change.old) == "3"));
    assert_eq!(rig.here(), "x = 5;");
}

#[test]
fn the_origin_is_reached_past_breakpoints() {
    let mut rig = debug(&CONTROL, &[3]);
    rig.run_to("result");
    rig.set(rig.on("body"));
    let mut origin = |expression| {
        let target = rig.0.data_target(expression, rig.0.frame(0).as_ref()).unwrap();
        (rig.0.go_to_origin(target, &AtomicBool::new(false)).unwrap().is_some(), rig.here())
    };
    assert_eq!(origin("$storage"), (false, "result".into()));
    assert_eq!(origin("p.x"), (true, "call".into()));
}

#[test]
fn only_what_exists_can_be_watched() {
    let mut rig = debug(&CONTROL, &[3]);
    rig.run_to("total");
    let error = |text| rig.0.data_target(text, rig.0.frame(0).as_ref()).unwrap_err().to_string();
    assert_eq!([error("q"), error("p.z")], ["there is no variable `q` here", "`p` has no field `z`"]);
}
