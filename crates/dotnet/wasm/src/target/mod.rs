//! The target traits, on an unmodified module under the engine's guest-debug interface.

mod checkpoint;
mod full_speed;
mod machine;
mod reading;
mod session;
mod stops;
mod unwind;
mod walk;

pub use machine::WasmMachine;
pub use session::WasmSession;
pub use stops::Stride;
