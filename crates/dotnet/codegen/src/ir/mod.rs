//! The intermediate form: static single assignment over blocks with parameters, and frame slots for all else.
//!
//! Three things survive every pass, because they are parts of the instructions and not tables beside them:
//!
//! - **Position.** Each instruction has an [`Origin`]: an IL offset in one [`Instance`] of a source method.
//! - **Steps.** [`Op::Mark`] stands wherever a statement may start. It writes no code and goes only with its block.
//! - **Variables.** A [`Variable`] lives in its [`Slot`] until a pass takes the slot away. That pass leaves an
//!   [`Op::Bind`] for each assignment, so that even a dead one is known to have happened.
//!
//! A front end puts every argument, local and struct in a slot, and needs no block parameters.

mod exit;
mod id;
mod method;
mod op;
mod print;
mod program;
mod scalar;

pub use exit::*;
pub use id::*;
pub use method::*;
pub use op::*;
pub use program::*;
pub use scalar::*;
