//! `stackmark symbolicate`.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::input;
use crate::output::Status;

#[derive(clap::Args)]
pub struct Args {
    /// A log of TON's VM, or a wasm stack trace as V8 or wasmtime prints it [default: standard input]
    file: Option<PathBuf>,
    /// The contracts, images or C# programs that ran, or folders of images
    #[arg(long, required = true, num_args = 1.., value_name = "PROGRAM")]
    with: Vec<PathBuf>,
    #[cfg(feature = "dotnet")]
    #[command(flatten)]
    image: crate::dotnet::ImageArgs,
    #[cfg(feature = "dotnet")]
    #[command(flatten)]
    csharp: crate::program::CSharpArgs,
    #[cfg(feature = "ton")]
    #[command(flatten)]
    compiler: crate::program::CompilerArgs,
}

pub fn run(args: Args, json: bool) -> Result<Status> {
    let text = || {
        let bytes = read(args.file.as_deref())?;
        anyhow::Ok(
            String::from_utf8_lossy(&bytes).trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n"),
        )
    };
    #[cfg(feature = "dotnet")]
    if !args.with.iter().any(|path| input::has_extension(path, &["tolk", "fc", "func", "ts", "boc"])) {
        #[cfg(feature = "ton")]
        args.compiler.warn_of_no_effect("programs that are not Tolk or FunC");
        let files = stackmark_r2r::Files::default();
        let images = args.image.build_and_open(&files, &args.with, &args.csharp)?;
        return crate::dotnet::symbolicate::run(&images, &text()?, json);
    }
    #[cfg(feature = "ton")]
    return crate::recording::symbolicate::run(&args.with, &args.compiler, &text()?, json);
    #[cfg(not(feature = "ton"))]
    anyhow::bail!("this build of Stackmark does not read TON's programs")
}

fn read(file: Option<&Path>) -> Result<Vec<u8>> {
    match file.filter(|&file| file != Path::new("-")) {
        Some(file) => input::read(file),
        None => input::read_stream(io::stdin()).context("cannot read standard input"),
    }
}
