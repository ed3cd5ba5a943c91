//! `stackmark symbolicate`.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use stackmark_r2r::Files;

use crate::dotnet::{self, ImageArgs};
use crate::output::Status;

#[derive(clap::Args)]
pub struct Args {
    /// A wasm stack trace as V8 or wasmtime prints it [default: standard input]
    file: Option<PathBuf>,
    /// The images that ran, or folders of them
    #[arg(long, required = true, num_args = 1.., value_name = "PROGRAM")]
    with: Vec<PathBuf>,
    #[command(flatten)]
    image: ImageArgs,
}

pub fn run(args: Args, json: bool) -> Result<Status> {
    let files = Files::default();
    let images = args.image.open(&files, &args.with)?;
    let trace = read(args.file.as_deref())?;
    dotnet::symbolicate::run(&images, String::from_utf8_lossy(&trace).trim_start_matches('\u{FEFF}'), json)
}

fn read(file: Option<&Path>) -> Result<Vec<u8>> {
    match file.filter(|&file| file != Path::new("-")) {
        Some(file) => std::fs::read(file).with_context(|| format!("cannot read {}", file.display())),
        None => {
            let mut bytes = Vec::new();
            io::stdin().read_to_end(&mut bytes).context("cannot read standard input")?;
            Ok(bytes)
        }
    }
}
