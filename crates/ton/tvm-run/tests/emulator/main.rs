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

fn seeded(name: &str, cases: fn(&mut Edges, usize) -> Vec<Case>, count: usize) -> Trial {
    Trial::test(name, move || {
        let mut edges = Edges(fastrand::Rng::with_seed(setting("STACKMARK_SEED") as u64));
        let cases = cases(&mut edges, count * setting("STACKMARK_SCALE"));
        let compared = sandbox::assert_agree(&cases, Some(&Config::early_2026()));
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
        seeded("instructions", instructions::cases, 12),
        seeded("dictionaries", dictionaries::cases, 25),
        seeded("curves", curves::cases, 15),
        seeded("messages", messages::cases, 400),
        seeded("control", control::cases, 3000),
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
