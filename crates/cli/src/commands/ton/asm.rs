//! `stackmark asm`.

use std::path::PathBuf;

use anyhow::Result;
use stackmark_driver::ton::assembler::{AssembleRequest, HashBytes, parse_hash};

use crate::args::driver;
use crate::output::{Status, print};

#[derive(clap::Args)]
pub struct Args {
    /// Fift assembly, or a BoC with DEBUGMARK instructions
    file: PathBuf,
    /// Where to write the BoC
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Fail unless the code has this hash; for a marked BoC with several possible sources, pick the one that has it
    #[arg(long, value_name = "HASH", value_parser = parse_hash)]
    expect: Option<HashBytes>,
    /// List where each mark landed (the JSON always does)
    #[arg(long)]
    marks: bool,
    /// Assemble marks as real DEBUGMARK instructions, which no network runs, instead of stripping them
    #[arg(long, conflicts_with = "marks")]
    keep_marks: bool,
}

pub fn run(Args { file, out, expect, marks, keep_marks }: Args, json: bool) -> Result<Status> {
    let assembled = driver(&[]).assemble(&AssembleRequest { file, out, expect, keep_marks })?;
    print(json, &assembled, |out| assembled.write(out, marks))?;
    Ok(Status::Success)
}
