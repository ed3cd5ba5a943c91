//! The `PROGRAM` and `RUN` of the command line: what kind of file it is, and which target opens it.

#[cfg(feature = "ton")]
mod call;
#[cfg(feature = "dotnet")]
mod csharp;
mod inspect;
mod machine;
#[cfg(feature = "ton")]
mod recorded;
mod run;
#[cfg(feature = "ton")]
mod ton;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use stackmark_map::SourceMap;
use stackmark_map::target::Code;

#[cfg(feature = "dotnet")]
pub use csharp::{CSharpArgs, is_csharp_source};
pub use inspect::{Focus, InspectArgs};
pub use run::{RunArgs, RunSession};
#[cfg(feature = "ton")]
pub use ton::{CompilerArgs, empty_map};

use crate::input::{self, has_extension};
use crate::output::warn;

#[derive(clap::Args)]
pub struct ProgramArgs {
    /// A source file, built on demand, or a built artifact with its map beside it
    pub program: PathBuf,
    #[cfg(feature = "ton")]
    #[command(flatten)]
    compiler: ton::CompilerArgs,
    #[cfg(feature = "dotnet")]
    #[command(flatten)]
    csharp: csharp::CSharpArgs,
}

/// A program of any target, at rest.
pub struct Mapped {
    pub map: Arc<SourceMap>,
    pub code: Box<dyn Code>,
}

/// Where the map of a built artifact is.
pub fn map_beside(artifact: &Path) -> PathBuf {
    artifact.with_extension("map.json")
}

impl ProgramArgs {
    /// A program with the default options.
    fn of(program: PathBuf) -> Self {
        Self {
            program,
            #[cfg(feature = "ton")]
            compiler: Default::default(),
            #[cfg(feature = "dotnet")]
            csharp: Default::default(),
        }
    }

    /// Opens the program for a command that does not run it.
    #[cfg_attr(not(feature = "dotnet"), allow(unused_variables))]
    pub fn open(&self, focus: Focus<'_>) -> Result<Mapped> {
        #[cfg(feature = "dotnet")]
        if self.is_csharp() {
            return self.mapped_csharp(focus);
        }
        #[cfg(feature = "ton")]
        return self.ton().map(|ton| Mapped { map: ton.map, code: Box::new(ton.program) });
        #[cfg(not(feature = "ton"))]
        self.unknown_kind()
    }

    /// The files that opening it reads, as far as the command line names them.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let mut inputs = vec![self.program.clone()];
        if self.is(&["boc", "wasm"]) {
            inputs.push(map_beside(&self.program));
        }
        #[cfg(feature = "ton")]
        inputs.extend(self.compiler.func_target.iter().cloned());
        inputs
    }

    /// Whether it is a ReadyToRun image, or a folder of them, and no more.
    pub fn is_image(&self) -> bool {
        #[cfg(feature = "dotnet")]
        if self.is_own_artifact() {
            return false;
        }
        self.is(&["wasm", "dll", "exe"]) || self.program.is_dir()
    }

    /// Whether it is a wasm module, whoever built it.
    pub fn is_module(&self) -> bool {
        self.is(&["wasm"])
    }

    fn is(&self, extensions: &[&str]) -> bool {
        has_extension(&self.program, extensions)
    }

    /// Whether a built artifact has a map beside it.
    fn has_map(&self) -> bool {
        map_beside(&self.program).exists()
    }

    /// The file and the text of a built artifact's map.
    fn read_map(&self) -> Result<(PathBuf, String)> {
        let path = map_beside(&self.program);
        if !path.exists() {
            bail!("{} has no map: `stackmark build` writes {} beside it", self.program.display(), path.display());
        }
        input::read_text(&path).map(|json| (path, json))
    }

    /// For a program of .NET's.
    #[cfg(feature = "dotnet")]
    pub fn warn_of_ton_options(&self) {
        #[cfg(feature = "ton")]
        self.compiler.warn_of_no_effect(format_args!("{}, which is not Tolk or FunC", self.program.display()));
    }

    fn warn_of_no_map(&self) {
        warn(format_args!("{} has no map beside it, so there are no source lines", self.program.display()));
    }

    /// The error for a file that no target opens.
    pub fn unknown_kind<T>(&self) -> Result<T> {
        #[cfg(feature = "ton")]
        if self.is(&["rec"]) {
            bail!("{} is a recording, and this takes one program: give its source", self.program.display());
        }
        #[cfg(feature = "dotnet")]
        if let Some(project) = stackmark_aot::project_in(&self.program) {
            bail!("{} is a folder: name its project, {}", self.program.display(), project.display());
        }
        bail!(
            "cannot tell what {} is: expected a .tolk or .fc source, a .compile.ts, a built .boc, or for C# a .cs, .csproj, .dll or built .wasm",
            self.program.display()
        )
    }
}
