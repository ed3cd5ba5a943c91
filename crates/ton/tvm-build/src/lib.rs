//! Drives the official Tolk and FunC compilers, and turns what they tell into a source map.
//!
//! ```no_run
//! let build = stackmark_tvm_build::build("wallet.tolk".as_ref(), &Default::default())?;
//! assert_eq!(build.map.code_hash, build.code.repr_hash().to_string());
//! # Ok::<(), stackmark_tvm_build::BuildError>(())
//! ```

mod asm_bodies;
mod build;
mod cache;
mod callable;
pub mod compiler;
mod constants;
mod difference;
pub mod export;
mod index;
mod position;
mod producers;
mod reach;
mod syntax;
mod twin;

pub use build::{Build, BuildError, Fallback, build};
pub use callable::{Callable, CallableError, build_callable};
pub use difference::{Difference, first_difference};
pub use producers::foreign::{ImportError, read_map};
pub use producers::tolk_marks::saved::{SavedMarks, SavedMarksError};
pub use producers::{Error as MapError, Inconsistency};
pub use reach::Mentions;
pub use syntax::Problem as SyntaxProblem;
pub use syntax::func::func_target_orders;
pub use twin::{TolkSymbols, Twin, TwinError, build_twin};
