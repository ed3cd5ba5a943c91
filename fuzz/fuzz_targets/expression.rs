//! An expression in a paused contract, and the same text as an argument.
#![no_main]

use std::sync::atomic::AtomicBool;

use stackmark_fuzz::{RELAY_MAP, relay};
use stackmark_map::SourceMap;
use stackmark_tools::debugger::{Debugger, Direction, Granularity, Motion};

thread_local! {
    static PAUSED: Debugger<'static> = {
        let mut debugger = Debugger::new(relay(SourceMap::from_json(RELAY_MAP).unwrap()).unwrap(), None).unwrap();
        for _ in 0..5 {
            debugger.go(Motion::StepOver(Granularity::Line), Direction::Forward, &AtomicBool::new(false)).unwrap();
        }
        debugger
    };
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    PAUSED.with(|debugger| _ = debugger.evaluate(text, debugger.frame(0).as_ref()));
    // An argument with `@` names a file.
    if !text.contains('@') {
        _ = stackmark_tvm_run::parse_argument(text).map(|entry| entry.to_string());
    }
});
