//! `verify` passes the true map, and finds each fault in a wrong one.

use stackmark_map::target::{ExecutionId, Session};
use stackmark_map::{Location, LocationRange, Tables};
use stackmark_tools::verify::{Check, Verdict};

use crate::{calls_with_map, start};

fn verdict(edit: fn(&mut Tables)) -> Verdict {
    let session = calls_with_map(&[3], edit);
    let (map, mut verdict) = (session.map(ExecutionId(0)).unwrap(), Verdict::default());
    verdict.check_map(&map, &*session.code(ExecutionId(0)).unwrap());
    verdict.check_run(&map, start(&session)).unwrap();
    verdict
}

#[track_caller]
fn assert_found(check: Check, message: &str, edit: fn(&mut Tables)) {
    let findings = verdict(edit).findings;
    assert!(findings.iter().any(|it| it.check == check && it.message.contains(message)), "{findings:#?}");
}

fn range_of_i(tables: &mut Tables) -> &mut LocationRange {
    &mut tables.variables.iter_mut().find(|variable| variable.name == "i").unwrap().pieces[0].ranges[0]
}

#[test]
fn the_true_map_has_nothing_wrong() {
    let verdict = verdict(|_| {});
    assert_eq!((verdict.wrong, verdict.skipped, verdict.availability()), (0, 0, Some(1.0)));
    // After its `drop`, `i` is in scope at four statements.
    assert_eq!(verdict.variables.last_seen, 4);
}

#[test]
fn a_variable_in_the_slot_of_another_is_found() {
    assert_found(Check::Continuity, "`i` changes", |tables| range_of_i(tables).location = Location::Stack(1));
}

#[test]
fn a_location_that_cannot_be_read_is_found() {
    assert_found(Check::Readable, "`i` cannot be read", |tables| range_of_i(tables).location = Location::Local(0));
    assert_found(Check::Readable, "`i` cannot be read", |tables| range_of_i(tables).end.position.offset += 1);
}

#[test]
fn an_assignment_that_no_mark_tells_of_is_found() {
    assert_found(Check::Staleness, "has no mark that assigns", |tables| {
        tables.marks.iter_mut().find(|mark| mark.span.start.line == 11).unwrap().assigns.clear();
    });
}

#[test]
fn a_mark_outside_the_code_is_found() {
    assert_found(Check::Code, "at no instruction", |tables| tables.marks.last_mut().unwrap().position.offset += 99);
}
