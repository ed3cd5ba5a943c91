//! Frames and values under the map of the real compiler.

use std::path::Path;
use std::sync::Arc;

use stackmark_map::target::{Event, Machine, Part, Raw, State, Value, Values};
use stackmark_map::{Function, Point, SourceMap};
use stackmark_tvm_build::compiler::{Choice, Options};
use stackmark_tvm_run::{Contract, Entry, Program, TvmMachine};
use tycho_types::cell::Cell;

use crate::shown::text;

/// The code and the map of a file in this folder.
pub fn build(file: &str) -> (Cell, Arc<SourceMap>) {
    let cache_folder = Some(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    let compiler = Choice::Folder(stackmark_testbed::node_packages());
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/target").join(file);
    let build = stackmark_tvm_build::build(&source, &Options { compiler, cache_folder, ..Options::default() });
    let build = build.unwrap_or_else(|error| panic!("{error}"));
    (build.code, Arc::new(build.map))
}

/// The stack that `function` has left, as a value of its type.
pub fn result(machine: &TvmMachine, function: &Function) -> Value {
    let raw = machine.stack();
    let whole = Part { extent: (0, raw.len() as u32).into(), raw: Raw::new(raw), state: State::Live };
    machine.decode(function.returns.unwrap(), &[whole], State::OptimizedOut)
}

#[test]
fn an_exception_passes_a_lambda_a_loop_and_recursion_on_its_way_to_a_handler() {
    let (code, map) = build("compiled.tolk");
    let invocation = Contract::new(code.clone()).get_method(0, vec![Entry::integer(2)]).unwrap();
    let mut machine = TvmMachine::new(Arc::new(Program::with_map(&code, map.clone()).unwrap()), &invocation).unwrap();
    let lines = |machine: &TvmMachine| -> Vec<u32> {
        machine.frames().iter().map(|frame| map.source_frames(frame.position)[0].span.unwrap().start.line).collect()
    };

    let mut caught = false;
    while !caught {
        machine.step(&mut |event| caught |= event == Event::Catch).unwrap();
    }
    assert_eq!(machine.frames().len(), 2);
    machine.go_to(machine.steps() - 1).unwrap();
    assert_eq!(lines(&machine), [35, 27, 21, 27, 13, 6, 5]);

    // `guarded` has a handler, so its caller's stack is hidden.
    let kept = map.variables.iter().find(|variable| variable.name == "kept").unwrap();
    let location = kept.pieces[0].location_at(Point::last(machine.frames()[0].position)).unwrap();
    assert_eq!(machine.as_integer(&machine.read(0, location, 1).unwrap().unwrap()), Some(20));

    machine.go_to(u64::MAX).unwrap();
    let main = map.functions.iter().find(|function| function.name == "main").unwrap();
    assert_eq!(text(&machine, &result(&machine, main)).unwrap(), "Point { x: 73, y: 20 }");
}
