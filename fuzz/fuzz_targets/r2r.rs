//! A ReadyToRun image: every method's tables, code, map and checks.
#![no_main]

use stackmark_map::target::Code;
use stackmark_r2r::{Files, Image, ImageCode, Options};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (files, path) = (Files::default(), std::path::Path::new("in-memory/image.wasm"));
    files.insert(path, bytes.to_vec());
    let Ok(image) = Image::open(&files, path, &Options::default()) else { return };
    for method in image.methods().unwrap_or_default() {
        _ = (image.method_name(method), image.gc_info(method), image.source_map(&[method]), image.verify(&[method]));
        _ = ImageCode::new(&image, &[method]).map(|code| code.instructions());
    }
});
