//! What the commands need for recordings of TON test suites.

pub mod assembly;
pub mod listing;
pub mod mapper;
pub mod sources;
pub mod suite;
pub mod symbolicate;

use stackmark_map::target::{Execution, Fidelity};
use stackmark_report::counted;

use crate::output::warn;

/// What is said of code that ran so many times and has no map.
pub fn no_source(hash: &[u8; 32], times: usize) -> String {
    format!("no source for code {} ({}): give it with --with", hex::encode(hash), counted(times, "execution"))
}

/// Says so if a replay does not match the official run, and tells whether what it shows is true all the same.
pub fn trust(execution: &Execution, fidelity: &Fidelity) -> bool {
    let number = execution.number;
    match fidelity {
        Fidelity::Exact => {}
        Fidelity::Logged(why) => {
            warn(format_args!("execution {number} replays otherwise ({why}); following the official log"))
        }
        Fidelity::Diverged(why) => warn(format_args!("execution {number} cannot be replayed: {why}")),
    }
    !matches!(fidelity, Fidelity::Diverged(_))
}
