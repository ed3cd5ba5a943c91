//! C# programs: a source, a project or an assembly that is compiled on demand, or a module with its map.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use stackmark_aot::Options;
use stackmark_cil::Container;
use stackmark_map::target::Code;
use stackmark_map::{Position, SourceMap};
use stackmark_r2r::{Files, Image};
use stackmark_wasm::{Listing, Module};

use super::{Focus, Mapped, ProgramArgs};
use crate::dotnet::about;
use crate::output::warn;

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "C#")]
pub struct CSharpArgs {
    /// The wasm optimization level [default: 2]
    #[arg(short = 'O', value_name = "LEVEL")]
    level: Option<Level>,
    /// Leave the debug information out of the module
    #[arg(long)]
    strip: bool,
    /// Collect garbage at every allocation, to test the collector
    #[arg(long, hide = true)]
    collect_always: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Level {
    #[value(name = "0")]
    Plain,
    #[value(name = "2")]
    Optimized,
}

impl CSharpArgs {
    pub fn options(&self) -> Options {
        let Self { level, strip, collect_always } = *self;
        Options { optimize: level != Some(Level::Plain), strip, collect_always }
    }
}

/// Whether a file is a C# source or project.
pub fn is_csharp_source(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("cs") || it.eq_ignore_ascii_case("csproj"))
}

/// A module's bytes, and the map that came with them.
pub struct WasmProgram {
    pub wasm: Vec<u8>,
    pub map: Arc<SourceMap>,
}

impl ProgramArgs {
    /// Whether it is compiled to wasm, or is a module that may have been.
    pub fn is_csharp(&self) -> bool {
        ["cs", "csproj", "dll", "wasm"].contains(&self.extension().as_str())
    }

    /// Whether it is an assembly with `Main` and no ReadyToRun code, or a module with its map: a program, and not only an image.
    pub(super) fn is_own_artifact(&self) -> bool {
        match self.extension().as_str() {
            "wasm" => self.program.with_extension("map.json").exists(),
            "dll" => {
                let files = Files::default();
                let has_main =
                    |bytes| Container::parse(bytes).and_then(|it| it.cli_header()).is_ok_and(|it| it.entry_point != 0);
                matches!(Image::open(&files, &self.program, &Default::default()), Err(stackmark_r2r::Error::IlOnly))
                    && files.read(&self.program).is_ok_and(has_main)
            }
            _ => false,
        }
    }

    /// Builds the program, takes it from the cache, or reads a module and its map. Prints the warnings.
    pub fn csharp(&self) -> Result<WasmProgram> {
        if self.extension() != "wasm" {
            return self.compile(&self.options());
        }
        let (wasm, path) = (read(&self.program)?, self.program.with_extension("map.json"));
        if !path.exists() {
            about(&self.program, Module::without_map(wasm))?;
            bail!("{} has no map: `stackmark build` writes {} beside it", self.program.display(), path.display());
        }
        let json = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(WasmProgram { wasm, map: about(&path, SourceMap::from_json(&json))?.into() })
    }

    /// The program as the engine takes it. It has debug information.
    pub fn module(&self) -> Result<Arc<Module>> {
        self.debuggable(self.csharp()?)
    }

    /// As [`Self::module`], for a plain run, which needs neither debug information nor a map.
    pub fn runnable(&self) -> Result<Module> {
        if self.extension() == "wasm" && !self.is_own_artifact() {
            let module = about(&self.program, Module::without_map(read(&self.program)?))?;
            warn(format_args!("{} has no map beside it, so there are no source lines", self.program.display()));
            return Ok(module);
        }
        let WasmProgram { wasm, map } = self.csharp()?;
        about(&self.program, Module::new(wasm, map))
    }

    /// The program at `-O0`, to compare with. Absent if it is that already, or is a module.
    pub fn unoptimized(&self) -> Result<Option<Arc<Module>>> {
        if self.extension() == "wasm" || !self.options().optimize {
            return Ok(None);
        }
        // Its warnings are those of the other build.
        let compiled = stackmark_aot::build(&self.program, &Options { optimize: false, ..self.options() })?;
        self.debuggable(WasmProgram { wasm: compiled.wasm, map: compiled.map.into() }).map(Some)
    }

    /// Lists the user's methods, and any of the library's that are in focus.
    pub(super) fn mapped_csharp(&self, focus: Focus<'_>) -> Result<Mapped> {
        let module = self.module()?;
        let (map, listing) = (module.map().clone(), Listing::new(module));
        let is_in = |name: &str, position| map.source_frames(position).iter().any(|it| map[it.function].name == name);
        let focused: Vec<Position> = match focus {
            Focus::Everything => Vec::new(),
            Focus::Function(name) => map.sites.iter().map(|site| site.position).filter(|&at| is_in(name, at)).collect(),
            Focus::Place(place) => listing.resolve(place).unwrap_or_default(),
        };
        Ok(Mapped { code: Box::new(listing.with(focused)), map })
    }

    fn options(&self) -> Options {
        self.csharp.options()
    }

    fn compile(&self, options: &Options) -> Result<WasmProgram> {
        let compiled = stackmark_aot::build(&self.program, options)?;
        compiled.warnings.iter().for_each(warn);
        Ok(WasmProgram { wasm: compiled.wasm, map: compiled.map.into() })
    }

    fn debuggable(&self, WasmProgram { wasm, map }: WasmProgram) -> Result<Arc<Module>> {
        let module = about(&self.program, Module::new(wasm, map))?;
        about(&self.program, module.require_debug_information())?;
        Ok(module.into())
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}
