//! `stackmark disasm`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use crate::args::driver;
use crate::output::{Status, print};

#[derive(clap::Args)]
pub struct Args {
    /// A BoC: binary, hex or base64, or a compiler's JSON such as Blueprint's .compiled.json
    file: PathBuf,
}

pub fn run(args: Args, json: bool) -> Result<Status> {
    let disassembled = driver(&[]).disassemble(&args.file)?;
    print(json, &disassembled, |out| out.write_all(disassembled.text.as_bytes()))?;
    Ok(Status::Success)
}
