//! `async` methods and iterators.

use std::sync::Arc;

use stackmark_report::exception_text;
use stackmark_testbed::{Trial, trial};
use stackmark_tools::debugger::Direction::{Backward, Forward};
use stackmark_tools::debugger::{Motion, Stop};
use stackmark_wasm::Module;

use crate::travels::{OUT, OVER, at_both_levels, debugger, labels, run_to, walk};
use crate::{go, text, value};

pub fn trials() -> Vec<Trial> {
    vec![
        trial("suspending::a_step_over_await_stays_in_its_call", || at_both_levels(over_await)),
        trial("suspending::a_call_ends_in_its_awaiter", || at_both_levels(out_to_awaiter)),
        trial("suspending::an_unhandled_exception_stops_at_its_first_throw", || at_both_levels(first_throw)),
        trial("suspending::a_step_over_yield_stays_in_its_call", || at_both_levels(over_yield)),
        trial("suspending::steps_go_through_an_iterators_finally", || at_both_levels(through_finally)),
        trial("suspending::an_iterators_finally_has_its_locals", || at_both_levels(iterators_finally)),
    ]
}

/// Another call of the same method runs in between.
fn over_await(module: &Arc<Module>) {
    let mut debugger = debugger(module, &["await"]);
    run_to(&mut debugger, "outer 2", None);
    assert_eq!(walk(&mut debugger, OVER, Forward, 3), ["outer 3", "outer 4", "outer 5"]);
    assert_eq!(walk(&mut debugger, OVER, Backward, 4), ["outer 4", "outer 3", "outer 2", "outer 1"]);

    run_to(&mut debugger, "inner 1", Some("n == 5"));
    assert_eq!(walk(&mut debugger, OVER, Forward, 4), ["inner 2", "inner 3", "inner 4", "inner 5"]);
    assert_eq!(value(&debugger, "twice"), "11");
    assert_eq!(walk(&mut debugger, OVER, Backward, 3), ["inner 4", "inner 3", "inner 2"]);
    assert_eq!(value(&debugger, "twice"), "10");
}

fn out_to_awaiter(module: &Arc<Module>) {
    let mut debugger = debugger(module, &["await"]);
    run_to(&mut debugger, "inner 3", Some("twice == 10"));
    assert_eq!(labels(&debugger)[..2], ["inner 3", "outer 3"]);
    assert_eq!(debugger.frame_count(), 3);
    let awaiter = debugger.frame(1).unwrap();
    assert_eq!(debugger.place(&awaiter).function, "Travels.Outer");
    assert_eq!(text(&debugger, &debugger.evaluate("before", Some(&awaiter)).unwrap()).unwrap(), "5");

    assert_eq!(walk(&mut debugger, OUT, Backward, 1), ["outer 3"]);
    run_to(&mut debugger, "inner 1", Some("n == 5"));
    assert_eq!(walk(&mut debugger, OUT, Forward, 1), ["outer 4"]);
    // The call that has just ended is still on the machine's stack.
    assert_eq!(debugger.frame_count(), 2);
}

fn first_throw(module: &Arc<Module>) {
    let mut debugger = debugger(module, &["fail"]);
    let stop = go(&mut debugger, Motion::Continue, Forward);
    let Stop::Exception(exception) = &stop else { panic!("{stop:?}") };
    assert_eq!(exception_text(exception), "uncaught exception InvalidOperationException: crate");
    assert_eq!(labels(&debugger)[..2], ["fails", "checks"]);
    assert_eq!(value(&debugger, "limit"), "27");
    assert!(
        matches!(go(&mut debugger, Motion::Continue, Forward), Stop::Finished(outcome) if outcome.exit_code == 134)
    );
    assert_eq!(go(&mut debugger, Motion::Continue, Backward), stop);
}

fn over_yield(module: &Arc<Module>) {
    let mut debugger = debugger(module, &["yield"]);
    run_to(&mut debugger, "yield 1", None);
    assert_eq!(walk(&mut debugger, OVER, Forward, 1), ["yield 2"]);
    assert_eq!(walk(&mut debugger, OVER, Backward, 1), ["yield 1"]);
    assert!(walk(&mut debugger, OVER, Forward, 3).contains(&"finally"));

    // This one is never resumed.
    run_to(&mut debugger, "abandoned", None);
    go(&mut debugger, OVER, Forward);
    assert_eq!(debugger.place(&debugger.frame(0).unwrap()).function, "Travels.Consume");
}

/// The `finally` of another iterator runs within one of them.
fn through_finally(module: &Arc<Module>) {
    let mut debugger = debugger(module, &["yield"]);
    run_to(&mut debugger, "nested 1", None);
    let mut stops = vec!["nested 1"];
    while stops.last() != Some(&"nested 7") {
        stops.extend(walk(&mut debugger, OVER, Forward, 1));
        assert!(stops.len() < 20, "{stops:?}");
    }
    let mut backwards = walk(&mut debugger, OVER, Backward, stops.len() - 1);
    backwards.reverse();
    assert_eq!(backwards, stops[..stops.len() - 1]);
    stops.dedup();
    assert_eq!(stops, (1..=7).map(|number| format!("nested {number}")).collect::<Vec<_>>());
}

fn iterators_finally(module: &Arc<Module>) {
    let mut debugger = debugger(module, &["yield"]);
    run_to(&mut debugger, "finally", None);
    let functions: Vec<_> = debugger.frames().map(|frame| debugger.place(&frame).function).collect();
    assert_eq!(functions, ["Travels.From", "Travels.Consume", "Travels.Main"]);
    assert_eq!([value(&debugger, "start"), value(&debugger, "at")], ["3", "5"]);
}
