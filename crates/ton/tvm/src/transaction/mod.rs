//! All phases of a transaction: storage, credit, compute, action and bounce.
//!
//! [`Block::execute`] takes an account and what happens to it, and gives a [`Receipt`] with the transaction and the
//! next account, bit for bit as TON makes them. A tool that steps through the code calls [`Block::begin`], runs the
//! [invocation](Transaction::invocation) itself, and hands the outcome to [`Transaction::finish`].
//!
//! Every nanoton that leaves the working balance is booked at that moment, as a fee or as the value of a message.

mod account;
mod actions;
mod address;
mod bounce;
mod census;
mod compute;
mod message;
mod money;
mod prices;
mod receipt;
mod record;
mod state;
mod storage;

use tycho_types::cell::{Cell, HashBytes};
use tycho_types::error::Error;
use tycho_types::models::{CreditPhase, CurrencyCollection, GasLimitsPrices, StdAddr, StoragePhase};

use self::account::{Account, Contents};
use self::census::Census;
use self::compute::Plan;
pub use self::message::{Internal, Message, MessageKind};
use self::money::Money;
pub(crate) use self::prices::gas_bought;
pub use self::receipt::{
    Action, ActionFailure, ActionKind, Bounce, Change, Computed, Fate, Fees, Receipt, Refusal, Sent, Skipped, Status,
    result_code_meaning,
};
use self::state::State;
use crate::config::SizeLimits;
use crate::{Config, ConfigError, Entry, Invocation, Libraries, Outcome, since};

/// Logical times of blocks are multiples of this.
pub(crate) const BLOCK_TIME: u64 = 1_000_000;

/// How deeply Merkle proofs may nest in a message or an account.
const MAX_MERKLE_DEPTH: u8 = 2;

/// What the transactions of one block have in common.
#[derive(Clone, Debug)]
pub struct Block {
    /// It decides the version, the prices and the limits.
    pub config: Config,
    /// The masterchain's libraries.
    pub libraries: Libraries,
    /// The tuple of `PREVBLOCKSINFOTUPLE`, or null.
    pub previous_blocks: Entry,
    /// Unix time.
    pub now: u32,
    /// The block's random seed. Code gets it mixed with its address.
    pub seed: HashBytes,
    /// Whether every signature check succeeds.
    pub ignore_signatures: bool,
}

/// What starts a transaction.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Trigger<C = Cell> {
    /// An internal or an external message.
    Message(C),
    /// The start of a block.
    Tick,
    /// The end of a block.
    Tock,
}

/// Why TON can make no transaction of its inputs. An external message that is refused is no error.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TransactionError {
    /// The configuration lacks something.
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// A cell does not hold what its place calls for.
    #[error("the {0} is malformed: {1}")]
    Malformed(&'static str, Error),
    /// Nothing tells the account's address.
    #[error("the account does not exist, and no message has a standard address for it")]
    NoAddress,
    /// The account is from a later time than the transaction.
    #[error("the account last paid for its storage at {last_paid}, which is after the transaction's time, {now}")]
    AccountFromLater {
        /// The account's Unix time.
        last_paid: u32,
        /// The transaction's.
        now: u32,
    },
    /// The incoming message has an address of a form that no block can hold.
    #[error("the message has an `addr_var` where a block needs a standard address")]
    VariableAddress,
    /// The message would have to bounce to where nothing can be sent.
    #[error("the message must bounce, and the configuration has no workchain for its sender")]
    CannotBounce,
    /// The configuration fixes the gas of code that does not end within the limit.
    #[error("the configuration lists the code as precompiled, and it ran out of gas")]
    PrecompiledOutOfGas,
    /// [`Transaction::finish`] was not given the outcome of the code.
    #[error("the transaction's code has not been run")]
    NotRun,
    /// An amount or a time is past what its field can hold.
    #[error("the transaction cannot be written: {0}")]
    Unwritable(#[from] Error),
}

fn malformed(part: &'static str) -> impl Fn(Error) -> TransactionError {
    move |error| TransactionError::Malformed(part, error)
}

impl Block {
    /// A block at this time, with no libraries or previous blocks, and a seed of zeros.
    pub fn new(config: Config, now: u32) -> Self {
        let (libraries, previous_blocks) = (Libraries::default(), Entry::null());
        Self { config, libraries, previous_blocks, now, seed: HashBytes::ZERO, ignore_signatures: false }
    }

    /// Runs a whole transaction on a `ShardAccount`. The receipt has the next one.
    ///
    /// `logical_time` is the earliest that the transaction may have, or 0 for that of the account's next block.
    pub fn execute(&self, account: &Cell, trigger: &Trigger, logical_time: u64) -> Result<Receipt, TransactionError> {
        let transaction = self.begin(account, trigger, logical_time)?;
        transaction.finish(transaction.invocation().ok().map(Invocation::run).as_ref())
    }

    /// Runs the phases that come before the code. The arguments are those of [`Self::execute`].
    pub fn begin(&self, account: &Cell, trigger: &Trigger, logical_time: u64) -> Result<Transaction, TransactionError> {
        let message = match trigger {
            Trigger::Message(cell) => Some(Message::parse(cell).map_err(malformed("message"))?),
            Trigger::Tick | Trigger::Tock => None,
        };
        let before = Account::read(account, message.as_ref())?;
        let next_block = (before.last_transaction_lt / BLOCK_TIME + 1).saturating_mul(BLOCK_TIME);
        let asked = if logical_time == 0 { next_block } else { logical_time };
        let sent = message.as_ref().and_then(Message::internal).map_or(0, |sent| sent.created_lt.saturating_add(1));
        let setting = Setting {
            version: self.config.known_version()?,
            limits: self.config.size_limits()?,
            gas_prices: self.config.gas_prices(before.address.is_masterchain())?,
            is_special: self.config.is_special(&before.address)?,
            config: self.config.clone(),
            now: self.now,
            block_time: asked - asked % BLOCK_TIME,
            start_lt: asked.max(sent).max(before.end_lt),
            is_tock: *trigger == Trigger::Tock,
            before,
            message,
        };

        let mut books = Books::open(&setting);
        let plan = match books.take_in(&setting)? {
            Ok(state) => {
                books.pay_storage_and_credit(&setting)?;
                compute::plan(self, &setting, &mut books, state)?
            }
            Err(refusal) => Plan::Refused(refusal),
        };
        Ok(Transaction { setting, books, plan })
    }
}

/// A transaction that has got as far as its code. It belongs to one thread, as TVM's values do.
pub struct Transaction {
    setting: Setting,
    books: Books,
    plan: Plan,
}

/// What does not change during a transaction.
struct Setting {
    config: Config,
    version: u32,
    limits: SizeLimits,
    gas_prices: GasLimitsPrices,
    /// Special accounts pay no fees.
    is_special: bool,
    now: u32,
    block_time: u64,
    start_lt: u64,
    before: Account,
    /// Absent for a tick or a tock.
    message: Option<Message>,
    is_tock: bool,
}

impl Setting {
    fn internal(&self) -> Option<&Internal> {
        self.message.as_ref()?.internal()
    }

    fn is_external(&self) -> bool {
        self.message.is_some() && self.internal().is_none()
    }

    fn can_bounce(&self) -> bool {
        self.internal().is_some_and(|internal| internal.bounce)
    }

    fn is_masterchain(&self) -> bool {
        self.before.address.is_masterchain()
    }
}

/// The account and its money, as the phases so far have left them.
#[derive(Clone)]
struct Books {
    /// The address as the account writes it, which can have an anycast.
    stated_address: StdAddr,
    /// The address as the code and its messages have it. A deployment once gave it an anycast that was not kept.
    own_address: StdAddr,
    contents: Contents,
    balance: Money,
    debt: u128,
    /// What the incoming message brought.
    value_in: u128,
    /// The part of the balance that is still the incoming message's, for mode +64 or a bounce to carry on.
    incoming: Money,
    fees: Fees,
    /// Whether the transaction says that it destroyed the account.
    destroyed: bool,
    /// The logical time of the next message.
    next_lt: u64,
    storage: Option<StoragePhase>,
    credit: Option<CreditPhase>,
    /// Whether an account that states no cells is counted, even if its cells have not changed.
    counts_blank_account: bool,
}

impl Books {
    fn open(setting: &Setting) -> Self {
        let before = &setting.before;
        Self {
            stated_address: before.stated_address.clone(),
            own_address: before.stated_address.clone(),
            contents: match &before.contents {
                Contents::Nonexistent => Contents::Uninitialized,
                contents => contents.clone(),
            },
            balance: before.balance.clone(),
            debt: before.debt,
            value_in: 0,
            incoming: Money::default(),
            fees: Fees::default(),
            destroyed: false,
            next_lt: setting.start_lt.saturating_add(1),
            storage: None,
            credit: None,
            counts_blank_account: false,
        }
    }

    /// Admits the incoming message, and returns the state that it has.
    fn take_in(&mut self, setting: &Setting) -> Result<Result<Option<State>, Refusal>, TransactionError> {
        let Some(message) = &setting.message else { return Ok(Ok(None)) };
        let state = message.state.as_ref().map(State::of_message).transpose();
        let Some(internal) = message.internal() else {
            let imported = self.import(setting, message)?;
            return Ok(imported.and(state.map_err(|_| Refusal::Invalid)));
        };
        self.incoming = Money::checked(internal.value.clone()).map_err(malformed("message"))?;
        if setting.version < since::EXTRA_FLAGS {
            // Nothing was ever routed by hypercube, so the receiver got that fee.
            self.incoming.nanotons += internal.flags.into_inner();
        }
        self.value_in = self.incoming.nanotons;
        if setting.config.is_black_hole(&setting.before.address)? {
            self.fees.burned = std::mem::take(&mut self.incoming.nanotons);
        }
        Ok(Ok(state.map_err(malformed("message's state"))?))
    }

    /// Charges for bringing an external message in. Every distinct cell but its root is paid for.
    fn import(&mut self, setting: &Setting, message: &Message) -> Result<Result<(), Refusal>, TransactionError> {
        let is_plain = message.destination.as_std().is_some_and(|address| address.anycast.is_none());
        if setting.version >= since::NO_ANYCAST && !is_plain {
            return Ok(Err(Refusal::Invalid));
        }
        let limits = &setting.limits;
        let census = Census::of(message.cell.references(), limits.message_cells);
        if census.size.cells > limits.message_cells
            || census.size.bits > limits.message_bits
            || census.merkle_depth > MAX_MERKLE_DEPTH
            || message.cell.repr_depth() > limits.external_message_depth
        {
            return Ok(Err(Refusal::TooLarge));
        }
        let prices = setting.config.forward_prices(setting.is_masterchain())?;
        let fee = if setting.is_special { 0 } else { prices::forwarding_fee(&prices, census.size) };
        if fee > self.balance.nanotons {
            return Ok(Err(Refusal::CannotPayImport));
        }
        self.balance.nanotons -= fee;
        self.fees.import = fee;
        Ok(Ok(()))
    }

    /// A message that can bounce is credited after storage is paid for, so that its value cannot go to a debt.
    fn pay_storage_and_credit(&mut self, setting: &Setting) -> Result<(), TransactionError> {
        if setting.can_bounce() {
            self.storage = Some(storage::pay(setting, self)?);
            return self.credit_incoming();
        }
        if setting.internal().is_some() {
            self.credit_incoming()?;
        }
        self.storage = Some(storage::pay(setting, self)?);
        self.incoming.nanotons = self.incoming.nanotons.min(self.balance.nanotons);
        Ok(())
    }

    fn credit_incoming(&mut self) -> Result<(), TransactionError> {
        self.balance = self.balance.plus(&self.incoming)?;
        self.credit = Some(CreditPhase { due_fees_collected: None, credit: CurrencyCollection::from(&self.incoming) });
        Ok(())
    }
}

impl Transaction {
    /// The account's address.
    pub fn address(&self) -> &StdAddr {
        &self.setting.before.address
    }

    /// The incoming message, unless it is a tick or a tock.
    pub fn message(&self) -> Option<&Message> {
        self.setting.message.as_ref()
    }

    /// Whether the code that runs came with the message.
    pub fn deploys(&self) -> bool {
        matches!(&self.plan, Plan::Runs(run) if run.is_from_message && run.invocation.is_some())
    }

    /// The gas that the configuration fixes for the code, whatever it really takes.
    pub fn precompiled_gas(&self) -> Option<u64> {
        if let Plan::Runs(run) = &self.plan { run.precompiled_gas } else { None }
    }

    /// TVM's input, or why no code runs.
    pub fn invocation(&self) -> Result<&Invocation, Skipped> {
        match &self.plan {
            Plan::Runs(run) => run.invocation.as_ref().ok_or(Skipped::NoState),
            Plan::Skipped(why) => Err(*why),
            Plan::Refused(_) => Err(Skipped::NotImported),
        }
    }

    /// Runs the phases that come after the code. `outcome` is that of the [invocation](Self::invocation), if there is one.
    pub fn finish(&self, outcome: Option<&Outcome>) -> Result<Receipt, TransactionError> {
        self.finish_with(self.books.clone(), outcome)
    }

    /// As [`Self::finish`], the way that emulators did it until 2025: they counted the cells of an account that states
    /// none, whatever the version. Only a test can make such an account.
    pub fn finish_counting_blank_account(&self, outcome: Option<&Outcome>) -> Result<Receipt, TransactionError> {
        self.finish_with(Books { counts_blank_account: true, ..self.books.clone() }, outcome)
    }

    fn finish_with(&self, mut books: Books, outcome: Option<&Outcome>) -> Result<Receipt, TransactionError> {
        let setting = &self.setting;
        let compute = match &self.plan {
            Plan::Refused(refusal) => return Ok(record::refused(setting, *refusal, Err(Skipped::NotImported), None)),
            Plan::Skipped(why) if setting.is_external() => {
                return Ok(record::refused(setting, Refusal::Skipped(*why), Err(*why), None));
            }
            Plan::Skipped(why) => Err(*why),
            Plan::Runs(run) => {
                let ended = run.settle(outcome, setting, &mut books)?;
                if !ended.accepted {
                    return Ok(record::refused(setting, Refusal::NotAccepted, Ok(ended.computed), ended.initial_data));
                }
                Ok(ended)
            }
        };
        let actions = match &compute {
            Ok(compute::Ended { committed: Some(committed), original_balance, .. }) => {
                Some(actions::carry_out(setting, &mut books, committed, original_balance.as_ref())?)
            }
            _ => None,
        };
        let must_bounce = actions.as_ref().is_none_or(|actions| actions.bounces);
        let bounce = match must_bounce && setting.can_bounce() {
            true => Some(bounce::send_back(setting, &mut books, &compute, actions.as_ref())?),
            false => None,
        };
        record::write(setting, books, compute, actions, bounce)
    }
}
