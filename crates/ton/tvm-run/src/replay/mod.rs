//! Replay of the compute phase of something that the official emulator ran.
//!
//! A *case* holds the emulator's inputs and its verdict. Only TVM runs again: fees and the action phase are read
//! from the official transaction. A replay is trusted only once it has ended as the official run did.

mod actions;
mod case;
mod check;
mod context;
mod guide;
mod log;
mod message;
mod stacks;
mod transaction;

pub use actions::ActionFailure;
pub(crate) use actions::{queuing_step, sending_actions};
pub(crate) use case::{Call, Case, GetCall, Official, Trigger};
pub use check::OfficialEnding;
pub(crate) use check::Replay;
pub(crate) use guide::{Guide, Taken};
pub use log::{LoggedStep, parse_log, unpaste_log};
pub(crate) use message::{Message, MessageKind};
pub use transaction::Skipped;

/// Why a case cannot be replayed.
#[derive(Debug, thiserror::Error)]
pub enum CaseError {
    /// A cell does not hold what its place calls for.
    #[error("the {0} is malformed: {1}")]
    Malformed(&'static str, tycho_types::error::Error),
    /// A stack or a value is past a limit.
    #[error("the {part} is past the limit of {cells} cells, with a shared one counted at every use, or {depth} deep")]
    TooLarge {
        /// Which.
        part: &'static str,
        /// The most cells that it may have.
        cells: usize,
        /// How deep they may be.
        depth: u16,
    },
    /// The configuration lacks something.
    #[error(transparent)]
    Contract(#[from] crate::ContractError),
}

/// Names the part of a case that could not be read.
fn malformed(part: &'static str) -> impl Fn(tycho_types::error::Error) -> CaseError {
    move |error| CaseError::Malformed(part, error)
}
