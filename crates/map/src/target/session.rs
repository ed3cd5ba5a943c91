//! The executions of a run.

use std::sync::Arc;

use super::{Machine, TargetError, Values};
use crate::SourceMap;

/// A run: one call of a function, or all that a recorded test suite executed.
pub trait Session {
    /// The target's machine.
    type Machine: Machine + Values;

    /// The executions, in the order in which they started. An [`ExecutionId`] is an index into them.
    fn executions(&self) -> &[Execution];

    /// The map of an execution's code, if there is one.
    fn map(&self, execution: ExecutionId) -> Option<Arc<SourceMap>>;

    /// A machine at the start of an execution.
    fn start(&self, execution: ExecutionId) -> Result<Self::Machine, TargetError>;
}

/// An index into [`Session::executions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ExecutionId(pub usize);

/// One time that a machine ran.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Execution {
    /// What ran: a function's name, or a kind of message.
    pub title: String,
    /// The test that it was part of.
    pub test: Option<String>,
    /// The execution that sent the message which started this one.
    pub cause: Option<ExecutionId>,
}
