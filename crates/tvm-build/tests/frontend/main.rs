//! The compiler driver, its cache, the parser and the exports, against the official tools.

/// A trial for each of these functions, named after its module.
macro_rules! trials {
    ($($test:ident),* $(,)?) => {
        vec![$(stackmark_testbed::Trial::test(concat!(module_path!(), "::", stringify!($test)), || {
            $test();
            Ok(())
        })),*]
    };
}

mod cache;
mod compiler;
mod export;
mod project;
mod ranges;
mod syntax;

fn main() -> std::process::ExitCode {
    let trials = [cache::trials(), compiler::trials(), export::trials(), ranges::trials(), syntax::trials()];
    stackmark_testbed::run_trials(trials.into_iter().flatten().collect())
}
