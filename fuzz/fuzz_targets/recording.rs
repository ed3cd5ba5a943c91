//! A recording, or the records of one uncompressed, so that changes get past its checksums.
#![no_main]

use stackmark_tvm_run::recording::{Recording, ReplaySession, Selection};

const HEADER: &[u8] = b"stackmark recording\n\x01\0\0\0";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    let wrapped = || [HEADER, &zstd::bulk::compress(bytes, -7).unwrap()].concat();
    std::fs::write(&file, if bytes.starts_with(HEADER) { bytes.to_vec() } else { wrapped() }).unwrap();
    let Ok(recording) = Recording::open(file.path()) else { return };
    let session = ReplaySession::new(vec![recording], Vec::new(), &Selection::default());
    _ = stackmark_fuzz::count(&session);
    _ = stackmark_fuzz::step_through(session);
});
