//! What toncenter and the verifier answer, and what users give to `fetch`. It opens no connection.
#![no_main]

use std::path::{Component, Path};

use serde_json::from_slice;
use stackmark_chain::replies::{
    BlockHeader, Blocks, Complaint, ConfigInfo, Libraries, RawTransaction, Traces, Transactions, Wrapped,
};
use stackmark_chain::{Bundle, Reference};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = String::from_utf8_lossy(bytes).parse::<Reference>();
    _ = from_slice::<Complaint>(bytes);
    _ = from_slice::<Transactions>(bytes);
    _ = from_slice::<Traces>(bytes);
    _ = from_slice::<Blocks>(bytes);
    _ = from_slice::<Wrapped<Vec<RawTransaction>>>(bytes);
    _ = from_slice::<Wrapped<ConfigInfo>>(bytes);
    _ = from_slice::<Wrapped<Libraries>>(bytes);
    _ = from_slice::<Wrapped<BlockHeader>>(bytes);

    let Ok(Ok(bundle)) = from_slice(bytes).map(Bundle::read) else { return };
    for path in bundle.files.iter().map(|file| &file.path).chain(bundle.mappings.values()).chain([&bundle.entry]) {
        assert!(Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)));
    }
});
