//! The toy keeps every promise, and the suite notices each one that a wrapper around it breaks.

mod machine;
mod session;

use stackmark_machine::conformance::{Promise, check};
use stackmark_machine::toy::{Calls, Program};
use stackmark_map::{MarkKind, SourceMap};

use self::session::Flawed;

/// It has every kind of statement. With 4 it returns, with 0 it divides by zero, and with 5 it fails its assertion.
const BRANCHING: &str = "\
fun factorial n
    if n 1 <=
        return 1
    end
    return n 1 - factorial n *

fun main n
    let total = 12 n /
    let i = 0
    while i n <
        set i = i 1 +
        set total = total i factorial +
        print total
    end
    drop
    assert total 100 <
    return total";

/// It has no guard and no overhead, so its instructions can be counted.
const STRAIGHT: &str = "fun main n\n print 12 n /\n return n";

/// One way to break a promise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Flaw {
    None,
    MapListedTwice,
    UnlistedInstruction,
    AmbiguousAddress,
    CatchWithoutThrow,
    StepsAfterEnd,
    SilentReturn,
    UnbookedOverhead,
    SecondMachineDiffers,
    CannotGoBack,
    ForeignLocationIsEmpty,
    CallerReadsCallee,
    PagesStartAtZero,
    ChildIsAlwaysFirst,
    DivisionByZeroIsZero,
    StridePassesMark,
    StrideIgnoresLimit,
    ConsoleLags,
    NoExceptionObject,
    CountMisplaced,
    FullSpeedLosesOutput,
    FullSpeedLosesCalls,
    SentAfterEnd,
    EntryMissing,
    ExactWithOtherCost,
}

fn calls(source: &str) -> Calls {
    Calls::new(Program::assemble("test.toy", source).unwrap(), &[&[4], &[0], &[5]])
}

#[test]
fn the_toy_keeps_every_promise() {
    for source in [BRANCHING, STRAIGHT] {
        assert_eq!(check(&calls(source)), []);
        // The wrapper adds the capabilities that the toy lacks.
        assert_eq!(check(&Flawed::new(calls(source), Flaw::None)), []);
    }
}

#[test]
fn each_broken_promise_is_named() {
    for (flaw, promise, message) in [
        (Flaw::MapListedTwice, Promise::Session, "a map is listed twice"),
        (Flaw::UnlistedInstruction, Promise::Code, "runs, and is not listed"),
        (Flaw::AmbiguousAddress, Promise::Code, "does not lead back"),
        (Flaw::CatchWithoutThrow, Promise::Steps, "catches what it has not thrown"),
        (Flaw::StepsAfterEnd, Promise::Steps, "the events of a step after the end"),
        (Flaw::SilentReturn, Promise::Frames, "going by the events"),
        (Flaw::UnbookedOverhead, Promise::Costs, "going by the events"),
        (Flaw::SecondMachineDiffers, Promise::Determinism, "the state after"),
        (Flaw::CannotGoBack, Promise::Rewinding, "the state after"),
        (Flaw::ForeignLocationIsEmpty, Promise::Values, "is no error"),
        (Flaw::CallerReadsCallee, Promise::Values, "is not what it was when its call began"),
        (Flaw::PagesStartAtZero, Promise::Values, "a page past the last child"),
        (Flaw::ChildIsAlwaysFirst, Promise::Values, "the child with the key"),
        (Flaw::DivisionByZeroIsZero, Promise::Language, "6 / 0"),
        (Flaw::StridePassesMark, Promise::Strider, "passes the mark"),
        (Flaw::StrideIgnoresLimit, Promise::Strider, "with the limit"),
        (Flaw::ConsoleLags, Promise::Console, "the console has"),
        (Flaw::NoExceptionObject, Promise::ExceptionObjects, "has an exception object"),
        (Flaw::CountMisplaced, Promise::InstructionCounter, "the count of"),
        (Flaw::FullSpeedLosesOutput, Promise::FullSpeed, "the outcome"),
        (Flaw::FullSpeedLosesCalls, Promise::FullSpeed, "lacks the call"),
        (Flaw::SentAfterEnd, Promise::Messages, "which its cause never takes"),
        (Flaw::EntryMissing, Promise::Recorded, "the executions of the entries"),
        (Flaw::ExactWithOtherCost, Promise::Recorded, "the cost of a trusted replay"),
    ] {
        let source = if flaw == Flaw::CountMisplaced { STRAIGHT } else { BRANCHING };
        let violations = check(&Flawed::new(calls(source), flaw));
        let is_named = violations.iter().any(|it| it.promise == promise && it.message.contains(message));
        assert!(is_named, "{flaw:?} gave {violations:#?}");
    }
}

#[test]
fn an_entry_that_a_loop_passes_is_named() {
    let mut program = Program::assemble("test.toy", BRANCHING).unwrap();
    let mut tables = SourceMap::clone(&program.map).into_tables();
    tables.marks.iter_mut().find(|mark| mark.span.start.line == 10).unwrap().kind = MarkKind::Entry;
    program.map = SourceMap::new(tables).unwrap().into();
    let violations: Vec<_> = check(&Calls::new(program, &[&[1]])).iter().map(ToString::to_string).collect();
    assert_eq!(violations, ["Frames, in execution 0: the entry after 5 steps is not in a new frame"]);
}

#[test]
fn a_bad_source_is_refused_with_its_line() {
    let unfinished = "a.toy: a function must end with a `return` outside any block";
    for (source, message) in [
        ("", "a.toy: expected `fun`"),
        ("print 1", "a.toy:1: expected `fun`"),
        ("fun f\nreturn x", "a.toy:2: `x` means nothing here"),
        ("fun f\nreturn 1 +", "a.toy:2: `+` lacks an operand"),
        ("fun f\nreturn 1 2", "a.toy:2: expected one value, found 2"),
        ("fun f\nset x = 1", "a.toy:2: there is no variable `x`"),
        ("fun f\nif 1\nlet x = 1", "a.toy:3: `let x = 1` is no statement here"),
        ("fun f\nend", "a.toy:2: no block is open"),
        ("fun f\nprint 1", unfinished),
        ("fun f\nif 1\nreturn 1\nend", unfinished),
    ] {
        assert_eq!(Program::assemble("a.toy", source).unwrap_err().to_string(), message);
    }
}
