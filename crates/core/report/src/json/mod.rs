//! What `--json` prints. Each shape is a type here or in `stackmark-tools`, and its schema is made from that type.

mod counts;
mod instruction;
mod patch;
mod program;
mod report;
mod run;
mod symbol;
mod transaction;
mod verdict;

use schemars::JsonSchema;
use serde::Serialize;
use stackmark_map::Precision;

pub use counts::{CoveredLine, ProfileResult};
pub use instruction::{Executed, Listed, Stack};
pub use patch::PatchedRun;
pub use program::{Build, Export, Lookup, Mismatch};
pub use report::Report;
pub use run::{ActionFailure, Alternative, Frame, Replay, ReplayKind, Run, Step, TraceLine, Variable};
pub use symbol::{Mention, Symbol};
pub use transaction::{Action, Balance, Fees, StorageChange, Transaction};
pub use verdict::{Finding, FunctionAvailability, Tables, Variables, Verdict};

/// A result, and how precise the maps behind it are.
#[derive(Serialize, JsonSchema)]
pub struct WithPrecision<T> {
    /// The result.
    #[serde(flatten)]
    pub result: T,
    /// The coarsest precision among the maps. Left out for C#, and for code without a map.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub precision: Option<Precision>,
    /// Present and true if the code was built with a generated wrapper, and so is not the deployed code.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub wrapper: bool,
}
