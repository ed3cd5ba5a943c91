//! Replay of something that the official emulator ran, or the network.
//!
//! A *case* holds the inputs and the official outcome. All phases run again, and a replay is exact only if it gives the
//! official transaction and account, hash for hash.

mod case;
mod check;
mod context;
mod guide;
mod inputs;
mod log;
mod official;
mod reads;
mod stacks;

pub(crate) use case::{Call, Case, GetCall, Official};
pub use check::OfficialEnding;
pub(crate) use check::Replay;
pub(crate) use context::{same as is_same_value, same_as_far_as};
pub(crate) use guide::{Guide, Taken};
pub(crate) use inputs::Doubt;
pub use log::{LoggedStep, parse_log, unpaste_log};
pub(crate) use reads::{Draw, Reads};
pub use stackmark_tvm::transaction::{ActionFailure, Skipped};
pub(crate) use stackmark_tvm::transaction::{Message, MessageKind, Trigger};

/// The most gas that a replay may take. That is a thousand times the network's limit for an ordinary account, and over
/// four times the most that it has ever given one.
pub const MAX_GAS: u64 = 1_000_000_000;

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
    /// The run took, or could take, more gas than [`MAX_GAS`].
    #[error("the execution may take {0} gas, which is past the limit of {MAX_GAS} for a replay")]
    TooMuchGas(u64),
    /// The configuration lacks something.
    #[error(transparent)]
    Contract(#[from] crate::ContractError),
    /// TON can make no transaction of the inputs.
    #[error(transparent)]
    Transaction(#[from] stackmark_tvm::transaction::TransactionError),
}

/// Names the part of a case that could not be read.
fn malformed(part: &'static str) -> impl Fn(tycho_types::error::Error) -> CaseError {
    move |error| CaseError::Malformed(part, error)
}
