//! TON programs: a Tolk or FunC source, a Blueprint wrapper, or a BoC with its map.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use stackmark_map::SourceMap;
use stackmark_tvm_build::compiler::{Choice, Language, Options, PathMapping, Wrapper};
use stackmark_tvm_run::Program;
use tycho_types::cell::Cell;

use super::{Mapped, ProgramArgs};
use crate::output::warn;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Compiler")]
pub struct CompilerArgs {
    /// `tolk@VERSION`, `func@VERSION`, or a folder with the compiler's npm package [default: the project's own, else a pinned one]
    #[arg(long)]
    compiler: Option<String>,
    /// The folder behind `import "@alias/..."`
    #[arg(long, value_name = "@ALIAS=FOLDER")]
    path_mapping: Vec<PathMapping>,
    /// A FunC file to compile before the program, such as stdlib.fc; may be repeated
    #[arg(long, value_name = "FILE")]
    func_target: Vec<PathBuf>,
    /// The `experimentalOptions` of Tolk up to 1.2, such as remove-unused-functions
    #[arg(long, value_name = "OPTIONS")]
    tolk_experimental: Option<String>,
    /// Tolk's optimization level, if the project does not use the compiler's default
    #[arg(long, value_name = "LEVEL", default_value_t = Options::default().optimization_level)]
    tolk_optimization: u8,
}

impl Default for CompilerArgs {
    fn default() -> Self {
        let (compiler, path_mapping, func_target, tolk_experimental) = Default::default();
        let tolk_optimization = Options::default().optimization_level;
        Self { compiler, path_mapping, func_target, tolk_experimental, tolk_optimization }
    }
}

impl CompilerArgs {
    /// A program that is built with these options.
    pub fn program(&self, path: &Path) -> ProgramArgs {
        ProgramArgs { compiler: self.clone(), ..ProgramArgs::of(path.to_owned()) }
    }
}

/// TVM code, and a map that is known to be for it.
pub struct TonProgram {
    pub code: Cell,
    pub map: Arc<SourceMap>,
    pub(super) program: Program,
}

impl TonProgram {
    pub(super) fn mapped(self) -> Result<Mapped> {
        Ok(Mapped { map: self.map, code: Box::new(self.program) })
    }
}

impl ProgramArgs {
    /// Opens the program for a command that takes only TON's.
    pub fn ton(&self) -> Result<TonProgram> {
        self.ton_or(|_| None)
    }

    /// As [`Self::ton`], with a stand-in for the map of a BoC that has none.
    pub(super) fn ton_or(&self, stand_in: impl FnOnce(&Cell) -> Option<SourceMap>) -> Result<TonProgram> {
        let (code, map, origin) = match self.extension().as_str() {
            _ if self.is_ton_source() => self.build().map(|(code, map)| (code, map, self.program.clone()))?,
            "boc" => read_artifact(&self.program, stand_in)?,
            _ => return self.unknown_kind(),
        };
        let map = Arc::new(map);
        let program = Program::with_map(&code, map.clone()).with_context(|| origin.display().to_string())?;
        Ok(TonProgram { code, map, program })
    }

    pub(super) fn is_ton_source(&self) -> bool {
        Language::of(&self.program).is_some() || Wrapper::contract_name(&self.program).is_some()
    }

    fn build(&self) -> Result<(Cell, SourceMap)> {
        let options = Options {
            compiler: self.compiler.compiler.as_deref().map_or(Ok(Choice::Project), str::parse)?,
            path_mappings: self.compiler.path_mapping.clone(),
            preceding: self.compiler.func_target.clone(),
            experimental_options: self.compiler.tolk_experimental.clone().unwrap_or_default(),
            optimization_level: self.compiler.tolk_optimization,
            on_progress: Some(Arc::new(|progress| anstream::eprintln!("{progress}"))),
            ..Options::default()
        };
        let Wrapper { entry, options } = match Wrapper::contract_name(&self.program) {
            Some(_) => Wrapper::read(&self.program, &options)?,
            None => Wrapper { entry: self.program.clone(), options },
        };
        let build = stackmark_tvm_build::build(&entry, &options)?;
        build.warnings.iter().for_each(|warning| anstream::eprintln!("{warning}"));
        build.fallback.into_iter().for_each(warn);
        Ok((build.code, build.map))
    }
}

/// The code, its map, and the file that is to blame if the two do not go together.
fn read_artifact(boc: &Path, stand_in: impl FnOnce(&Cell) -> Option<SourceMap>) -> Result<(Cell, SourceMap, PathBuf)> {
    let bytes = crate::input::read(boc)?;
    let code = stackmark_tvm_asm::read_boc(&bytes).with_context(|| boc.display().to_string())?;
    let path = boc.with_extension("map.json");
    if !path.exists() {
        let Some(map) = stand_in(&code) else {
            bail!("{} has no map: `stackmark build` writes {} beside it", boc.display(), path.display())
        };
        return Ok((code, map, boc.to_owned()));
    }
    let json = crate::input::read_text(&path)?;
    let map = stackmark_tvm_build::read_map(&json, &code).with_context(|| path.display().to_string())?;
    Ok((code, map, path))
}
