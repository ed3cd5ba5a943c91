//! A C# program keeps the promises of the traits.

use stackmark_machine::conformance;
use stackmark_testbed::{Trial, trial};

use crate::{OPTIMIZED, session};

pub fn trials() -> Vec<Trial> {
    vec![
        trial("conformance::exceptions_that_are_caught", || conforms(&[])),
        trial("conformance::an_exception_that_ends_the_run", || conforms(&["throw"])),
        trial("conformance::a_trap", || conforms(&["wild"])),
    ]
}

fn conforms(arguments: &[&str]) {
    assert_eq!(conformance::check(&session(&OPTIMIZED, arguments)), []);
}
