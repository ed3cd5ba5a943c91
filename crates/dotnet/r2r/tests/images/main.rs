//! The readers and writers against real images, known records, each other, and damaged input.

mod codecs;
mod contract;
mod damage;
mod framework;
mod lines;
mod specimens;
mod written;

use std::path::Path;
use std::process::ExitCode;

use stackmark_r2r::{Files, Image, Method, Options};
use stackmark_testbed::run_trials;

/// Opens bytes as the image `Cases.wasm` of a folder that holds nothing else.
fn open<'a>(files: &'a Files, bytes: Vec<u8>, options: &Options) -> stackmark_r2r::Result<Image<'a>> {
    let path = Path::new("in-memory/Cases.wasm");
    files.insert(path, bytes);
    Image::open(files, path, options)
}

fn only_method(image: &Image<'_>, name: &str) -> Method {
    let [method] = image.methods_named(name).unwrap()[..] else { panic!("not one method is named {name}") };
    method
}

fn main() -> ExitCode {
    let modules = [
        codecs::trials,
        contract::trials,
        damage::trials,
        framework::trials,
        lines::trials,
        specimens::trials,
        written::trials,
    ];
    run_trials(modules.into_iter().flat_map(|trials| trials()).collect())
}
