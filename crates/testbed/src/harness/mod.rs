//! Running the `stackmark` binary and the programs around it, and judging what they print.
//!
//! [`Stackmark`] makes a command, [`Run`] runs any command, and [`Ran`] is what came of it.

mod binary;
mod json;
mod ran;
mod snapshot;

pub use binary::{Stackmark, path_starting_with};
pub use json::read_json;
pub use ran::{PATIENCE, Ran, Run};
pub use snapshot::assert_snapshot;
