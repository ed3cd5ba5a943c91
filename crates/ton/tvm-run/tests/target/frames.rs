//! Frames through every way in which control moves.

use stackmark_map::Location;
use stackmark_map::target::{Kind, Machine, Values};
use stackmark_tvm_run::Entry;

use crate::mapped::Mapped;

fn trace(procedures: &[(&str, &str, &str)], arguments: &[i64]) -> Vec<String> {
    Mapped::new(procedures).start(arguments).trace()
}

#[test]
fn each_kind_of_call_starts_a_frame_under_its_call() {
    let main =
        "1 MARK_LOC f CALLDICT  f PREPAREDICT 2 MARK_LOC 1 0 CALLXARGS  3 MARK_LOC g INLINECALLDICT  4 MARK_LOC NOP";
    assert_eq!(
        trace(&[("f", "PROC", "10 MARK_LOC NOP"), ("g", "PROCREF", "20 MARK_LOC NOP"), ("main", "PROC", main)], &[]),
        ["main:1", "main:1 f:10", "main:2", "main:2 f:10", "main:3", "main:3 g:20", "main:4"]
    );
}

#[test]
fn a_function_value_is_called_where_it_is_executed_not_where_it_was_made() {
    let main = "CONT:<{ f CALLDICT }> DUP 1 MARK_LOC EXECUTE 2 MARK_LOC apply CALLDICT 3 MARK_LOC NOP";
    let apply = ("apply", "PROC", "NOP 20 MARK_LOC 0 0 CALLXARGS 21 MARK_LOC NOP");
    assert_eq!(
        trace(&[("f", "PROC", "10 MARK_LOC NOP"), apply, ("main", "PROC", main)], &[]),
        ["main:1", "main:1 f:10", "main:2", "main:2 apply:20", "main:2 apply:20 f:10", "main:2 apply:21", "main:3"]
    );
}

#[test]
fn recursion_returns_one_frame_at_a_time() {
    let f = ("f", "PROC", "DUP IF:<{ DEC 10 MARK_LOC f CALLDICT }> 11 MARK_LOC NOP");
    assert_eq!(
        trace(&[f, ("main", "PROC", "1 MARK_LOC f CALLDICT")], &[2]),
        ["main:1", "main:1 f:10", "main:1 f:10 f:10", "main:1 f:10 f:10 f:11", "main:1 f:10 f:11", "main:1 f:11"]
    );
}

#[test]
fn a_tail_jump_replaces_the_frame_unless_a_block_is_still_open() {
    let g = ("g", "PROC", "20 MARK_LOC NOP");
    let main = ("main", "PROC", "1 MARK_LOC f CALLDICT 2 MARK_LOC NOP");
    assert_eq!(trace(&[g, ("f", "PROC", "SAMEALTSAVE g JMPDICT"), main], &[]), ["main:1", "main:1 g:20", "main:2"]);
    assert_eq!(
        trace(&[g, ("f", "PROC", "TRUE IF:<{ 10 MARK_LOC g JMPDICT }> 11 MARK_LOC NOP"), main], &[]),
        ["main:1", "main:1 f:10", "main:1 f:10 g:20", "main:1 f:11", "main:2"]
    );
}

#[test]
fn a_long_chain_of_tail_jumps_keeps_one_frame() {
    let mut run =
        Mapped::new(&[("f", "PROC", "DEC DUP IFNOTRET f JMPDICT"), ("main", "PROC", "f CALLDICT")]).start(&[1000]);
    while run.machine.outcome().is_none() {
        assert!(run.machine.frames().len() <= 2);
        run.machine.step(&mut |_| {}).unwrap();
    }
    assert_eq!(run.machine.outcome().unwrap().results, [Kind::integer(0)]);
}

#[test]
fn retalt_leaves_loops_and_their_function() {
    let f =
        ("f", "PROC", "SAMEALTSAVE 2 PUSHINT REPEAT:<{ WHILE:<{ TRUE }>DO<{ 10 MARK_LOC RETALT }> }> 11 MARK_LOC NOP");
    let main = ("main", "PROC", "2 PUSHINT REPEAT:<{ 1 MARK_LOC f CALLDICT }> 2 MARK_LOC NOP");
    assert_eq!(trace(&[f, main], &[]), ["main:1", "main:1 f:10", "main:1", "main:1 f:10", "main:2"]);
}

#[test]
fn retalt_without_its_own_target_leaves_the_caller_too() {
    let procedures = [
        ("g", "PROC", "20 MARK_LOC RETALT"),
        ("f", "PROC", "SAMEALTSAVE 10 MARK_LOC g CALLDICT 11 MARK_LOC NOP"),
        ("main", "PROC", "1 MARK_LOC f CALLDICT 2 MARK_LOC NOP"),
    ];
    assert_eq!(trace(&procedures, &[]), ["main:1", "main:1 f:10", "main:1 f:10 g:20", "main:2"]);
}

#[test]
fn an_exception_unwinds_to_the_activation_that_set_the_handler() {
    // Only the outermost call of `f` sets one.
    let f =
        "DUP 2 EQINT IFJMP:<{ CONT:<{ DEC 10 MARK_LOC f CALLDICT }> CONT:<{ 11 MARK_LOC 2DROP }> TRY 12 MARK_LOC NOP }>
             DUP IFJMP:<{ DEC 13 MARK_LOC f CALLDICT }> NULL 14 MARK_LOC INC";
    let main = ("main", "PROC", "1 MARK_LOC f CALLDICT 2 MARK_LOC 50 THROW");
    assert_eq!(
        trace(&[("f", "PROC", f), main], &[2]),
        [
            "main:1",
            "main:1 f:10",
            "main:1 f:10 f:13",
            "main:1 f:10 f:13 f:14",
            "throw 7",
            "catch",
            "main:1 f:11",
            "main:1 f:12",
            "main:2",
            "throw 50"
        ]
    );
}

#[test]
fn a_child_machine_that_fails_takes_its_frames_with_it() {
    let main = "IFJMP:<{ 3 MARK_LOC 9 THROW }> TRUE ZERO 2 PUSHINT MYCODE CTOS 1 MARK_LOC 1 RUNVM 2 MARK_LOC NOP";
    assert_eq!(trace(&[("main", "PROC", main)], &[0]), ["main:1", "main:1 main:3", "throw 9", "main:2"]);
}

#[test]
fn a_caller_reads_as_it_was_at_the_call_though_its_stack_is_hidden() {
    let f = ("f", "PROC", "DROP 8 PUSHINT 9 PUSHINT 10 MARK_LOC ADD 1 SETGLOB");
    let main = ("main", "PROC", "f PREPAREDICT 1 MARK_LOC 2 0 CALLXARGS 2 MARK_LOC NOP");
    let mut run = Mapped::new(&[f, main]).height(1, 5).height(10, 2).start(&[4, 5, 6]);
    run.run_to(10);
    let read = |run: &crate::mapped::Running, frame, location, size| {
        let raw = run.machine.read(frame, &location, size).unwrap()?;
        let entries = raw.get::<Vec<Entry>>().cloned().unwrap_or_else(|| vec![raw.get::<Entry>().unwrap().clone()]);
        Some(format!("{entries:?}"))
    };
    assert_eq!(run.machine.stack().len(), 2);
    assert_eq!(read(&run, 0, Location::Stack(1), 2).unwrap(), "[5, 6]");
    assert_eq!(read(&run, 1, Location::Stack(0), 1).unwrap(), "[8]");
    assert_eq!(read(&run, 1, Location::StackTop(0), 1).unwrap(), "[9]");
    for (frame, location, size) in
        [(1, Location::Stack(2), 1), (1, Location::Stack(1), 2), (2, Location::StackTop(0), 1)]
    {
        assert_eq!(read(&run, frame, location, size), None);
    }
    run.run_to(2);
    assert_eq!(read(&run, 0, Location::Global(1), 1).unwrap(), "[17]");
    assert_eq!(read(&run, 0, Location::Stack(0), 1), None, "the height is not known here");
}

#[test]
fn a_failure_names_the_step_before_it() {
    let mut run = Mapped::new(&[("f", "PROC", "10 MARK_LOC DIV"), ("main", "PROC", "f CALLDICT")]).start(&[1, 0]);
    run.machine.go_to(u64::MAX).unwrap();
    let outcome = run.machine.outcome().unwrap().clone();
    let failure = outcome.failure.unwrap();
    assert_eq!((outcome.exit_code, outcome.results.len()), (4, 0));
    assert!(failure.meaning.unwrap().contains("division by zero"));
    run.machine.go_to(failure.step).unwrap();
    assert_eq!((run.machine.frames().len(), run.lines_at(run.machine.position().unwrap())), (2, vec![10]));
    assert_eq!(format!("{:?}", run.machine.stack()), "[1, 0]");
}

#[test]
fn runaway_code_stops_at_the_gas_limit_even_after_accept() {
    for body in ["ACCEPT AGAIN:<{ }>", "main CALLDICT", "ZERO ONE MYCODE CTOS c7 PUSH 17 RUNVM"] {
        let mut run = Mapped::new(&[("main", "PROC", body)]).start(&[]);
        run.machine.go_to(u64::MAX).unwrap();
        let outcome = run.machine.outcome().unwrap();
        assert_eq!(outcome.exit_code, -14, "{body}");
        assert_eq!(outcome.failure.as_ref().unwrap().meaning.as_deref(), Some("out of gas: the limit is 500000"));
    }
}
