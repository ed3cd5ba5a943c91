//! The target traits, on a [replay](crate::replay) of a module.

mod full_speed;
mod machine;
mod objects;
mod reading;
mod resuming;
mod session;
mod skipping;
mod unwind;

pub use machine::{Stride, WasmMachine};
pub use session::WasmSession;
