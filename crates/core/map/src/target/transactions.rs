//! The capability of a session whose entries move money and change an account's storage.

use super::{ExecutionId, TargetError};

/// An amount of money, in its smallest unit.
pub type Amount = u128;

/// A session of transactions. An entry is named by its [number](super::RecordedEntry::number).
pub trait Transactions {
    /// The sum of an execution's fees, which this finds without a run if the outcome was recorded.
    /// Absent if there was no transaction.
    fn fees(&self, execution: ExecutionId) -> Result<Option<Amount>, TargetError>;

    /// What amounts are counted in.
    fn currency(&self) -> Currency;
}

/// A kind of money.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Currency {
    /// What follows a sum of it.
    pub symbol: &'static str,
    /// How many digits of an [`Amount`] come after the point.
    pub decimals: u32,
}
