//! The executions of a run.

use std::sync::Arc;

use super::{Code, Machine, TargetError, Values};
use crate::{Position, SameCode, SourceMap};

/// A run: one call of a function, or all that a recorded test suite executed.
pub trait Session {
    /// The target's machine.
    type Machine: Machine + Values;

    /// The executions, in the order in which they started. An [`ExecutionId`] is an index into them.
    fn executions(&self) -> &[Execution];

    /// The map of an execution's code, if there is one.
    fn map(&self, execution: ExecutionId) -> Option<Arc<SourceMap>>;

    /// Every map of the run, each once, with those whose code never ran: coverage counts them too.
    fn maps(&self) -> Vec<Arc<SourceMap>> {
        let mut maps: Vec<_> = (0..self.executions().len()).filter_map(|index| self.map(ExecutionId(index))).collect();
        maps.sort_by(|a, b| a.code_hash.cmp(&b.code_hash));
        maps.dedup_by(|a, b| a.code_hash == b.code_hash);
        maps
    }

    /// The sources that give the code of one of the run's maps, if the run knows of several. That map is then their
    /// [`SameCode::shown_map`].
    fn same_code(&self, _map: &SourceMap) -> Option<&SameCode> {
        None
    }

    /// Whether no execution of the run was lost before it got here.
    fn is_complete(&self) -> bool {
        true
    }

    /// An execution's code, whether or not it has a map.
    fn code(&self, execution: ExecutionId) -> Result<Arc<dyn Code + Send + Sync>, TargetError>;

    /// A machine at the start of an execution. It stays on the thread that started it.
    fn start(&self, execution: ExecutionId) -> Result<Self::Machine, TargetError>;

    /// What stepping through an execution would count, if the target has a faster way to tell.
    fn census(&self, _execution: ExecutionId) -> Result<Option<Census>, TargetError> {
        Ok(None)
    }

    /// Whether the execution's machine does what the real one did. This may take a run of the execution.
    fn fidelity(&self, _execution: ExecutionId) -> Result<Fidelity, TargetError> {
        Ok(Fidelity::Exact)
    }

    /// The step of its [cause](Execution::cause) that sent an execution's message, as the number of steps behind it.
    /// Absent if no step did, as for a bounce. This may take a run of the cause.
    fn sending_step(&self, _execution: ExecutionId) -> Result<Option<u64>, TargetError> {
        Ok(None)
    }
}

/// How often each instruction of an execution ran. Each costs 1, and no mark has a guard.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Census {
    /// The counts, by call path.
    pub paths: Vec<PathCensus>,
    /// Whether the execution ended in failure.
    pub failed: bool,
}

/// The instructions that ran on one call path.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PathCensus {
    /// The calls in progress, outermost first. One that is on the path already is not added again.
    pub calls: Vec<Position>,
    /// How often each instruction ran. In a function without marks, one may stand for all the others of its site.
    pub counts: Vec<(Position, u64)>,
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
    /// The execution that sent the message which started this one, if the session holds it.
    pub cause: Option<ExecutionId>,
    /// Which of the cause's actions sent that message, from 0. Absent for a bounce.
    pub action: Option<usize>,
}

impl Execution {
    /// The only execution of a run.
    pub fn only(title: impl Into<String>) -> Self {
        Self { number: 1, title: title.into(), test: None, cause: None, action: None }
    }
}

/// How a machine compares with the execution that it replays. Each text says what differs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fidelity {
    /// It is the execution itself, or ends exactly as the execution did.
    Exact,
    /// By itself it would end otherwise, so it follows the real machine's log, and is right.
    Logged(String),
    /// It ends otherwise, and no log can put it right: nothing that it shows can be trusted.
    Diverged(String),
}
