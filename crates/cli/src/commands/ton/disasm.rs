//! `stackmark disasm`.

use std::path::PathBuf;

use anyhow::Result;

use crate::args::{LibraryArgs, driver};
use crate::output::{Status, print};

#[derive(clap::Args)]
pub struct Args {
    /// A BoC: binary, hex or base64, or a compiler's JSON such as Blueprint's .compiled.json
    file: PathBuf,
    #[command(flatten)]
    libraries: LibraryArgs,
}

pub fn run(args: Args, json: bool) -> Result<Status> {
    let disassembled = driver(&[&args.libraries]).disassemble(&args.file)?;
    print(json, &disassembled, |out| disassembled.write(out))?;
    Ok(Status::Success)
}
