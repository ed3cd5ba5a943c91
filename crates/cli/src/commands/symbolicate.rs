//! `stackmark symbolicate`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use stackmark_driver::files;
use stackmark_report::json::Symbol;
use stackmark_report::{MapQuality, write_symbolication};

use crate::args::{CSharpArgs, CompilerArgs, ImageArgs, driver};
use crate::output::{Status, json_line, stdout};

#[derive(clap::Args)]
pub struct Args {
    /// A log of TON's VM, or a stack trace from a wasm engine or from .NET [default: standard input]
    file: Option<PathBuf>,
    /// The contracts, C# programs, modules or assemblies that ran, or the folder of a published app
    #[arg(long, required = true, num_args = 1.., value_name = "PROGRAM")]
    with: Vec<PathBuf>,
    #[command(flatten)]
    image: ImageArgs,
    #[command(flatten)]
    csharp: CSharpArgs,
    #[command(flatten)]
    compiler: CompilerArgs,
}

pub fn run(args: Args, json: bool) -> Result<Status> {
    let bytes = match args.file.as_deref() {
        Some(file) if file != Path::new("-") => files::read(file)?,
        _ => files::read_stream(io::stdin()).context("cannot read standard input")?,
    };
    let driver = driver(&[&args.image, &args.csharp, &args.compiler]);
    let symbolication = driver.symbolicate(&args.with, &String::from_utf8_lossy(&bytes))?;

    let (mut out, quality) = (stdout(json), MapQuality::of(&symbolication.maps));
    if json {
        symbolication.symbols.iter().try_for_each(|symbol| json_line(&mut out, &quality.with(Symbol::from(symbol))))?;
    } else {
        write_symbolication(&mut out, &symbolication)?;
        quality.write(&mut out)?;
    }
    out.flush()?;
    Ok(Status::success_if(symbolication.has_resolved()))
}
