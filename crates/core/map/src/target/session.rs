//! The executions of a run.

use std::sync::Arc;

use super::{Code, FullSpeed, InstructionCounter, Machine, Messages, Patched, Recorded, TargetError, Transactions};
use crate::SourceMap;

/// A run: one call of a function, or all that a recorded test suite executed. Threads may share it.
pub trait Session: Send + Sync {
    /// The executions, in the order in which they started. An [`ExecutionId`] is an index into them.
    fn executions(&self) -> &[Execution];

    /// The map of an execution's code, if there is one.
    fn map(&self, execution: ExecutionId) -> Option<Arc<SourceMap>>;

    /// For an execution without a map, one whose only files are [listings](crate::Generated::Listing) of its code, if
    /// the target makes those. Its machine's frames are then those of this map.
    fn listing(&self, _execution: ExecutionId) -> Option<Arc<SourceMap>> {
        None
    }

    /// Every map of the run, each once, with those whose code never ran: coverage counts them too.
    fn maps(&self) -> Vec<Arc<SourceMap>>;

    /// An execution's code, whether or not it has a map.
    fn code(&self, execution: ExecutionId) -> Result<Arc<dyn Code + Send + Sync>, TargetError>;

    /// A machine at the start of an execution. It stays on the thread that started it. It is an error if there is
    /// no such execution.
    fn start(&self, execution: ExecutionId) -> Result<Box<dyn Machine>, TargetError>;

    /// What its machines count costs in, such as `instructions`.
    fn cost_unit(&self) -> &'static str;

    /// The capability [`Recorded`]. A session without it is the run itself, and so is exact and complete.
    fn recorded(&self) -> Option<&dyn Recorded> {
        None
    }

    /// The capability [`Messages`].
    fn messages(&self) -> Option<&dyn Messages> {
        None
    }

    /// The capability [`Transactions`].
    fn transactions(&self) -> Option<&dyn Transactions> {
        None
    }

    /// The capability [`Patched`].
    fn patched(&self) -> Option<&dyn Patched> {
        None
    }

    /// The capability [`InstructionCounter`].
    fn instruction_counter(&self) -> Option<&dyn InstructionCounter> {
        None
    }

    /// The capability [`FullSpeed`].
    fn full_speed(&self) -> Option<&dyn FullSpeed> {
        None
    }
}

impl<'a, S: Session + 'a> From<S> for Box<dyn Session + 'a> {
    fn from(session: S) -> Self {
        Box::new(session)
    }
}

/// An index into [`Session::executions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ExecutionId(pub usize);

/// One time that a machine ran.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Execution {
    /// What users call it: its place in the whole run, from 1, whichever executions the session holds.
    pub number: usize,
    /// What ran: a function's name, or a kind of message.
    pub title: String,
    /// The test that it was part of.
    pub test: Option<String>,
    /// The execution that led to this one, if the session holds it.
    pub cause: Option<ExecutionId>,
    /// Whether it was not asked for, and is held only as the past of those that were. A debugger goes there only to
    /// show where something came from.
    pub is_past: bool,
}

impl Execution {
    /// The only execution of a run.
    pub fn only(title: impl Into<String>) -> Self {
        Self { number: 1, title: title.into(), test: None, cause: None, is_past: false }
    }
}
