//! Going back gives the same states and events again.

use stackmark_map::target::Machine;
use stackmark_tvm_run::TvmMachine;

use crate::mapped::Mapped;

/// The state, and then the events of the next step, which is taken.
fn observe(machine: &mut TvmMachine) -> String {
    let state =
        (machine.steps(), machine.cost(), machine.position(), machine.frames(), machine.stack(), machine.outcome());
    let mut text = format!("{state:?} {:?}", machine.register(4));
    machine.step(&mut |event| text += &format!(" {event:?}")).unwrap();
    text
}

fn check(main: &str) {
    let f = ("f", "PROC", "SAMEALTSAVE DUP 2 MODPOW2# 40 THROWIFNOT DUP NEWC 32 STU ENDC DUP CTOS DROP c4 POP RETALT");
    let mapped = Mapped::new(&[f, ("main", "PROC", main)]);
    let mut forward = mapped.start(&[]).machine;
    let mut expected = Vec::new();
    while forward.outcome().is_none() {
        expected.push(observe(&mut forward));
    }
    expected.push(observe(&mut forward));
    assert!(expected.len() > 5000, "the run must pass a checkpoint");

    // This one moves its frontier bit by bit, between visits to its past.
    let mut wandering = mapped.start(&[]).machine;
    let mut random = fastrand::Rng::with_seed(7);
    for round in 1..=60 {
        let step = if round % 20 == 0 { expected.len() - 3 } else { random.usize(..(round * 400).min(expected.len())) };
        wandering.go_to(step as u64).unwrap();
        for state in expected[step..].iter().take(random.usize(3..200)) {
            assert_eq!(&observe(&mut wandering), state);
        }
    }
    wandering.go_to(0).unwrap();
    assert_eq!(expected.iter().map(|_| observe(&mut wandering)).collect::<Vec<_>>(), expected);
}

const CALL: &str = "INC CONT:<{ f CALLDICT }> CONT:<{ DROP }> TRY";

#[test]
fn through_calls_exceptions_and_cell_loads() {
    check(&format!("ZERO 400 PUSHINT REPEAT:<{{ {CALL} }}> s0 DUMP"));
}

#[test]
fn through_code_that_reads_the_gas_meter_and_runs_out() {
    check(&format!("ZERO AGAIN:<{{ {CALL} GASCONSUMED ADD 450000 PUSHINT SETGASLIMIT }}>"));
}

#[test]
fn through_child_machines() {
    let child = "ZERO <{ AGAIN:<{ NOP }> }>s PUSHSLICE 300 PUSHINT 8 RUNVM ADD ADD ADD";
    check(&format!("ZERO 150 PUSHINT REPEAT:<{{ {CALL} {child} }}>"));
}
