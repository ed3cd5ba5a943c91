//! Where the machine says it is.

use std::sync::Arc;

use stackmark_map::target::{Code, Machine};
use stackmark_map::{Position, SourceMap};
use stackmark_tvm_run::{Contract, Invocation, Program, TvmMachine};
use tycho_types::cell::{Cell, CellBuilder};

use crate::mapped::Mapped;

fn assemble(text: &str) -> Cell {
    stackmark_tvm_asm::assemble(&format!("<{{ {text} }}>c")).unwrap().root
}

fn call(code: &Cell) -> Invocation {
    Contract::new(code.clone()).get_method(0, Vec::new()).unwrap()
}

/// Each step's `(unit, offset, end)`.
fn walk(code: &Cell, invocation: &Invocation) -> Vec<Option<(u32, u32, u8)>> {
    let program = Arc::new(Program::new(code).unwrap());
    let listed: Vec<Position> =
        program.instructions().unwrap().iter().map(|instruction| instruction.position).collect();
    let mut machine = TvmMachine::new(program, invocation).unwrap();
    let mut positions = Vec::new();
    while machine.outcome().is_none() {
        assert!(machine.position().is_none_or(|position| listed.contains(&position)));
        positions.push(machine.position().map(Into::into));
        machine.step(&mut |_| {}).unwrap();
    }
    assert_eq!(machine.cost(), invocation.run().gas);
    positions
}

#[test]
fn identical_cells_are_different_units_and_reload_at_the_old_price() {
    let code = assemble("<{ }>c CALLREF <{ }>c CALLREF");
    let expected = [(0, 0, 0), (1, 0, 1), (0, 16, 0), (2, 0, 1), (0, 32, 1)];
    assert_eq!(walk(&code, &call(&code)), expected.map(Some));
    assert_eq!(call(&code).run().gas, (26 + 100 + 5) + (26 + 25 + 5) + 5);
}

#[test]
fn identical_functions_keep_their_own_lines() {
    let twins = [("c", "PROCREF", "10 MARK_LOC INC"), ("d", "PROCREF", "20 MARK_LOC INC")];
    let main = ("main", "PROC", "DUP IF:<{ c INLINECALLDICT }>ELSE<{ d INLINECALLDICT }>");
    let mapped = Mapped::new(&[twins[0], twins[1], main]);
    assert_eq!([mapped.start(&[1]).trace(), mapped.start(&[0]).trace()], [["main c:10"], ["main d:20"]]);
}

#[test]
fn nested_continuations_that_end_together_are_told_apart() {
    // The outer body ends with its PUSHCONT and returns the inner one, which is then run.
    let code = assemble("<{ <{ NOP }> PUSHCONT }> PUSHCONT EXECUTE EXECUTE");
    let expected = [(0, 0, 0), (0, 24, 0), (0, 8, 0), (0, 24, 2), (0, 32, 0), (0, 16, 0), (0, 24, 3), (0, 40, 1)];
    assert_eq!(walk(&code, &call(&code)), expected.map(Some));
}

#[test]
fn code_built_at_run_time_has_no_position() {
    let code = assemble("NEWC ENDC CTOS BLESS EXECUTE");
    let positions = walk(&code, &call(&code));
    assert_eq!(positions[4..], [Some((0, 40, 0)), None, Some((0, 48, 1))]);
}

#[test]
fn code_in_a_library_has_positions() {
    let code = assemble("<{ NOP }>c CALLREF");
    let library = CellBuilder::build_library(code.repr_hash());
    let contract = Contract { libraries: [code.clone()].into_iter().collect(), ..Contract::new(library) };
    let own = [(0, 0, 0), (1, 0, 0), (1, 8, 1), (0, 16, 1)].map(Some);
    assert_eq!(walk(&code, &contract.internal_message(&Default::default()).unwrap()), own);
    assert_eq!(walk(&code, &contract.get_method(0, Vec::new()).unwrap()), [&[None], &own[..]].concat());
}

#[test]
fn a_map_or_an_invocation_for_other_code_is_refused() {
    let (mapped, other) = (Mapped::new(&[("main", "PROC", "INC")]), assemble("DEC"));
    let map = Arc::new(SourceMap::new(mapped.tables).unwrap());
    assert!(Program::with_map(&other, map.clone()).unwrap_err().to_string().starts_with("the map is for other code"));
    assert_eq!(Program::new(&other).unwrap().check(&map).len(), 1);
    assert!(TvmMachine::new(Arc::new(Program::new(&mapped.code).unwrap()), &call(&other)).is_err());
}

#[test]
fn code_that_explodes_when_unshared_is_refused() {
    let code = (0..60).fold(Cell::default(), |below, _| CellBuilder::build_from((&below, &below)).unwrap());
    assert!(Program::new(&code).unwrap_err().to_string().contains("counted at every use"));
}

#[test]
fn an_address_resolves_to_every_occurrence() {
    let program = Program::new(&assemble("<{ NOP INC }>c CALLREF <{ NOP INC }>c CALLREF")).unwrap();
    let address = program.address((1, 8, 0).into());
    assert_eq!(program.resolve(&address).unwrap(), [(1, 8, 0).into(), (2, 8, 0).into()]);
    let error = |address: &str| program.resolve(address).unwrap_err().to_string();
    assert!(error(&address.replace(":8", ":9")).starts_with("no instruction starts at bit 9"));
    assert!(error(&format!("{}:0", "0".repeat(64))).starts_with("no cell"));
    assert!(error("main:3").contains("not a code address"));
}

#[test]
fn the_static_check_finds_a_shifted_mark_and_unowned_code() {
    let mut mapped = Mapped::new(&[("main", "PROC", "1 MARK_LOC INC DEC")]);
    let program = Program::new(&mapped.code).unwrap();
    let findings = |mapped: &Mapped| program.check(&SourceMap::new(mapped.tables.clone()).unwrap());
    assert_eq!(findings(&mapped), []);
    mapped.tables.marks[0].position.offset += 1;
    mapped.tables.sites[1].scope = None;
    let messages: Vec<_> = findings(&mapped).into_iter().map(|finding| finding.message).collect();
    assert_eq!(
        messages,
        ["a mark is where no instruction starts and no continuation ends", "`DEC` belongs to no function"]
    );
}
