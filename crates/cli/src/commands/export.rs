//! `stackmark export`.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use clap::ValueEnum;
use serde::Serialize;
use serde_json::json;
use stackmark_map::SourceMap;

use crate::destination::Destinations;
use crate::output::{Status, write_file};
use crate::precision::Basis;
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
    let destinations = args.destinations()?;
    let map = match args.format {
        #[cfg(feature = "ton")]
        Format::TolkV1 => args.ton(stackmark_tvm_build::export::Format::TolkV1, &destinations)?,
        #[cfg(feature = "ton")]
        Format::TonSourceMap => args.ton(stackmark_tvm_build::export::Format::TonSourceMap, &destinations)?,
        #[cfg(feature = "dotnet")]
        Format::Dwarf | Format::Sourcemap => args.wasm(&destinations)?,
    };
    let (file, hash) = (args.out.to_string_lossy(), &map.code_hash);
    let result = json!({ "file": file, "format": args.format, "hash": hash });
    Basis::of([&map]).print(json, &result, |out| writeln!(out, "file  {file}\nhash  {hash}"))?;
    Ok(Status::Success)
}

impl Args {
    /// Exports, and gives the map.
    #[cfg(feature = "ton")]
    fn ton(&self, format: stackmark_tvm_build::export::Format, destinations: &Destinations) -> Result<Arc<SourceMap>> {
        #[cfg(feature = "dotnet")]
        anyhow::ensure!(!self.program.is_csharp(), "that format is for TON programs: C# has `dwarf` and `sourcemap`");
        let program = self.program.ton()?;
        let exported = stackmark_tvm_build::export::export(&program.map, &program.code, format)?;
        destinations.spare_sources_of(&program.map)?;
        write_file(&self.out, &serde_json::to_vec(&exported)?)?;
        Ok(program.map)
    }

    /// Exports, and gives the map.
    #[cfg(feature = "dotnet")]
    fn wasm(&self, destinations: &Destinations) -> Result<Arc<SourceMap>> {
        use stackmark_wasm::export::{source_map, with_dwarf, with_source_map_url};

        let path = &self.program.program;
        anyhow::ensure!(self.program.is_csharp(), "that format is for C# and wasm, and {} is neither", path.display());
        let (wasm, map) = if self.program.is_module() && self.program.is_image() {
            crate::dotnet::mapped::whole(&self.image, path)?
        } else {
            let module = self.program.module()?;
            (module.wasm().to_vec(), module.map().clone())
        };
        destinations.spare_sources_of(&map)?;
        if self.format == Format::Dwarf {
            write_file(&self.out, &with_dwarf(&wasm, &map)?)?;
        } else if let Some(beside) = self.source_map_beside() {
            let name = beside.file_name().unwrap_or_default().to_string_lossy();
            write_file(&self.out, &with_source_map_url(&wasm, &name)?)?;
            write_file(&beside, source_map(&wasm, &map)?.as_bytes())?;
        } else {
            write_file(&self.out, source_map(&wasm, &map)?.as_bytes())?;
        }
        Ok(map)
    }

    /// Where the source map goes, if `--out` is a copy of the module that names it.
    #[cfg(feature = "dotnet")]
    fn source_map_beside(&self) -> Option<PathBuf> {
        let is_beside = self.format == Format::Sourcemap && crate::input::has_extension(&self.out, &["wasm"]);
        is_beside.then(|| self.out.with_added_extension("map"))
    }

    fn destinations(&self) -> Result<Destinations> {
        let (outputs, inputs) = ([self.out.clone()], self.program.inputs());
        #[cfg(feature = "dotnet")]
        let (outputs, inputs) =
            (outputs.into_iter().chain(self.source_map_beside()), [inputs, self.image.inputs()].concat());
        Destinations::check(outputs, &inputs)
    }
}
