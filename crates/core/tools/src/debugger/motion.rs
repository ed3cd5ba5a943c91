//! The ways to move, and the reasons to stop.

use stackmark_map::target::{ExecutionId, Outcome, Raised};

use super::BreakpointId;
use crate::expression::LogPart;
use crate::{Outline, SourcePlace};

/// How far to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    /// To the next stop, in whichever function.
    StepIn(Granularity),
    /// To the next stop in this call, or in a caller if this call has no more.
    StepOver(Granularity),
    /// To the caller: forwards to just after the call, backwards to just before it.
    StepOut(Granularity),
    /// Until a breakpoint.
    Continue,
}

/// What counts as a stop for a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Granularity {
    /// The first statement of a line, and a function's entry and exit.
    #[default]
    Line,
    /// Every mark, even several on one instruction.
    Expression,
    /// Every instruction. Inlined calls are no calls at this level.
    Instruction,
}

/// Which way time runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Towards the end.
    Forward,
    /// Towards the start.
    Backward,
}

/// Which executions a motion goes on into when it runs out of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// None.
    Execution,
    /// Those that stem from the same first message, in the order in which they ran.
    #[default]
    Chain,
    /// All of the session's, for [`Motion::Continue`]. Steps keep to the chain.
    Session,
}

/// Why the debugger stands where it does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// It is at the first stop of an execution: just opened, or there is nothing further back.
    Start,
    /// The step is done.
    Step,
    /// The step is done, and has followed a message into another execution, or back.
    Message,
    /// At these line breakpoints.
    Breakpoint(Vec<BreakpointId>),
    /// At these function breakpoints.
    Function(Vec<BreakpointId>),
    /// Forwards, just after a watched value changed. Backwards, on the source that is about to change it.
    Data(Change),
    /// On the instruction that is about to throw.
    Exception(Exception),
    /// The interrupt flag was set.
    Interrupted,
    /// The execution is over, and there is none to go on into. There are no frames, but moving back still works.
    Finished(Outcome),
}

impl Stop {
    /// The reason to give where there are two.
    pub(super) fn together(self, other: Self) -> Self {
        match (self, other) {
            (change @ Self::Data(_), _) | (_, change @ Self::Data(_)) => change,
            (Self::Function(a), Self::Function(b)) => Self::Function([a, b].concat()),
            (Self::Function(a) | Self::Breakpoint(a), Self::Function(b) | Self::Breakpoint(b)) => {
                Self::Breakpoint([a, b].concat())
            }
            (first, _) => first,
        }
    }
}

/// A change in a watched value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// The data breakpoint, or 0 after [`Debugger::go_to_origin`](super::Debugger::go_to_origin).
    pub breakpoint: BreakpointId,
    /// What it watches.
    pub expression: String,
    /// The value before, if it was known.
    pub old: Option<Box<Outline>>,
    /// The value after, if it is known.
    pub new: Option<Box<Outline>>,
}

/// An exception that the next instruction raises.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exception {
    /// Its number.
    pub code: i64,
    /// Its type and message, which stand for the number if it is an object.
    pub object: Option<Raised>,
    /// Whether the program's own handler takes it.
    pub caught: bool,
    /// What the number means, if it is a standard one and ends the execution.
    pub meaning: Option<String>,
}

/// Something to tell the user that does not stop the debugger.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Output {
    /// A logpoint was passed, in either direction.
    Log {
        /// Its message, with the values filled in.
        message: Vec<LogPart>,
        /// Where it is.
        place: Option<SourcePlace>,
    },
    /// The program printed this. Going back and forth again does not repeat it.
    Printed(String),
    /// A warning: a replay is not faithful, or a condition has no value, in which case its breakpoint stops.
    Problem(String),
    /// An execution ran to its end.
    Ended {
        /// Which.
        execution: ExecutionId,
        /// How, and what it printed that was not [`Output::Printed`].
        outcome: Outcome,
    },
}
