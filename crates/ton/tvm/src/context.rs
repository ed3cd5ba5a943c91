//! The parameters that code finds in c7. Later versions have more of them.

use num_bigint::BigUint;
use tycho_types::cell::{Cell, CellBuilder, HashBytes};
use tycho_types::error::Error;

use crate::{Config, ConfigError, Entry, since};

const MAGIC: u32 = 0x076e_f1ea;

/// What a run is told of its surroundings.
pub(crate) struct Context<'a> {
    pub config: &'a Config,
    pub now: u32,
    pub block_time: u64,
    pub logical_time: u64,
    pub seed: HashBytes,
    pub balance: Amounts,
    /// A cell that holds the contract's address.
    pub address: Cell,
    pub code: &'a Cell,
    pub incoming: Amounts,
    pub storage_fees: u128,
    pub previous_blocks: Entry,
    pub debt: u128,
    pub precompiled_gas: Option<u64>,
    pub message: MessageContext,
}

/// Nanotons, and the dictionary of extra currencies.
pub(crate) type Amounts = (u128, Option<Cell>);

/// What `INMSGPARAMS` tells. The default is that of a run without a message.
#[derive(Default)]
pub(crate) struct MessageContext {
    pub bounce: bool,
    pub bounced: bool,
    /// A cell that holds the sender's address.
    pub sender: Option<Cell>,
    pub forward_fee: u128,
    pub created_lt: u64,
    pub created_at: u32,
    /// As the message states it, which is more than the run gets if a debt was paid from it.
    pub value: u128,
    pub state: Option<Cell>,
}

impl Context<'_> {
    /// The first item of c7.
    pub fn parameters(self, version: u32) -> Result<Entry, ConfigError> {
        let pair =
            |(nanotons, extra): &Amounts| Entry::tuple([Entry::integer(*nanotons), Entry::maybe_cell(extra.clone())]);
        let (actions, messages_sent) = (Entry::integer(0), Entry::integer(0));
        let mut parameters = Vec::with_capacity(18);
        parameters.extend([
            Entry::integer(MAGIC),
            actions,
            messages_sent,
            Entry::integer(self.now),
            Entry::integer(self.block_time),
            Entry::integer(self.logical_time),
            Entry::integer(BigUint::from_bytes_be(self.seed.as_slice())),
            pair(&self.balance),
            Entry::slice(self.address),
            Entry::cell(self.config.root().clone()),
        ]);
        if version >= since::CODE_IN_CONTEXT {
            let (code, storage_fees) = (Entry::cell(self.code.clone()), Entry::integer(self.storage_fees));
            parameters.extend([code, pair(&self.incoming), storage_fees, self.previous_blocks]);
        }
        if version >= since::UNPACKED_CONFIG {
            let precompiled_gas = self.precompiled_gas.map_or_else(Entry::null, Entry::integer);
            parameters.extend([self.config.unpacked(self.now)?, Entry::integer(self.debt), precompiled_gas]);
        }
        if version >= since::MESSAGE_IN_CONTEXT {
            parameters.push(self.message.parameters(self.incoming));
        }
        Ok(Entry::tuple(parameters))
    }
}

impl MessageContext {
    fn parameters(self, (nanotons, extra): Amounts) -> Entry {
        Entry::tuple([
            Entry::boolean(self.bounce),
            Entry::boolean(self.bounced),
            Entry::slice(self.sender.unwrap_or_else(|| no_address().expect("two bits fit a cell"))),
            Entry::integer(self.forward_fee),
            Entry::integer(self.created_lt),
            Entry::integer(self.created_at),
            Entry::integer(self.value),
            Entry::integer(nanotons),
            Entry::maybe_cell(extra),
            Entry::maybe_cell(self.state),
        ])
    }
}

fn no_address() -> Result<Cell, Error> {
    CellBuilder::build_from((false, false))
}
