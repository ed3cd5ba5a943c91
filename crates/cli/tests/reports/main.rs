//! Coverage, profiles and the HTML report, on the real compiler's code.

mod counts;
mod coverage;
mod gates;
mod messages;
mod outputs;
mod page;
mod profile;
mod project;
mod recorded;
mod same_code;
mod suite;
mod unplaced;
mod untaken;

use std::process::ExitCode;

fn main() -> ExitCode {
    let modules = [
        counts::all(),
        coverage::all(),
        profile::all(),
        untaken::all(),
        messages::all(),
        page::all(),
        recorded::all(),
        unplaced::all(),
        same_code::all(),
        gates::all(),
        outputs::all(),
    ];
    stackmark_testbed::run_trials(modules.into_iter().flatten().collect())
}
