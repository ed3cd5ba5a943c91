//! What an official transaction states, and how one of ours differs from it.

use stackmark_tvm::transaction::Receipt;
use tycho_types::cell::{Cell, HashBytes};
use tycho_types::error::Error;
use tycho_types::models::{
    AccountState, ActionPhase, ComputePhase, ExecutedComputePhase, HashUpdate, ShardAccount, StoragePhase, TickTock,
    Transaction, TxInfo,
};
use tycho_types::num::Tokens;

use super::check::{contrast, differs, joined};

/// A `Transaction`, with its phases read.
pub(super) struct Stated {
    hash: HashBytes,
    pub transaction: Transaction,
    /// The hashes of the `Account` before and after.
    pub accounts: HashUpdate,
    /// Absent for an ordinary transaction.
    pub tick_tock: Option<TickTock>,
    storage: Option<StoragePhase>,
    pub compute: ComputePhase,
    pub action: Option<ActionPhase>,
}

impl Stated {
    pub fn of(cell: &Cell) -> Result<Self, Error> {
        let transaction = cell.parse::<Transaction>()?;
        let (tick_tock, storage, compute, action) = match transaction.load_info()? {
            TxInfo::Ordinary(info) => (None, info.storage_phase, info.compute_phase, info.action_phase),
            TxInfo::TickTock(info) => {
                (Some(info.kind), Some(info.storage_phase), info.compute_phase, info.action_phase)
            }
        };
        let accounts = transaction.state_update.load()?;
        Ok(Self { hash: *cell.repr_hash(), transaction, accounts, tick_tock, storage, compute, action })
    }

    pub fn executed(&self) -> Option<&ExecutedComputePhase> {
        if let ComputePhase::Executed(compute) = &self.compute { Some(compute) } else { None }
    }

    pub fn storage_fee(&self) -> Option<Tokens> {
        self.storage.as_ref().map(|phase| phase.storage_fees_collected)
    }

    /// The hash of the storage that the code committed, if the `ShardAccount` afterwards tells it. The account keeps
    /// its old storage if the actions fail, and has none once it is frozen or deleted.
    pub fn new_data(&self, account: Option<&Cell>) -> Option<HashBytes> {
        self.action.as_ref().filter(|action| action.success)?;
        match account?.parse::<ShardAccount>().ok()?.load_account().ok()??.state {
            AccountState::Active(state) => Some(*state.data?.repr_hash()),
            AccountState::Uninit | AccountState::Frozen(_) => None,
        }
    }

    /// `account` is the official `ShardAccount` afterwards, if it is known.
    pub fn difference(&self, receipt: &Receipt, account: Option<&Cell>) -> Option<String> {
        let Some(ours) = &receipt.transaction else {
            return Some(format!("{}, though officially it made a transaction", receipt.refusal?));
        };
        if *ours.repr_hash() == self.hash {
            return differs(
                "the hash of the new account is",
                Some(receipt.account.repr_hash()),
                account.map(|new| new.repr_hash()),
            );
        }
        let details = Self::of(ours).ok().and_then(|ours| self.details(&ours));
        Some(details.unwrap_or_else(|| contrast("the transaction's hash is", ours.repr_hash(), self.hash)))
    }

    /// The differences of the first phase that has any, since those of later ones follow from them.
    fn details(&self, ours: &Self) -> Option<String> {
        let action = |of: &Self, part: fn(&ActionPhase) -> i64| of.action.as_ref().map(part);
        let sent =
            |of: &Self| of.transaction.out_msgs.root().as_ref().map_or(HashBytes::ZERO, |root| *root.repr_hash());
        let runs = |of: &Self| Some(if of.executed().is_some() { "runs" } else { "is skipped" });
        let by_phase = [
            differs("logical time", Some(ours.transaction.lt), Some(self.transaction.lt)),
            differs("the code", runs(ours), runs(self)),
            self.price_difference(ours),
            joined([
                differs(
                    "the actions' result code",
                    action(ours, |phase| phase.result_code.into()),
                    action(self, |phase| phase.result_code.into()),
                ),
                differs(
                    "skipped actions",
                    action(ours, |phase| phase.skipped_actions.into()),
                    action(self, |phase| phase.skipped_actions.into()),
                ),
            ]),
            differs("fees", Some(ours.transaction.total_fees.tokens), Some(self.transaction.total_fees.tokens)),
            (sent(ours) != sent(self)).then(|| "the messages that go out are not the official ones".to_owned()),
            differs("the hash of the new account is", Some(ours.accounts.new), Some(self.accounts.new)),
        ];
        by_phase.into_iter().flatten().next()
    }

    /// A difference that only other prices or limits explain, given the same account and message.
    pub fn price_difference(&self, ours: &Self) -> Option<String> {
        let gas_limit = |of: &Self| of.executed().map(|compute| compute.gas_limit);
        let gas = |of: &Self| of.executed().map(|compute| compute.gas_used);
        let gas_fee = |of: &Self| of.executed().filter(|_| gas(ours) == gas(self)).map(|compute| compute.gas_fees);
        let actions = |of: &Self| of.action.as_ref().map(|phase| (phase.action_list_hash, phase.result_code));
        let forwarding = |of: &Self| {
            let phase = of.action.as_ref().filter(|_| actions(ours) == actions(self))?;
            Some(phase.total_fwd_fees.unwrap_or(Tokens::ZERO))
        };
        joined([
            differs("storage fee", ours.storage_fee(), self.storage_fee()),
            differs("gas limit", gas_limit(ours), gas_limit(self)),
            differs("gas fee", gas_fee(ours), gas_fee(self)),
            differs("forwarding fees", forwarding(ours), forwarding(self)),
        ])
    }
}
