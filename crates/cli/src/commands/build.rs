//! `stackmark build`.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde_json::json;
use stackmark_map::SourceMap;

use crate::output::{Status, print, write_file};
use crate::precision::Basis;
use crate::program::{ProgramArgs, map_beside};

#[derive(clap::Args)]
pub struct Args {
    /// The folder for the artifact and its map
    #[arg(long, value_name = "DIR", default_value = "build")]
    out: PathBuf,
    /// Fail unless the code is this: a hash in hex, or a BoC file, which also shows the first procedure that differs
    #[cfg(feature = "ton")]
    #[arg(long, value_name = "HASH|FILE")]
    expect: Option<String>,
    #[command(flatten)]
    program: ProgramArgs,
}

pub fn run(args: Args, json: bool) -> Result<Status> {
    ensure!(!args.program.is_module(), "{} is built already", args.program.program.display());
    #[cfg(feature = "dotnet")]
    if args.program.is_csharp() {
        #[cfg(feature = "ton")]
        ensure!(args.expect.is_none(), "--expect compares TON contracts only");
        let program = args.program.csharp()?;
        return args.write("wasm", &program.wasm, &program.map, json);
    }
    #[cfg(feature = "ton")]
    {
        let expected = args.expect.as_deref().map(crate::expected::Expected::read).transpose()?;
        let program = args.program.ton()?;
        if let Some(expected) = expected
            && !expected.confirm(&program.code, &program.map, json)?
        {
            return Ok(Status::Failure);
        }
        args.write("boc", &tycho_types::boc::Boc::encode(&program.code), &program.map, json)
    }
    #[cfg(not(feature = "ton"))]
    args.program.unknown_kind()
}

impl Args {
    fn write(&self, extension: &str, code: &[u8], map: &Arc<SourceMap>, json: bool) -> Result<Status> {
        // `Wallet.compile.ts` gives `Wallet.boc`.
        let name = self.program.program.file_name().unwrap_or_default();
        let named =
            self.out.join(name.to_str().and_then(|name| name.strip_suffix(".ts")).map_or(name, std::ffi::OsStr::new));
        let (artifact, map_file) = (named.with_extension(extension), map_beside(&named));
        write_file(&artifact, code)?;
        write_file(&map_file, map.to_json().as_bytes())?;

        let (artifact, map_file, hash) = (artifact.to_string_lossy(), map_file.to_string_lossy(), &map.code_hash);
        let built = json!({ "artifact": artifact, "map": map_file, "hash": hash, "precision": map.precision });
        print(json, &built, |out| {
            writeln!(out, "code  {artifact}\nmap   {map_file}\nhash  {hash}")?;
            Basis::of([map]).write(out)
        })?;
        Ok(Status::Success)
    }
}
