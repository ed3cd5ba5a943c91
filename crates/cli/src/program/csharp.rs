//! C# programs: a source, a project or an assembly that is compiled on demand, or a module with its map.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use stackmark_aot::Options;
use stackmark_cil::Container;
use stackmark_map::target::Code;
use stackmark_map::{Position, SourceMap};
use stackmark_r2r::{Files, Image};
use stackmark_wasm::{Listing, Module};

use super::{Focus, Mapped, ProgramArgs};
use crate::input::{about, has_extension, read};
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
        Options { optimize: level != Some(Level::Plain), strip, collect_always, ..Options::default() }
    }
}

/// Whether a file is a C# source or project.
pub fn is_csharp_source(path: &Path) -> bool {
    has_extension(path, &["cs", "csproj"])
}

/// A module's bytes, and the map that came with them.
pub struct WasmProgram {
    pub wasm: Vec<u8>,
    pub map: Arc<SourceMap>,
}

impl ProgramArgs {
    /// Whether it is compiled to wasm, or is a module that may have been.
    pub fn is_csharp(&self) -> bool {
        is_csharp_source(&self.program) || self.is(&["dll", "wasm"])
    }

    /// Whether it is a program, and not only an image: an assembly with `Main` and no ReadyToRun code, or a module with
    /// its map.
    pub(super) fn is_own_artifact(&self) -> bool {
        if !self.is(&["dll"]) {
            return self.is_module() && self.has_map();
        }
        let files = Files::default();
        let has_main =
            |bytes| Container::parse(bytes).and_then(|it| it.cli_header()).is_ok_and(|it| it.entry_point != 0);
        matches!(Image::open(&files, &self.program, &Default::default()), Err(stackmark_r2r::Error::IlOnly))
            && files.read(&self.program).is_ok_and(has_main)
    }

    /// Builds the program, takes it from the cache, or reads a module and its map. Prints the warnings.
    pub fn csharp(&self) -> Result<WasmProgram> {
        self.warn_of_ton_options();
        if !self.is_module() {
            let compiled = stackmark_aot::build(&self.program, &self.csharp.options())?;
            compiled.warnings.iter().for_each(warn);
            return Ok(WasmProgram { wasm: compiled.wasm, map: compiled.map.into() });
        }
        if !self.has_map() {
            // A file that is none of our modules has a worse fault than that.
            self.module_without_map()?;
        }
        let (wasm, (path, json)) = (read(&self.program)?, self.read_map()?);
        Ok(WasmProgram { wasm, map: about(&path, SourceMap::from_json(&json))?.into() })
    }

    /// The program as the engine takes it. It has debug information.
    pub fn module(&self) -> Result<Arc<Module>> {
        self.debuggable(self.csharp()?)
    }

    /// As [`Self::module`], for a plain run, which needs neither debug information nor a map.
    pub fn runnable_module(&self) -> Result<Module> {
        if self.is_module() && !self.has_map() {
            self.warn_of_ton_options();
            return self.module_without_map().inspect(|_| self.warn_of_no_map());
        }
        let WasmProgram { wasm, map } = self.csharp()?;
        about(&self.program, Module::new(wasm, map))
    }

    /// The program at `-O0`, to compare with. Absent if it is that already, or is a module.
    pub fn unoptimized(&self) -> Result<Option<Arc<Module>>> {
        let options = self.csharp.options();
        if self.is_module() || !options.optimize {
            return Ok(None);
        }
        // Its warnings are those of the other build.
        let compiled = stackmark_aot::build(&self.program, &Options { optimize: false, ..options })?;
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

    fn module_without_map(&self) -> Result<Module> {
        about(&self.program, Module::without_map(read(&self.program)?))
    }

    fn debuggable(&self, WasmProgram { wasm, map }: WasmProgram) -> Result<Arc<Module>> {
        let module = about(&self.program, Module::new(wasm, map))?;
        about(&self.program, module.require_debug_information())?;
        Ok(module.into())
    }
}
