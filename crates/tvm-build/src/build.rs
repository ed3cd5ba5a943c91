//! From a Tolk source to the official code and its map.

use std::fmt;
use std::path::{self, Path, PathBuf};

use stackmark_map::SourceMap;
use stackmark_tvm_asm::{BocError, CodeTree, assemble, read_boc};
use tycho_types::cell::Cell;

use crate::compiler::{self, Compiled, Diagnostic, Options};
use crate::lower;

/// A built program.
#[derive(Clone, Debug)]
pub struct Build {
    /// The code, exactly as the official compiler gives it.
    pub code: Cell,
    /// Its map.
    pub map: SourceMap,
    /// What the compiler warned of.
    pub warnings: Vec<Diagnostic>,
    /// Why the map has only the official positions, if it does.
    pub fallback: Option<Fallback>,
}

/// Why our assembler's positions could not be used.
#[derive(Clone, Debug)]
pub enum Fallback {
    /// The program has Fift that our assembler does not take.
    Unassembled(stackmark_tvm_asm::ErrorKind),
    /// Our assembler gave other code than the official one.
    OtherCode,
}

impl fmt::Display for Fallback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unassembled(problem) => write!(f, "cannot assemble this program's Fift ({problem})")?,
            Self::OtherCode => f.write_str("our assembler does not reproduce this program's official hash")?,
        }
        f.write_str("; using the compiler's own positions, so there are no variables and some lines may be missing")
    }
}

/// Why a program could not be built.
#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    /// It did not compile.
    #[error(transparent)]
    Compiler(#[from] compiler::Error),
    /// The compiler's code is no BoC.
    #[error("the compiler's output is damaged: {0}")]
    Boc(#[from] BocError),
    /// It compiled, but gave no map.
    #[error(transparent)]
    Map(#[from] lower::Error),
}

/// Builds the program whose main file is `entry`.
///
/// The map's paths are relative to the current folder if `entry` is under it, and otherwise to the folder of `entry`.
pub fn build(entry: &Path, options: &Options) -> Result<Build, BuildError> {
    Build::from_compiled(compiler::compile(entry, options)?, &project_folder(entry))
}

impl Build {
    /// Maps what the compiler gave, with paths relative to the absolute folder `base`.
    pub fn from_compiled(compiled: Compiled, base: &Path) -> Result<Self, BuildError> {
        let code = read_boc(&compiled.boc)?;
        let assembly =
            assemble(&compiled.fift).map_err(|error| Fallback::Unassembled(error.kind)).and_then(|assembly| {
                if assembly.root.repr_hash() == code.repr_hash() { Ok(assembly) } else { Err(Fallback::OtherCode) }
            });
        let map = match &assembly {
            Ok(assembly) => lower::from_assembly(&compiled, assembly, base)?,
            Err(_) => lower::from_official_table(&compiled, &CodeTree::new(&code).map_err(lower::Error::from)?, base)?,
        };
        Ok(Self { code, map, warnings: compiled.warnings, fallback: assembly.err() })
    }
}

fn project_folder(entry: &Path) -> PathBuf {
    let (current, entry) = (std::env::current_dir().unwrap_or_default(), path::absolute(entry).unwrap_or_default());
    if entry.starts_with(&current) { current } else { entry.parent().map(Path::to_owned).unwrap_or_default() }
}
