//! The four traits that stand between the tools and a virtual machine.

mod code;
mod either;
mod machine;
mod session;
mod snapshot;
mod values;

pub use code::{Code, Finding, Instruction};
pub use either::Either;
pub use machine::{ActivationId, CostKind, Event, Failure, Frame, Machine, Outcome, Pause};
pub use session::{Census, Execution, ExecutionId, Fidelity, PathCensus, Session};
pub use snapshot::Snapshot;
pub use values::{Group, Part, State, Value, Values};

/// A target's own error: the tools pass it on, and never look inside. A program that fails is not one.
pub type TargetError = Box<dyn std::error::Error + Send + Sync>;
