//! The compiler driver, its cache, constants and the exports, against the official tools.

#[macro_use]
extern crate stackmark_testbed;

mod cache;
mod compiler;
mod constants;
mod export;
mod folder;
mod project;

fn main() -> std::process::ExitCode {
    let trials = [cache::trials(), compiler::trials(), constants::trials(), export::trials(), folder::trials()];
    stackmark_testbed::run_trials(trials.into_iter().flatten().collect())
}
