//! The engine against TON's own emulator: the same exit code, stack, gas and steps.
//!
//! `STACKMARK_SEED` picks other random cases, and `STACKMARK_SCALE` multiplies their number.

mod control;
mod curves;
mod dictionaries;
mod edges;
mod instructions;
mod messages;
mod sandbox;

use std::process::ExitCode;

use stackmark_testbed::{Trial, run_trials};
use stackmark_tvm_run::Config;

use crate::edges::Edges;
use crate::sandbox::Case;

fn setting(variable: &str) -> usize {
    std::env::var(variable).map_or(1, |value| value.parse().expect("a whole number"))
}

fn seeded(name: &str, cases: fn(&mut Edges, usize) -> Vec<Case>, count: usize) -> Trial {
    Trial::test(name, move || {
        let mut edges = Edges(fastrand::Rng::with_seed(setting("STACKMARK_SEED") as u64));
        sandbox::assert_agree(&cases(&mut edges, count * setting("STACKMARK_SCALE")), Some(&Config::default()));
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
    ])
}
