//! What the session's transactions did with money and storage.

use stackmark_map::target::{
    AccountEvent, Amount, Bounce, Currency, Effects, ExecutionId, Fees, Group, Ledger, MessagePart, StorageChange,
    StorageSource, Stored, TargetError, Transaction, Transactions,
};
use stackmark_tvm::transaction::{self as tvm, Message, Receipt, Status};
use tycho_types::cell::Cell;
use tycho_types::models;

use super::{CheckedReceipt, ReplaySession, Selected, action_failure};
use crate::replay::Official;
use crate::target::storage_changes;

const TON: Currency = Currency { symbol: "TON", decimals: 9 };

impl Transactions for ReplaySession {
    fn transaction(&self, entry: usize) -> Result<Option<Transaction>, TargetError> {
        let (Some(selected), Some(checked)) = (self.numbered(entry), self.receipt(entry)?) else { return Ok(None) };
        let CheckedReceipt { receipt, message, difference, .. } = checked;
        let message = message.and_then(|message| self.incoming(selected, &message.cell));
        let hash = receipt.transaction.as_ref().map(|transaction| transaction.repr_hash().to_string());
        let effects = (hash.is_some() && difference.is_none()).then(|| self.effects(selected, &receipt));
        Ok(Some(Transaction { hash, message, difference, effects }))
    }

    fn fees(&self, execution: ExecutionId) -> Result<Option<Amount>, TargetError> {
        let Some(transaction) = self.transaction_of(self.selected(execution)?)? else { return Ok(None) };
        let transaction = transaction.parse::<models::Transaction>()?;
        // A message carries along the part of its forwarding fee that the transaction does not collect.
        let mut fees = transaction.total_fees.tokens.into_inner();
        for message in transaction.out_msgs.values() {
            let message = message?;
            // One that leaves the network carries nothing, and is no `Message`: no account can receive it.
            let is_external = message.as_slice()?.get_bit(0)?;
            if !is_external && let Some(internal) = Message::parse(&message)?.internal() {
                fees += internal.forward_fee.into_inner();
            }
        }
        Ok(Some(fees))
    }

    fn currency(&self) -> Currency {
        TON
    }

    fn account_name(&self, entry: usize, address: &str) -> Option<String> {
        self.name_at(self.numbered(entry)?, address)
    }

    fn queuing_steps(&self, execution: ExecutionId) -> Result<Vec<Option<u64>>, TargetError> {
        self.find_queuing_steps(execution)
    }

    fn storage_source(&self, execution: ExecutionId) -> Result<StorageSource, TargetError> {
        self.find_storage_source(execution)
    }

    fn building_step(&self, execution: ExecutionId, part: MessagePart) -> Result<Option<u64>, TargetError> {
        self.find_building_step(execution, part)
    }

    fn message_field(&self, variable: &str) -> Option<&'static str> {
        // Tolk makes a variable of each field of the handler's parameter that is used.
        match variable {
            "in.body" => Some(Group::MESSAGE_BODY),
            "in.valueCoins" => Some("value"),
            "in.senderAddress" => Some("sender"),
            _ => None,
        }
    }
}

impl ReplaySession {
    /// An entry's `Transaction`: the official one, or ours where no outcome was recorded.
    pub(super) fn transaction_of(&self, entry: &Selected) -> Result<Option<Cell>, TargetError> {
        Ok(match self.recordings[entry.recording].case(entry.index)?.official {
            Official::Transaction { transaction, .. } => Some(transaction),
            Official::Unknown => self.receipt(entry.number)?.and_then(|checked| checked.receipt.transaction),
            Official::Rejected { .. } | Official::Returned { .. } => None,
        })
    }

    fn effects(&self, of: &Selected, receipt: &Receipt) -> Effects<Stored, StorageChange> {
        let (storage_changes, has_more_changes) =
            storage_changes(self.map_of(of), receipt.data.before.as_ref(), receipt.data.after.as_ref());
        let bounce = receipt.bounce.as_ref().map(|bounce| match bounce {
            tvm::Bounce::Sent(message) => Bounce::Sent(message.value),
            tvm::Bounce::Unaffordable(fee) => Bounce::Unaffordable(*fee),
        });
        Effects {
            ledger: ledger(receipt),
            storage_changes,
            has_more_changes,
            actions: receipt.actions.iter().map(|action| self.action(of, action)).collect(),
            failure: receipt.action_failure.map(action_failure),
            bounce,
            account: account_event(receipt),
        }
    }
}

fn ledger(receipt: &Receipt) -> Ledger {
    let tvm::Fees { import, storage, compute, action, forwarding, fine, bounce, burned } = receipt.fees;
    Ledger {
        before: receipt.balance.before,
        received: receipt.value_in,
        sent: receipt.value_out(),
        fees: Fees { import, storage, compute, action: action + forwarding + fine, bounce, burned },
        after: receipt.balance.after,
        debt: receipt.storage_debt,
    }
}

fn account_event(receipt: &Receipt) -> Option<AccountEvent> {
    let had_contract = matches!(receipt.status.before, Status::Active | Status::Frozen) || receipt.compute.is_ok();
    match receipt.status.after {
        Status::Active if receipt.status.before != Status::Active => Some(AccountEvent::Activated),
        Status::Frozen if receipt.status.before != Status::Frozen => Some(AccountEvent::Frozen),
        Status::Nonexistent | Status::Uninitialized if had_contract => Some(AccountEvent::Deleted),
        _ => None,
    }
}
