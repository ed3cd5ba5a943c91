//! A contract as Acton saves it with its marks, and then its sources, with a NUL between them. The first line of a
//! source is the path that the contract has for it.
#![no_main]

use std::collections::HashMap;
use std::fs;

use serde_json::Value;
use stackmark_fuzz::change_number;
use stackmark_tvm_asm::read_boc;
use stackmark_tvm_build::SavedMarks;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut parts = text.split('\0');
    let json = parts.next().unwrap();
    let (Ok(marks), Ok(contract)) = (SavedMarks::parse(json), serde_json::from_str::<Value>(json)) else { return };
    let Ok(code) = read_boc(contract["code_boc64"].as_str().unwrap_or_default().as_bytes()) else { return };

    let (folder, mut files) = (tempfile::tempdir().unwrap(), HashMap::new());
    for (index, (path, source)) in parts.filter_map(|part| part.split_once('\n')).enumerate() {
        let file = folder.path().join(format!("{index}.tolk"));
        fs::write(&file, source).unwrap();
        files.insert(path, file);
    }
    _ = marks.map(&code, "1.4.2", |path| files.get(path).cloned().unwrap_or_default(), folder.path());
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    change_number(data, size, max_size, seed).unwrap_or_else(|| libfuzzer_sys::fuzzer_mutate(data, size, max_size))
});
