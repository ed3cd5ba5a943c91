//! The producers of maps, one for each thing that a compiler can tell.
//!
//! | producer | works from |
//! |---|---|
//! | [`tolk_marks`] | the marks that Tolk 1.4 writes into its Fift |
//! | [`tolk_marks::saved`] | those marks as Acton saves them, if its compiler cannot be had |
//! | [`official_table`] | Tolk 1.4's own table of positions, if we cannot assemble its Fift |
//! | [`older_tolk`] | a second build, of a copy of the sources with markers of ours |
//! | [`func`] | a second build, by FunC's debug compiler |
//! | [`foreign`] | a map that another compiler wrote |
//!
//! The other modules are shared: [`guided`] by the two producers that have a second build, [`tolk_source`] by those for
//! Tolk, and [`ranges`] and [`tables`] by all.

pub(crate) mod foreign;
pub(crate) mod func;
mod guided;
pub(crate) mod official_table;
pub(crate) mod older_tolk;
mod ranges;
mod tables;
pub(crate) mod tolk_marks;
pub(crate) mod tolk_source;

use stackmark_map::MapError;
use stackmark_tvm_asm::LimitError;

use crate::syntax::Problem;

/// Why the compiler's output gave no map.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The compiler's JSON is not of a form that we know.
    #[error("cannot read the compiler's debug information: {0}")]
    Json(#[from] serde_json::Error),
    /// The compiler accepted a file that we cannot parse.
    #[error("cannot parse {file}:{line}: {problem}")]
    Syntax {
        /// The file.
        file: String,
        /// The line.
        line: u32,
        /// What is wrong there.
        problem: Problem,
    },
    /// The compiler's output contradicts itself.
    #[error(transparent)]
    Inconsistent(#[from] Inconsistency),
    /// The code is too large.
    #[error(transparent)]
    Limit(#[from] LimitError),
    /// The map that we made does not hold together.
    #[error(transparent)]
    Map(#[from] MapError),
}

/// A contradiction in the compiler's output.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("the compiler's debug information is inconsistent: {0}")]
pub struct Inconsistency(&'static str);
