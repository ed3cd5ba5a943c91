//! A run of a module as a [`Machine`].

use std::sync::Arc;

use stackmark_map::Position;
use stackmark_map::target::{
    Console, CostKind, Event, ExceptionObjects, Failure, Frame, Machine, Outcome, Raised, Strider, TargetError,
};

use super::checkpoint::{Checkpoint, Checkpoints, INTERVAL};
use super::reading::Fetched;
use super::stops::{Stops, Stride};
use super::walk::{Visits, Walk};
use crate::ending::UNHANDLED;
use crate::error::{Error, Result};
use crate::{Crash, Debuggable, Debuggee, Invocation, Module};

/// About how many steps could be taken in the time that it takes to start over.
const RESTART_STEPS: u64 = 200_000;

/// All that it takes to start a run.
#[derive(Clone)]
pub(super) struct Plan {
    pub module: Arc<Module>,
    pub debuggable: Debuggable,
    pub stops: Arc<Stops>,
    pub invocation: Invocation,
}

/// A run that can be stepped, and taken back to any step.
pub struct WasmMachine {
    pub(super) plan: Plan,
    pub(super) debuggee: Debuggee<Walk>,
    pub(super) fetched: Fetched,
    checkpoints: Checkpoints,
    outcome: Option<Outcome>,
}

impl Plan {
    /// A guest at the start, or at a checkpoint, with a breakpoint at every stop.
    fn launch(&self, checkpoint: Option<&Checkpoint>) -> Result<Debuggee<Walk>> {
        let walk = Walk::new(self.module.clone(), self.stops.clone());
        let mut debuggee = Debuggee::new(&self.debuggable, &self.invocation, walk)?;
        if let Some(checkpoint @ &Checkpoint { address, visit, .. }) = checkpoint {
            debuggee.inspect(move |guest| guest.add_breakpoints([address]))?;
            debuggee.watcher_mut().skipping = visit;
            debuggee.resume()?;
            debuggee.ending().map_or(Ok(()), |_| Err(Error::Diverged))?;
            checkpoint.restore(debuggee.watcher_mut());
        }
        let stops = self.stops.clone();
        debuggee.inspect(move |guest| match stops.stride {
            Stride::UserCode => guest.add_breakpoints(stops.all.iter().map(|stop| stop.address)),
            Stride::Everything => guest.single_step(true),
        })?;
        Ok(debuggee)
    }
}

impl WasmMachine {
    pub(super) fn new(plan: Plan) -> Result<Self> {
        let mut debuggee = plan.launch(None)?;
        debuggee.watcher_mut().visits = Visits { steps: 0, counts: vec![0; plan.stops.all.len()] };
        Ok(Self { plan, debuggee, fetched: Fetched::default(), checkpoints: Checkpoints::default(), outcome: None })
    }

    pub(super) fn walk(&self) -> &Walk {
        self.debuggee.watcher()
    }

    /// Takes at least one step, and stops when `limit` steps lie behind, if not sooner.
    fn advance(&mut self, limit: u64, is_attentive: bool) -> Result<()> {
        let walk = self.debuggee.watcher_mut();
        (walk.limit, walk.is_attentive) = (limit.min(walk.now.steps + INTERVAL), is_attentive);
        self.fetched.forget();
        self.debuggee.resume()?;
        self.checkpoints.consider(self.debuggee.watcher());
        let Some(ending) = self.debuggee.ending().cloned() else { return Ok(()) };

        let (now, mut stdout) = (self.walk().now, String::from_utf8_lossy(self.debuggee.printed()).into_owned());
        if let (Some(Crash::Unhandled(_)), Some(report)) = (&ending.crash, stdout.rfind(UNHANDLED)) {
            stdout.truncate(report);
        }
        let step = now.fatal_step.unwrap_or(now.steps);
        let failure = ending.crash.map(|crash| Failure { step, meaning: Some(crash.meaning().into()) });
        let (exit_code, is_success) = (ending.exit_code.into(), ending.exit_code == 0);
        self.outcome = Some(Outcome { exit_code, results: Vec::new(), stdout, is_success, failure });
        let instructions = self.debuggee.instructions();
        self.debuggee.watcher_mut().finish(instructions);
        Ok(())
    }
}

impl Machine for WasmMachine {
    fn position(&self) -> Option<Position> {
        self.walk().stop().filter(|stop| stop.is_followed).map(|stop| stop.position)
    }

    fn frames(&self) -> &[Frame] {
        &self.walk().frames
    }

    fn steps(&self) -> u64 {
        self.walk().now.steps
    }

    fn cost(&self) -> u64 {
        self.walk().now.cost
    }

    fn outcome(&self) -> Option<&Outcome> {
        self.outcome.as_ref()
    }

    fn step(&mut self, events: &mut dyn FnMut(Event)) -> Result<(), TargetError> {
        self.stride(0, &mut |_, event| events(event))
    }

    fn strider(&mut self) -> Option<&mut dyn Strider> {
        Some(self)
    }

    fn console(&self) -> Option<&dyn Console> {
        Some(self)
    }

    fn exception_objects(&self) -> Option<&dyn ExceptionObjects> {
        Some(self)
    }

    fn rewinds_cheaply(&self) -> bool {
        false
    }

    fn go_to(&mut self, step: u64) -> Result<(), TargetError> {
        let (now, checkpoint) = (self.steps(), self.checkpoints.before(step));
        let ahead = checkpoint.map_or(0, |checkpoint| checkpoint.moment.steps);
        if step < now || ahead > now + RESTART_STEPS + ahead / 8 {
            let mut debuggee = self.plan.launch(checkpoint)?;
            debuggee.watcher_mut().visits = std::mem::take(&mut self.debuggee.watcher_mut().visits);
            (self.debuggee, self.outcome) = (debuggee, None);
            self.fetched.forget();
        }
        while self.steps() < step && self.outcome.is_none() {
            self.advance(step, false)?;
        }
        Ok(())
    }
}

impl Strider for WasmMachine {
    fn stride(&mut self, limit: u64, events: &mut dyn FnMut(u64, Event)) -> Result<(), TargetError> {
        if self.outcome.is_none() {
            let before = self.cost();
            self.advance(limit, true)?;
            self.debuggee.watcher_mut().events.drain(..).for_each(|(steps, event)| events(steps, event));
            if self.cost() > before {
                events(self.steps() - 1, Event::Cost { kind: CostKind::Instruction, amount: self.cost() - before });
            }
        }
        Ok(())
    }
}

impl Console for WasmMachine {
    fn printed(&self) -> &[u8] {
        self.debuggee.printed()
    }
}

impl ExceptionObjects for WasmMachine {
    fn raising(&self) -> Option<Raised> {
        self.viewer().exception(self.walk().now.raising?)
    }
}
