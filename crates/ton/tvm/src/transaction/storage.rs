//! The storage phase: an account pays for the time since its last transaction, or is frozen or deleted for its debt.

use tycho_types::cell::CellBuilder;
use tycho_types::models::{AccountStatusChange, StoragePhase};
use tycho_types::num::Tokens;

use super::account::{Contents, written_state};
use super::{Books, Setting, TransactionError};
use crate::since;

/// The rent since the account last paid, at the prices of each period in between.
fn rent(setting: &Setting) -> Result<u128, TransactionError> {
    let account = &setting.before;
    if setting.is_special || account.last_paid == 0 {
        return Ok(0);
    }
    let (mut fractions, mut until) = (0_u128, setting.now);
    for period in setting.config.storage_periods()?.iter().rev() {
        let prices = &period.prices;
        let (cell_price, bit_price) = match setting.is_masterchain() {
            true => (prices.mc_cell_price_ps, prices.mc_bit_price_ps),
            false => (prices.cell_price_ps, prices.bit_price_ps),
        };
        let rate = u128::from(account.used.cells) * u128::from(cell_price)
            + u128::from(account.used.bits) * u128::from(bit_price);
        let seconds = until.saturating_sub(prices.utime_since.max(account.last_paid));
        fractions = fractions.saturating_add(rate.saturating_mul(seconds.into()));
        until = until.min(prices.utime_since);
    }
    Ok(fractions.div_ceil(1 << 16))
}

pub(super) fn pay(setting: &Setting, books: &mut Books) -> Result<StoragePhase, TransactionError> {
    if setting.now < setting.before.last_paid {
        return Err(TransactionError::AccountFromLater { last_paid: setting.before.last_paid, now: setting.now });
    }
    let owed = rent(setting)? + books.debt;
    let paid = owed.min(books.balance.nanotons);
    let unpaid = owed - paid;
    books.balance.nanotons -= paid;
    books.fees.storage = paid;

    let mut status_change = AccountStatusChange::Unchanged;
    if unpaid == 0 && setting.version >= since::DEBTS_ARE_CLEARED {
        books.debt = 0;
    } else if unpaid > 0 && !setting.is_special {
        status_change = enforce(setting, books, unpaid)?;
        if setting.version >= since::STORAGE_DEBTS {
            books.debt = unpaid;
        }
    }
    let storage_fees_due = (unpaid > 0).then_some(Tokens::new(unpaid));
    Ok(StoragePhase { storage_fees_collected: Tokens::new(paid), storage_fees_due, status_change })
}

/// Freezes a contract, or deletes an account that has none, if the debt is large enough.
fn enforce(setting: &Setting, books: &mut Books, debt: u128) -> Result<AccountStatusChange, TransactionError> {
    let limits = &setting.gas_prices;
    match &books.contents {
        Contents::Active(state) if debt > limits.freeze_due_limit.into() => {
            let state = CellBuilder::build_from(written_state(state, &books.stated_address, setting.version))?;
            books.contents = Contents::Frozen(*state.repr_hash());
            Ok(AccountStatusChange::Frozen)
        }
        Contents::Uninitialized | Contents::Frozen(_)
            if debt > limits.delete_due_limit.into() && !books.balance.has_extra() =>
        {
            books.contents = Contents::Nonexistent;
            books.destroyed = setting.version >= since::TRUE_END_STATUS;
            Ok(AccountStatusChange::Deleted)
        }
        _ => Ok(AccountStatusChange::Unchanged),
    }
}
