//! TON programs: a Tolk or FunC source, a Blueprint wrapper, or a BoC with its map.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use stackmark_map::{Precision, Producer, SourceMap, Tables, Target};
use stackmark_tvm_build::compiler::{Choice, Language, Options, PathMapping, Wrapper};
use stackmark_tvm_run::Program;
use tycho_types::cell::Cell;

use super::ProgramArgs;
use crate::input::{about, read};
use crate::output::{note, warn};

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
    pub(super) func_target: Vec<PathBuf>,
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

    /// Says of each option that was given that it has no effect on `what`.
    pub fn warn_of_no_effect(&self, what: impl Display) {
        let options = [
            ("--compiler", self.compiler.is_some()),
            ("--path-mapping", !self.path_mapping.is_empty()),
            ("--func-target", !self.func_target.is_empty()),
            ("--tolk-experimental", self.tolk_experimental.is_some()),
            ("--tolk-optimization", self.tolk_optimization != Self::default().tolk_optimization),
        ];
        for (option, is_given) in options {
            if is_given {
                warn(format_args!("{option} has no effect on {what}"));
            }
        }
    }
}

/// TVM code, and a map that is known to be for it.
pub struct TonProgram {
    pub code: Cell,
    pub map: Arc<SourceMap>,
    pub(super) program: Program,
}

impl TonProgram {
    /// `origin` is the file that is to blame if the two do not go together.
    fn new(code: Cell, map: SourceMap, origin: &Path) -> Result<Self> {
        let map = Arc::new(map);
        Ok(Self { program: about(origin, Program::with_map(&code, map.clone()))?, code, map })
    }
}

/// A map that says nothing about the code with this hash.
pub fn empty_map(code_hash: String) -> SourceMap {
    let tables = Tables::new(Target::Tvm, code_hash, Producer::new("", "", ""));
    SourceMap::new(Tables { precision: Precision::Function, ..tables }).expect("empty tables are consistent")
}

impl ProgramArgs {
    /// Builds the program, takes it from the cache, or reads a BoC and its map. Prints the warnings.
    pub fn ton(&self) -> Result<TonProgram> {
        if Language::of(&self.program).is_some() || Wrapper::contract_name(&self.program).is_some() {
            return self.build();
        } else if !self.is(&["boc"]) {
            return self.unknown_kind();
        }
        let (code, (path, json)) = (self.read_boc()?, self.read_map()?);
        let map = about(&path, stackmark_tvm_build::read_map(&json, &code))?;
        TonProgram::new(code, map, &path)
    }

    /// As [`Self::ton`], for a run, which needs no map.
    pub(super) fn runnable_ton(&self) -> Result<TonProgram> {
        if !self.is(&["boc"]) || self.has_map() {
            return self.ton();
        }
        let code = self.read_boc()?;
        self.warn_of_no_map();
        let map = empty_map(code.repr_hash().to_string());
        TonProgram::new(code, map, &self.program)
    }

    fn read_boc(&self) -> Result<Cell> {
        self.compiler.warn_of_no_effect(format_args!("{}, which is built already", self.program.display()));
        about(&self.program, stackmark_tvm_asm::read_boc(&read(&self.program)?))
    }

    fn build(&self) -> Result<TonProgram> {
        let options = Options {
            compiler: self.compiler.compiler.as_deref().map_or(Ok(Choice::Project), str::parse)?,
            path_mappings: self.compiler.path_mapping.clone(),
            preceding: self.compiler.func_target.clone(),
            experimental_options: self.compiler.tolk_experimental.clone().unwrap_or_default(),
            optimization_level: self.compiler.tolk_optimization,
            on_progress: Some(Arc::new(|progress| note(progress))),
            ..Options::default()
        };
        let Wrapper { entry, options } = match Wrapper::contract_name(&self.program) {
            Some(_) => Wrapper::read(&self.program, &options)?,
            None => Wrapper { entry: self.program.clone(), options },
        };
        let build = stackmark_tvm_build::build(&entry, &options)?;
        build.warnings.iter().for_each(note);
        build.fallback.into_iter().for_each(warn);
        TonProgram::new(build.code, build.map, &self.program)
    }
}
