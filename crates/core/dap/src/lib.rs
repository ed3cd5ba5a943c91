//! A [Debug Adapter Protocol](https://microsoft.github.io/debug-adapter-protocol/) server for any
//! [`Session`](stackmark_map::target::Session).
//!
//! The server only translates. Where a step ends, where a breakpoint lands and what a value is are all decided by
//! [`stackmark_tools::debugger::Debugger`].
//!
//! To follow a request: `wire` cuts it out of the stream, `protocol` gives it a type, `inbox` holds it until its turn,
//! and `server` hands it to the part of `adapter` that answers it.
//!
//! ```no_run
//! use stackmark_dap::{Launch, Opened, ServeError, serve};
//! use stackmark_map::target::{Session, TargetError};
//!
//! fn on_stdio<S: Session>(open: fn(&Launch) -> Result<Opened<S>, TargetError>) -> Result<(), ServeError> {
//!     serve(std::io::stdin(), std::io::stdout(), open)
//! }
//! ```

mod adapter;
mod client;
mod inbox;
mod launch;
mod protocol;
mod refusal;
mod server;
mod sources;
mod units;
mod wire;

pub use launch::{Launch, Opened, Setting, SettingError};
pub use server::serve;
pub use wire::ServeError;
