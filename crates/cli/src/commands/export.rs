//! `stackmark export`.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use serde::Serialize;
use serde_json::json;
use stackmark_map::SourceMap;

use crate::output::{Status, write_file};
use crate::precision::Basis;
use crate::program::{ProgramArgs, map_beside};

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
    #[cfg(feature = "dotnet")]
    #[command(flatten)]
    image: crate::dotnet::ImageArgs,
}

#[derive(Clone, Copy, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
enum Format {
    /// The first form that was proposed for Tolk's source maps
    #[cfg(feature = "ton")]
    TolkV1,
    /// The form that the npm package ton-source-map reads
    #[cfg(feature = "ton")]
    TonSourceMap,
    /// A copy of the wasm module with DWARF in it
    #[cfg(feature = "dotnet")]
    Dwarf,
    /// A source map of version 3; with an --out that ends in .wasm, a copy of the module and FILE.map, which it names
    #[cfg(feature = "dotnet")]
    Sourcemap,
}

pub fn run(args: Args, json: bool) -> Result<Status> {
    let map = match args.format {
        #[cfg(feature = "ton")]
        Format::TolkV1 => args.ton(stackmark_tvm_build::export::Format::TolkV1)?,
        #[cfg(feature = "ton")]
        Format::TonSourceMap => args.ton(stackmark_tvm_build::export::Format::TonSourceMap)?,
        #[cfg(feature = "dotnet")]
        Format::Dwarf | Format::Sourcemap => args.wasm()?,
    };
    let (file, hash) = (args.out.to_string_lossy(), &map.code_hash);
    let result = json!({ "file": file, "format": args.format, "hash": hash });
    Basis::of([&map]).print(json, &result, |out| writeln!(out, "file  {file}\nhash  {hash}"))?;
    Ok(Status::Success)
}

impl Args {
    /// Exports, and gives the map.
    #[cfg(feature = "ton")]
    fn ton(&self, format: stackmark_tvm_build::export::Format) -> Result<Arc<SourceMap>> {
        #[cfg(feature = "dotnet")]
        ensure!(!self.program.is_csharp(), "that format is for TON programs: C# has `dwarf` and `sourcemap`");
        let program = self.program.ton()?;
        let exported = stackmark_tvm_build::export::export(&program.map, &program.code, format)?;
        self.write(&self.out, &serde_json::to_vec(&exported)?)?;
        Ok(program.map)
    }

    /// Exports, and gives the map.
    #[cfg(feature = "dotnet")]
    fn wasm(&self) -> Result<Arc<SourceMap>> {
        use stackmark_wasm::export::{source_map, with_dwarf, with_source_map_url};

        let path = &self.program.program;
        ensure!(self.program.is_csharp(), "that format is for C# and wasm, and {} is neither", path.display());
        let (wasm, map) = if self.program.is_module() && self.program.is_image() {
            crate::dotnet::mapped::whole(&self.image, path)?
        } else {
            let module = self.program.module()?;
            (module.wasm().to_vec(), module.map().clone())
        };
        if self.format == Format::Dwarf {
            self.write(&self.out, &with_dwarf(&wasm, &map)?)?;
        } else if crate::input::has_extension(&self.out, &["wasm"]) {
            let beside = self.out.with_added_extension("map");
            let name = beside.file_name().unwrap_or_default().to_string_lossy();
            self.write(&self.out, &with_source_map_url(&wasm, &name)?)?;
            self.write(&beside, source_map(&wasm, &map)?.as_bytes())?;
        } else {
            self.write(&self.out, source_map(&wasm, &map)?.as_bytes())?;
        }
        Ok(map)
    }

    fn write(&self, path: &Path, contents: &[u8]) -> Result<()> {
        if let Ok(existing) = fs::canonicalize(path) {
            let input = &self.program.program;
            let own = [input.clone(), map_beside(input)];
            let is_input = own.iter().any(|file| fs::canonicalize(file).is_ok_and(|file| file == existing));
            ensure!(!is_input, "{} is the program or its own map: give --out another file", path.display());
        }
        write_file(path, contents)
    }
}
