//! What a target of Stackmark is built from.
//!
//! The traits that a target implements are in [`stackmark_map::target`]. This crate has the parts that most targets
//! need to do so: [`arithmetic`] and [`escapes`] for a language, and [`Snapshot`] for going back in time.

pub mod arithmetic;
pub mod escapes;
mod snapshot;

pub use snapshot::Snapshot;
