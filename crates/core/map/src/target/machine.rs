//! Code that runs.

use super::{Console, ExceptionObjects, Kind, Replayed, Skipper, Strider, TargetError, Values};
use crate::Position;

/// One execution, paused between two steps. It is deterministic: the same step always has the same state.
///
/// A step is one instruction, or what the machine does at the end of a block of code, together with the dispatch of
/// any exception that it raises. A machine may take a long run of the library's code, which has no marks, as one step.
pub trait Machine: Values {
    /// What runs next. Absent in code that is not the program's, and once the execution is over.
    fn position(&self) -> Option<Position>;

    /// The calls in progress, outermost first. A frame starts no later than at its function's
    /// [entry](crate::SourceMap::entries); inlined calls and blocks have none. None is left at the end.
    fn frames(&self) -> &[Frame];

    /// How many steps lie behind.
    fn steps(&self) -> u64;

    /// The cost so far, from 0, in the session's [unit](super::Session::cost_unit).
    fn cost(&self) -> u64;

    /// How the execution ended, once it has.
    fn outcome(&self) -> Option<&Outcome>;

    /// Takes one step and reports what happened in it, in order. Does nothing once the execution is over.
    fn step(&mut self, events: &mut dyn FnMut(Event)) -> Result<(), TargetError>;

    /// Moves backwards or forwards until `step` steps lie behind, or the execution is over. Reports no events.
    fn go_to(&mut self, step: u64) -> Result<(), TargetError>;

    /// Whether going back takes about as long wherever the machine is.
    fn rewinds_cheaply(&self) -> bool;

    /// The capability [`Strider`].
    fn strider(&mut self) -> Option<&mut dyn Strider> {
        None
    }

    /// The capability [`Skipper`].
    fn skipper(&self) -> Option<&dyn Skipper> {
        None
    }

    /// The same, in order to move the machine.
    fn skipper_mut(&mut self) -> Option<&mut dyn Skipper> {
        None
    }

    /// The capability [`Console`].
    fn console(&self) -> Option<&dyn Console> {
        None
    }

    /// The capability [`ExceptionObjects`].
    fn exception_objects(&self) -> Option<&dyn ExceptionObjects> {
        None
    }

    /// The capability [`Replayed`].
    fn replayed(&self) -> Option<&dyn Replayed> {
        None
    }
}

impl<'a, M: Machine + 'a> From<M> for Box<dyn Machine + 'a> {
    fn from(machine: M) -> Self {
        Box::new(machine)
    }
}

/// Names one call of a function. No two calls in an execution share one, and going back gives the same ones again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ActivationId(pub u64);

/// A call in progress.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// Which call.
    pub activation: ActivationId,
    /// The latest position in its own code: the machine's position while that code runs, and otherwise the
    /// instruction that left it, such as a call.
    pub position: Position,
}

/// Something that happens in a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// A frame starts.
    Call(ActivationId),
    /// A frame ends: by a return, a tail jump or an exception.
    Return(ActivationId),
    /// An exception is raised.
    Throw {
        /// Its number.
        code: i64,
    },
    /// The program's own handler takes the exception.
    Catch,
    /// Part of the step's cost. The parts add up to the change in [`Machine::cost`].
    Cost {
        /// What it pays for.
        kind: CostKind,
        /// How much.
        amount: u64,
    },
}

/// What a cost pays for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CostKind {
    /// An instruction's own work.
    Instruction,
    /// Something that the machine does unasked, by the name that a profile gives its row.
    Overhead(&'static str),
}

/// How an execution ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The exit code.
    pub exit_code: i64,
    /// The values that it left.
    pub results: Vec<Kind>,
    /// What it printed.
    pub stdout: String,
    /// Whether the program succeeded. One that gives an exit code of failure by itself has no [`Self::failure`].
    pub is_success: bool,
    /// What stopped it, if anything did.
    pub failure: Option<Failure>,
}

/// The step that ended an execution in failure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// How many steps lay behind it: [`Machine::go_to`] this to see the machine just before.
    pub step: u64,
    /// What the exit code means, if it is a standard one.
    pub meaning: Option<String>,
    /// Whether it needed code that the run was not given, such as a library.
    pub lacks_code: bool,
}
