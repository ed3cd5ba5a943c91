//! An optimizer and WebAssembly back end that keeps every variable's location.
//!
//! A front end hands over a whole [`ir::Program`]. The optimizer rewrites its methods, and the linker writes them as a
//! module in ReadyToRun's wasm convention. Neither knows CIL beyond its offsets and variable numbers.

pub mod emit;
pub mod flow;
pub mod ir;
mod link;
mod optimize;
mod validate;

pub use link::{Error, Linked, link};
pub use optimize::optimize;
pub use validate::{Invalid, validate};
