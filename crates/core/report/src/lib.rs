//! What Stackmark's tools write: terminal output, the HTML report, LCOV, flame graphs and stack profiles.
//!
//! Terminal output has ANSI colours, for the caller's stream to keep or drop. Text that comes from a program or a map
//! stays text in every form: it cannot command a terminal, and is never markup.
//!
//! ```
//! use stackmark_map::target::Session;
//! use stackmark_tools::{Counts, coverage::Coverage};
//!
//! /// The LCOV tracefile of a session, without the standard library.
//! fn lcov(session: &(impl Session + Sync)) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
//!     let counts = Counts::collect(session)?;
//!     let coverage = Coverage::of(&counts, |source| !source.file().library);
//!     let mut tracefile = Vec::new();
//!     stackmark_report::write_lcov(&mut tracefile, &coverage.files)?;
//!     Ok(tracefile)
//! }
//! ```

mod coverage;
mod excerpt;
mod lcov;
mod listing;
mod page;
mod precision;
mod profile;
mod run;
mod stacks;
pub mod style;
mod table;
mod trace;
mod verdict;

pub use coverage::{write_coverage, write_line_coverage, write_unplaced_line};
pub use excerpt::{split_line, write_excerpt, write_place};
pub use lcov::{lcov_caveat, write_lcov};
pub use listing::write_listing;
pub use page::{RunPage, write_program_page, write_run_page};
pub use precision::caveats;
pub use profile::{write_call_paths, write_comparison, write_profile};
pub use run::{write_backtrace, write_outcome, write_run};
pub use stacks::{write_cpuprofile, write_flame_graph, write_folded};
pub use style::printable;
pub use table::counted;
pub use trace::TraceWriter;
pub use verdict::write_verdict;
