//! A map in JSON, for the code of the format fixtures.
#![no_main]

use stackmark_fuzz::{change_number, relay, step_through};
use stackmark_map::SourceMap;

libfuzzer_sys::fuzz_target!(|json: &str| {
    let Ok(map) = SourceMap::from_json(json) else { return };
    _ = relay(map).and_then(step_through);
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    change_number(data, size, max_size, seed).unwrap_or_else(|| libfuzzer_sys::fuzzer_mutate(data, size, max_size))
});
