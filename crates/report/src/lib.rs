//! Terminal output for Stackmark's tools.
//!
//! Each function writes ANSI colours, for the caller's stream to keep or drop. Text that comes from a program or a map
//! is written without its control characters, so that it cannot command the terminal.

mod excerpt;
mod listing;
mod run;
mod style;
mod trace;

pub use excerpt::{write_excerpt, write_place};
pub use listing::write_listing;
pub use run::{write_outcome, write_run};
pub use trace::TraceWriter;
