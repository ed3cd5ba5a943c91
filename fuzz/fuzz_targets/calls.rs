//! A recording of a C# library, its tape alone, its records without their checksums, or a module's interface.
#![no_main]

use stackmark_interop::recording::{Recording, Writer};
use stackmark_interop::tape::{calls, events};
use stackmark_interop::{Interface, declarations, loader};

/// A recording of the records in `bytes`, each of which is a header's JSON and a body, and ends with a line feed.
fn with_checksums(bytes: &[u8]) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new()).unwrap();
    for record in bytes.split(|&byte| byte == b'\n') {
        let mut headers = serde_json::Deserializer::from_slice(record).into_iter();
        if let Some(Ok(header)) = headers.next() {
            writer.record(&header, &record[headers.byte_offset()..]).unwrap();
        }
    }
    writer.finish()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = Recording::read(bytes);
    _ = Recording::read(&with_checksums(bytes));
    if calls(bytes, 0).is_ok() {
        let mut written = Vec::new();
        events(bytes).for_each(|event| event.write(&mut written));
        assert_eq!(written, bytes);
    }
    if let Ok(Some(interface)) = Interface::of(bytes) {
        declarations(&interface);
        loader("App", bytes).unwrap();
    }
});
