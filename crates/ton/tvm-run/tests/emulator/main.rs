//! The engine against TON's own emulator: the same exit code, stack, gas and steps.
//!
//! `STACKMARK_SEED` picks other random cases, and `STACKMARK_SCALE` multiplies their number.

mod control;
mod curves;
mod dictionaries;
mod edges;
mod instructions;
mod limits;
mod messages;
mod sandbox;
mod surroundings;
mod tolk;

use std::process::ExitCode;

use stackmark_testbed::{Corpus, Trial, run_trials};
use stackmark_tvm_run::Config;

use crate::edges::Edges;
use crate::sandbox::Case;

fn setting(variable: &str) -> usize {
    std::env::var(variable).map_or(1, |value| value.parse().expect("a whole number"))
}

/// `usual` is how many cases the usual seed gives, and how many of them the emulator answers.
fn seeded(name: &str, cases: fn(&mut Edges, usize) -> Vec<Case>, count: usize, usual: (usize, usize)) -> Trial {
    Trial::test(name, move || {
        let mut edges = Edges(fastrand::Rng::with_seed(setting("STACKMARK_SEED") as u64));
        let cases = cases(&mut edges, count * setting("STACKMARK_SCALE"));
        let compared = sandbox::assert_agree(&cases, Some(&Config::early_2026()));
        if setting("STACKMARK_SEED") == 1 && setting("STACKMARK_SCALE") == 1 {
            assert_eq!((cases.len(), compared), usual);
        }
        assert!(compared * 200 >= cases.len() * 199, "the emulator gave no answer too often");
        Ok(())
    })
}

fn fixed(name: &str, test: fn()) -> Trial {
    Trial::test(name, move || {
        test();
        Ok(())
    })
}

fn main() -> ExitCode {
    run_trials(vec![
        seeded("instructions", instructions::cases, 12, (11_870, 11_861)),
        seeded("dictionaries", dictionaries::cases, 25, (3_875, 3_875)),
        seeded("curves", curves::cases, 15, (496, 496)),
        seeded("messages", messages::cases, 400, (800, 800)),
        seeded("control", control::cases, 3000, (3_000, 2_999)),
        fixed("deep_cells", limits::deep_cells),
        fixed("exotic_cells", limits::exotic_cells),
        fixed("chained_continuations", limits::chained_continuations),
        fixed("get_method_context", surroundings::get_method_context),
        fixed("default_prices", surroundings::default_prices),
        fixed("transactions", surroundings::transactions),
        fixed("negative_amount", tolk::negative_amount),
        Corpus::TOLK_TESTER.trial("tolk_tester", tolk::tester),
        Corpus::TOLK_TESTER.trial("tester_frames", tolk::tester_frames),
    ])
}
