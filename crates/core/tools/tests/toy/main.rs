//! The tools on the toy machine, with `sums.toy`. Its `main` adds up the first `n` squares, and gives their mean.

mod counting;
mod debugging;
mod guards;
mod running;
mod verifying;

use stackmark_machine::toy::{Calls, Program};
use stackmark_map::target::{ExecutionId, Kind, Machine, Session};
use stackmark_map::{SourceMap, Tables};
use stackmark_tools::{Label, Outline, ShownValue};

/// One execution for each `n`.
fn calls(ns: &[i64]) -> Calls {
    calls_with_map(ns, |_| {})
}

/// The same code under an edited map.
fn calls_with_map(ns: &[i64], edit: impl FnOnce(&mut Tables)) -> Calls {
    let mut program = Program::assemble("sums.toy", include_str!("sums.toy")).unwrap();
    let mut tables = SourceMap::clone(&program.map).into_tables();
    edit(&mut tables);
    program.map = SourceMap::new(tables).unwrap().into();
    Calls::new(program, &ns.chunks(1).collect::<Vec<_>>())
}

fn start(session: &Calls) -> Box<dyn Machine> {
    session.start(ExecutionId(0)).unwrap()
}

/// An integer, or a question mark.
fn number(value: &Outline) -> String {
    match &value.kind {
        Some(Kind::Integer(integer)) => integer.value.to_string(),
        Some(other) => panic!("{other:?} is no integer"),
        None => "?".into(),
    }
}

/// As in `n=2 total=5`.
fn listed(variables: &[ShownValue]) -> String {
    let text = |variable: &ShownValue| match &variable.label {
        Label::Name(name) => format!("{name}={}", number(&variable.value)),
        other => panic!("{other:?} is no name"),
    };
    variables.iter().map(text).collect::<Vec<_>>().join(" ")
}
