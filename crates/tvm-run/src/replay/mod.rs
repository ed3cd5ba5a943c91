//! Replay of the compute phase of something that the official emulator ran.
//!
//! A [`Case`] holds the emulator's inputs and its verdict. Only TVM runs again: fees and the action phase are read
//! from the official transaction. A replay is trusted only once it has ended as the official run did.

mod actions;
mod case;
mod check;
mod context;
mod guide;
mod log;
mod message;
mod transaction;

pub use actions::ActionFailure;
pub(crate) use actions::{queuing_step, sending_actions};
pub use case::{Call, Case, GetCall, Official, Trigger};
pub use check::{Replay, Verdict};
pub(crate) use guide::{Guide, Taken};
pub use log::{LoggedStep, parse_log};
pub(crate) use message::{Message, MessageKind};
pub use transaction::Skipped;

/// Why a case cannot be replayed.
#[derive(Debug, thiserror::Error)]
pub enum CaseError {
    /// A cell does not hold what its place calls for.
    #[error("the {0} is malformed: {1}")]
    Malformed(&'static str, tycho_types::error::Error),
    /// The configuration lacks something.
    #[error(transparent)]
    Contract(#[from] crate::ContractError),
}

/// Names the part of a case that could not be read.
fn malformed(part: &'static str) -> impl Fn(tycho_types::error::Error) -> CaseError {
    move |error| CaseError::Malformed(part, error)
}
