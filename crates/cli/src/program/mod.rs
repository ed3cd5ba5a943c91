//! The `PROGRAM` and `RUN` of the command line: what kind of file it is, and which target opens it.

#[cfg(feature = "ton")]
mod call;
mod inspect;
#[cfg(feature = "ton")]
mod recorded;
#[cfg(feature = "ton")]
mod run;
#[cfg(feature = "ton")]
mod ton;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use stackmark_map::SourceMap;
use stackmark_map::target::Code;

pub use inspect::{Focus, InspectArgs};
#[cfg(feature = "ton")]
pub use {
    call::empty_map,
    run::{RunArgs, RunSession},
    ton::CompilerArgs,
};

#[derive(clap::Args)]
pub struct ProgramArgs {
    /// A source file, built on demand, or a built artifact with its map beside it
    pub program: PathBuf,
    #[cfg(feature = "ton")]
    #[command(flatten)]
    compiler: ton::CompilerArgs,
}

/// A program of any target, at rest.
pub struct Mapped {
    pub map: Arc<SourceMap>,
    pub code: Box<dyn Code>,
}

impl ProgramArgs {
    /// Opens the program for a command that does not run it.
    pub fn open(&self) -> Result<Mapped> {
        match self.extension().as_str() {
            #[cfg(feature = "ton")]
            "tolk" | "boc" => self.ton()?.mapped(),
            _ => self.unknown_kind(),
        }
    }

    /// Whether it is a ReadyToRun image, or a folder of them.
    pub fn is_image(&self) -> bool {
        ["wasm", "dll", "exe"].contains(&self.extension().as_str()) || self.program.is_dir()
    }

    fn extension(&self) -> String {
        self.program.extension().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    fn unknown_kind<T>(&self) -> Result<T> {
        bail!("cannot tell what {} is: expected a .tolk source or a built .boc", self.program.display())
    }
}
