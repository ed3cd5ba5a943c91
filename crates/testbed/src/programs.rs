//! Programs that a machine with only Rust, a C compiler and Node.js lacks.

use std::env;
use std::process::Command;

use crate::ignore;

/// If it is set, as in CI, a test that lacks a program fails.
const REQUIRED: &str = "STACKMARK_REQUIRE_TOOLS";

/// A command for a program on `PATH`. Without one, the test is ignored.
pub fn program(name: &str) -> Command {
    require_program(name);
    Command::new(name)
}

/// As [`program`], for a program that a script will start.
pub fn require_program(name: &str) {
    if !is_on_path(name) {
        lack(&format!("`{name}`"));
    }
}

pub(crate) fn is_on_path(name: &str) -> bool {
    which::which(name).is_ok()
}

/// Ends a test for want of `what`.
pub(crate) fn lack(what: &str) -> ! {
    let reason = format!("needs {what} on PATH");
    assert!(env::var_os(REQUIRED).is_none(), "{reason}, and {REQUIRED} is set");
    ignore(&reason)
}
