//! Whether the maps of Tolk and FunC programs tell the truth, with the official compilers and real runs.

mod asm_bodies;
mod built;
mod corpus;
mod counted;
mod expressions;
mod figures;
mod folded;
mod generator;
mod line_ends;
mod newer;
mod older;
mod places;
mod probes;
mod projects;
mod sabotage;
mod shown;
mod stated;
mod twins;

fn main() -> std::process::ExitCode {
    let trials = [
        asm_bodies::trials(),
        corpus::trials(),
        expressions::trials(),
        folded::trials(),
        line_ends::trials(),
        newer::trials(),
        older::trials(),
        places::trials(),
        probes::trials(),
        projects::trials(),
        sabotage::trials(),
        stated::trials(),
        twins::trials(),
    ];
    stackmark_testbed::run_trials(trials.into_iter().flatten().collect())
}
