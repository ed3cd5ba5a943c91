//! Writing down what the phases did: as TON's `Transaction`, and as a receipt.

use tycho_types::cell::{Cell, CellBuilder, Lazy};
use tycho_types::dict::Dict;
use tycho_types::error::Error;
use tycho_types::models::{
    AccountStatus, ComputePhase, ComputePhaseSkipReason, CurrencyCollection, ExecutedComputePhase, HashUpdate,
    OrdinaryTxInfo, SkippedComputePhase, TickTock, TickTockTxInfo, Transaction, TxInfo,
};
use tycho_types::num::{Tokens, Uint15, VarUint24, VarUint56};

use super::account::{self, Contents};
use super::actions::Actions;
use super::bounce::Bounced;
use super::compute::Ended;
use super::{Books, Change, Computed, Fees, Receipt, Refusal, Setting, Skipped, Status, TransactionError};
use crate::since;

/// The receipt of an external message that changes nothing.
pub(super) fn refused(
    setting: &Setting,
    refusal: Refusal,
    compute: Result<Computed, Skipped>,
    initial_data: Option<Cell>,
) -> Receipt {
    fn unchanged<T: Clone>(value: T) -> Change<T> {
        Change { before: value.clone(), after: value }
    }
    let account = &setting.before;
    Receipt {
        transaction: None,
        account: account.cell.clone(),
        refusal: Some(refusal),
        balance: unchanged(account.balance.nanotons),
        value_in: 0,
        fees: Fees::default(),
        storage_debt: account.debt,
        status: unchanged(account.contents.status()),
        data: unchanged(data_of(&account.contents)),
        initial_data,
        compute,
        actions: Vec::new(),
        action_failure: None,
        bounce: None,
    }
}

fn data_of(contents: &Contents) -> Option<Cell> {
    contents.state()?.data.clone()
}

/// Gives the account the form in which it is kept, and returns the status that the transaction states for it.
fn close(setting: &Setting, books: &mut Books) -> Status {
    match books.contents {
        Contents::Nonexistent | Contents::Uninitialized if books.balance.is_zero() => {
            (books.contents, books.debt) = (Contents::Nonexistent, 0);
        }
        Contents::Nonexistent => books.contents = Contents::Uninitialized,
        // Its address tells the state that would unfreeze it.
        Contents::Frozen(hash) if hash == books.stated_address.address => {
            books.contents = Contents::Uninitialized;
            if setting.version < since::TRUE_END_STATUS {
                return Status::Frozen;
            }
        }
        _ => {}
    }
    books.contents.status()
}

pub(super) fn write(
    setting: &Setting,
    mut books: Books,
    compute: Result<Ended, Skipped>,
    actions: Option<Actions>,
    bounced: Option<Bounced>,
) -> Result<Receipt, TransactionError> {
    if let Some(message) = &setting.message {
        let sender = message.internal().map(|internal| &internal.sender);
        if [Some(&message.destination), sender].into_iter().flatten().any(super::address::is_needlessly_variable) {
            return Err(TransactionError::VariableAddress);
        }
    }
    let before = &setting.before;
    let end_status = close(setting, &mut books);
    let account = account::write(setting, &books)?;
    let description = describe(setting, &books, &compute, actions.as_ref(), bounced.as_ref())?;
    let fees = books.fees;
    let collected = fees.import + fees.storage + fees.compute + fees.action + fees.fine;
    let collected = collected + bounced.as_ref().map_or(0, |bounced| bounced.collected);

    let mut receipt = Receipt {
        transaction: None,
        account: Cell::default(),
        refusal: None,
        balance: Change { before: before.balance.nanotons, after: books.balance.nanotons },
        value_in: books.value_in,
        fees,
        storage_debt: books.debt,
        status: Change { before: before.contents.status(), after: books.contents.status() },
        data: Change { before: data_of(&before.contents), after: data_of(&books.contents) },
        initial_data: compute.as_ref().ok().and_then(|ended| ended.initial_data.clone()),
        compute: compute.map(|ended| ended.computed),
        action_failure: actions.as_ref().and_then(Actions::failure),
        actions: actions.map_or_else(Vec::new, |actions| actions.list),
        bounce: bounced.map(|bounced| bounced.bounce),
    };
    let sent = receipt.sent();
    let messages: Vec<_> = (0..).map(Uint15::new).zip(sent.iter().map(|(_, sent)| &sent.message)).collect();
    let transaction = CellBuilder::build_from(Transaction {
        account: before.address.address,
        lt: setting.start_lt,
        prev_trans_hash: before.last_transaction_hash,
        prev_trans_lt: before.last_transaction_lt,
        now: setting.now,
        out_msg_count: Uint15::new(messages.len() as u16),
        orig_status: stated(receipt.status.before),
        end_status: stated(end_status),
        in_msg: setting.message.as_ref().map(|message| message.cell.clone()),
        out_msgs: Dict::try_from_sorted_slice(&messages)?,
        total_fees: CurrencyCollection::new(collected),
        state_update: Lazy::new(&HashUpdate { old: before.hash, new: *account.repr_hash() })?,
        info: Lazy::new(&description)?,
    })?;
    receipt.account = CellBuilder::build_from((account, transaction.repr_hash(), setting.start_lt))?;
    receipt.transaction = Some(transaction);
    Ok(receipt)
}

fn stated(status: Status) -> AccountStatus {
    match status {
        Status::Nonexistent => AccountStatus::NotExists,
        Status::Uninitialized => AccountStatus::Uninit,
        Status::Active => AccountStatus::Active,
        Status::Frozen => AccountStatus::Frozen,
    }
}

fn describe(
    setting: &Setting,
    books: &Books,
    compute: &Result<Ended, Skipped>,
    actions: Option<&Actions>,
    bounced: Option<&Bounced>,
) -> Result<TxInfo, Error> {
    let compute_phase = describe_compute(compute, books.fees.compute)?;
    let action_phase = actions.map(|actions| actions.phase.clone());
    let (aborted, destroyed) = (!action_phase.as_ref().is_some_and(|phase| phase.success), books.destroyed);
    if setting.message.is_none() {
        let kind = if setting.is_tock { TickTock::Tock } else { TickTock::Tick };
        let storage_phase = books.storage.clone().ok_or(Error::InvalidData)?;
        return Ok(TxInfo::TickTock(TickTockTxInfo {
            kind,
            storage_phase,
            compute_phase,
            action_phase,
            aborted,
            destroyed,
        }));
    }
    Ok(TxInfo::Ordinary(OrdinaryTxInfo {
        credit_first: !setting.can_bounce(),
        storage_phase: books.storage.clone(),
        credit_phase: books.credit.clone(),
        compute_phase,
        action_phase,
        aborted,
        bounce_phase: bounced.map(|bounced| bounced.phase.clone()),
        destroyed,
    }))
}

fn describe_compute(compute: &Result<Ended, Skipped>, fee: u128) -> Result<ComputePhase, Error> {
    let reason = match compute {
        Err(Skipped::NoState | Skipped::NotImported) => ComputePhaseSkipReason::NoState,
        Err(Skipped::BadState) => ComputePhaseSkipReason::BadState,
        Err(Skipped::NoGas) => ComputePhaseSkipReason::NoGas,
        Err(Skipped::Suspended) => ComputePhaseSkipReason::Suspended,
        Ok(ended) => {
            let credit = u32::try_from(ended.gas.credit).map_err(|_| Error::IntOverflow)?;
            // TON has never filled in the two flags, the mode or the hashes.
            return Ok(ComputePhase::Executed(ExecutedComputePhase {
                success: ended.computed.success,
                msg_state_used: false,
                account_activated: false,
                gas_fees: Tokens::new(fee),
                gas_used: VarUint56::new(ended.computed.gas),
                gas_limit: VarUint56::new(ended.gas.limit),
                gas_credit: (credit > 0).then_some(VarUint24::new(credit)),
                mode: 0,
                exit_code: ended.computed.exit_code,
                exit_arg: (ended.exit_argument != 0).then_some(ended.exit_argument),
                vm_steps: ended.computed.steps as u32,
                vm_init_state_hash: Default::default(),
                vm_final_state_hash: Default::default(),
            }));
        }
    };
    Ok(ComputePhase::Skipped(SkippedComputePhase { reason }))
}
