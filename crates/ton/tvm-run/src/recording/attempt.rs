//! Trying out inputs for a past transaction, to learn whether they are the ones that it ran on.

use tycho_types::cell::{Cell, HashBytes};

use super::PastTransaction;
use crate::replay::{CaseError, Reads, Replay};

/// What came of running a [`PastTransaction`] on the inputs that it was given.
#[derive(Clone, Debug)]
pub struct Attempt {
    /// The `ShardAccount` afterwards, if the transaction got its official hash. Otherwise, what differs.
    pub account_after: Result<Cell, String>,
    /// Whether any code ran.
    pub ran_code: bool,
    /// A library that the code asked for and was not given.
    pub missing_library: Option<HashBytes>,
    /// Whether the code read the block's seed.
    pub reads_seed: bool,
    /// Whether the code read the previous blocks.
    pub reads_previous_blocks: bool,
}

impl PastTransaction {
    /// Runs all phases, and compares the transaction with the official one.
    pub fn attempt(&self) -> Result<Attempt, CaseError> {
        let replay = Replay::new(&self.case()?)?;
        let (reads, outcome) = match &replay.invocation {
            Ok(invocation) => {
                let (reads, outcome) = Reads::of(invocation);
                (reads, Some(outcome))
            }
            Err(_) => (Reads::default(), None),
        };
        let receipt = replay.receipt(outcome.as_ref()).expect("only a get method has no receipt");
        let account_after = match replay.receipt_difference(&receipt) {
            // A difference in the code's own ending is nearer to the cause than the fees that follow from it.
            Some(later) => Err(outcome.as_ref().and_then(|outcome| replay.difference(outcome)).unwrap_or(later)),
            None => Ok(receipt?.account),
        };
        let within_limit = outcome.as_ref().filter(|outcome| outcome.library_limit.is_none());
        Ok(Attempt {
            account_after,
            ran_code: outcome.is_some(),
            missing_library: within_limit.and_then(|outcome| outcome.missing_library),
            reads_seed: reads.seed(),
            reads_previous_blocks: reads.previous_blocks,
        })
    }
}
