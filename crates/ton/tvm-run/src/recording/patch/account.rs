//! Carrying what a patch did to an account over a change that no recorded transaction made.
//!
//! A test can set an account's balance or storage. And on the network, transactions of other chains come between those
//! of the recorded one.

use tycho_types::cell::{Cell, CellBuilder, Lazy};
use tycho_types::models::{Account, AccountState, OptionalAccount, ShardAccount};
use tycho_types::num::Tokens;

use crate::replay::GetCall;

/// One account at one moment of both runs, each as a `ShardAccount`.
#[derive(Clone)]
pub(super) struct Twins {
    pub recorded: Cell,
    pub patched: Cell,
}

impl Twins {
    /// An account that the patch has not affected.
    pub fn alike(account: &Cell) -> Self {
        Self { recorded: account.clone(), patched: account.clone() }
    }

    /// The patched account, now that the recorded one is found to be `found`. Absent if both runs changed its contract.
    pub fn caught_up(&self, found: &Cell) -> Option<Cell> {
        if *found == self.recorded {
            return Some(self.patched.clone());
        }
        if self.patched == self.recorded {
            return Some(found.clone());
        }
        let mut shard_account = found.parse::<ShardAccount>().ok()?;
        let Some(mut merged) = shard_account.load_account().ok()? else { return Some(found.clone()) };
        let (recorded, patched) = (account_in(&self.recorded)?, account_in(&self.patched)?);

        if merged.state == recorded.state {
            merged.state = patched.state;
            merged.storage_stat.used = patched.storage_stat.used;
            merged.storage_stat.storage_extra = patched.storage_stat.storage_extra;
        } else if patched.state != recorded.state {
            return None;
        }
        // Other transactions add to a balance or take from it, while a test sets it.
        let has_transacted = merged.last_trans_lt != recorded.last_trans_lt;
        if has_transacted || merged.balance.tokens == recorded.balance.tokens {
            let [found, recorded, patched] =
                [&merged.balance, &recorded.balance, &patched.balance].map(|money| money.tokens.into_inner());
            merged.balance.tokens = Tokens::new((found + patched).checked_sub(recorded)?);
        }
        merged.last_trans_lt = merged.last_trans_lt.max(patched.last_trans_lt);
        shard_account.account = Lazy::new(&OptionalAccount(Some(merged))).ok()?;
        CellBuilder::build_from(shard_account).ok()
    }

    /// Whether a get method was called on the recorded account's contract, and whether with its balance too.
    pub fn fit(&self, call: &GetCall) -> Option<bool> {
        let (code, data, balance) = contract_in(&self.recorded)?;
        (code == call.code && data == call.data).then_some(balance == call.balance)
    }

    /// The same call on the patched account. Absent if that has no contract.
    pub fn patched_call(&self, call: &GetCall) -> Option<GetCall> {
        let (code, data, balance) = contract_in(&self.patched)?;
        let balance = if self.fit(call) == Some(true) { balance } else { call.balance };
        Some(GetCall { code, data, balance, ..call.clone() })
    }
}

fn account_in(shard_account: &Cell) -> Option<Account> {
    shard_account.parse::<ShardAccount>().ok()?.load_account().ok()?
}

/// The code, the storage and the balance of an active account.
fn contract_in(shard_account: &Cell) -> Option<(Cell, Cell, u128)> {
    let account = account_in(shard_account)?;
    let AccountState::Active(state) = account.state else { return None };
    Some((state.code?, state.data.unwrap_or_default(), account.balance.tokens.into_inner()))
}

/// The Unix time and the logical time of an account's last transaction. Both are 0 if it has had none.
pub(super) fn last_times(shard_account: &Cell) -> (u32, u64) {
    account_in(shard_account).map_or((0, 0), |account| (account.storage_stat.last_paid, account.last_trans_lt))
}
