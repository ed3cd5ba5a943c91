//! Frames and values under the map of the real compiler.

use std::path::Path;
use std::sync::Arc;

use stackmark_map::Point;
use stackmark_map::target::{Event, Machine, Values};
use stackmark_tvm_build::compiler::{Choice, Options};
use stackmark_tvm_run::{Contract, Entry, Program, TvmMachine};

#[test]
fn an_exception_passes_a_lambda_a_loop_and_recursion_on_its_way_to_a_handler() {
    let cache_folder = Some(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    let options =
        Options { compiler: Choice::Folder(stackmark_testbed::node_packages()), cache_folder, ..Options::default() };
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/target/compiled.tolk");
    let build = stackmark_tvm_build::build(&source, &options).unwrap();
    let map = Arc::new(build.map);
    let invocation = Contract::new(build.code.clone()).get_method(0, vec![Entry::integer(2)]).unwrap();
    let mut machine =
        TvmMachine::new(Arc::new(Program::with_map(&build.code, map.clone()).unwrap()), &invocation).unwrap();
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
    assert_eq!(format!("{:?}", machine.read(0, location, 1)), "Some([20])");

    machine.go_to(u64::MAX).unwrap();
    let main = map.functions.iter().find(|function| function.name == "main").unwrap();
    assert_eq!(machine.top_as(main.returns.unwrap()).unwrap().text.unwrap(), "Point { x: 73, y: 20 }");
}
