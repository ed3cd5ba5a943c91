//! `stackmark export`.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::ensure;
use clap::ValueEnum;
use serde::Serialize;
use serde_json::json;
use stackmark_tvm_build::export::{self, export};

use crate::output::{Status, json_line, stdout, write_file};
use crate::program::ProgramArgs;

#[derive(clap::Args)]
pub struct Args {
    /// The form to write
    #[arg(long)]
    format: Format,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    program: ProgramArgs,
}

#[derive(Clone, Copy, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
enum Format {
    /// The first form that was proposed for Tolk's source maps
    TolkV1,
    /// The form that the npm package ton-source-map reads
    TonSourceMap,
}

pub fn run(args: Args, json: bool) -> anyhow::Result<Status> {
    let program = args.program.ton()?;
    if let Ok(existing) = fs::canonicalize(&args.out) {
        let input = &args.program.program;
        let own_map = input.with_extension("map.json");
        let is_input = [input, &own_map].iter().any(|file| fs::canonicalize(file).is_ok_and(|file| file == existing));
        ensure!(!is_input, "{} is the program or its own map: give --out another file", args.out.display());
    }
    let format = match args.format {
        Format::TolkV1 => export::Format::TolkV1,
        Format::TonSourceMap => export::Format::TonSourceMap,
    };
    write_file(&args.out, &serde_json::to_vec(&export(&program.map, &program.code, format)?)?)?;

    let (file, hash) = (args.out.to_string_lossy(), &program.map.code_hash);
    let mut out = stdout();
    if json {
        json_line(&mut out, &json!({ "file": file, "format": args.format, "hash": hash }))?;
    } else {
        writeln!(out, "file  {file}\nhash  {hash}")?;
    }
    out.flush()?;
    Ok(Status::Success)
}
