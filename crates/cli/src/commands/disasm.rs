//! `stackmark disasm`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use stackmark_tvm_asm::{disassemble, read_boc};

use crate::output::{self, Status};

#[derive(clap::Args)]
pub struct Args {
    /// A BoC: binary, hex or base64, or a compiler's JSON such as Blueprint's .compiled.json
    file: PathBuf,
}

pub fn run(args: Args, json: bool) -> Result<Status> {
    let name = || args.file.display().to_string();
    let bytes = crate::input::read(&args.file)?;
    let root = read_boc(&bytes).with_context(name)?;
    let text = disassemble(&root).with_context(name)?;
    let mut out = output::stdout();
    if json {
        output::json_line(&mut out, &serde_json::json!({ "hash": root.repr_hash().to_string(), "text": text }))?;
    } else {
        out.write_all(text.as_bytes())?;
    }
    out.flush()?;
    Ok(Status::Success)
}
