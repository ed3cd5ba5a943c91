//! Tests that can find, as they run, that this machine lacks what they need.
//!
//! Rust's own harness cannot ignore a test once it has started, so such a test belongs to a target with
//! `harness = false`. All that it checked before it was ignored still counts: a failure there is a failure.

use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use libtest_mimic::{Arguments, Completion, Trial};

static IS_RUNNING_TRIALS: AtomicBool = AtomicBool::new(false);

/// What [`ignore`] unwinds with.
struct Ignored {
    reason: String,
}

/// The `main` of a test target with `harness = false`.
pub fn run_trials(trials: Vec<Trial>) -> ExitCode {
    IS_RUNNING_TRIALS.store(true, Ordering::Relaxed);
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// A [`Trial`] for each of these functions, named after the module that they are in.
#[macro_export]
macro_rules! trials {
    ($($test:path),* $(,)?) => {
        vec![$($crate::trial(concat!(module_path!(), "::", stringify!($test)), $test)),*]
    };
}

/// A test that fails by panicking, and may end with [`ignore`].
pub fn trial(name: impl Into<String>, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::ignorable_test(name, || Ok(completion_of(test)))
}

fn completion_of(test: impl FnOnce()) -> Completion {
    let Err(payload) = panic::catch_unwind(AssertUnwindSafe(test)) else { return Completion::Completed };
    match payload.downcast::<Ignored>() {
        Ok(ignored) => Completion::ignored_with(ignored.reason),
        Err(failure) => panic::resume_unwind(failure),
    }
}

/// Ends the present [`trial`], which shows as ignored with this reason. A benchmark or a `#[test]` fails instead.
///
/// It unwinds, and so poisons a `LazyLock` that is being filled. A `OnceLock` is left empty for the next test.
pub fn ignore(reason: &str) -> ! {
    assert!(IS_RUNNING_TRIALS.load(Ordering::Relaxed), "{reason}");
    // Unlike `panic!`, this prints nothing.
    panic::resume_unwind(Box::new(Ignored { reason: reason.to_owned() }))
}
