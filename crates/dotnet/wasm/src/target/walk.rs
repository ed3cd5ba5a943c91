//! Following a guest from stop to stop: its steps, its cost and its frames.
//!
//! This runs at every breakpoint, so it asks the engine as little as it can: after most instructions the next stop is
//! known, and the stack is walked only after an exception.

use std::sync::Arc;

use stackmark_map::target::{ActivationId, Event, Frame};

use super::stops::{Flow, Hook, Stop, Stops, Stride};
use super::unwind::logical_frame;
use crate::ending::ABORTED;
use crate::{Guest, GuestEvent, Module, Watcher};

/// The state between two steps, apart from the stack.
#[derive(Clone, Copy, Default)]
pub(super) struct Moment {
    pub steps: u64,
    pub cost: u64,
    /// An index into the stops. Absent at the start, at a tick and at the end.
    pub stop: Option<usize>,
    /// The exception that the next step throws.
    pub raising: Option<u32>,
    /// The step that threw an exception which nothing caught.
    pub fatal_step: Option<u64>,
    activations: u64,
}

/// A frame of the engine in a function that is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Call {
    /// The machine's frame that it is part of: a funclet that its own method called shares that method's.
    pub frame: usize,
    pub logical_frame: Option<u32>,
}

/// How often each stop has been reached within the first `steps` steps. It outlives a run.
#[derive(Default)]
pub(super) struct Visits {
    pub steps: u64,
    pub counts: Vec<u64>,
}

pub(super) struct Walk {
    module: Arc<Module>,
    stops: Arc<Stops>,
    pub now: Moment,
    pub frames: Vec<Frame>,
    pub calls: Vec<Call>,
    pub visits: Visits,
    /// It pauses when this many steps lie behind.
    pub limit: u64,
    /// Whether it keeps events, and pauses at marks and around a throw.
    pub is_attentive: bool,
    /// Each with the number of steps behind its own.
    pub events: Vec<(u64, Event)>,
    /// If not 0, it only counts this down at each breakpoint, and pauses at 0.
    pub skipping: u64,
    /// Whether calls may have ended unseen in this step.
    is_unwound: bool,
    /// The engine's count at the latest tick.
    ticked_at: Option<u64>,
}

impl Walk {
    pub fn new(module: Arc<Module>, stops: Arc<Stops>) -> Self {
        let (now, frames, calls, visits, events) = Default::default();
        let (limit, is_attentive, skipping, is_unwound, ticked_at) = Default::default();
        Self { module, stops, now, frames, calls, visits, limit, is_attentive, events, skipping, is_unwound, ticked_at }
    }

    pub fn stop(&self) -> Option<&Stop> {
        self.now.stop.map(|index| &self.stops.all[index])
    }

    /// Completes the step in which the guest ended, after so many instructions.
    pub fn finish(&mut self, instructions: u64) {
        self.report_throw();
        self.return_to(0);
        let cost = if self.stops.stride == Stride::Everything { 0 } else { instructions };
        self.now = Moment {
            steps: self.now.steps + 1,
            cost: cost.max(self.now.cost + 1),
            stop: None,
            raising: None,
            ..self.now
        };
    }

    fn at_breakpoint(&mut self, guest: &mut Guest<'_>) -> bool {
        let next = self.now.stop.filter(|&index| self.stops.all[index].flow == Flow::Next).map(|index| index + 1);
        let Some(index) = next.or_else(|| self.stops.at(guest.address(0)?)) else { return false };
        let Stop { hook, is_followed, .. } = self.stops.all[index];
        if hook == Some(Hook::Unhandled) && !is_followed && self.now.raising.is_some() {
            // None of the user's code has run since the throw, so that is where the program failed.
            self.now.fatal_step = Some(self.now.steps);
            return false;
        }
        let pauses = self.arrive(Some(index), guest);
        if hook == Some(Hook::Unhandled) {
            self.now.fatal_step = Some(self.now.steps);
        }
        pauses
    }

    /// A long run of the library is cut into steps, so that it can be interrupted.
    fn at_tick(&mut self, guest: &mut Guest<'_>) -> bool {
        self.ticked_at = Some(guest.instructions());
        let is_in_library = || guest.address(0).is_some_and(|address| !is_followed(&self.module, &self.stops, address));
        self.stops.stride == Stride::UserCode && { is_in_library }() && self.arrive(None, guest)
    }

    /// Completes a step, and says whether to pause.
    fn arrive(&mut self, index: Option<usize>, guest: &mut Guest<'_>) -> bool {
        let (threw, flow, height) = (self.report_throw(), self.stop().map(|stop| stop.flow), self.calls.len());
        let stop = index.map(|index| &self.stops.all[index]);
        let (is_entry, has_mark) = stop.map_or((false, false), |stop| (stop.is_entry, stop.has_mark));
        let (position, hook) =
            (stop.filter(|stop| stop.is_followed).map(|stop| stop.position), stop.and_then(|it| it.hook));

        let is_counted_early = stop.is_some_and(|stop| stop.is_counted_early);

        let is_unwound = std::mem::take(&mut self.is_unwound);
        if is_unwound || flow == Some(Flow::JumpOrLeave) {
            let calls = followed_frames(&self.module, &self.stops, guest).len();
            self.return_to(calls - usize::from(is_entry && position.is_some()));
        } else if flow == Some(Flow::Leave) {
            self.return_to(height.saturating_sub(1));
        }
        let is_local = !is_unwound && self.calls.len() == height && !matches!(flow, None | Some(Flow::Call));
        let cost = if is_local || self.stops.stride == Stride::Everything {
            self.now.cost + u64::from(flow.is_some())
        } else if is_counted_early {
            guest.instructions() - 1
        } else {
            // The engine has not yet counted the call that leads to an entry, unless it had a tick there.
            let counted = guest.instructions();
            counted + u64::from(is_entry && self.ticked_at != Some(counted))
        };

        if let Some(position) = position {
            if is_entry {
                let caller =
                    self.stop().filter(|stop| stop.flow == Flow::Call && !is_unwound).map(|it| it.position.unit);
                if !caller.is_some_and(|caller| self.module.is_funclet_of(position.unit, caller)) {
                    let activation = ActivationId(self.now.activations);
                    self.now.activations += 1;
                    self.frames.push(Frame { activation, position });
                    self.report(Event::Call(activation));
                }
                let stack_pointer = guest.local(0, 0);
                let base = stack_pointer
                    .and_then(|at| logical_frame(&self.module, position.unit, at as u32, |at| guest.word(at)));
                self.calls.push(Call { frame: self.frames.len().saturating_sub(1), logical_frame: base });
            }
            self.frames.last_mut().into_iter().for_each(|frame| frame.position = position);
        }

        let raising = hook.map(|_| guest.local(0, 1).unwrap_or(0) as u32);
        let steps = self.now.steps + 1;
        self.now = Moment { steps, cost: cost.max(self.now.cost), stop: index, raising, ..self.now };
        if steps > self.visits.steps {
            self.visits.steps = steps;
            index.into_iter().for_each(|index| self.visits.counts[index] += 1);
        }
        steps >= self.limit || self.is_attentive && (has_mark || threw || raising.is_some())
    }

    /// An exception counts as caught until the run-time library gives up on it.
    fn report_throw(&mut self) -> bool {
        if self.now.raising.is_some() {
            self.report(Event::Throw { code: ABORTED.into() });
            if self.now.fatal_step != Some(self.now.steps) {
                self.report(Event::Catch);
            }
        }
        self.now.raising.is_some()
    }

    fn return_to(&mut self, calls: usize) {
        self.calls.truncate(calls);
        while self.frames.len() > self.calls.last().map_or(0, |call| call.frame + 1)
            && let Some(frame) = self.frames.pop()
        {
            self.report(Event::Return(frame.activation));
        }
    }

    fn report(&mut self, event: Event) {
        if self.is_attentive {
            self.events.push((self.now.steps, event));
        }
    }
}

impl Watcher for Walk {
    fn pauses(&mut self, event: GuestEvent, guest: &mut Guest<'_>) -> bool {
        match event {
            GuestEvent::Breakpoint if self.skipping > 0 => {
                self.skipping -= 1;
                self.skipping == 0
            }
            GuestEvent::Breakpoint => self.at_breakpoint(guest),
            GuestEvent::Tick if self.skipping == 0 => self.at_tick(guest),
            GuestEvent::Unwinding if self.skipping == 0 => {
                self.is_unwound = true;
                false
            }
            GuestEvent::Tick | GuestEvent::Unwinding | GuestEvent::Trap => false,
        }
    }
}

/// The numbers of the engine's frames that are [`Call`]s, innermost first.
pub(super) fn followed_frames(module: &Module, stops: &Stops, guest: &mut Guest<'_>) -> Vec<usize> {
    let addresses = (0..).map_while(|frame| guest.address(frame)).enumerate();
    addresses.filter(|&(_, address)| is_followed(module, stops, address)).map(|(frame, _)| frame).collect()
}

fn is_followed(module: &Module, stops: &Stops, address: u32) -> bool {
    let function = module.position(address).and_then(|position| module.function(position.unit));
    stops.stride == Stride::Everything || function.is_some_and(|function| function.has_marks)
}
