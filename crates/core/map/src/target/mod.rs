//! All that the tools know of a virtual machine.
//!
//! Every target implements five traits, and each is used as a trait object:
//!
//! | trait | answers |
//! |---|---|
//! | [`Session`] | which executions a run has |
//! | [`Code`] | which instructions a program has |
//! | [`Machine`] | where an execution is, and what happens in its next step |
//! | [`Values`] | what a location holds, as a typed [`Value`] |
//! | [`Language`] | what the operators of the source language compute |
//!
//! What only some targets can do is a *capability*: a further trait, which a session or a machine hands out if it has
//! it. The crate `stackmark-machine` has a small example of a target, and the tests that every target must pass.

mod capabilities;
mod code;
mod kind;
mod language;
mod machine;
mod opaque;
mod patched;
mod recorded;
mod session;
mod sieve;
mod skipping;
mod test;
mod transactions;
mod typed;
mod values;

pub use capabilities::{
    CallSite, Console, ExceptionObjects, FullSpeed, FullSpeedRun, InstructionCounter, InstructionCounts, Messages,
    PathCounts, Raised, Streams, Strider, Throws,
};
pub use code::{Code, Finding, Instruction};
pub use kind::{Aggregate, Decimal, Enum, Float, Integer, IntegerType, Kind, Text, TextUnits, Time, TimeForm, Zone};
pub use language::{ArithmeticError, BinaryOperator, Language, Literal, Operand, OutlineLimits, UnaryOperator};
pub use machine::{ActivationId, CostKind, Event, Failure, Frame, Machine, Outcome};
pub use opaque::{Node, Raw};
pub use patched::{Contrast, Patched};
pub use recorded::{ActionFailure, Fidelity, OfficialOutcome, Recorded, RecordedEntry, Replayed, UnmappedCode};
pub use session::{Execution, ExecutionId, Session};
pub use sieve::{Sieve, Term, TermSource};
pub use skipping::{Detail, Ending, Progress, ResumableCall, Resumer, Skipper, Stops};
pub use test::{Test, TestStage, TestStatus};
pub use transactions::{
    AccountEvent, Action, ActionMode, Amount, Bounce, Currency, Effects, Fate, Fees, Ledger, Message, MessagePart,
    Obstacle, StorageChange, StorageSource, Stored, Transaction, Transactions,
};
pub use typed::{Objects, TypedLanguage};
pub use values::{Children, Group, Key, Part, State, Value, Values};

/// A target's own error: the tools pass it on, and never look inside. A program that fails is not one.
pub type TargetError = Box<dyn std::error::Error + Send + Sync>;
