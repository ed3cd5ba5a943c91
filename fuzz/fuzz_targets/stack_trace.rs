//! A stack trace from a wasm engine or a .NET runtime.
#![no_main]
#![allow(dead_code, reason = "the rest of their crate reads the frames")]

// The parsers are taken by path, since their crate needs wasmtime, which is slow to build with instrumentation.
#[path = "../../crates/dotnet/backend/src/symbolicate/managed_frames.rs"]
mod managed_frames;
#[path = "../../crates/dotnet/backend/src/symbolicate/wasm_frames.rs"]
mod wasm_frames;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for line in text.lines() {
        wasm_frames::parse(line);
        if let Some(frame) = managed_frames::parse(line) {
            frame.parameter_types();
        }
    }
});
