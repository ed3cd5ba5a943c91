//! TON's virtual machine, with the exit code, stack, gas and step count of TON's own emulator. It knows no source map.
//!
//! A [`Contract`] makes an [`Invocation`], the whole input of a run, and an [`Engine`] steps through it.

mod config;
mod contract;
mod corrections;
mod debug_output;
mod engine;
mod entry;
mod exit_code;
mod fault;
mod invocation;
mod label;

pub use config::Config;
pub use contract::{Contract, ContractError, InternalMessage, gas_bought};
pub use corrections::Opcode;
pub use engine::{Committed, Engine, OUT_OF_GAS, Outcome, Step, StepKind};
pub use entry::{Entry, Held, Printer};
pub use exit_code::exit_code_meaning;
pub use invocation::{GasLimits, Invocation, Libraries};
pub use label::Label;

/// The version of TVM that runs here.
pub const TVM_VERSION: u32 = 12;
