//! Whether the maps of Tolk programs tell the truth, with the official compiler and real runs.

mod built;
mod corpus;
mod generator;
mod probes;

use stackmark_testbed::Trial;

fn trial(name: impl Into<String>, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        test();
        Ok(())
    })
}

fn main() -> std::process::ExitCode {
    stackmark_testbed::run_trials([corpus::trials(), probes::trials()].into_iter().flatten().collect())
}
