//! How one run of a case ends, and whether two end alike.

use stackmark_tvm::transaction::{Receipt, TransactionError};
use tycho_types::cell::{Cell, HashBytes};

use crate::replay::{Replay, is_same_value};
use crate::{Invocation, Outcome};

pub(in crate::recording) struct Ending {
    pub replay: Replay,
    /// Absent if no code ran.
    pub outcome: Option<Outcome>,
    /// Absent for a get method.
    pub receipt: Option<Result<Receipt, TransactionError>>,
}

impl Ending {
    pub fn of(replay: Replay) -> Self {
        let outcome = replay.invocation.as_ref().ok().map(Invocation::run);
        Self { receipt: replay.receipt(outcome.as_ref()), outcome, replay }
    }

    pub fn receipt(&self) -> Option<&Receipt> {
        self.receipt.as_ref()?.as_ref().ok()
    }

    /// Whether it is the official ending, if there is one.
    pub fn is_exact(&self) -> bool {
        self.replay.wrong_inputs().is_none()
            && self.replay.doubt.is_none()
            && self.outcome.as_ref().is_none_or(|outcome| self.replay.difference(outcome).is_none())
            && self.receipt.as_ref().is_none_or(|receipt| self.replay.receipt_difference(receipt).is_none())
    }

    /// Whether nothing that TON keeps of an execution tells the two apart.
    pub fn is_like(&self, other: &Self) -> bool {
        let figures = |of: &Self| of.outcome.as_ref().map(|it| (it.exit_code, it.gas, it.steps));
        let transaction = |of: &Self| of.receipt().map(|receipt| receipt.transaction.clone());
        figures(self) == figures(other) && transaction(self) == transaction(other) && !self.has_other_result(other)
    }

    /// Whether both are get methods, and leave different stacks.
    pub fn has_other_result(&self, other: &Self) -> bool {
        let (Some(own), Some(others), None) = (&self.outcome, &other.outcome, &self.receipt) else { return false };
        own.stack.len() != others.stack.len()
            || own.stack.iter().zip(&others.stack).any(|(own, others)| !is_same_value(&own.0, &others.0))
    }

    /// The hash of the code that ran.
    pub fn code(&self) -> Option<&HashBytes> {
        self.replay.invocation.as_ref().ok().map(|invocation| invocation.root().repr_hash())
    }

    /// The messages that went out: the official ones, if there are any.
    pub fn sent(&self) -> Vec<Cell> {
        match self.receipt() {
            Some(receipt) if !self.replay.is_checked() => {
                receipt.sent().into_iter().map(|(_, sent)| sent.message.clone()).collect()
            }
            _ => self.replay.sent(),
        }
    }

    /// What it failed for want of, which the run that was `recorded` in its place did not need.
    pub fn lack(&self, recorded: Option<&Self>) -> Option<String> {
        let missing = |of: &Self| of.outcome.as_ref()?.missing_library;
        if let Some(library) = missing(self).filter(|library| recorded.and_then(missing) != Some(*library)) {
            return Some(format!("it needs library {library}, which the recording lacks: give that with --library"));
        }
        let lacks_blocks = |of: &Self| of.replay.lacks_previous_blocks();
        let has_failed = self.outcome.as_ref().is_some_and(|outcome| !matches!(outcome.exit_code, 0 | 1));
        (has_failed && lacks_blocks(self) && !recorded.is_some_and(lacks_blocks))
            .then(|| "it reads the previous blocks, which the recording lacks".to_owned())
    }
}
