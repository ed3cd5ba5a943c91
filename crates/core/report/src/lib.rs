//! What Stackmark's tools write: terminal output, typed JSON, the HTML report, LCOV, flame graphs and stack profiles.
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

mod amount;
mod comparison;
mod coverage;
mod excerpt;
pub mod json;
mod layout;
mod lcov;
mod listing;
mod page;
mod patch;
mod precision;
mod profile;
mod replay;
mod run;
mod stacks;
mod stops;
mod style;
mod symbolication;
mod table;
mod trace;
mod transaction;
mod value;
mod verdict;

pub use amount::amount_text;
pub use comparison::write_comparison;
pub use coverage::{write_coverage, write_coverage_as, write_line_coverage, write_unplaced_line};
pub use excerpt::{split_line, write_located};
pub use layout::Layout;
pub use lcov::{lcov_caveat, write_lcov};
pub use listing::{write_listing, write_listing_with_stacks};
pub use page::{PageExecutions, RunPage, StepLimits, instructions_of, write_program_page, write_run_page};
pub use patch::PatchWriter;
pub use precision::MapQuality;
pub use profile::{write_call_paths, write_profile};
pub use replay::{ReplayWriter, no_source};
pub use run::{write_outcome, write_run};
pub use stacks::{write_cpuprofile, write_flame_graph, write_folded};
pub use stops::{change_text, exception_text, log_text, result_text, result_texts};
pub use style::printable;
pub use symbolication::write_symbolication;
pub use table::counted;
pub use trace::{TraceWriter, write_executed};
pub use value::{child_expression, kind_text, known_text, label_text, text_with_state, value_text};
pub use verdict::{problem_text, write_verdict};
