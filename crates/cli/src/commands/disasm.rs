//! `stackmark disasm`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use stackmark_tvm_asm::{disassemble, read_boc};

use crate::input::{about, read};
use crate::output::{Status, print};

#[derive(clap::Args)]
pub struct Args {
    /// A BoC: binary, hex or base64, or a compiler's JSON such as Blueprint's .compiled.json
    file: PathBuf,
}

pub fn run(args: Args, json: bool) -> Result<Status> {
    let root = about(&args.file, read_boc(&read(&args.file)?))?;
    let text = about(&args.file, disassemble(&root))?;
    let result = serde_json::json!({ "hash": root.repr_hash().to_string(), "text": text });
    print(json, &result, |out| out.write_all(text.as_bytes()))?;
    Ok(Status::Success)
}
