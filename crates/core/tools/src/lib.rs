//! Stepping, variables and backtraces for any target of Stackmark.
//!
//! Everything here is written against a [`SourceMap`](stackmark_map::SourceMap) and the traits of
//! [`stackmark_map::target`], and knows no virtual machine.
//!
//! ```
//! use stackmark_map::target::{Machine, TargetError, Values};
//! use stackmark_map::{MarkKind, SourceMap};
//! use stackmark_tools::Stepper;
//!
//! /// The line of each statement that runs.
//! fn lines(map: &SourceMap, machine: impl Machine + Values) -> Result<Vec<u32>, TargetError> {
//!     let mut stepper = Stepper::new(map, machine);
//!     let mut lines = Vec::new();
//!     while let Some(mark) = stepper.next_mark()? {
//!         if map[mark].kind == MarkKind::Statement {
//!             lines.push(map[mark].span.start.line);
//!         }
//!     }
//!     Ok(lines)
//! }
//! ```

mod awaiting;
mod backtrace;
mod calls;
mod completeness;
mod counts;
pub mod coverage;
mod cursor;
pub mod debugger;
mod error_names;
pub mod expression;
mod guard;
mod instructions;
mod lookup;
mod memory;
mod outline;
mod patch;
mod place;
pub mod profile;
mod provenance;
mod red_test;
mod replay;
mod route;
mod run;
mod shown;
mod spelling;
mod stepper;
pub mod steps;
pub mod symbolication;
mod trace;
mod transaction;
pub mod verify;

pub use backtrace::{Backtrace, BacktraceFrame};
pub use completeness::{Completeness, fidelity};
pub use counts::{CountError, Counts, ProgramCounts, Source, SourceId, Spent, TestId, program_name};
pub use guard::UndecidedBranch;
pub use instructions::{
    Executed, InstructionTrace, StackTop, first_stacks, instructions_outside_source, listings_of_interest,
};
pub use lookup::{Located, LookupError, look_up};
pub use outline::{Label, Outline};
pub use patch::{PatchComparison, PatchEffect, PatchedReplay};
pub use place::{FileLine, SourcePlace};
pub use red_test::RedTest;
pub use replay::{Alternative, Replay, ReplayedRun, in_chains};
pub use run::{RunDetail, RunReport};
pub use shown::ShownValue;
pub use stepper::{NamedValue, StackFrame, Stepper};
pub use trace::{Trace, TraceOptions, TraceStep};
pub use transaction::{ShownChange, ShownTransaction};
