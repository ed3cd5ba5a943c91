//! The compiler driver, its cache, the parser and the exports, against the official tools.

#[macro_use]
extern crate stackmark_testbed;

mod cache;
mod compiler;
mod export;
mod folder;
mod project;
mod ranges;
mod syntax;

fn main() -> std::process::ExitCode {
    let trials =
        [cache::trials(), compiler::trials(), export::trials(), folder::trials(), ranges::trials(), syntax::trials()];
    stackmark_testbed::run_trials(trials.into_iter().flatten().collect())
}
