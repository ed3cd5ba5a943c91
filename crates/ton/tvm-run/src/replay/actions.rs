//! The list of actions (c5): which step queued an action, and which action sent a message.

use serde::{Deserialize, Serialize};
use stackmark_map::target::{Machine, TargetError};
use tycho_types::cell::{Cell, DynCell};
use tycho_types::models::{ActionPhase, OutAction, OwnedRelaxedMessage, RelaxedMsgInfo};

use super::Message;
use crate::TvmMachine;

/// Why the action phase failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ActionFailure {
    /// The phase's result code.
    pub code: i32,
    /// The action at fault, from 0, if it is one action's fault.
    pub action: Option<u32>,
}

impl ActionFailure {
    pub(super) fn of(phase: &ActionPhase) -> Option<Self> {
        let action = u32::try_from(phase.result_arg.unwrap_or(0)).ok();
        let action = action.filter(|_| !matches!(phase.result_code, 32 | 33 | 50));
        (!phase.success).then_some(Self { code: phase.result_code, action })
    }

    /// What the code means, if it is a known one.
    pub fn meaning(self) -> Option<&'static str> {
        Some(match self.code {
            32 => "the list of actions is malformed",
            33 => "more than 255 actions",
            34 => "an invalid action or mode",
            35 => "a message has an invalid source address",
            36 => "a message has an invalid destination address",
            37 => "not enough TON",
            38 => "not enough of an extra currency",
            39 => "a message does not fit in a cell",
            40 => "a message is too large, or its fees cannot be paid",
            41 => "a library to add is not given",
            42 => "the libraries cannot be changed",
            43 => "a library is too large",
            44 => "a message has too many extra currencies",
            45 => "a message has invalid flags",
            50 => "the account's state is too large",
            _ => return None,
        })
    }
}

/// The cells of a list of actions, last action first.
fn links(list: &DynCell) -> impl Iterator<Item = &DynCell> {
    std::iter::successors(Some(list), |link| link.reference(0)).filter(|link| link.reference_count() > 0)
}

/// For each message that went out, the index of the action that sent it. Actions that were skipped sent none.
pub(crate) fn sending_actions(list: &Cell, sent: &[Cell]) -> Vec<Option<u32>> {
    let mut links: Vec<_> = links(list.as_ref()).collect();
    links.reverse();
    let sends = (0..).zip(links).filter(|(_, link)| link.parse() == Ok(OutAction::TAG_SEND_MSG));
    let mut sends = sends.filter_map(|(index, link)| Some((index, link.reference(1)?)));
    if sends.clone().count() == sent.len() {
        return sends.map(|(index, _)| Some(index)).collect();
    }
    let same = |asked: &DynCell, sent: &Message| {
        let Ok(OwnedRelaxedMessage { info: RelaxedMsgInfo::Int(info), body, .. }) = asked.parse() else { return false };
        let same_body = body.0.apply(body.1.as_ref()).and_then(|body| body.contents_eq(&sent.body.apply()));
        info.dst == sent.destination && same_body.unwrap_or(false)
    };
    let sending = |sent| {
        let sent = Message::parse(sent).ok()?;
        sends.find(|&(_, asked)| same(asked, &sent)).map(|(index, _)| index)
    };
    sent.iter().map(sending).collect()
}

/// The step that put an action into c5 for good, as the number of steps behind it. `machine` is at its start.
pub(crate) fn queuing_step(mut machine: TvmMachine, action: u32) -> Result<Option<u64>, TargetError> {
    let mut changes: Vec<(u64, Cell)> = Vec::new();
    while machine.outcome().is_none() {
        let step = machine.steps();
        machine.step(&mut drop)?;
        if let Some(list) = machine.register(5).and_then(|list| list.as_cell().cloned())
            && changes.last().is_none_or(|(_, last)| *last != list)
        {
            changes.push((step, list));
        }
    }
    let Some(list) = machine.tvm_outcome().and_then(|end| Some(&end.committed.as_ref()?.actions)) else {
        return Ok(None);
    };
    let all: Vec<_> = links(list.as_ref()).collect();
    let Some(wanted) = all.iter().rev().nth(action as usize) else { return Ok(None) };
    let holds = |(_, list): &&(u64, Cell)| links(list.as_ref()).any(|link| link == *wanted);
    Ok(changes.iter().rev().skip_while(|change| !holds(change)).take_while(holds).last().map(|&(step, _)| step))
}
