//! The steps of an execution that built its messages and queued its actions.

use stackmark_map::target::{ExecutionId, Machine, MessagePart, TargetError};
use stackmark_tvm::Held;
use tycho_types::cell::{Cell, CellSlice, DynCell};

use super::ReplaySession;
use crate::target::Envelope;
use crate::{Entry, TvmMachine};

impl ReplaySession {
    /// For each action that an execution committed, the step that put it into c5 for good.
    pub(super) fn find_queuing_steps(&self, execution: ExecutionId) -> Result<Vec<Option<u64>>, TargetError> {
        Ok(queued_actions(self.machine(execution)?)?.into_iter().map(|(_, step)| step).collect())
    }

    pub(super) fn find_building_step(
        &self,
        receiver: ExecutionId,
        part: MessagePart,
    ) -> Result<Option<u64>, TargetError> {
        let action = self.summary(self.selected(receiver)?).cause.and_then(|cause| cause.action);
        let Some((sender, action)) = self.executions[receiver.0].cause.zip(action) else { return Ok(None) };
        let actions = queued_actions(self.machine(sender)?)?;
        let Some((link, Some(queued))) = actions.get(action as usize) else { return Ok(None) };
        let Some(message) = link.reference_cloned(1) else { return Ok(None) };

        let envelope = Envelope::open(&message);
        let storage = envelope.as_ref().and_then(|envelope| envelope.state.as_ref()?.data.as_ref());
        let wanted = match part {
            MessagePart::Whole => None,
            MessagePart::Body => envelope.as_ref().map(|envelope| envelope.body),
            MessagePart::Storage => storage.map(|cell| cell.as_slice_allow_exotic()),
        };
        // A body that is written straight after its header is never a value of its own.
        for data in wanted.into_iter().filter(|data| !data.is_empty()).chain([message.as_slice_allow_exotic()]) {
            if let Some(step) = last_making(self.machine(sender)?, data, *queued)? {
                return Ok(Some(step));
            }
        }
        Ok(Some(*queued))
    }
}

/// The links of a list of actions, last action first.
fn links(list: &Cell) -> impl Iterator<Item = Cell> {
    let all = std::iter::successors(Some(list.clone()), |link| link.reference_cloned(0));
    all.filter(|link| link.reference_count() > 0)
}

/// The committed actions in order, each as its link of the list with the step that queued it. `machine` is at its start.
fn queued_actions(mut machine: TvmMachine) -> Result<Vec<(Cell, Option<u64>)>, TargetError> {
    let mut lists: Vec<(u64, Cell)> = Vec::new();
    while machine.outcome().is_none() {
        let step = machine.steps();
        machine.step(&mut drop)?;
        if let Some(list) = machine.register(5).and_then(|list| list.as_cell().cloned())
            && lists.last().is_none_or(|(_, last)| *last != list)
        {
            lists.push((step, list));
        }
    }
    let Some(committed) = machine.tvm_outcome().and_then(|end| end.committed.as_ref()) else { return Ok(Vec::new()) };
    let mut actions = Vec::new();
    for action in links(&committed.actions) {
        // A caught exception may take an action back, and code that goes on after `COMMIT` may drop it.
        let holds = |(_, list): &&(u64, Cell)| holds_link(list.as_ref(), &action);
        let step = lists.iter().rev().skip_while(|list| !holds(list)).take_while(holds).last().map(|&(step, _)| step);
        actions.push((action, step));
    }
    actions.reverse();
    Ok(actions)
}

fn holds_link(list: &DynCell, wanted: &Cell) -> bool {
    let all = std::iter::successors(Some(list), |link| link.reference(0));
    all.take_while(|link| link.repr_depth() >= wanted.repr_depth()).any(|link| link == wanted.as_ref())
}

/// The last step before `end` that put `data` on a stack that did not have it, as a builder or as a cell.
fn last_making(mut machine: TvmMachine, data: CellSlice<'_>, end: u64) -> Result<Option<u64>, TargetError> {
    let is_it = |entry: &Entry| match Held::by(&entry.0) {
        Held::Cell(cell) => cell.as_slice_allow_exotic().contents_eq(&data) == Ok(true),
        Held::Builder(builder) => builder.as_full_slice().contents_eq(&data) == Ok(true),
        _ => false,
    };
    let (mut made, mut had_it) = (None, machine.stack().iter().any(is_it));
    for step in 0..end {
        machine.step(&mut drop)?;
        let has_it = machine.stack().iter().any(is_it);
        if has_it && !had_it {
            made = Some(step);
        }
        had_it = has_it;
    }
    Ok(made)
}
