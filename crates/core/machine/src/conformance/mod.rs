//! The tests that every target must pass: the promises in the documentation of [`stackmark_map::target`].
//!
//! The idea: plain stepping is the reference. Each execution is stepped once to its end, and all that its machine shows
//! on the way is kept in a transcript. The transcript must agree with itself, and every other way to learn the same
//! thing (a second machine, going back, a capability) must agree with the transcript. Nothing here knows what a program
//! ought to compute, or whether its map is true: that is for a target's own tests and for `verify`.
//!
//! Every step is kept in memory, so give it runs of thousands of steps, and not of millions. A promise is checked only
//! where a run puts it to the test: choose programs that call, throw, catch, print and fail.

/// Ends a check unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $($message:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($message)+).into());
        }
    };
}

/// Ends a check unless a value is the expected one.
macro_rules! ensure_eq {
    ($found:expr, $expected:expr, $($what:tt)+) => {
        match (&$found, &$expected) {
            (found, expected) => {
                ensure!(found == expected, "{}: expected {expected:?}, found {found:?}", format_args!($($what)+));
            }
        }
    };
}

mod capabilities;
mod code;
mod language;
mod recorded;
mod repeating;
mod session;
mod stepping;
mod transcript;
mod values;

use std::fmt;

use stackmark_map::target::{ExecutionId, Session, TargetError};

use self::transcript::Transcript;

/// A family of promises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Promise {
    /// Executions are in order, and each map is listed once.
    Session,
    /// The listing has every position that runs, and an address leads back to its position.
    Code,
    /// A machine takes one step at a time, up to an outcome, and then stays.
    Steps,
    /// The frames are what the events and the map's entries make them.
    Frames,
    /// The cost events add up to the cost.
    Costs,
    /// Every machine of an execution does the same, on any thread.
    Determinism,
    /// Going to a step gives the state that stepping there gave.
    Rewinding,
    /// Locations can be read, and every way to a value gives the same one.
    Values,
    /// The language computes with its own literals.
    Language,
    /// Strides are steps, and stop where they must.
    Strider,
    /// What is printed grows to the outcome's output.
    Console,
    /// There is an exception object just before each throw.
    ExceptionObjects,
    /// The counts are those of stepping.
    InstructionCounter,
    /// A run at full speed ends as the machine does.
    FullSpeed,
    /// A message is sent by a step of its cause.
    Messages,
    /// The entries describe the executions, and a trusted replay ends as recorded.
    Recorded,
}

/// A promise that a target has broken. An error where a result was due is one too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// The family.
    pub promise: Promise,
    /// Where it showed, unless it is about the whole session.
    pub execution: Option<ExecutionId>,
    /// What was expected, and what was found.
    pub message: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.execution {
            Some(execution) => write!(f, "{:?}, in execution {}: {}", self.promise, execution.0, self.message),
            None => write!(f, "{:?}: {}", self.promise, self.message),
        }
    }
}

type Checked = Result<(), TargetError>;
type Check = fn(&Transcript<'_>) -> Checked;

const OF_EACH_EXECUTION: [(Promise, Check); 14] = [
    (Promise::Code, code::check),
    (Promise::Steps, stepping::check_steps),
    (Promise::Frames, stepping::check_frames),
    (Promise::Costs, stepping::check_costs),
    (Promise::Determinism, repeating::check_determinism),
    (Promise::Rewinding, repeating::check_rewinding),
    (Promise::Values, values::check),
    (Promise::Language, language::check),
    (Promise::Strider, repeating::check_strides),
    (Promise::Console, capabilities::check_console),
    (Promise::ExceptionObjects, capabilities::check_exception_objects),
    (Promise::InstructionCounter, capabilities::check_instruction_counter),
    (Promise::FullSpeed, capabilities::check_full_speed),
    (Promise::Recorded, recorded::check_replay),
];

/// Checks every execution of a session, and gives the first violation of each family in each. A target that keeps its
/// promises gives none.
#[must_use]
pub fn check(session: &dyn Session) -> Vec<Violation> {
    let mut violations = Vec::new();
    let mut note = |promise, execution, checked: Checked| {
        if let Err(error) = checked {
            violations.push(Violation { promise, execution, message: error.to_string() });
        }
    };
    note(Promise::Session, None, session::check(session));
    note(Promise::Recorded, None, recorded::check_entries(session));
    for id in (0..session.executions().len()).map(ExecutionId) {
        note(Promise::Messages, Some(id), recorded::check_messages(session, id));
        match Transcript::of(session, id) {
            Ok(transcript) => {
                for (promise, check) in OF_EACH_EXECUTION {
                    note(promise, Some(id), check(&transcript));
                }
            }
            Err(error) => note(Promise::Steps, Some(id), Err(error)),
        }
    }
    violations
}
