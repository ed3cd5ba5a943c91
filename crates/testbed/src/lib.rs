//! The harness of Stackmark's tests, and the outside tools and corpora that they run against.
//!
//! Tools are installed on first use under the target folder, and a test whose tool cannot be installed there shows as
//! ignored. Corpora are never installed: a test takes their folder from an environment variable, and shows as ignored
//! without it.
//!
//! A test of the binary starts from [`stackmark!`], runs its command with [`Run`], and checks the [`Ran`] that it gets.
//! Long expected text goes into a file, for [`assert_snapshot`].

mod browser;
#[cfg(feature = "cases")]
pub mod cases;
mod chain;
mod corpus;
mod dap;
mod dotnet;
mod generator;
mod harness;
mod install;
mod npm;
mod programs;
mod revision;
mod tester;
mod trials;
mod used;
mod wasi;

pub use browser::{STEP_ON_PAGE, browse, read_pages, step_of_trace};
pub use chain::{MockChain, MockNode};
pub use corpus::Corpus;
pub use dap::dap_schema;
pub use dotnet::{Dotnet, assemblies, dotnet, find_dotnet, run_dotnet_trials};
pub use generator::generated_program;
pub use harness::{PATIENCE, Ran, Run, Stackmark, assert_snapshot, path_starting_with, read_json};
pub use install::{conda_program, tools_folder, workspace_root};
pub use libtest_mimic::Trial;
pub use npm::{installed_by_yarn, installed_copy, node, node_packages, npm};
pub use programs::{program, require_program};
pub use revision::Revision;
pub use tester::{REFUSED_TESTER_PROGRAMS, TesterProgram, tester_programs};
pub use trials::{ignore, run_trials, trial};
pub use used::Used;
pub use wasi::{node_24, wasi_on_node};
