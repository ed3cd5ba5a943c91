//! A recording of a C# library, or its tape alone, so that changes get past the checksums.
#![no_main]

use stackmark_interop::recording::Recording;
use stackmark_interop::tape::{calls, events};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = Recording::read(bytes);
    if calls(bytes, 0).is_ok() {
        let mut written = Vec::new();
        events(bytes).for_each(|event| event.write(&mut written));
        assert_eq!(written, bytes);
    }
});
