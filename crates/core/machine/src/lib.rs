//! What a target of Stackmark is built from.
//!
//! The traits that a target implements are in [`stackmark_map::target`]. This crate has the parts that most targets
//! need to do so: [`arithmetic`] and [`escapes`] for a language, and [`Snapshot`] for going back in time.
//!
//! To add a target, follow the [`toy`], and run [`conformance::check`] on your sessions. No tool calls either of the
//! two, so they are not linked into the `stackmark` binary.

pub mod arithmetic;
pub mod conformance;
pub mod escapes;
mod snapshot;
pub mod toy;

pub use snapshot::Snapshot;
