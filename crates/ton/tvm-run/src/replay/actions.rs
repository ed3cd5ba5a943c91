//! The list of actions (c5): which step queued an action, and which action sent a message.

use stackmark_map::target::{Machine, TargetError};
use tycho_types::cell::{Cell, DynCell};
use tycho_types::models::{OutAction, OwnedRelaxedMessage, RelaxedMsgInfo};

use super::Message;
use crate::TvmMachine;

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
