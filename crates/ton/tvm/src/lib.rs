//! TON's virtual machine, with the exit code, stack, gas and step count of TON's own emulator. It knows no source map.
//!
//! A [`Contract`] makes an [`Invocation`], the whole input of a run, and an [`Engine`] steps through it.
//! [`transaction`] runs all phases of a transaction, and gives the transaction and the account that TON would.

mod config;
mod context;
mod contract;
mod corrections;
mod debug_output;
mod engine;
mod entry;
mod exit_code;
mod fault;
mod hollow;
mod invocation;
mod label;
mod libraries;
mod since;
pub mod transaction;

pub use config::{Config, ConfigError};
pub use contract::{Contract, ContractError, InternalMessage};
pub use corrections::Opcode;
pub use engine::{Committed, Engine, OUT_OF_GAS, Outcome, Step, StepKind};
pub use entry::{Entry, Held, Printer};
pub use exit_code::exit_code_meaning;
pub use invocation::{GasLimits, Invocation};
pub use label::Label;
pub use libraries::Libraries;

/// The newest global version that is known here. A configuration chooses the version of a run.
pub const TVM_VERSION: u32 = 15;
