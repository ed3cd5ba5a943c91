//! Whether a replay does what the official emulator did, and what its transaction then comes to.

use stackmark_map::target::{ExecutionId, Fidelity, TargetError};
use stackmark_tvm::transaction::{Block, Message, Receipt, Trigger};
use tycho_types::cell::Cell;

use super::ReplaySession;
use crate::Outcome;
use crate::replay::{Call, Guide, Official, Replay};

/// What our own phases make of a recorded transaction.
pub struct CheckedReceipt {
    /// What it did. It is true only if there is no `difference`.
    pub receipt: Receipt,
    /// The incoming message, unless it is a tick or a tock.
    pub message: Option<Message>,
    /// How it differs from the official outcome, with the inputs that may be to blame.
    pub difference: Option<String>,
}

/// All that a recorded transaction ran on, as [`Block::execute`] takes it.
pub struct TransactionInputs {
    /// Its block.
    pub block: Block,
    /// The `ShardAccount` before it.
    pub account: Cell,
    /// What started it.
    pub trigger: Trigger,
    /// The logical time that was asked for.
    pub logical_time: u64,
    /// The official `Transaction`, if there is one.
    pub official: Option<Cell>,
}

/// How the code's run compares with the official one, and the outcome to go on with: that of the log, if it was followed.
fn run_code(replay: &Replay, log: Option<&str>) -> (Fidelity, Option<Outcome>) {
    let Ok(invocation) = &replay.invocation else { return (Fidelity::Exact, None) };
    let outcome = invocation.run();
    let objection = match (replay.difference(&outcome), &replay.doubt) {
        (Some(difference), _) => replay.explained(difference),
        (None, Some(doubt)) if doubt.reaches_code => doubt.reason.clone(),
        (None, _) => return (Fidelity::Exact, Some(outcome)),
    };
    if !replay.has_true_inputs() {
        return (Fidelity::Diverged(objection), Some(outcome));
    }
    let log = log.ok_or_else(|| "there is no official log to fall back on".to_owned());
    match log.and_then(|log| Guide::followed(log, replay, invocation)) {
        Ok((_, logged)) => (Fidelity::Logged(objection), Some(logged)),
        Err(why) => (Fidelity::Diverged(format!("{objection}; {why}")), Some(outcome)),
    }
}

impl ReplaySession {
    pub(super) fn compare(&self, execution: ExecutionId) -> Result<Fidelity, TargetError> {
        let (replay, log) = self.decode(execution)?;
        if let Some(wrong) = replay.wrong_inputs() {
            return Ok(Fidelity::Diverged(wrong));
        }
        let (fidelity, outcome) = run_code(&replay, log.as_deref());
        let difference = replay.receipt(outcome.as_ref()).and_then(|receipt| replay.receipt_difference(&receipt));
        Ok(match (fidelity, difference) {
            // With the very inputs of the official run, code that ends as it did there has run as it did there.
            (Fidelity::Exact, Some(difference)) if replay.has_true_inputs() && outcome.is_some() => {
                Fidelity::CodeOnly(replay.explained(difference))
            }
            (Fidelity::Exact, Some(difference)) => Fidelity::Diverged(replay.explained(difference)),
            // The official hash came of a stand-in for an input.
            (Fidelity::Exact, None) if let Some(doubt) = replay.doubt => Fidelity::CodeOnly(doubt.reason),
            (fidelity, _) => fidelity,
        })
    }

    /// The inputs of the selected entry with this number, unless it is a get method.
    pub fn inputs(&self, number: usize) -> Result<Option<TransactionInputs>, TargetError> {
        let selected = self.numbered(number).ok_or_else(|| format!("execution {number} is not selected"))?;
        let case = self.recordings[selected.recording].case(selected.index)?;
        let Call::Transaction { account, trigger, logical_time, ignore_signatures } = case.call.clone() else {
            return Ok(None);
        };
        let block = case.block(ignore_signatures)?;
        let official =
            if let Official::Transaction { transaction, .. } = case.official { Some(transaction) } else { None };
        Ok(Some(TransactionInputs { block, account, trigger, logical_time, official }))
    }

    /// Runs all phases of the selected entry with this number, whether or not it runs code. A get method has no receipt.
    pub fn receipt(&self, number: usize) -> Result<Option<CheckedReceipt>, TargetError> {
        let selected = self.numbered(number).ok_or_else(|| format!("execution {number} is not selected"))?;
        let recording = &self.recordings[selected.recording];
        let replay = recording.replay(selected.index)?;
        if !replay.is_transaction() {
            return Ok(None);
        }
        let (fidelity, outcome) = run_code(&replay, recording.log(selected.index)?.as_deref());
        let Some(receipt) = replay.receipt(outcome.as_ref()) else { return Ok(None) };
        let difference = match fidelity {
            Fidelity::Diverged(difference) => Some(difference),
            _ => replay.receipt_difference(&receipt).map(|difference| replay.explained(difference)),
        };
        Ok(Some(CheckedReceipt {
            difference: replay.wrong_inputs().or(difference),
            receipt: receipt?,
            message: replay.message,
        }))
    }
}
