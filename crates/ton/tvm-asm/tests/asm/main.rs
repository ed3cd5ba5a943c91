//! The assembler, the disassembler and the mark stripper, against the official Fift and against each other.

#[macro_use]
extern crate stackmark_testbed;

mod bad_input;
mod layout;
mod official;
mod places;
mod programs;
mod round_trip;
mod specification;
mod words;

fn main() -> std::process::ExitCode {
    let trials = [
        bad_input::trials(),
        layout::trials(),
        places::trials(),
        round_trip::trials(),
        specification::trials(),
        words::trials(),
    ];
    stackmark_testbed::run_trials(trials.into_iter().flatten().collect())
}
