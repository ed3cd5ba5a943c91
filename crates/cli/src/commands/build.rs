//! `stackmark build`.

use std::io::Write;
use std::path::PathBuf;

use serde_json::json;
use tycho_types::boc::Boc;

use crate::output::{Status, json_line, stdout, write_file};
use crate::program::ProgramArgs;

#[derive(clap::Args)]
pub struct Args {
    /// The folder for the artifact and its map
    #[arg(long, value_name = "DIR", default_value = "build")]
    out: PathBuf,
    #[command(flatten)]
    program: ProgramArgs,
}

pub fn run(args: Args, json: bool) -> anyhow::Result<Status> {
    let program = args.program.ton()?;
    let named = args.out.join(args.program.program.file_name().unwrap_or_default());
    let (artifact, map) = (named.with_extension("boc"), named.with_extension("map.json"));
    write_file(&artifact, &Boc::encode(&program.code))?;
    write_file(&map, program.map.to_json().as_bytes())?;

    let (artifact, map, hash) = (artifact.to_string_lossy(), map.to_string_lossy(), &program.map.code_hash);
    let mut out = stdout();
    if json {
        json_line(
            &mut out,
            &json!({ "artifact": artifact, "map": map, "hash": hash, "precision": program.map.precision }),
        )?;
    } else {
        writeln!(out, "code  {artifact}\nmap   {map}\nhash  {hash}")?;
    }
    out.flush()?;
    Ok(Status::Success)
}
