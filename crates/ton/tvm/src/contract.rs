//! A contract in a fixed world, and the stack and c7 that each way of calling it gives.

use tycho_types::cell::{Cell, CellBuilder, CellFamily, HashBytes, Store};
use tycho_types::error::Error;
use tycho_types::models::StdAddr;
use tycho_types::num::Tokens;

use crate::context::{Context, MessageContext};
use crate::transaction::{BLOCK_TIME, gas_bought};
use crate::{Config, ConfigError, Entry, GasLimits, Invocation, Libraries, since};

const INTERNAL_MESSAGE_METHOD: i32 = 0;
const EXTERNAL_MESSAGE_METHOD: i32 = -1;
const TON: u128 = 1_000_000_000;

/// Why a contract cannot be called as asked.
#[derive(Debug, thiserror::Error)]
pub enum ContractError {
    /// A parameter of the configuration is missing or malformed.
    #[error(transparent)]
    Config(#[from] ConfigError),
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
    /// Unix time. Default: 1,785,542,400, the start of August 2026.
    pub now: u32,
    /// The logical time of a transaction; a get method sees 0. Default: 1,000,000.
    pub logical_time: u64,
    /// What `RANDSEED` gives at the start. Default: 0.
    pub random_seed: HashBytes,
    /// It decides the version, the prices and the limits. Default: [`Config::mainnet`].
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
            forward_fee: 44_445,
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
            now: 1_785_542_400,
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
        let invocation =
            self.invocation(arguments, self.parameters(0, None)?, GasLimits::fixed(Self::GET_METHOD_GAS))?;
        Ok(Invocation { jumps_to_library: true, ..invocation })
    }

    /// The compute phase of a transaction that receives `message`. No storage fee is taken first.
    pub fn internal_message(&self, message: &InternalMessage) -> Result<Invocation, ContractError> {
        let balance = self.balance.saturating_add(message.value);
        let cell = self.internal_cell(message).map_err(ContractError::Message)?;
        let prices = self.config.gas_prices(self.address.is_masterchain())?;
        let max = gas_bought(&prices, balance);
        self.invocation(
            transaction_stack(balance, message.value, cell, &message.body, INTERNAL_MESSAGE_METHOD),
            self.parameters(self.logical_time, Some(message))?,
            GasLimits { limit: gas_bought(&prices, message.value), max, credit: 0 },
        )
    }

    /// The compute phase of a transaction that receives `body` from outside. No storage or import fee is taken first.
    pub fn external_message(&self, body: &Cell) -> Result<Invocation, ContractError> {
        let cell = self.external_cell(body).map_err(ContractError::Message)?;
        let prices = self.config.gas_prices(self.address.is_masterchain())?;
        let max = gas_bought(&prices, self.balance);
        self.invocation(
            transaction_stack(self.balance, 0, cell, body, EXTERNAL_MESSAGE_METHOD),
            self.parameters(self.logical_time, None)?,
            GasLimits { limit: 0, max, credit: prices.gas_credit.min(max) },
        )
    }

    fn invocation(&self, stack: Vec<Entry>, parameters: Entry, gas: GasLimits) -> Result<Invocation, ContractError> {
        let gas = match self.gas_limit {
            Some(limit) if gas.credit > 0 => GasLimits { limit: 0, max: limit, credit: gas.credit.min(limit) },
            Some(limit) => GasLimits::fixed(limit),
            None => gas,
        };
        let version = self.config.known_version()?;
        Ok(Invocation {
            code: self.code.clone(),
            data: self.data.clone(),
            libraries: self.libraries.clone(),
            library_limit: self.config.library_limit()?,
            version,
            stack,
            context: vec![parameters],
            gas,
            jumps_to_library: version < since::FREE_LIBRARY_CODE,
            ignore_signatures: self.ignore_signatures,
        })
    }

    /// The first item of c7.
    fn parameters(&self, logical_time: u64, message: Option<&InternalMessage>) -> Result<Entry, ContractError> {
        let value = message.map_or(0, |message| message.value);
        let message = match message {
            Some(message) => MessageContext {
                bounce: message.bounces(),
                bounced: message.bounced,
                sender: Some(cell_of(&message.sender)?),
                forward_fee: message.forward_fee,
                created_lt: self.sent_at(),
                created_at: self.now,
                value,
                state: None,
            },
            None => MessageContext::default(),
        };
        let context = Context {
            config: &self.config,
            now: self.now,
            block_time: logical_time - logical_time % BLOCK_TIME,
            logical_time,
            seed: self.random_seed,
            balance: (self.balance.saturating_add(value), None),
            address: cell_of(&self.address)?,
            code: &self.code,
            incoming: (value, None),
            storage_fees: 0,
            previous_blocks: Entry::null(),
            debt: 0,
            precompiled_gas: self.config.precompiled_gas(&self.code)?,
            message,
        };
        Ok(context.parameters(self.config.known_version()?)?)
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
    /// What is left of the forwarding fee of a message of one cell when it arrives, under this configuration.
    pub fn least_forward_fee(config: &Config, masterchain: bool) -> Result<u128, ConfigError> {
        let prices = config.forward_prices(masterchain)?;
        let fee = u128::from(prices.lump_price);
        Ok(fee - ((fee * u128::from(prices.first_frac)) >> 16))
    }

    fn bounces(&self) -> bool {
        self.bounce && !self.bounced
    }
}

fn cell_of(value: impl Store) -> Result<Cell, ContractError> {
    CellBuilder::build_from(value).map_err(ContractError::Message)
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
