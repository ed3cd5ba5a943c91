//! A machine whose runs are too long to be looked at step by step.
//!
//! Such a machine runs at nearly full speed to the places that a tool has armed, and keeps for itself what a tool would
//! otherwise gather from every mark on the way. Its [steps](super::Machine::steps) count the instructions of the
//! library too, so one [`step`](super::Machine::step) over a call of the library adds more than 1 to them.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::{Outcome, Raw, Sieve, TargetError, Value};
use crate::{MarkId, Point, VariableId};

/// The capability of running past marks unseen.
pub trait Skipper: Resumer {
    /// Sets what [`Self::skip`] stops for from now on.
    fn arm(&mut self, stops: &Stops) -> Result<(), TargetError>;

    /// Runs on to what is armed or is in `detail`, to the moment at which `limit` steps lie behind, or to the end. It
    /// may stop sooner, and does when it has run for some milliseconds. It reports no events. If the last step wrote to
    /// armed memory, it gives the addresses.
    fn skip(&mut self, limit: u64, detail: Detail) -> Result<Option<Range<u32>>, TargetError>;

    /// For each allowance that the armed [sieves](Sieve) name, how many more hits [`Self::skip`] may run past. It counts
    /// them down. Arming sets them all to 0.
    fn allowances(&mut self) -> &mut [u32];

    /// Finds out whether the exception that is about to be thrown ends the run, for [`Self::ending`], and comes back.
    fn look_past_throw(&mut self) -> Result<(), TargetError>;

    /// The indices of the marks at the machine's position.
    fn marks(&self) -> Range<usize>;

    /// The number of the exception that the next step throws.
    fn throwing(&self) -> Option<i64>;

    /// How the run ends, if the machine has ever been there.
    fn ending(&self) -> Option<Ending<'_>>;

    /// The latest step, up to this one, that [`go_to`](super::Machine::go_to) reaches without running anything.
    fn checkpoint_before(&self, step: u64) -> u64;

    /// Spends up to about the time `allowed` on making the next steps back quick, and is then where it was. It leaves off
    /// sooner if `interrupt` is set.
    fn prepare_way_back(&mut self, allowed: Duration, interrupt: &AtomicBool) -> Result<(), TargetError>;

    /// How many steps lay behind when a frame began.
    fn started(&self, frame: usize) -> Option<u64>;

    /// If a frame is in a call: from the step at which the callee began, to a step at which it is known to run still.
    fn calling(&self, frame: usize) -> Option<Range<u64>>;

    /// The value that a variable's piece with this index was last seen with, for a frame that is at `point`, where the
    /// piece has no location. Absent if the piece may have been assigned since.
    fn recall(&self, frame: usize, point: Point, variable: VariableId, piece: usize) -> Option<Raw>;

    /// For one of [`Self::marks`], the statement, entry or exit that its call has passed last. It may be absent if that
    /// was on another line.
    fn statement_before(&self, mark: MarkId) -> Option<MarkId>;

    /// The memory outside of frames that the machine reads in order to answer `look`, in order and without overlap.
    fn reads_of(&self, look: &mut dyn FnMut()) -> Vec<Range<u32>>;

    /// The address of the object that a value refers to. Its first byte is written only when the object comes into
    /// being, and when its memory is given up.
    fn address_of(&self, value: &Value) -> Option<u32>;

    /// The object that is at an address now.
    fn object_at(&self, address: u32) -> Option<Value>;
}

/// What a machine knows of calls that can be suspended: see [`Resumable`](crate::Resumable).
pub trait Resumer {
    /// The call whose state this variable holds, in a frame that is at `point`.
    fn resumable_call(&self, frame: usize, point: Point, state: VariableId) -> Option<ResumableCall>;

    /// How far a call has got.
    fn progress(&self, call: ResumableCall) -> Progress;

    /// The memory that says so. It is written whenever the call is suspended or resumed.
    fn progress_word(&self, call: ResumableCall) -> Option<Range<u32>>;

    /// Where a call is kept between two runs, and the address of the object around that. Absent for one that has not
    /// left the stack.
    fn home(&self, call: ResumableCall) -> Option<(ResumableCall, u32)>;

    /// The call that waits for this one's result.
    fn awaiter(&self, call: ResumableCall) -> Option<ResumableCall>;

    /// What a variable that is kept in a call's state would be read as.
    fn state(&self, call: ResumableCall) -> Raw;
}

/// What is armed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stops {
    /// The positions of these marks.
    pub marks: Vec<MarkId>,
    /// For some of those marks, when to run past them after all.
    pub sieves: Vec<Sieve>,
    /// The moment before each throw.
    pub throws: bool,
    /// The moment after each write to these addresses.
    pub stores: Vec<Range<u32>>,
}

/// What one skip stops for besides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Nothing.
    Nothing,
    /// Some marks of one frame, and that frame's end.
    Marks {
        /// The frame's index.
        frame: usize,
        /// Its marks count if they are in fewer inlined calls than this.
        levels: u32,
    },
    /// Every mark.
    AllMarks,
    /// Each of the program's own instructions, while there are not too many frames.
    Instructions {
        /// The most that there may be.
        frames: usize,
    },
}

/// The end of a run.
#[derive(Clone, Copy, Debug)]
pub struct Ending<'a> {
    /// How it ends. For an exception, the failure is the first throw.
    pub outcome: &'a Outcome,
    /// The step that throws that exception for the last time.
    pub last_throw: Option<u64>,
}

/// One call of a function that can be suspended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ResumableCall {
    /// The variable that holds its state in some copy of the function.
    pub state: VariableId,
    /// Where that state is.
    pub address: u32,
}

/// How far a [`ResumableCall`] has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// It runs, or has not begun.
    Running,
    /// It is suspended at the [`Wait`](crate::Wait) with this index.
    Waiting(usize),
    /// It has its result.
    Over,
}
