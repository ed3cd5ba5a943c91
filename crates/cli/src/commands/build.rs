//! `stackmark build`.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde_json::json;
use stackmark_map::SourceMap;

use crate::destination::Destinations;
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
        let files = args.files("wasm", None)?;
        let program = args.program.csharp()?;
        return files.write(&program.wasm, &program.map, json);
    }
    #[cfg(feature = "ton")]
    {
        let expected = args.expect.as_deref().map(crate::expected::Expected::read).transpose()?;
        // The expected code may be renewed, since only the same code is ever written.
        let is_renewable = expected.as_ref().is_some_and(crate::expected::Expected::is_code);
        let files = args.files("boc", args.expect.as_deref().filter(|_| !is_renewable))?;
        let program = args.program.ton()?;
        if let Some(expected) = expected
            && !expected.confirm(&program.code, &program.map, json)?
        {
            return Ok(Status::Failure);
        }
        files.write(&tycho_types::boc::Boc::encode(&program.code), &program.map, json)
    }
    #[cfg(not(feature = "ton"))]
    args.program.unknown_kind()
}

/// Where the code and its map go.
struct Files {
    artifact: PathBuf,
    map: PathBuf,
    destinations: Destinations,
}

impl Args {
    fn files(&self, extension: &str, other_input: Option<&str>) -> Result<Files> {
        // `Wallet.compile.ts` gives `Wallet.boc`.
        let name = self.program.program.file_name().unwrap_or_default();
        let named =
            self.out.join(name.to_str().and_then(|name| name.strip_suffix(".ts")).map_or(name, std::ffi::OsStr::new));
        let (artifact, map) = (named.with_extension(extension), map_beside(&named));
        let mut inputs = self.program.inputs();
        inputs.extend(other_input.map(PathBuf::from));
        let destinations = Destinations::check([artifact.clone(), map.clone()], &inputs)?;
        Ok(Files { artifact, map, destinations })
    }
}

impl Files {
    fn write(&self, code: &[u8], map: &Arc<SourceMap>, json: bool) -> Result<Status> {
        self.destinations.spare_sources_of(map)?;
        write_file(&self.artifact, code)?;
        write_file(&self.map, map.to_json().as_bytes())?;

        let (artifact, map_file, hash) = (self.artifact.to_string_lossy(), self.map.to_string_lossy(), &map.code_hash);
        let built = json!({ "artifact": artifact, "map": map_file, "hash": hash, "precision": map.precision });
        print(json, &built, |out| {
            writeln!(out, "code  {artifact}\nmap   {map_file}\nhash  {hash}")?;
            Basis::of([map]).write(out)
        })?;
        Ok(Status::Success)
    }
}
