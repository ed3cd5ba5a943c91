//! Tolk source, for the parser that finds statements and assignments.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| drop(stackmark_tvm_build::syntax::parse(text)));
