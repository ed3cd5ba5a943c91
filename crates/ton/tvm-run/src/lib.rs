//! Runs TVM code one instruction at a time, as a target for Stackmark's tools.
//!
//! A [`Contract`] makes an [`Invocation`], the whole input of a run. An [`Engine`] steps through it, with the exit
//! code, stack, gas and step count of TON's own emulator. A [`Program`] and a [`TvmMachine`] put positions, frames
//! and typed values on top, as the traits of [`stackmark_map::target`].
//!
//! ```
//! use stackmark_tvm_run::{Contract, Entry};
//!
//! // A get method finds its id on top of its arguments.
//! let code = stackmark_tvm_asm::assemble("<{ DROP ADD }>c")?.root;
//! let outcome = Contract::new(code).get_method(0, vec![Entry::integer(2), Entry::integer(3)])?.run();
//! assert_eq!((outcome.exit_code, outcome.stack[0].to_string()), (0, "5".into()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod argument;
pub mod recording;
pub mod replay;
mod target;
mod twin;

pub use argument::{
    ArgumentError, parse_address, parse_argument, parse_argument_in, parse_cell, parse_cell_in, parse_coins,
};
pub use stackmark_tvm::{
    Committed, Config, ConfigError, Contract, ContractError, Engine, Entry, GasLimits, InternalMessage, Invocation,
    Libraries, OUT_OF_GAS, Outcome, Step, StepKind, TVM_VERSION, transaction,
};
pub use target::{
    CallError, Linker, MapOf, Program, ProgramError, Run, TvmMachine, parse_arguments, parse_typed, parse_typed_cell,
};
pub use twin::{Original, TwinMachine};
