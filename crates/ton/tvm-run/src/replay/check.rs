//! A case made ready to run, and the comparison of a run with the official one.

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use stackmark_tvm::transaction::{Receipt, Transaction, TransactionError};
use tycho_types::cell::{Cell, HashBytes};
use tycho_types::models::{ComputePhase, ComputePhaseSkipReason, StdAddr};

use super::context::same;
use super::official::Stated;
use super::stacks::stack_in;
use super::{ActionFailure, Call, Case, CaseError, Doubt, MAX_GAS, Message, Official, Skipped, malformed};
use crate::{Entry, GasLimits, Invocation, OUT_OF_GAS, Outcome};

/// How much more gas than the official run a replay may take before it is stopped.
const GAS_MARGIN: u64 = 10_000_000;

/// A case, decoded. It belongs to one thread, as TVM's values do.
pub(crate) struct Replay {
    /// TVM's input, or why TVM did not start.
    pub invocation: Result<Invocation, Skipped>,
    /// The contract's address.
    pub address: StdAddr,
    /// Whether the code came with the message.
    pub deploys: bool,
    /// What the official emulator said, if it was asked and TVM started.
    pub verdict: Option<OfficialEnding>,
    pub message: Option<Message>,
    /// The limit that the official run started with. That of the invocation is lower if this is far more than it used.
    pub gas_limit: u64,
    /// Why its inputs may not be the official ones, though they were given as such.
    pub doubt: Option<Doubt>,
    pub(super) case: Case,
    /// Absent for a get method.
    pub(super) transaction: Option<Transaction>,
    /// The official transaction, if there is one.
    pub(super) stated: Option<Stated>,
}

/// How the official run of TVM ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OfficialEnding {
    /// The exit code.
    pub exit_code: i32,
    /// `gasUsed`. Absent if the emulator did not tell, or if the configuration fixes the price of this code.
    pub gas: Option<u64>,
    /// The emulator tells this only of transactions.
    pub steps: Option<u64>,
    /// False for an external message that was refused.
    pub accepted: bool,
    /// Why the actions were not carried out.
    pub action_failure: Option<ActionFailure>,
}

impl Replay {
    /// Decodes a case, and runs the phases that come before its code.
    pub fn new(case: &Case) -> Result<Self, CaseError> {
        let stated = match &case.official {
            Official::Transaction { transaction, .. } => {
                Some(Stated::of(transaction).map_err(malformed("transaction"))?)
            }
            _ => None,
        };
        let (mut invocation, address, transaction) = match &case.call {
            Call::Get(get) => (Ok(case.get_method(get)?), StdAddr::new(get.address.0, HashBytes(get.address.1)), None),
            Call::Transaction { account, trigger, logical_time, ignore_signatures } => {
                let transaction = case.block(*ignore_signatures)?.begin(account, trigger, *logical_time)?;
                (transaction.invocation().cloned(), transaction.address().clone(), Some(transaction))
            }
        };
        if let Some(Stated { compute: ComputePhase::Skipped(skipped), .. }) = &stated {
            invocation = Err(match skipped.reason {
                ComputePhaseSkipReason::NoState => Skipped::NoState,
                ComputePhaseSkipReason::BadState => Skipped::BadState,
                ComputePhaseSkipReason::NoGas => Skipped::NoGas,
                ComputePhaseSkipReason::Suspended => Skipped::Suspended,
            });
        }
        let mut replay = Self {
            deploys: invocation.is_ok() && transaction.as_ref().is_some_and(Transaction::deploys),
            gas_limit: invocation.as_ref().map_or(0, |invocation| invocation.gas.limit),
            invocation,
            address,
            verdict: None,
            doubt: None,
            message: transaction.as_ref().and_then(Transaction::message).cloned(),
            case: case.clone(),
            transaction,
            stated,
        };
        replay.verdict = replay.official_ending();
        replay.bound_gas()?;
        Ok(replay)
    }

    fn official_ending(&self) -> Option<OfficialEnding> {
        let ended =
            |exit_code, gas, steps, accepted| OfficialEnding { exit_code, gas, steps, accepted, action_failure: None };
        match (&self.case.official, &self.stated) {
            (&Official::Rejected { exit_code, gas, steps }, _) => Some(ended(exit_code, gas, steps, false)),
            (&Official::Returned { exit_code, gas, .. }, _) => Some(ended(exit_code, Some(gas), None, true)),
            (_, Some(Stated { compute: ComputePhase::Executed(compute), action, .. })) => {
                let is_metered = self.transaction.as_ref()?.precompiled_gas().is_none();
                let failed = action.as_ref().filter(|phase| !phase.success);
                Some(OfficialEnding {
                    exit_code: compute.exit_code,
                    gas: is_metered.then_some(compute.gas_used.into_inner()),
                    steps: is_metered.then_some(compute.vm_steps.into()),
                    accepted: true,
                    action_failure: failed
                        .map(|phase| ActionFailure::stated(phase.result_code, phase.result_arg.unwrap_or(0))),
                })
            }
            _ => None,
        }
    }

    /// Makes sure that the run ends. One that does what the official one did never meets the bound.
    fn bound_gas(&mut self) -> Result<(), CaseError> {
        let Ok(Invocation { gas, .. }) = &mut self.invocation else { return Ok(()) };
        let used = self.verdict.and_then(|verdict| verdict.gas);
        let needed = match self.verdict {
            Some(OfficialEnding { gas: Some(used), .. }) => used,
            Some(OfficialEnding { accepted: false, .. }) => gas.limit.saturating_add(gas.credit),
            _ => gas.max.max(gas.limit.saturating_add(gas.credit)),
        };
        if needed > MAX_GAS {
            return Err(CaseError::TooMuchGas(needed));
        }
        if self.transaction.is_none() {
            // `ACCEPT` lifts a get method's limit.
            gas.max = gas.max.max(used.unwrap_or(0));
        }
        let bound = needed + GAS_MARGIN;
        (gas.limit, gas.max, gas.credit) = (gas.limit.min(bound), gas.max.min(bound), gas.credit.min(bound));
        Ok(())
    }

    /// The messages that officially went out, in order.
    pub fn sent(&self) -> Vec<Cell> {
        self.stated.iter().flat_map(|stated| stated.transaction.out_msgs.values().flatten()).collect()
    }

    /// False for a get method.
    pub fn is_transaction(&self) -> bool {
        self.transaction.is_some()
    }

    /// Whether there is an official outcome to compare with.
    pub fn is_checked(&self) -> bool {
        self.case.official != Official::Unknown
    }

    /// Whether the inputs are known to be those of the official run, as they are if that was watched. What was put
    /// together afterwards has no official account to go with its transaction.
    pub fn has_true_inputs(&self) -> bool {
        !matches!(self.case.official, Official::Unknown | Official::Transaction { account: None, .. })
    }

    /// What our own phases make of the code's outcome, which is absent if no code ran. A get method has no receipt.
    pub fn receipt(&self, outcome: Option<&Outcome>) -> Option<Result<Receipt, TransactionError>> {
        let transaction = self.transaction.as_ref()?;
        if let (None, Ok(invocation)) = (outcome, transaction.invocation()) {
            // Officially no code ran, so this receipt will differ, and only has to say so.
            let starved = Invocation { gas: GasLimits::fixed(0), ..invocation.clone() };
            return Some(transaction.finish(Some(&starved.run())));
        }
        let receipt = transaction.finish(outcome);
        if self.receipt_difference(&receipt).is_some() {
            // Nothing in a case tells the age of the emulator that ran it.
            let earlier = transaction.finish_counting_blank_account(outcome);
            if self.receipt_difference(&earlier).is_none() {
                return Some(earlier);
            }
        }
        Some(receipt)
    }

    /// Whether the code ran as it officially did. With the very inputs of the official run, its ending proves that, and
    /// the later phases need not run. With any others it takes the hash of the whole transaction.
    pub fn ran_as_officially(&self, outcome: &Outcome) -> bool {
        if self.doubt.is_some() {
            return false;
        }
        if self.has_true_inputs() || self.stated.is_none() {
            return self.difference(outcome).is_none();
        }
        self.receipt(Some(outcome)).is_some_and(|receipt| self.receipt_difference(&receipt).is_none())
    }

    /// In what a receipt differs from the official transaction and account, if in anything.
    pub fn receipt_difference(&self, receipt: &Result<Receipt, TransactionError>) -> Option<String> {
        match (&self.case.official, &self.stated, receipt) {
            (Official::Unknown, ..) => None,
            (.., Err(error)) => Some(error.to_string()),
            (Official::Transaction { account, .. }, Some(stated), Ok(receipt)) => {
                stated.difference(receipt, account.as_ref())
            }
            (.., Ok(receipt)) => {
                receipt.transaction.as_ref().map(|_| contrast("the message is", "accepted", "refused"))
            }
        }
    }

    /// In what the code's `outcome` differs from the official one, if in anything.
    pub fn difference(&self, outcome: &Outcome) -> Option<String> {
        let verdict = self.verdict?;
        // Gas beyond the limit is left out of a transaction's `gasUsed`.
        let capped = self.is_transaction() && outcome.accepted && outcome.exit_code == OUT_OF_GAS;
        let gas = if capped { outcome.gas.min(outcome.gas_limit) } else { outcome.gas };
        let mut differences = vec![
            differs("exit code", Some(outcome.exit_code), Some(verdict.exit_code)),
            differs("gas", Some(gas), verdict.gas),
            differs("steps", Some(outcome.steps), verdict.steps),
            differs("accepted", Some(outcome.accepted), Some(verdict.accepted)),
        ];
        match (&self.case.official, &self.stated) {
            (Official::Returned { stack, .. }, _) => differences.push(result_difference(outcome, stack)),
            (Official::Transaction { account, .. }, Some(stated)) => {
                let committed = outcome.committed.as_ref();
                differences.extend([
                    differs("committed", Some(committed.is_some()), stated.executed().map(|compute| compute.success)),
                    differs(
                        "new data",
                        committed.map(|state| *state.data.repr_hash()),
                        stated.new_data(account.as_ref()),
                    ),
                    differs(
                        "actions",
                        committed.map(|state| *state.actions.repr_hash()),
                        stated.action.as_ref().map(|action| action.action_list_hash),
                    ),
                ]);
            }
            _ => {}
        }
        joined(differences)
    }
}

fn result_difference(outcome: &Outcome, official: &Cell) -> Option<String> {
    let Ok(official) = stack_in(official).map(Entry::tuple) else { return Some("an unreadable result".into()) };
    let ours = Entry::tuple(outcome.stack.iter().cloned());
    (!same(&ours.0, &official.0)).then(|| contrast("result", ours, official))
}

pub(super) fn joined(parts: impl IntoIterator<Item = Option<String>>) -> Option<String> {
    parts.into_iter().flatten().reduce(|all, next| format!("{all}; {next}"))
}

pub(super) fn differs<T: PartialEq + Display>(what: &str, ours: Option<T>, official: Option<T>) -> Option<String> {
    let (ours, official) = (ours?, official?);
    (ours != official).then(|| contrast(what, ours, official))
}

pub(super) fn contrast(what: &str, ours: impl Display, official: impl Display) -> String {
    format!("{what} {:.80}, officially {:.80}", ours.to_string(), official.to_string())
}
