//! Data breakpoints and `origin`.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use stackmark_report::known_text;
use stackmark_testbed::{Trial, trial};
use stackmark_tools::Outline;
use stackmark_tools::debugger::Direction::{self, Backward, Forward};
use stackmark_tools::debugger::{Debugger, Motion, Stop, Trigger};
use stackmark_wasm::{Compiling, Module, Pacing};

use crate::travels::{OPTIMIZED, PLAIN, at_both_levels, debugger, labels, run_to};
use crate::{go, session};

pub fn trials() -> Vec<Trial> {
    vec![
        trial("watching::origin_is_the_store", || at_both_levels(origin_is_the_store)),
        trial("watching::a_watch_follows_its_object", || at_both_levels(a_watch_follows_its_object)),
        trial("watching::another_object_at_the_address_is_no_hit", another_object_is_no_hit),
        trial("watching::the_copy_stops_at_stores", the_copy_stops_at_stores),
        trial("watching::locals", || at_both_levels(locals)),
        trial("watching::a_local_is_followed_across_await", across_await),
    ]
}

/// Where the debugger is, and what has changed there.
fn change(debugger: &Debugger, stop: &Stop) -> Option<String> {
    let Stop::Data(change) = stop else { return None };
    let text = |value: &Option<Box<Outline>>| value.as_deref().and_then(known_text).unwrap_or("?".into());
    Some(format!("{}: {} to {}", labels(debugger)[0], text(&change.old), text(&change.new)))
}

fn origin(debugger: &mut Debugger, expression: &str) -> String {
    let target = debugger.data_target(expression, debugger.frame(0).as_ref()).unwrap();
    let stop = debugger.go_to_origin(target, &AtomicBool::new(false)).unwrap().expect(expression);
    change(debugger, &stop).unwrap()
}

fn watch(debugger: &mut Debugger, expression: &str) {
    let target = debugger.data_target(expression, debugger.frame(0).as_ref()).unwrap();
    debugger.add_breakpoint(Trigger::Data(target).into()).unwrap();
}

/// Every change from here to one end of the run.
fn changes(debugger: &mut Debugger, direction: Direction) -> Vec<String> {
    std::iter::from_fn(|| {
        let stop = go(debugger, Motion::Continue, direction);
        change(debugger, &stop)
    })
    .collect()
}

fn origin_is_the_store(module: &Arc<Module>) {
    let mut debugger = debugger(module, &["watch"]);
    for (expression, expected) in [
        ("account.Balance", "culprit: 10 to -5"),
        ("account.Limit", "limits: 0 to 12345678901234567890.5"),
        ("marks[0]", "sorts: 3 to 1"),
        ("audits", "audits: 0 to 1"),
    ] {
        run_to(&mut debugger, "reports", Some("account.Balance < 0"));
        assert_eq!(origin(&mut debugger, expression), expected);
    }
}

/// The variable that named it is out of scope at each change.
fn a_watch_follows_its_object(module: &Arc<Module>) {
    let mut debugger = debugger(module, &["watch"]);
    run_to(&mut debugger, "reports", Some("account.Balance < 0"));
    watch(&mut debugger, "account.Balance");
    let mut backwards = changes(&mut debugger, Backward);
    backwards.reverse();
    assert_eq!(backwards.last().unwrap(), "culprit: 10 to -5");
    assert!(backwards[0].starts_with("made: ? to "), "{backwards:?}");
    assert_eq!(changes(&mut debugger, Forward).last(), backwards.last());
}

fn follows_one_of_many(mut debugger: Debugger) {
    run_to(&mut debugger, "uses", Some("i == 3"));
    watch(&mut debugger, "last.Balance");
    let sets = |changes: Vec<String>| changes.into_iter().filter(|it| it.starts_with("sets")).collect::<Vec<_>>();
    assert_eq!(changes(&mut debugger, Forward), [""; 0]);
    assert_eq!(sets(changes(&mut debugger, Backward)), ["sets: 10 to 23"]);
    assert_eq!(sets(changes(&mut debugger, Forward)), ["sets: 10 to 23"]);
}

fn another_object_is_no_hit() {
    // The test means something only if two of the accounts have one address.
    let mut debugger = debugger(&OPTIMIZED, &["reuse"]);
    let mut addresses = Vec::new();
    for _ in 0..6 {
        run_to(&mut debugger, "uses", None);
        let account = debugger.evaluate("last", debugger.frame(0).as_ref()).unwrap();
        addresses.push(debugger.machine().skipper().unwrap().address_of(&account).unwrap());
    }
    assert!(addresses[..3].contains(&addresses[3]) && addresses[4..].contains(&addresses[3]), "{addresses:?}");
    debugger.restart().unwrap();
    follows_one_of_many(debugger);
}

fn the_copy_stops_at_stores() {
    let pacing = Pacing { compiling: Compiling::AtOnce, ..Pacing::default() };
    follows_one_of_many(Debugger::new(session(&OPTIMIZED, &["reuse"]).with_pacing(pacing), None).unwrap());
}

fn locals(module: &Arc<Module>) {
    let mut debugger = debugger(module, &["watch"]);
    run_to(&mut debugger, "reported", None);
    watch(&mut debugger, "total");
    assert_eq!(changes(&mut debugger, Backward), ["adds: 15 to 11", "adds: 4 to 15", "declares: ? to 4"]);
    assert_eq!(changes(&mut debugger, Forward).len(), 3);
    let (id, ..) = debugger.breakpoints().next().unwrap();
    debugger.remove_breakpoint(id);

    debugger.restart().unwrap();
    run_to(&mut debugger, "reports", None);
    assert!(origin(&mut debugger, "marks").starts_with("adds: ? to "));
}

fn across_await() {
    let mut debugger = debugger(&PLAIN, &["await"]);
    run_to(&mut debugger, "inner 5", Some("twice == 11"));
    assert_eq!(origin(&mut debugger, "twice"), "inner 3: 10 to 11");
    assert!(origin(&mut debugger, "twice").starts_with("inner 1: "));
}
