//! From a Tolk or FunC source to the official code and its map.

use std::fmt;
use std::path::Path;

use stackmark_map::SourceMap;
use stackmark_tvm_asm::{Assembly, BocError, Rules, assemble_by, read_boc};
use tycho_types::cell::Cell;

use crate::compiler::{self, Compiled, Diagnostic, Language, Options};
use crate::producers::{self, func, official_table, older_tolk, tolk_marks};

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

impl Fallback {
    pub(crate) fn cause(&self) -> String {
        match self {
            Self::Unassembled(problem) => format!("cannot assemble this program's Fift ({problem})"),
            Self::OtherCode => "our assembler does not reproduce this program's official hash".to_owned(),
        }
    }
}

impl fmt::Display for Fallback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause())?;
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
    Map(#[from] producers::Error),
    /// The same, with a compiler that is newer than we know.
    #[error("Tolk {version} is newer than this Stackmark knows, and its output is not understood")]
    Untested {
        /// The compiler's version.
        version: String,
        /// What is not understood.
        source: producers::Error,
    },
}

/// Builds the program whose main file is `entry`.
///
/// The map's paths are relative to [`Options::folder`] if `entry` is under it, and otherwise to the folder of `entry`.
pub fn build(entry: &Path, options: &Options) -> Result<Build, BuildError> {
    let compiled = compiler::compile(entry, options)?;
    let (folder, entry) = (compiled.folder.clone(), options.absolute(entry));
    let base = match entry.parent() {
        Some(parent) if !entry.starts_with(&folder) => parent,
        _ => &folder,
    };
    Build::from_compiled(compiled, base)
}

impl Build {
    /// Maps what the compiler gave, with paths relative to the absolute folder `base`.
    pub fn from_compiled(compiled: Compiled, base: &Path) -> Result<Self, BuildError> {
        let code = read_boc(&compiled.boc)?;
        let (map, fallback) = match map_of(&compiled, &code, base) {
            Err(source) if compiled.language.is_untested(&compiled.version) => {
                return Err(BuildError::Untested { version: compiled.version, source });
            }
            mapped => mapped?,
        };
        Ok(Self { code, map, warnings: compiled.warnings, fallback })
    }
}

fn map_of(compiled: &Compiled, code: &Cell, base: &Path) -> Result<(SourceMap, Option<Fallback>), producers::Error> {
    Ok(match (compiled.language, compiled.marks()) {
        (Language::Func, _) => (func::map(compiled, code, base)?, None),
        (Language::Tolk, None) => (older_tolk::map(compiled, code, base)?, None),
        (Language::Tolk, Some(marks)) => match assemble_as(&compiled.fift_to_assemble(), code) {
            Ok(assembly) => (tolk_marks::map(compiled, marks, &assembly, base)?, None),
            Err(why) => (official_table::map(compiled, marks, code, base)?, Some(why)),
        },
    })
}

/// Assembles `fift` by the rules of whichever version of Fift's assembler gives `code`.
pub(crate) fn assemble_as(fift: &str, code: &Cell) -> Result<Assembly, Fallback> {
    let mut failure = None;
    for rules in Rules::ALL {
        match assemble_by(fift, rules) {
            Ok(assembly) if assembly.root.repr_hash() == code.repr_hash() => return Ok(assembly),
            Ok(_) => failure.get_or_insert(Fallback::OtherCode),
            Err(error) => failure.get_or_insert(Fallback::Unassembled(error.kind)),
        };
    }
    Err(failure.unwrap_or(Fallback::OtherCode))
}
