//! A case made ready to run, and the comparison of a run with the official one.

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use tycho_types::cell::{Cell, HashBytes};
use tycho_types::error::Error;
use tycho_types::models::{
    AccountState, ActionPhase, ComputePhase, ShardAccount, StdAddr, StoragePhase, Transaction, TxInfo,
};

use super::context::same;
use super::stacks::stack_in;
use super::transaction::Opening;
use super::{ActionFailure, Call, Case, CaseError, Message, Official, Skipped, malformed};
use crate::{Entry, GasLimits, Invocation, OUT_OF_GAS, Outcome};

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
    /// The messages that went out, in order.
    pub sent: Vec<Cell>,
    /// Whether gas beyond the limit is left out of `gasUsed`, as it is in a transaction that takes place.
    pub caps_gas: bool,
    effects: Effects,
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

/// What else the official run is known to have produced.
#[derive(Default)]
struct Effects {
    committed: Option<bool>,
    data: Option<HashBytes>,
    actions: Option<HashBytes>,
    stack: Option<Cell>,
}

struct Phases {
    storage: Option<StoragePhase>,
    compute: ComputePhase,
    action: Option<ActionPhase>,
    sent: Vec<Cell>,
}

impl Phases {
    fn of(transaction: &Cell) -> Result<Self, Error> {
        let transaction = transaction.parse::<Transaction>()?;
        let sent = transaction.out_msgs.values().collect::<Result<_, _>>()?;
        let (storage, compute, action) = match transaction.load_info()? {
            TxInfo::Ordinary(info) => (info.storage_phase, info.compute_phase, info.action_phase),
            TxInfo::TickTock(info) => (Some(info.storage_phase), info.compute_phase, info.action_phase),
        };
        Ok(Self { storage, compute, action, sent })
    }
}

impl Replay {
    /// Decodes a case.
    pub fn new(case: &Case) -> Result<Self, CaseError> {
        let phases = match &case.official {
            Official::Transaction { transaction, .. } => {
                Some(Phases::of(transaction).map_err(malformed("transaction"))?)
            }
            _ => None,
        };
        let (invocation, address, deploys, message) = match &case.call {
            Call::Get(get) => {
                let gas = if let Official::Returned { gas, .. } = case.official { gas } else { 0 };
                (Ok(case.get_method(get, gas)?), StdAddr::new(get.address.0, HashBytes(get.address.1)), false, None)
            }
            &Call::Transaction { ref account, ref trigger, logical_time, ignore_signatures } => {
                let opening = Opening::new(case, account, trigger, logical_time)?;
                let storage = phases.as_ref().and_then(|phases| phases.storage.as_ref());
                let owed = storage
                    .map(|paid| paid.storage_fees_collected.saturating_add(paid.storage_fees_due.unwrap_or_default()));
                let invocation = opening.invocation(owed)?.map(|run| Invocation { ignore_signatures, ..run });
                let deploys = opening.deploys() && invocation.is_ok();
                (invocation, opening.address, deploys, opening.message)
            }
        };
        let (sent, effects) = Default::default();
        let caps_gas = matches!(case.call, Call::Transaction { .. });
        let mut replay = Self { invocation, address, deploys, verdict: None, message, sent, caps_gas, effects };
        let ended =
            |exit_code, gas, steps, accepted| OfficialEnding { exit_code, gas, steps, accepted, action_failure: None };
        match (&case.official, phases) {
            (Official::Transaction { account, .. }, Some(phases)) => replay.expect(case, phases, account.as_ref())?,
            (&Official::Rejected { exit_code, gas, steps }, _) => {
                replay.verdict = Some(ended(exit_code, gas, steps, false));
            }
            (Official::Returned { exit_code, gas, stack }, _) => {
                replay.verdict = Some(ended(*exit_code, Some(*gas), None, true));
                replay.effects.stack = Some(stack.clone());
            }
            _ => {}
        }
        Ok(replay)
    }

    fn expect(&mut self, case: &Case, phases: Phases, account: Option<&Cell>) -> Result<(), CaseError> {
        self.sent = phases.sent;
        let compute = match phases.compute {
            ComputePhase::Executed(compute) => compute,
            ComputePhase::Skipped(skipped) => {
                (self.invocation, self.deploys) = (Err(skipped.reason.into()), false);
                return Ok(());
            }
        };
        let Ok(invocation) = &mut self.invocation else { return Ok(()) };
        let metered = case.config().precompiled_gas(&invocation.code).map_err(malformed("configuration"))?.is_none();
        if !metered {
            let prices = case.config().gas_prices(self.address.is_masterchain()).map_err(malformed("configuration"))?;
            invocation.gas = GasLimits::fixed(prices.gas_limit);
        }
        self.verdict = Some(OfficialEnding {
            exit_code: compute.exit_code,
            gas: metered.then_some(compute.gas_used.into_inner()),
            steps: metered.then_some(compute.vm_steps.into()),
            accepted: true,
            action_failure: phases.action.as_ref().and_then(ActionFailure::of),
        });
        self.effects.committed = Some(compute.success);
        self.effects.actions = phases.action.as_ref().map(|action| action.action_list_hash);
        // The account keeps its old storage if the actions fail, and has none once it is frozen or deleted.
        if let Some(account) = account.filter(|_| phases.action.is_some_and(|action| action.success)) {
            let account = account.parse::<ShardAccount>().and_then(|account| account.load_account());
            if let Some(AccountState::Active(state)) = account.map_err(malformed("new account"))?.map(|new| new.state) {
                self.effects.data = state.data.map(|data| *data.repr_hash());
            }
        }
        Ok(())
    }

    /// In what `outcome` differs from the official one, if in anything.
    pub fn difference(&self, outcome: &Outcome) -> Option<String> {
        let verdict = self.verdict?;
        let capped = self.caps_gas && outcome.accepted && outcome.exit_code == OUT_OF_GAS;
        let gas = if capped { outcome.gas.min(outcome.gas_limit) } else { outcome.gas };
        let committed = outcome.committed.as_ref();
        let result = self.effects.stack.as_ref().and_then(|official| {
            let Ok(official) = stack_in(official).map(Entry::tuple) else { return Some("an unreadable result".into()) };
            let ours = Entry::tuple(outcome.stack.iter().cloned());
            (!same(&ours.0, &official.0)).then(|| contrast("result", ours, official))
        });
        let differences = [
            differs("exit code", Some(outcome.exit_code), Some(verdict.exit_code)),
            differs("gas", Some(gas), verdict.gas),
            differs("steps", Some(outcome.steps), verdict.steps),
            differs("accepted", Some(outcome.accepted), Some(verdict.accepted)),
            differs("committed", Some(committed.is_some()), self.effects.committed),
            differs("new data", committed.map(|state| *state.data.repr_hash()), self.effects.data),
            differs("actions", committed.map(|state| *state.actions.repr_hash()), self.effects.actions),
            result,
        ];
        differences.into_iter().flatten().reduce(|all, next| format!("{all}; {next}"))
    }
}

fn differs<T: PartialEq + Display>(what: &str, ours: Option<T>, official: Option<T>) -> Option<String> {
    let (ours, official) = (ours?, official?);
    (ours != official).then(|| contrast(what, ours, official))
}

fn contrast(what: &str, ours: impl Display, official: impl Display) -> String {
    format!("{what} {:.80}, officially {:.80}", ours.to_string(), official.to_string())
}
