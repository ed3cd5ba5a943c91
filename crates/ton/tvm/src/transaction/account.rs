//! Reading an account, and writing the one that a transaction leaves.

use tycho_types::cell::{Cell, CellBuilder, CellFamily, DynCell, HashBytes, Load, Store};
use tycho_types::error::Error;
use tycho_types::models::{CurrencyCollection, IntAddr, StdAddr, StorageExtra, StorageInfo, StorageUsed};
use tycho_types::num::{Tokens, VarUint56};

use super::address::{anycast_depth, place};
use super::census::{Census, Size};
use super::money::Money;
use super::state::State;
use super::{Books, Message, Setting, Status, TransactionError, malformed};
use crate::since;

/// A `ShardAccount`.
pub(super) struct Account {
    pub cell: Cell,
    /// The hash of the `Account` in it.
    pub hash: HashBytes,
    pub last_transaction_hash: HashBytes,
    pub last_transaction_lt: u64,
    /// Where it is.
    pub address: StdAddr,
    /// The address as it writes it, which can have an anycast.
    pub stated_address: StdAddr,
    /// What it pays storage for.
    pub used: Size,
    dictionary_hash: Option<HashBytes>,
    pub last_paid: u32,
    pub debt: u128,
    /// The first logical time after its last transaction and the messages of that.
    pub end_lt: u64,
    pub balance: Money,
    pub contents: Contents,
    /// The bits of its `AccountStorage`, which are part of `used`.
    storage_bits: u16,
}

#[derive(Clone, Debug)]
pub(super) enum Contents {
    Nonexistent,
    Uninitialized,
    Active(State),
    /// With the hash of the state that it had.
    Frozen(HashBytes),
}

impl Contents {
    pub fn state(&self) -> Option<&State> {
        if let Self::Active(state) = self { Some(state) } else { None }
    }

    pub fn status(&self) -> Status {
        match self {
            Self::Nonexistent => Status::Nonexistent,
            Self::Uninitialized => Status::Uninitialized,
            Self::Active(_) => Status::Active,
            Self::Frozen(_) => Status::Frozen,
        }
    }
}

impl Account {
    /// An account that does not exist takes its address from the message.
    pub fn read(cell: &Cell, message: Option<&Message>) -> Result<Self, TransactionError> {
        let (account, last_transaction_hash, last_transaction_lt) =
            cell.parse::<(Cell, HashBytes, u64)>().map_err(malformed("account"))?;
        let mut read = Self {
            cell: cell.clone(),
            hash: *account.repr_hash(),
            last_transaction_hash,
            last_transaction_lt,
            address: StdAddr::default(),
            stated_address: StdAddr::default(),
            used: Size::default(),
            dictionary_hash: None,
            last_paid: 0,
            debt: 0,
            end_lt: 0,
            balance: Money::default(),
            contents: Contents::Nonexistent,
            storage_bits: 0,
        };
        let stated = read.fill_from(account.as_ref()).map_err(malformed("account"))?;
        let named = stated.as_ref().or(message.map(|message| &message.destination));
        read.address = named.and_then(place).ok_or(TransactionError::NoAddress)?;
        // An account forgets its anycast while it has no contract.
        read.stated_address = match (stated, &read.contents) {
            (Some(IntAddr::Std(stated)), Contents::Active(_) | Contents::Frozen(_)) => stated,
            _ => read.address.clone(),
        };
        Ok(read)
    }

    /// Reads an `Account`, and returns its address if it exists.
    fn fill_from(&mut self, account: &DynCell) -> Result<Option<IntAddr>, Error> {
        let slice = &mut account.as_slice()?;
        if !slice.load_bit()? {
            return Ok(None);
        }
        let (address, info) = <(IntAddr, StorageInfo)>::load_from(slice)?;
        self.used = Size { cells: info.used.cells.into_inner(), bits: info.used.bits.into_inner() };
        if let StorageExtra::DictHash(hash) = info.storage_extra {
            self.dictionary_hash = Some(hash);
        }
        (self.last_paid, self.debt) = (info.last_paid, info.due_payment.map_or(0, Tokens::into_inner));
        self.storage_bits = slice.size_bits();
        self.end_lt = slice.load_u64()?;
        self.balance = Money::checked(CurrencyCollection::load_from(slice)?)?;
        self.contents = match slice.load_bit()? {
            true => Contents::Active(State::load_from(slice)?),
            false if slice.load_bit()? => Contents::Frozen(slice.load_u256()?),
            false => Contents::Uninitialized,
        };
        Ok(Some(address))
    }
}

/// The state as the account writes it. While addresses could have an anycast, the prefix was the depth of that.
pub(super) fn written_state(state: &State, stated_address: &StdAddr, version: u32) -> State {
    let mut state = state.clone();
    if version < since::NO_ANYCAST {
        state.fixed_prefix = anycast_depth(stated_address);
    }
    state
}

/// The `Account` at the end of a transaction.
pub(super) fn write(setting: &Setting, books: &Books) -> Result<Cell, Error> {
    let context = Cell::empty_context();
    let mut storage = CellBuilder::new();
    (books.next_lt, CurrencyCollection::from(&books.balance)).store_into(&mut storage, context)?;
    match &books.contents {
        Contents::Nonexistent => return CellBuilder::build_from(false),
        Contents::Uninitialized => (false, false).store_into(&mut storage, context)?,
        Contents::Frozen(hash) => (false, true, hash).store_into(&mut storage, context)?,
        Contents::Active(state) => {
            (true, written_state(state, &books.stated_address, setting.version)).store_into(&mut storage, context)?;
        }
    }
    let (used, dictionary_hash) = measure(setting, books, storage.size_bits())?;
    let info = StorageInfo {
        used: StorageUsed { cells: VarUint56::new(used.cells), bits: VarUint56::new(used.bits) },
        storage_extra: dictionary_hash.map_or(StorageExtra::None, StorageExtra::DictHash),
        last_paid: if setting.is_special { 0 } else { setting.now },
        due_payment: (books.debt > 0).then_some(Tokens::new(books.debt)),
    };
    CellBuilder::build_from((true, &books.stated_address, info, storage))
}

/// The cells under an `AccountStorage` that are paid for.
fn paid_roots<'a>(balance: &'a Money, contents: &'a Contents, version: u32) -> impl Iterator<Item = &'a DynCell> {
    let currencies = balance.extra_root().filter(|_| version < since::SEPARATE_EXTRA_CURRENCIES);
    currencies.map(Cell::as_ref).into_iter().chain(contents.state().into_iter().flat_map(State::roots))
}

/// The size of the new account, and the hash of the dictionary of its cells if it is to have one.
///
/// An account whose cells have not changed is not counted again: it keeps the figures that it states, right or wrong.
fn measure(setting: &Setting, books: &Books, storage_bits: u16) -> Result<(Size, Option<HashBytes>), Error> {
    let (before, version) = (&setting.before, setting.version);
    let keeps_dictionary = version >= since::STORAGE_DICTIONARY && !setting.is_masterchain();
    let is_large = |size: Size| size.cells >= setting.limits.cells_for_dictionary;
    let roots = || paid_roots(&books.balance, &books.contents, version);

    let is_blank = books.counts_blank_account && before.used.cells == 0;
    let has_figures = !matches!(before.contents, Contents::Nonexistent) && !is_blank;
    let lacks_dictionary = keeps_dictionary && before.dictionary_hash.is_none() && is_large(before.used);
    if has_figures && !lacks_dictionary && roots().eq(paid_roots(&before.balance, &before.contents, version)) {
        let bits = (before.used.bits + u64::from(storage_bits)).wrapping_sub(before.storage_bits.into());
        return Ok((Size { bits, ..before.used }, before.dictionary_hash.filter(|_| keeps_dictionary)));
    }
    let census = Census::of(roots(), u64::MAX);
    let size = census.size.with_root(storage_bits);
    let dictionary_hash = if keeps_dictionary && is_large(size) { Some(census.dictionary_hash()?) } else { None };
    Ok((size, dictionary_hash))
}
