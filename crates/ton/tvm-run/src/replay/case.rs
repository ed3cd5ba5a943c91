//! What the official emulator was given, and what it answered.
//!
//! These types are also the recording's layout, with numbers for cells: a change to them is a new format version.

use serde::{Deserialize, Serialize};
use tycho_types::cell::Cell;

use super::Trigger;

/// One transaction or get method. `C` is a cell, or what stands for one in a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Case<C = Cell> {
    /// The root of the configuration's dictionary.
    pub config: C,
    /// The root of the dictionary of published libraries.
    pub libraries: Option<C>,
    /// The tuple of `PREVBLOCKSINFOTUPLE`, serialized as a stack value.
    pub previous_blocks: Option<C>,
    /// Unix time.
    pub now: u32,
    /// A transaction's block seed, or a get method's own.
    pub seed: [u8; 32],
    /// What ran.
    pub call: Call<C>,
    /// How it ended.
    pub official: Official<C>,
}

/// What the emulator was asked to run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Call<C = Cell> {
    /// A transaction.
    Transaction {
        /// The `ShardAccount` before it.
        account: C,
        /// What starts it.
        trigger: Trigger<C>,
        /// The earliest logical time that it may have; 0 for that of the account's next block.
        logical_time: u64,
        /// Whether every signature check succeeds.
        ignore_signatures: bool,
    },
    /// A get method.
    Get(GetCall<C>),
}

/// A call of a get method.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct GetCall<C = Cell> {
    /// The contract's code.
    pub code: C,
    /// Its storage.
    pub data: C,
    /// Its workchain and its address in it.
    pub address: (i8, [u8; 32]),
    /// Its nanotons.
    pub balance: u128,
    /// The dictionary of its other currencies.
    pub extra_currencies: Option<C>,
    /// The method.
    pub method_id: i32,
    /// The arguments, as a serialized stack.
    pub stack: C,
    /// Where the run stops.
    pub gas_limit: u64,
}

/// The official emulator's answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Official<C = Cell> {
    /// It was not asked.
    Unknown,
    /// A transaction took place.
    Transaction {
        /// The `Transaction`.
        transaction: C,
        /// The `ShardAccount` after it, if known.
        account: Option<C>,
    },
    /// An external message was not accepted, so there is no transaction.
    Rejected {
        /// TVM's exit code.
        exit_code: i32,
        /// Gas consumed on credit, if the emulator told.
        gas: Option<u64>,
        /// Steps, if the emulator told.
        steps: Option<u64>,
    },
    /// A get method ended.
    Returned {
        /// TVM's exit code.
        exit_code: i32,
        /// Gas consumed.
        gas: u64,
        /// The stack at the end, serialized.
        stack: C,
    },
}

impl<C> Case<C> {
    /// The same case, with each cell put through `convert`.
    pub(crate) fn convert<D, E>(&self, mut convert: impl FnMut(&C) -> Result<D, E>) -> Result<Case<D>, E> {
        let call = match &self.call {
            Call::Transaction { account, trigger, logical_time, ignore_signatures } => Call::Transaction {
                account: convert(account)?,
                trigger: match trigger {
                    Trigger::Message(message) => Trigger::Message(convert(message)?),
                    Trigger::Tick => Trigger::Tick,
                    Trigger::Tock => Trigger::Tock,
                },
                logical_time: *logical_time,
                ignore_signatures: *ignore_signatures,
            },
            Call::Get(get) => Call::Get(GetCall {
                code: convert(&get.code)?,
                data: convert(&get.data)?,
                address: get.address,
                balance: get.balance,
                extra_currencies: get.extra_currencies.as_ref().map(&mut convert).transpose()?,
                method_id: get.method_id,
                stack: convert(&get.stack)?,
                gas_limit: get.gas_limit,
            }),
        };
        let official = match &self.official {
            Official::Unknown => Official::Unknown,
            Official::Transaction { transaction, account } => Official::Transaction {
                transaction: convert(transaction)?,
                account: account.as_ref().map(&mut convert).transpose()?,
            },
            &Official::Rejected { exit_code, gas, steps } => Official::Rejected { exit_code, gas, steps },
            Official::Returned { exit_code, gas, stack } => {
                Official::Returned { exit_code: *exit_code, gas: *gas, stack: convert(stack)? }
            }
        };
        Ok(Case {
            config: convert(&self.config)?,
            libraries: self.libraries.as_ref().map(&mut convert).transpose()?,
            previous_blocks: self.previous_blocks.as_ref().map(&mut convert).transpose()?,
            now: self.now,
            seed: self.seed,
            call,
            official,
        })
    }
}
