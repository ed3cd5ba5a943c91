//! A map in JSON, for the code of the format fixtures.
#![no_main]

use stackmark_fuzz::{relay, step_through};
use stackmark_map::SourceMap;

libfuzzer_sys::fuzz_target!(|json: &str| {
    let Ok(map) = SourceMap::from_json(json) else { return };
    _ = relay(map).and_then(step_through);
});

// Few changes of bytes leave valid JSON, so most changes are of one number.
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let starts: Vec<_> = (1..size).filter(|&at| data[at].is_ascii_digit() && b"[,:".contains(&data[at - 1])).collect();
    let Some(start) = random.choice(starts).filter(|_| random.u8(..4) > 0) else {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    };
    let end = (start..size).find(|&at| !data[at].is_ascii_digit()).unwrap_or(size);
    let number = [random.u32(..4), random.u32(..64), random.u32(..1024), u32::MAX - random.u32(..2)][random.usize(..4)];
    let changed = [&data[..start], number.to_string().as_bytes(), &data[end..size]].concat();
    let size = changed.len().min(max_size);
    data[..size].copy_from_slice(&changed[..size]);
    size
});
