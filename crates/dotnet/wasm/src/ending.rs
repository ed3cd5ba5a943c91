//! How a run ended, from what the engine says of it.

use stackmark_map::target::{Failure, Kind, Outcome};
use wasmtime::Trap;

use crate::error::Result;
use crate::host::Exit;
use crate::library::Stopped;

/// The exit code of a .NET process that aborts.
pub(crate) const ABORTED: i32 = 134;

/// How the run-time library starts the report that it prints before it aborts.
pub(crate) const UNHANDLED: &str = "Unhandled exception. ";

/// A trap is a stack overflow if anything was written this near the bottom of the shadow stack.
const STACK_BOTTOM: usize = 64 << 10;

/// The end of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ending {
    /// The exit code.
    pub exit_code: i32,
    /// What stopped the program, if it did not stop by itself.
    pub crash: Option<Crash>,
}

/// What stopped a program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Crash {
    /// Nothing caught an exception, of this type and message. The program has said so on standard error.
    Unhandled(String),
    /// The engine stopped it, for this reason.
    Trap(String),
}

impl Crash {
    /// Its text.
    pub fn meaning(&self) -> &str {
        let (Self::Unhandled(text) | Self::Trap(text)) = self;
        text
    }
}

impl Ending {
    /// `errors` is the end of standard error.
    pub(crate) fn of(result: wasmtime::Result<()>, memory: &[u8], errors: &[u8]) -> Result<Self> {
        let Err(error) = result else { return Ok(Self { exit_code: 0, crash: None }) };
        if let Some(&Exit(exit_code)) = error.downcast_ref() {
            let errors = String::from_utf8_lossy(errors);
            let report = errors.rsplit_once(UNHANDLED).filter(|_| exit_code == ABORTED);
            return Ok(Self { exit_code, crash: report.map(|(_, report)| Crash::Unhandled(report.trim_end().into())) });
        }
        if let Some(Stopped(reason)) = error.downcast_ref() {
            return Ok(Self { exit_code: ABORTED, crash: Some(Crash::Trap(reason.clone())) });
        }
        let reason = match error.downcast_ref() {
            Some(Trap::StackOverflow) => "stack overflow".into(),
            Some(Trap::MemoryOutOfBounds) if memory.iter().take(STACK_BOTTOM).any(|&byte| byte != 0) => {
                "stack overflow".into()
            }
            Some(Trap::MemoryOutOfBounds) => {
                "access outside memory, by a wild pointer or too large a stackalloc".into()
            }
            Some(trap) => trap.to_string(),
            None => return Err(error.into()),
        };
        Ok(Self { exit_code: ABORTED, crash: Some(Crash::Trap(reason)) })
    }
}

/// The end of a run or of an export's call, with what it gives.
pub(crate) struct Conclusion {
    pub ending: Ending,
    pub result: Option<Kind>,
}

impl Conclusion {
    /// `step` is that of its failure, if it has one.
    pub fn outcome(self, printed: &[u8], step: u64) -> Outcome {
        let Ending { exit_code, crash } = self.ending;
        let mut stdout = String::from_utf8_lossy(printed).into_owned();
        if let Some(Crash::Unhandled(_)) = crash {
            stdout.truncate(stdout.rfind(UNHANDLED).unwrap_or(stdout.len()));
        }
        let failure = crash.map(|crash| Failure { step, meaning: Some(crash.meaning().into()), lacks_code: false });
        let (results, is_success) = (Vec::from_iter(self.result), exit_code == 0);
        Outcome { exit_code: exit_code.into(), results, stdout, is_success, failure }
    }
}
