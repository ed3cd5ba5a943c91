//! A map in JSON, for the code of the format fixtures.
#![no_main]

use stackmark_fuzz::{relay, step_through};
use stackmark_map::SourceMap;

libfuzzer_sys::fuzz_target!(|json: &str| {
    let Ok(map) = SourceMap::from_json(json) else { return };
    _ = relay(map).and_then(step_through);
});
