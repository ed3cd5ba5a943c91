//! A contract in a fixed world, and the stack and c7 that each way of calling it gives.

use tycho_types::cell::{Cell, CellBuilder, CellFamily, HashBytes, Store};
use tycho_types::error::Error;
use tycho_types::models::{GasLimitsPrices, StdAddr};
use tycho_types::num::Tokens;

use crate::{Config, Entry, GasLimits, Invocation, Libraries};

const PARAMETERS_MAGIC: u32 = 0x076e_f1ea;
const INTERNAL_MESSAGE_METHOD: i32 = 0;
const EXTERNAL_MESSAGE_METHOD: i32 = -1;
const TON: u128 = 1_000_000_000;

/// Why a contract cannot be called as asked.
#[derive(Debug, thiserror::Error)]
pub enum ContractError {
    /// A parameter of the configuration is missing or malformed.
    #[error("the configuration lacks valid prices: {0}")]
    Config(#[source] Error),
    /// The message cannot be written into a cell.
    #[error("the message is not valid: {0}")]
    Message(#[source] Error),
}

/// A contract and its surroundings. Nothing depends on the clock, so runs repeat exactly.
#[derive(Clone, Debug)]
pub struct Contract {
    /// The code.
    pub code: Cell,
    /// The storage (c4). Default: an empty cell.
    pub data: Cell,
    /// What library cells resolve to. Default: none.
    pub libraries: Libraries,
    /// Default: `0:1111…11`.
    pub address: StdAddr,
    /// Nanotons, before an incoming message adds its value. Default: 10 TON.
    pub balance: u128,
    /// Unix time. Default: 1,767,225,600, the start of 2026.
    pub now: u32,
    /// The logical time of a transaction; a get method sees 0. Default: 1,000,000.
    pub logical_time: u64,
    /// What `RANDSEED` gives at the start. Default: 0.
    pub random_seed: HashBytes,
    /// Default: [`Config::default`].
    pub config: Config,
    /// Replaces the limit of a get method ([`Self::GET_METHOD_GAS`]) or the gas that a message buys.
    pub gas_limit: Option<u64>,
    /// Whether every signature check succeeds. Default: no.
    pub ignore_signatures: bool,
}

/// A message from another contract.
#[derive(Clone, Debug)]
pub struct InternalMessage {
    /// Default: an empty cell.
    pub body: Cell,
    /// Default: `0:2222…22`.
    pub sender: StdAddr,
    /// Nanotons attached. Default: 1 TON.
    pub value: u128,
    /// Whether a failure would send it back. Default: yes. A bounced message never does.
    pub bounce: bool,
    /// Whether it is one that came back. Default: no.
    pub bounced: bool,
    /// What is left of its forwarding fee, in nanotons. Default: that of a message of one cell on the basechain.
    pub forward_fee: u128,
}

impl Default for InternalMessage {
    fn default() -> Self {
        Self {
            body: Cell::default(),
            sender: StdAddr::new(0, HashBytes([0x22; 32])),
            value: TON,
            bounce: true,
            bounced: false,
            forward_fee: 266_669,
        }
    }
}

impl Contract {
    /// The gas limit of a get method, as in `@ton/sandbox`.
    pub const GET_METHOD_GAS: u64 = 10_000_000;

    /// A contract with this code and the defaults.
    pub fn new(code: Cell) -> Self {
        Self {
            code,
            data: Cell::default(),
            libraries: Libraries::default(),
            address: StdAddr::new(0, HashBytes([0x11; 32])),
            balance: 10 * TON,
            now: 1_767_225_600,
            logical_time: 1_000_000,
            random_seed: HashBytes::ZERO,
            config: Config::default(),
            gas_limit: None,
            ignore_signatures: false,
        }
    }

    /// A call of the function with this id.
    pub fn get_method(&self, method_id: i32, mut arguments: Vec<Entry>) -> Result<Invocation, ContractError> {
        arguments.push(Entry::integer(method_id));
        let invocation = self.invocation(arguments, self.parameters(0, None)?, GasLimits::fixed(Self::GET_METHOD_GAS));
        Ok(Invocation { jumps_to_library: true, ..invocation })
    }

    /// The compute phase of a transaction that receives `message`. No storage fee is taken first.
    pub fn internal_message(&self, message: &InternalMessage) -> Result<Invocation, ContractError> {
        let balance = self.balance.saturating_add(message.value);
        let cell = self.internal_cell(message).map_err(ContractError::Message)?;
        let prices = self.gas_prices()?;
        let max = gas_bought(&prices, balance);
        Ok(self.invocation(
            transaction_stack(balance, message.value, cell, &message.body, INTERNAL_MESSAGE_METHOD),
            self.parameters(self.logical_time, Some(message))?,
            GasLimits { limit: gas_bought(&prices, message.value), max, credit: 0 },
        ))
    }

    /// The compute phase of a transaction that receives `body` from outside. No storage or import fee is taken first.
    pub fn external_message(&self, body: &Cell) -> Result<Invocation, ContractError> {
        let cell = self.external_cell(body).map_err(ContractError::Message)?;
        let prices = self.gas_prices()?;
        let max = gas_bought(&prices, self.balance);
        Ok(self.invocation(
            transaction_stack(self.balance, 0, cell, body, EXTERNAL_MESSAGE_METHOD),
            self.parameters(self.logical_time, None)?,
            GasLimits { limit: 0, max, credit: prices.gas_credit.min(max) },
        ))
    }

    fn invocation(&self, stack: Vec<Entry>, parameters: Entry, gas: GasLimits) -> Invocation {
        let gas = match self.gas_limit {
            Some(limit) if gas.credit > 0 => GasLimits { limit: 0, max: limit, credit: gas.credit.min(limit) },
            Some(limit) => GasLimits::fixed(limit),
            None => gas,
        };
        Invocation {
            code: self.code.clone(),
            data: self.data.clone(),
            libraries: self.libraries.clone(),
            stack,
            context: vec![parameters],
            gas,
            jumps_to_library: false,
            ignore_signatures: self.ignore_signatures,
        }
    }

    fn gas_prices(&self) -> Result<GasLimitsPrices, ContractError> {
        self.config.gas_prices(self.address.is_masterchain()).map_err(ContractError::Config)
    }

    /// The first item of c7.
    fn parameters(&self, logical_time: u64, message: Option<&InternalMessage>) -> Result<Entry, ContractError> {
        let zero = || Entry::integer(0);
        let currencies = |nanotons: u128| Entry::tuple([Entry::integer(nanotons), Entry::null()]);
        let value = message.map_or(0, |message| message.value);
        let (actions, messages_sent, storage_fees, due_payment) = (zero(), zero(), zero(), zero());
        let (previous_blocks, precompiled_gas) = (Entry::null(), Entry::null());
        Ok(Entry::tuple([
            Entry::integer(PARAMETERS_MAGIC),
            actions,
            messages_sent,
            Entry::integer(self.now),
            Entry::integer(logical_time - logical_time % 1_000_000),
            Entry::integer(logical_time),
            Entry::integer(num_bigint::BigUint::from_bytes_be(self.random_seed.as_slice())),
            currencies(self.balance.saturating_add(value)),
            slice_of(&self.address)?,
            Entry::cell(self.config.root().clone()),
            Entry::cell(self.code.clone()),
            currencies(value),
            storage_fees,
            previous_blocks,
            self.config.unpacked(self.now).map_err(ContractError::Config)?,
            due_payment,
            precompiled_gas,
            self.message_parameters(message)?,
        ]))
    }

    /// The tuple of `INMSGPARAMS`.
    fn message_parameters(&self, message: Option<&InternalMessage>) -> Result<Entry, ContractError> {
        let number = |of: &dyn Fn(&InternalMessage) -> u128| Entry::integer(message.map_or(0, of));
        let (extra_currencies, state_init) = (Entry::null(), Entry::null());
        Ok(Entry::tuple([
            Entry::boolean(message.is_some_and(InternalMessage::bounces)),
            Entry::boolean(message.is_some_and(|message| message.bounced)),
            match message {
                Some(message) => slice_of(&message.sender)?,
                None => slice_of((false, false))?,
            },
            number(&|message| message.forward_fee),
            number(&|_| self.sent_at().into()),
            number(&|_| self.now.into()),
            number(&|message| message.value),
            number(&|message| message.value),
            extra_currencies,
            state_init,
        ]))
    }

    fn sent_at(&self) -> u64 {
        self.logical_time.saturating_sub(1)
    }

    fn internal_cell(&self, message: &InternalMessage) -> Result<Cell, Error> {
        let (is_external, ihr_disabled, has_extra_currencies, extra_flags) = (false, true, false, Tokens::ZERO);
        let header = (
            (is_external, ihr_disabled, message.bounces(), message.bounced),
            (&message.sender, &self.address),
            (Tokens::new(message.value), has_extra_currencies, extra_flags, Tokens::new(message.forward_fee)),
            (self.sent_at(), self.now),
        );
        message_cell(header, &message.body)
    }

    fn external_cell(&self, body: &Cell) -> Result<Cell, Error> {
        let (tag, no_source, import_fee) = ((true, false), (false, false), Tokens::ZERO);
        message_cell((tag, no_source, &self.address, import_fee), body)
    }
}

impl InternalMessage {
    fn bounces(&self) -> bool {
        self.bounce && !self.bounced
    }
}

fn slice_of(value: impl Store) -> Result<Entry, ContractError> {
    CellBuilder::build_from(value).map(Entry::slice).map_err(ContractError::Message)
}

/// A message without a state, with its body in the same cell if it fits.
fn message_cell(header: impl Store, body: &Cell) -> Result<Cell, Error> {
    let mut message = CellBuilder::new();
    header.store_into(&mut message, Cell::empty_context())?;
    message.store_bit_zero()?;
    let inline = message.has_capacity(1 + body.bit_len(), body.reference_count());
    message.store_bit(!inline)?;
    let contents = body.as_slice()?;
    if inline {
        message.store_slice(contents)?;
    } else {
        message.store_reference(body.clone())?;
    }
    message.build()
}

fn transaction_stack(balance: u128, value: u128, message: Cell, body: &Cell, method_id: i32) -> Vec<Entry> {
    let (message, body) = (Entry::cell(message), Entry::slice(body.clone()));
    vec![Entry::integer(balance), Entry::integer(value), message, body, Entry::integer(method_id)]
}

/// The gas that `nanotons` pay for.
pub fn gas_bought(prices: &GasLimitsPrices, nanotons: u128) -> u64 {
    let Some(beyond_flat) = nanotons.checked_sub(prices.flat_gas_price.into()) else { return 0 };
    let gas = beyond_flat.saturating_mul(1 << 16).checked_div(prices.gas_price.into()).unwrap_or(u128::MAX);
    gas.saturating_add(prices.flat_gas_limit.into()).min(prices.gas_limit.into()) as u64
}
