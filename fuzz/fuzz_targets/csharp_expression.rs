//! An expression in a paused C# program.
#![no_main]

use std::sync::atomic::AtomicBool;

use stackmark_map::SourceMap;
use stackmark_tools::debugger::{Debugger, Direction, Granularity, Motion};
use stackmark_wasm::{Invocation, Module, WasmSession};

fn paused() -> Debugger<'static> {
    let map = SourceMap::from_json(include_str!("../../crates/cli/tests/formats/Squares.map.json")).unwrap();
    let module = Module::new(include_bytes!("../../crates/cli/tests/formats/Squares.wasm").into(), map.into()).unwrap();
    let session = WasmSession::new(module.into(), Invocation::new(Vec::new(), std::io::empty()));
    let mut debugger = Debugger::new(session, None).unwrap();
    for _ in 0..5 {
        debugger.go(Motion::StepOver(Granularity::Line), Direction::Forward, &AtomicBool::new(false)).unwrap();
    }
    assert!(debugger.evaluate("range.From + side", debugger.frame(0).as_ref()).is_ok());
    debugger
}

thread_local! {
    static PAUSED: Debugger<'static> = paused();
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    PAUSED.with(|debugger| _ = debugger.evaluate(text, debugger.frame(0).as_ref()));
});
