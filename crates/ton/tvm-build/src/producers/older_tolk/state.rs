//! What is known at one point of a procedure, on the way by which the code there was reached.

use std::collections::HashSet;
use std::ops::Index;

use crate::syntax::routine::{CallId, RoutineId, StepId};

/// Each nested block starts with a copy of it.
#[derive(Clone)]
pub(super) struct State {
    pub calls: CallStack,
    /// The innermost call that was open before the current block, and that still is.
    pub inherited: Depth,
    pub ending: Ending,
    /// Whether both builds are known to have the same stack after the latest anchor.
    pub is_proven: bool,
}

/// What happens at the end of a block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    GoesOn,
    Returns,
    Unreached,
}

/// The procedure's own function, and the inlined calls that are open in it.
#[derive(Clone)]
pub(super) struct CallStack(Vec<Activation>);

/// A place in a [`CallStack`]. A callee's is greater than its caller's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Depth(usize);

/// A function that has started and not ended.
#[derive(Clone)]
pub(super) struct Activation {
    pub routine: RoutineId,
    /// The innermost step that is open.
    pub step: Option<StepId>,
    /// Those of its calls that have been entered.
    pub entered: HashSet<CallId>,
    /// A step that has started, and whose test has not come.
    pub undecided: Option<StepId>,
}

impl State {
    /// The state at the start of a procedure, where both builds have just its arguments on the stack.
    pub fn new(routine: RoutineId) -> Self {
        let mut calls = CallStack(Vec::new());
        calls.push(routine);
        Self { calls, inherited: Depth::PROCEDURE, ending: Ending::GoesOn, is_proven: true }
    }
}

impl Depth {
    /// That of the procedure's own function.
    pub const PROCEDURE: Self = Self(0);

    pub fn caller(self) -> Option<Self> {
        self.0.checked_sub(1).map(Self)
    }
}

impl CallStack {
    pub fn innermost(&self) -> Depth {
        Depth(self.0.len() - 1)
    }

    pub fn top(&self) -> &Activation {
        &self[self.innermost()]
    }

    pub fn top_mut(&mut self) -> &mut Activation {
        let Depth(innermost) = self.innermost();
        &mut self.0[innermost]
    }

    /// Innermost first.
    pub fn outwards(&self) -> impl Iterator<Item = (Depth, &Activation)> {
        self.0.iter().enumerate().rev().map(|(depth, activation)| (Depth(depth), activation))
    }

    /// The outermost activation of a routine.
    pub fn depth_of(&self, routine: RoutineId) -> Option<Depth> {
        self.0.iter().position(|activation| activation.routine == routine).map(Depth)
    }

    pub fn push(&mut self, routine: RoutineId) {
        self.0.push(Activation { routine, step: None, entered: HashSet::new(), undecided: None });
    }

    pub fn pop(&mut self) {
        self.0.pop();
    }

    /// Stops looking for the tests of the open steps.
    pub fn forget_undecided(&mut self) {
        for activation in &mut self.0 {
            activation.undecided = None;
        }
    }

    /// Takes in the calls that were entered in a nested block, which ended in `inner`.
    pub fn merge_entered(&mut self, inner: State) {
        let shared = inner.calls.0.into_iter().take(inner.inherited.0 + 1);
        for (own, nested) in self.0.iter_mut().zip(shared) {
            own.entered.extend(nested.entered);
        }
    }
}

impl Index<Depth> for CallStack {
    type Output = Activation;

    fn index(&self, Depth(depth): Depth) -> &Activation {
        &self.0[depth]
    }
}
