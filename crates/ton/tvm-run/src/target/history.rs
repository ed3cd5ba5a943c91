//! What it takes to go back: checkpoints, and the gas of every step.
//!
//! `tycho-vm`'s gas meter knows which cells were loaded, and cannot be copied. So the meter only ever moves forwards,
//! at the *frontier*: the furthest step taken. Behind the frontier it is put aside, steps run without a limit, and
//! their gas comes from the ledger. A step whose effect depends on the meter is never run twice: the checkpoint after
//! it stands in for it.

use stackmark_machine::Snapshot;
use stackmark_map::Position;
use stackmark_map::target::Event;
use tycho_vm::{ControlRegs, GasConsumer, GasParams, OwnedCellSlice, ParentVmState, RcStackValue, SafeRc};

use super::frames::{CallStack, SavedCalls};
use crate::Engine;

/// The least number of steps between periodic checkpoints.
const INTERVAL: u64 = 4096;
/// How many frames and stack entries a checkpoint may look at for each step since the last, which keeps time linear
/// in a deep recursion.
const ITEMS_PER_STEP: u64 = 64;

/// Where a machine is, apart from TVM's own state.
#[derive(Default)]
pub(super) struct Progress<Calls = CallStack> {
    pub(super) steps: u64,
    pub(super) gas: u64,
    pub(super) position: Option<Position>,
    pub(super) calls: Calls,
    /// How many `RUNVM`s are in progress.
    pub(super) children: usize,
}

struct Checkpoint {
    progress: Progress<SavedCalls>,
    code: OwnedCellSlice,
    stack: Snapshot<RcStackValue>,
    registers: ControlRegs,
    /// The events of the step before, if this stands in for that step.
    events: Option<Vec<Event>>,
}

impl Checkpoint {
    /// It shares what has not changed with an `earlier` one.
    fn of(engine: &Engine, progress: &Progress, events: Option<Vec<Event>>, earlier: Option<&Self>) -> Self {
        let (vm, &Progress { steps, gas, position, ref calls, children }) = (&engine.vm, progress);
        let calls = calls.save(earlier.map(|earlier| &earlier.progress.calls));
        Self {
            progress: Progress { steps, gas, position, calls, children },
            code: vm.code.clone(),
            stack: Snapshot::of(&vm.stack.items, earlier.map(|earlier| &earlier.stack), 0, is_same),
            registers: vm.cr.clone(),
            events,
        }
    }

    fn restore(&self, engine: &mut Engine, progress: &mut Progress) {
        let vm = &mut engine.vm;
        (vm.code, vm.cr) = (self.code.clone(), self.registers.clone());
        self.stack.restore(&mut SafeRc::make_mut(&mut vm.stack).items, 0, is_same);
        let Progress { steps, gas, position, ref calls, children } = self.progress;
        (progress.steps, progress.gas, progress.position, progress.children) = (steps, gas, position, children);
        progress.calls.restore(calls);
    }
}

/// An entry that a checkpoint holds is never changed in place, so its address stands for its value.
fn is_same(a: &RcStackValue, b: &RcStackValue) -> bool {
    SafeRc::ptr_eq(a, b)
}

/// The engine as it was at the frontier.
struct Parked {
    checkpoint: Checkpoint,
    meter: GasConsumer<'static>,
    parent: Option<Box<ParentVmState<'static>>>,
    committed: Option<tycho_vm::CommittedState>,
    steps: u64,
    exit_code: Option<i32>,
    output: String,
}

pub(super) struct History {
    /// By step. The first is at the start.
    checkpoints: Vec<Checkpoint>,
    /// The gas of each step up to the frontier.
    ledger: Vec<u32>,
    parked: Option<Parked>,
}

impl History {
    pub(super) fn new(engine: &Engine, progress: &Progress) -> Self {
        Self { checkpoints: vec![Checkpoint::of(engine, progress, None, None)], ledger: Vec::new(), parked: None }
    }

    pub(super) fn frontier(&self) -> u64 {
        self.ledger.len() as u64
    }

    /// The gas of the step after `steps` others, if it was taken before.
    #[inline]
    pub(super) fn gas_of(&self, steps: u64) -> Option<u32> {
        self.ledger.get(steps as usize).copied()
    }

    /// Notes a step that moved the frontier. `events` is given for one that must not run again.
    #[inline]
    pub(super) fn record(&mut self, gas: u32, engine: &Engine, progress: &Progress, events: Option<Vec<Event>>) {
        self.ledger.push(gas);
        let since = progress.steps - self.checkpoints.last().map_or(0, |last| last.progress.steps);
        let size = || (engine.vm.stack.depth() + progress.calls.frames().len()) as u64;
        if events.is_some() || (since >= INTERVAL && since * ITEMS_PER_STEP >= size()) {
            self.checkpoints.push(Checkpoint::of(engine, progress, events, self.checkpoints.last()));
        }
    }

    /// Takes the next step from a checkpoint, if one stands in for it, and returns its events.
    pub(super) fn stand_in(&self, engine: &mut Engine, progress: &mut Progress) -> Option<&[Event]> {
        let index = self.checkpoints.binary_search_by_key(&(progress.steps + 1), |at| at.progress.steps).ok()?;
        let checkpoint = &self.checkpoints[index];
        let events = checkpoint.events.as_deref()?;
        checkpoint.restore(engine, progress);
        Some(events)
    }

    /// Moves to the latest known state that is not past `step`, unless the machine is nearer already.
    pub(super) fn approach(&mut self, step: u64, engine: &mut Engine, progress: &mut Progress) {
        if step >= self.frontier() {
            return self.unpark(engine, progress);
        }
        let nearest = self.checkpoints.partition_point(|at| at.progress.steps <= step) - 1;
        if !(self.checkpoints[nearest].progress.steps..=step).contains(&progress.steps) {
            self.park(engine, progress);
            self.checkpoints[nearest].restore(engine, progress);
        }
    }

    fn park(&mut self, engine: &mut Engine, progress: &Progress) {
        self.parked.get_or_insert_with(|| {
            let unlimited = GasConsumer::with_libraries(GasParams::unlimited(), engine.vm.gas.libraries());
            Parked {
                checkpoint: Checkpoint::of(engine, progress, None, self.checkpoints.last()),
                meter: std::mem::replace(&mut engine.vm.gas, unlimited),
                parent: engine.vm.parent.take(),
                committed: engine.vm.committed_state.take(),
                steps: engine.vm.steps,
                exit_code: engine.exit_code.take(),
                output: std::mem::take(&mut engine.output),
            }
        });
    }

    /// Returns to the frontier.
    pub(super) fn unpark(&mut self, engine: &mut Engine, progress: &mut Progress) {
        if let Some(Parked { checkpoint, meter, parent, committed, steps, exit_code, output }) = self.parked.take() {
            checkpoint.restore(engine, progress);
            let vm = &mut engine.vm;
            (vm.gas, vm.parent, vm.committed_state, vm.steps) = (meter, parent, committed, steps);
            (engine.exit_code, engine.output) = (exit_code, output);
        }
    }
}
