//! Code that a contract reaches only when it runs.

use std::sync::Arc;

use stackmark_machine::conformance;
use stackmark_map::target::{ExecutionId, Session};
use stackmark_tools::InstructionTrace;
use stackmark_tvm_asm::assemble;
use stackmark_tvm_run::{Contract, Entry, Linker, Run};
use tycho_types::cell::Cell;

fn code(text: &str) -> Cell {
    assemble(text).unwrap().root
}

/// The instructions that `text` runs with `argument` on its stack, each with the function that it is in.
fn steps(text: &str, argument: &str) -> Vec<String> {
    let library = code("<{ 7 PUSHINT }>c");
    let root =
        code(&format!("<{{ DROP {} }}>c", text.replace("LIBRARY", &format!("0x{} hash>libref", library.repr_hash()))));
    let contract = Contract { libraries: [library].into_iter().collect(), ..Contract::new(root.clone()) };
    let argument = code(argument);
    let invocation = move || contract.get_method(0, vec![Entry::cell(argument.clone())]);

    let mut linker = Linker::new(&root).unwrap();
    linker.link_what_runs(&invocation().unwrap());
    let program = linker.finish();
    let map = program.linked_map(None, &|_| None).unwrap();
    let plain = invocation().unwrap().run();
    let run = Run::new(Arc::new(program.under(map.clone()).unwrap()), "main", move || Ok(invocation()?));
    assert_eq!(conformance::check(&run), []);

    let (code, mut machine) = (run.code(ExecutionId(0)).unwrap(), run.start(ExecutionId(0)).unwrap());
    let (trace, mut steps) = (InstructionTrace::new(&*code).unwrap(), Vec::new());
    while let Some(position) = machine.position() {
        let lead = if map.source_frames(position)[0].function.0 == 0 { "" } else { "other " };
        assert_eq!(machine.frames().last().unwrap().position, position);
        steps.push(format!("{lead}{}", trace.step(&mut *machine).unwrap().unwrap().instruction.unwrap()));
    }
    assert_eq!((machine.outcome().unwrap().exit_code, machine.cost()), (plain.exit_code.into(), plain.gas));
    steps
}

#[test]
fn every_way_out_of_the_tree_leads_into_listed_code() {
    const OTHER: &str = "<{ 5 PUSHINT INC }>c";
    // The key 1 of 8 bits, and `3 PUSHINT`.
    let table = "<b b{10100000000001} s, x{73} s, b>";
    for (text, argument, expected) in [
        ("LIBRARY CALLREF DEC", OTHER, &["other 7 PUSHINT", "other implicit RET", "DEC"][..]),
        ("CTOS BLESS EXECUTE DEC", OTHER, &["other 5 PUSHINT", "other INC", "other implicit RET", "DEC"]),
        ("CTOS BLESS 2 PUSHINT SWAP REPEAT", OTHER, &["other INC", "other implicit RET", "other 5 PUSHINT"]),
        // Parts of one cell.
        (
            "CTOS 8 LDSLICE BLESS SWAP BLESS EXECUTE SWAP JMPX",
            OTHER,
            &["other implicit RET", "SWAP", "JMPX", "other INC"],
        ),
        // What is data in the contract's own code.
        (
            "x{72A5} PUSHSLICE BLESS EXECUTE NEGATE",
            OTHER,
            &["other 2 PUSHINT", "other DEC", "other implicit RET", "NEGATE"],
        ),
        ("<{ 4 PUSHINT }>c PUSHREF CTOS BLESS JMPX", OTHER, &["JMPX", "other 4 PUSHINT"]),
        ("1 PUSHINT SWAP 8 PUSHINT DICTUGETEXEC INC", table, &["other 3 PUSHINT", "other implicit RET", "INC"]),
        ("CTOS 0 PUSHINT SWAP 0 RUNVM NOP", OTHER, &["other INC", "other implicit RET", "NOP"]),
        // Other code that leads on into a library.
        ("LIBRARY PUSHREF SWAP CTOS BLESS JMPX", "<{ CTOS BLESS JMPX }>c", &["other JMPX", "other 7 PUSHINT"]),
    ] {
        let steps = steps(text, argument);
        assert!(steps.windows(expected.len()).any(|part| part == expected), "{text}: {steps:?}");
    }
}

#[test]
fn only_code_that_can_leave_its_tree_is_run_beforehand() {
    let methods = code("PROGRAM{ DECLPROC main main PROC:<{ x{A4} PUSHSLICE }> }END>c");
    assert!(!Linker::new(&methods).unwrap().may_run_other_code());
}

#[test]
fn code_that_makes_code_without_end_is_linked_up_to_a_limit() {
    let push = "INC DUP NEWC x{81} STSLICECONST 16 STU ENDC CTOS BLESS EXECUTE DROP";
    let root = code(&format!("<{{ 1100 PUSHINT REPEAT:<{{ {push} }}> }}>c"));
    let mut linker = Linker::new(&root).unwrap();
    linker.link_what_runs(&Contract::new(root).get_method(0, Vec::new()).unwrap());
    assert_eq!(linker.finish().code_hashes().count(), 1024);
}
