//! A recording, a saved transaction, or a recording's records uncompressed, so that changes get past its checksums.
#![no_main]

use stackmark_tvm_run::recording::{FORMAT_VERSION, Recording, ReplaySession, Selection};

const MAGIC: &[u8] = b"stackmark recording\n";

fn open(bytes: &[u8]) -> Option<Recording> {
    if bytes.starts_with(b"{") {
        return Recording::of_saved_transaction(str::from_utf8(bytes).ok()?).ok();
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    let wrapped = || [MAGIC, &FORMAT_VERSION.to_le_bytes(), &zstd::bulk::compress(bytes, -7).unwrap()].concat();
    std::fs::write(&file, if bytes.starts_with(MAGIC) { bytes.to_vec() } else { wrapped() }).unwrap();
    // An open file outlasts its name.
    Recording::open(file.path()).ok()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(recording) = open(bytes) else { return };
    let session = ReplaySession::new(vec![recording], Vec::new(), &Selection::default());
    _ = stackmark_fuzz::list(&session);
    _ = stackmark_fuzz::count(&session);
    _ = stackmark_fuzz::step_through(session);
});
