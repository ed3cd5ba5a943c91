//! What some targets can do beyond the traits that all implement. Tools work without each of these.

use std::io::Write;

use super::{Event, ExecutionId, Outcome, TargetError, Text};
use crate::Position;

/// A machine that takes many steps at once faster than one by one.
pub trait Strider {
    /// Takes a step, and perhaps more: never past a position that has a mark, or the moment at which `limit` steps lie
    /// behind. A step that throws is a stride of its own. Each event comes with the number of steps behind the one
    /// that it is part of, but the costs of several steps may come as one.
    fn stride(&mut self, limit: u64, events: &mut dyn FnMut(u64, Event)) -> Result<(), TargetError>;
}

/// A machine that knows what its program has printed before it has an [outcome](Outcome::stdout).
pub trait Console {
    /// What it has printed so far. At the end that is the outcome's output, and then any report of its failure.
    fn printed(&self) -> &[u8];
}

/// A machine whose exceptions are objects, and not numbers.
pub trait ExceptionObjects {
    /// The exception that the next step raises.
    fn raising(&self) -> Option<Raised>;
}

/// An exception object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Raised {
    /// Its type's name.
    pub ty: String,
    /// Its message.
    pub message: Option<Text>,
}

/// A session whose executions queue *actions*, some of which send the messages that start further executions.
pub trait Messages {
    /// The step of an execution that queued its action with this index, as the number of steps behind it. This may take
    /// a run of the execution.
    fn queuing_step(&self, execution: ExecutionId, action: u32) -> Result<Option<u64>, TargetError>;

    /// The step of its [cause](super::Execution::cause) that sent an execution's message. Absent if no step did, as for
    /// a message that bounced. This may take a run of the cause.
    fn sending_step(&self, execution: ExecutionId) -> Result<Option<u64>, TargetError>;
}

/// A session that counts instructions faster than stepping would. Each of them costs 1, and no mark has a guard.
pub trait InstructionCounter {
    /// What stepping through an execution would count. Absent if this execution must be stepped after all.
    fn count(&self, execution: ExecutionId) -> Result<Option<InstructionCounts>, TargetError>;

    /// Has the next count pass the program's output on. Otherwise that is dropped.
    fn pass_output_to(&self, streams: Streams);
}

/// How often each instruction of an execution ran.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct InstructionCounts {
    /// The counts, by call path.
    pub paths: Vec<PathCounts>,
    /// Whether the execution ended in failure.
    pub failed: bool,
}

/// The instructions that ran on one call path.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PathCounts {
    /// The calls in progress, outermost first. One that is on the path already is not added again.
    pub calls: Vec<Position>,
    /// How often each instruction ran. In a function without marks, one may stand for all the others of its site.
    pub counts: Vec<(Position, u64)>,
}

/// A session that can run an execution much faster than its machine does, at the price of its cost and its variables.
pub trait FullSpeed {
    /// Runs an execution to its end. Its output goes to `streams` as it comes, or without them into the result.
    fn run(&self, execution: ExecutionId, streams: Option<Streams>) -> Result<FullSpeedRun, TargetError>;

    /// Whether a function without source is part of the target's own run-time support, which a backtrace leaves out.
    fn is_internal(&self, function: &str) -> bool;
}

/// Where a program's output goes.
pub struct Streams {
    /// Its standard output.
    pub stdout: Box<dyn Write + Send>,
    /// Its standard error.
    pub stderr: Box<dyn Write + Send>,
}

/// An execution that ran at full speed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FullSpeedRun {
    /// How it ended. No steps were counted, so a failure's step is 0.
    pub outcome: Outcome,
    /// What it printed to its standard error.
    pub stderr: String,
    /// Whether the program itself has printed why it failed.
    pub has_reported_failure: bool,
    /// If it failed, the way there. The last throw has all the calls that were in progress.
    pub throws: Throws,
    /// The same for each exception that caused that one, from the outermost.
    pub causes: Vec<Throws>,
}

/// Each time that one exception was thrown, with the calls from there to its handler, innermost first.
pub type Throws = Vec<Vec<CallSite>>;

/// A call in progress.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallSite {
    /// The instruction that calls, or fails. For a trap it may be a later one, with which the engine has fused that.
    pub position: Position,
    /// What to call the function if the map has none there.
    pub name: String,
}
