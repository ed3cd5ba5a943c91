//! What a backend gives.

use std::path::PathBuf;
use std::sync::Arc;

use stackmark_map::SourceMap;
use stackmark_map::target::{Code, Session};
use stackmark_map::twin::Twins;
use stackmark_report::json::Mismatch;
use stackmark_tools::verify::{Problem, SymbolCheck, TableCounts};

/// A compiled program.
pub struct Built {
    /// The contents of its artifact.
    pub code: Vec<u8>,
    /// Its map.
    pub map: Arc<SourceMap>,
    /// Further files that go beside it.
    pub companions: Vec<Companion>,
    /// How it differs from the code that the options expect, if they expect other code.
    pub mismatch: Option<Mismatch>,
}

/// A generated source that goes beside an artifact, such as its loader.
pub struct Companion {
    /// What it is, in one word.
    pub role: &'static str,
    /// What follows the artifact's name in place of its own extension.
    pub extension: &'static str,
    /// Its contents.
    pub text: String,
    /// How it starts. People write files of its kind too, and only one that starts so may be replaced.
    pub signature: &'static str,
}

/// A program at rest.
pub struct Inspected {
    /// Its map.
    pub map: Arc<SourceMap>,
    /// Its code.
    pub code: Box<dyn Code>,
    /// Whether the code is only that which was in focus.
    pub is_narrowed: bool,
}

/// What `verify` is to check.
pub enum Subject {
    /// Another subject, whose maps their backend has held against the compiler's own symbols.
    WithSymbols {
        /// Each map, with what came of that.
        checks: Vec<(Arc<SourceMap>, SymbolCheck)>,
        /// What is still to be checked.
        subject: Box<Subject>,
    },
    /// A map against its code, with nothing run.
    AtRest(Inspected),
    /// Binaries' own debug tables, which their backend has checked.
    Tables {
        /// How much it checked.
        counts: TableCounts,
        /// What it found.
        problems: Vec<Problem>,
        /// Those of the binaries that have a map of ours as well.
        mapped: Vec<Inspected>,
    },
    /// Executions, in each of which a variable must keep its value from one assignment to the next.
    Executions(Box<dyn Session>),
    /// The same, where each must also show what a twin of its program does.
    Twinned {
        /// The executions.
        session: Arc<dyn Session>,
        /// Their twins.
        twins: Box<dyn Twins>,
    },
    /// One execution in two builds, which must show the same values.
    Builds {
        /// The build to check.
        optimized: Box<dyn Session>,
        /// The one that keeps every variable in its place.
        plain: Box<dyn Session>,
    },
}

/// Another tool's format for a map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExportFormat {
    /// What users call it.
    pub name: &'static str,
    /// What it is, in one line.
    pub description: &'static str,
}

/// A map in another tool's format.
pub struct Exported {
    /// The map that it was made from.
    pub map: Arc<SourceMap>,
    /// The hash of the first file if that is code, and otherwise of the code that the files describe.
    pub hash: String,
    /// The files to write, each with its contents.
    pub files: Vec<(PathBuf, Vec<u8>)>,
}
