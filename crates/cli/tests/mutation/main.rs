//! The mutation score: maps are made untrue at random, and `verify` must catch those that a user would see.
//!
//! Each program is built once. Its mutants are opened, judged and verified in this process.

#[cfg(feature = "dotnet")]
mod csharp;
mod mutator;
mod oracle;
mod runs;
mod score;
mod ton;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use stackmark_testbed::{run_trials, trials};

fn programs() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/mutation/programs")
}

fn main() -> ExitCode {
    let trials = [
        trials![mutator::every_field_of_the_model_has_a_kind],
        #[cfg(feature = "dotnet")]
        csharp::trials(),
        ton::trials(),
    ];
    run_trials(trials.into_iter().flatten().collect())
}
