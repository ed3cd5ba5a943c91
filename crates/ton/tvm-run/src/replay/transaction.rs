//! The phases of a transaction that come before TVM starts, as far as they decide its input.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tycho_types::cell::{Cell, CellBuilder, DynCell, HashBytes};
use tycho_types::error::Error;
use tycho_types::models::{
    Account, AccountState, ComputePhaseSkipReason, CurrencyCollection, ShardAccount, StateInit, StdAddr,
};
use tycho_types::num::Tokens;
use tycho_vm::SafeRc;

use super::context::{Parameter, currencies, other_currencies};
use super::message::Internal;
use super::{Case, CaseError, Message, Trigger, malformed};
use crate::{Entry, GasLimits, Invocation};

/// Logical times of blocks are multiples of this.
const BLOCK_TIME: u64 = 1_000_000;
const TICK_TOCK_METHOD: i32 = -2;

/// Why a transaction ran no code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Skipped {
    /// There is no contract.
    #[error("the account has no code")]
    NoState,
    /// The message cannot deploy or unfreeze the account.
    #[error("the message's state does not fit the account")]
    BadState,
    /// There is no money for gas.
    #[error("there is no money for gas")]
    NoGas,
    /// The address is suspended.
    #[error("the account is suspended")]
    Suspended,
}

impl From<ComputePhaseSkipReason> for Skipped {
    fn from(reason: ComputePhaseSkipReason) -> Self {
        match reason {
            ComputePhaseSkipReason::NoState => Self::NoState,
            ComputePhaseSkipReason::BadState => Self::BadState,
            ComputePhaseSkipReason::NoGas => Self::NoGas,
            ComputePhaseSkipReason::Suspended => Self::Suspended,
        }
    }
}

/// A transaction about to start.
pub(super) struct Opening<'a> {
    case: &'a Case,
    account: Option<Account>,
    pub message: Option<Message>,
    pub address: StdAddr,
    /// Special accounts pay no fees.
    special: bool,
    tock: bool,
    block_time: u64,
    logical_time: u64,
}

/// The money when TVM starts.
struct Funds {
    balance: CurrencyCollection,
    incoming: CurrencyCollection,
    storage_fees: Tokens,
    due: Tokens,
}

impl<'a> Opening<'a> {
    pub fn new(case: &'a Case, account: &Cell, trigger: &Trigger, logical_time: u64) -> Result<Self, CaseError> {
        let account = account.parse::<ShardAccount>().map_err(malformed("account"))?;
        let next_block = (account.last_trans_lt / BLOCK_TIME + 1).saturating_mul(BLOCK_TIME);
        let account = account.load_account().map_err(malformed("account"))?;
        let message = match trigger {
            Trigger::Message(cell) => Some(Message::parse(cell).map_err(malformed("message"))?),
            Trigger::Tick | Trigger::Tock => None,
        };
        let address = account.as_ref().map(|account| &account.address).or(message.as_ref().map(|m| &m.destination));
        let address = address.and_then(|address| address.as_std()).ok_or(malformed("address")(Error::InvalidTag))?;
        let address = StdAddr::new(address.workchain, address.address);

        let asked = if logical_time == 0 { next_block } else { logical_time };
        let sent = message.as_ref().and_then(Message::internal).map_or(0, |sent| sent.created_lt.saturating_add(1));
        Ok(Self {
            case,
            special: case.config().is_special(&address).map_err(malformed("configuration"))?,
            tock: matches!(trigger, Trigger::Tock),
            block_time: asked - asked % BLOCK_TIME,
            logical_time: asked.max(sent).max(account.as_ref().map_or(0, |account| account.last_trans_lt)),
            account,
            message,
            address,
        })
    }

    /// Whether the code comes with the message.
    pub fn deploys(&self) -> bool {
        !self.account.as_ref().is_some_and(|account| matches!(account.state, AccountState::Active(_)))
    }

    /// TVM's input. `storage_fees` is what was owed for storage, debts included, if the official transaction tells.
    pub fn invocation(&self, storage_fees: Option<Tokens>) -> Result<Result<Invocation, Skipped>, CaseError> {
        let funds = self.funds(storage_fees).map_err(malformed("configuration"))?;
        let gas = self.gas_limits(&funds).map_err(malformed("configuration"))?;
        let sent = self.message.as_ref().and_then(|message| message.state.as_ref());
        let sent = sent.map(|state| state.parse::<StateInit>()).transpose().map_err(malformed("message"))?;
        let state = match self.account.as_ref().map(|account| &account.state) {
            Some(AccountState::Active(state)) => Some(state),
            _ => sent.as_ref(),
        };
        if funds.balance.tokens.is_zero() || gas.limit == 0 && gas.credit == 0 {
            return Ok(Err(Skipped::NoGas));
        }
        let Some(StateInit { code: Some(code), data, libraries, .. }) = state else { return Ok(Err(Skipped::NoState)) };

        let balance = Entry::integer(funds.balance.tokens.into_inner());
        let stack = match &self.message {
            Some(message) => vec![
                balance,
                Entry::integer(funds.incoming.tokens.into_inner()),
                Entry::cell(message.cell.clone()),
                SafeRc::new_dyn_value(message.body.clone()).into(),
                Entry::boolean(message.internal().is_none()),
            ],
            None => {
                let address = Entry::integer(num_bigint::BigUint::from_bytes_be(self.address.address.as_slice()));
                vec![balance, address, Entry::boolean(self.tock), Entry::integer(TICK_TOCK_METHOD)]
            }
        };
        let parameters = [
            (Parameter::BlockTime, Entry::integer(self.block_time)),
            (Parameter::LogicalTime, Entry::integer(self.logical_time)),
            (Parameter::Balance, currencies(&funds.balance)),
            (Parameter::IncomingValue, currencies(&funds.incoming)),
            (Parameter::StorageFees, Entry::integer(funds.storage_fees.into_inner())),
            (Parameter::DuePayment, Entry::integer(funds.due.into_inner())),
        ];
        let message = self.message.as_ref().map(|message| message_parameters(message, &funds.incoming));
        let message = message.transpose().map_err(malformed("message"))?.map(|tuple| (Parameter::Message, tuple));

        let seed = Sha256::new().chain_update(self.case.seed).chain_update(self.address.address).finalize();
        let invocation = self.case.invocation(
            (code.clone(), data.clone().unwrap_or_default()),
            self.address.clone(),
            HashBytes(seed.into()),
            &[libraries.root().clone(), sent.as_ref().and_then(|sent| sent.libraries.root().clone())],
            parameters.into_iter().chain(message),
        )?;
        let jumps_to_library = self.case.config().version().map_err(malformed("configuration"))? < 9;
        Ok(Ok(Invocation { stack, gas, jumps_to_library, ..invocation }))
    }

    /// A message that can bounce is credited after storage is paid for; any other, before.
    fn funds(&self, storage_fees: Option<Tokens>) -> Result<Funds, Error> {
        let mut balance = self.account.as_ref().map(|account| account.balance.clone()).unwrap_or_default();
        let internal = self.message.as_ref().and_then(Message::internal);
        let mut incoming = internal.map(|internal| internal.value.clone()).unwrap_or_default();
        if let Some(external) = self.message.as_ref().filter(|_| internal.is_none() && !self.special) {
            balance.tokens = balance.tokens.saturating_sub(self.import_fee(&external.cell)?);
        }
        let credit_first = !internal.is_some_and(|internal| internal.bounce);
        if credit_first {
            balance.try_add_assign(&incoming)?;
        }
        let owed = storage_fees.map_or_else(|| self.storage_fees(), Ok)?;
        let storage_fees = owed.min(balance.tokens);
        balance.tokens = balance.tokens.saturating_sub(storage_fees);
        if credit_first {
            incoming.tokens = incoming.tokens.min(balance.tokens);
        } else {
            balance.try_add_assign(&incoming)?;
        }
        Ok(Funds { balance, incoming, storage_fees, due: owed.saturating_sub(storage_fees) })
    }

    /// Every distinct cell but the root is paid for.
    fn import_fee(&self, message: &Cell) -> Result<Tokens, Error> {
        let prices = self.case.config().forward_prices(self.address.is_masterchain())?;
        let (mut seen, mut price) = (FxHashSet::default(), 0);
        let mut pending: Vec<&DynCell> = message.references().collect();
        while let Some(cell) = pending.pop() {
            if seen.insert(cell.repr_hash()) {
                price += u128::from(prices.cell_price) + u128::from(prices.bit_price) * u128::from(cell.bit_len());
                pending.extend(cell.references());
            }
        }
        Ok(Tokens::new(u128::from(prices.lump_price) + price.div_ceil(1 << 16)))
    }

    fn storage_fees(&self) -> Result<Tokens, Error> {
        let Some(Account { storage_stat: storage, .. }) = &self.account else { return Ok(Tokens::ZERO) };
        let (cells, bits) = (u128::from(storage.used.cells.into_inner()), u128::from(storage.used.bits.into_inner()));
        let (mut price, mut until) = (0_u128, self.case.now);
        let periods = self.case.config().storage_periods()?;
        for period in periods.values().reversed().filter(|_| !self.special && storage.last_paid != 0) {
            let period = period?;
            let (cell_price, bit_price) = match self.address.is_masterchain() {
                true => (period.mc_cell_price_ps, period.mc_bit_price_ps),
                false => (period.cell_price_ps, period.bit_price_ps),
            };
            let seconds = until.saturating_sub(period.utime_since.max(storage.last_paid));
            let rate = cells * u128::from(cell_price) + bits * u128::from(bit_price);
            price = price.saturating_add(rate.saturating_mul(seconds.into()));
            until = until.min(period.utime_since);
        }
        Ok(Tokens::new(price.div_ceil(1 << 16)).saturating_add(storage.due_payment.unwrap_or_default()))
    }

    fn gas_limits(&self, funds: &Funds) -> Result<GasLimits, Error> {
        let prices = self.case.config().gas_prices(self.address.is_masterchain())?;
        let bought = |value: &CurrencyCollection| stackmark_tvm::gas_bought(&prices, value.tokens.into_inner());
        let max = if self.special { prices.special_gas_limit } else { bought(&funds.balance) };
        let limit = if self.special || self.message.is_none() { max } else { bought(&funds.incoming).min(max) };
        let external = self.message.as_ref().is_some_and(|message| message.internal().is_none());
        Ok(GasLimits { limit, max, credit: if external { prices.gas_credit.min(max) } else { 0 } })
    }
}

/// The tuple of `INMSGPARAMS`.
fn message_parameters(message: &Message, incoming: &CurrencyCollection) -> Result<Entry, Error> {
    let internal = message.internal();
    let number = |of: fn(&Internal) -> u128| Entry::integer(internal.map_or(0, of));
    let sender = match internal {
        Some(internal) => CellBuilder::build_from(&internal.sender)?,
        None => {
            let mut source = message.cell.as_slice()?;
            source.skip_first(2, 0)?;
            let length = if source.get_small_uint(0, 2)? == 1 { 11 + source.get_uint(2, 9)? } else { 2 };
            CellBuilder::build_from(source.get_prefix(length as u16, 0))?
        }
    };
    Ok(Entry::tuple([
        Entry::boolean(internal.is_some_and(|internal| internal.bounce)),
        Entry::boolean(internal.is_some_and(|internal| internal.bounced)),
        Entry::slice(sender),
        number(|internal| internal.forward_fee.into_inner()),
        number(|internal| internal.created_lt.into()),
        number(|internal| internal.created_at.into()),
        number(|internal| internal.value.tokens.into_inner()),
        Entry::integer(incoming.tokens.into_inner()),
        other_currencies(incoming),
        Entry::maybe_cell(message.state.clone()),
    ]))
}
