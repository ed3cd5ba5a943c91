//! One execution in full: what `run --json` prints of it, and what only the page needs besides.

use std::collections::BTreeMap;

use serde::Serialize;
use stackmark_map::SourceMap;
use stackmark_map::target::{Action, Bounce, Message, Session, TargetError};
use stackmark_tools::{Backtrace, Replay, ShownValue, SourcePlace};

use crate::json::{self, Variable};
use crate::stops::result_text;

#[derive(Serialize)]
pub(super) struct Detail<'r> {
    run: json::Run<'r>,
    /// What it returned, on one line.
    result: String,
    /// What users call the accounts whose addresses occur in it.
    names: Option<&'r BTreeMap<String, String>>,
    message: Option<Envelope<'r>>,
    /// One for each of the run's actions.
    actions: Vec<ActionDetail<'r>>,
    /// One for each of its changes in the storage.
    assignments: Vec<Option<Origin<'r>>>,
    /// The fee of a bounce that could not be paid for.
    unaffordable_bounce: Option<String>,
    /// In a patched run, how it differs from the recorded one.
    patch: Option<String>,
}

#[derive(Serialize)]
struct Envelope<'r> {
    is_bounceable: bool,
    has_state: bool,
    body: Option<Variable<'r>>,
}

#[derive(Serialize)]
struct ActionDetail<'r> {
    flags: &'r [&'static str],
    asked: Option<String>,
    needed: Option<String>,
    /// What the code of a skipped or failed action means.
    meaning: Option<&'static str>,
    message: Option<Envelope<'r>>,
    origin: Option<Origin<'r>>,
}

/// The source that did something, and when.
#[derive(Serialize)]
struct Origin<'r> {
    place: &'r SourcePlace,
    /// How many steps of the machine lay behind.
    behind: Option<u64>,
}

impl<'r> Detail<'r> {
    pub fn new(session: &dyn Session, replay: &'r Replay, patch: Option<String>) -> Result<Self, TargetError> {
        let result = replay.run.as_ref().map(|run| result_text(&run.report.outcome, run.report.returned.as_ref()));
        let mut detail = Self {
            // That the recording is incomplete is said once, for the whole page.
            run: json::Run::of_replay(replay, false),
            result: result.unwrap_or_default(),
            names: None,
            message: None,
            actions: Vec::new(),
            assignments: Vec::new(),
            unaffordable_bounce: None,
            patch,
        };
        let Some(transaction) = &replay.transaction else { return Ok(detail) };
        detail.names = Some(&transaction.account_names);
        detail.message = transaction.message.as_ref().map(Envelope::from);
        let Some(effects) = &transaction.effects else { return Ok(detail) };

        let queuing_steps = match session.transactions().zip(replay.entry.execution) {
            Some((transactions, execution)) if !effects.actions.is_empty() => transactions.queuing_steps(execution)?,
            _ => Vec::new(),
        };
        for (index, action, queued_at) in transaction.actions() {
            let place = replay.run.as_ref().and_then(|run| users_place(&run.map, queued_at));
            let origin = place.map(|place| Origin { place, behind: queuing_steps.get(index).copied().flatten() });
            detail.actions.push(ActionDetail::new(action, origin));
        }
        for change in &effects.storage_changes {
            detail
                .assignments
                .push(change.assigned_at.as_ref().map(|place| Origin { place, behind: change.assigned_step }));
        }
        if let Some(Bounce::Unaffordable(fee)) = effects.bounce {
            detail.unaffordable_bounce = Some(fee.to_string());
        }
        Ok(detail)
    }
}

/// The innermost place that is not in the standard library.
fn users_place<'r>(map: &SourceMap, backtrace: &'r Backtrace) -> Option<&'r SourcePlace> {
    let mut places = backtrace.frames.iter().map(|frame| &frame.place);
    places.find(|place| place.span.is_some_and(|span| !map[span.file].library))
}

impl<'r> From<&'r Message<ShownValue>> for Envelope<'r> {
    fn from(message: &'r Message<ShownValue>) -> Self {
        let body = message.body.as_ref().map(Variable::from);
        Self { is_bounceable: message.is_bounceable, has_state: message.has_state, body }
    }
}

impl<'r> ActionDetail<'r> {
    fn new(action: &'r Action<ShownValue>, origin: Option<Origin<'r>>) -> Self {
        Self {
            flags: action.mode.as_ref().map_or(&[], |mode| &mode.flags),
            asked: action.asked.map(|amount| amount.to_string()),
            needed: action.needed.map(|amount| amount.to_string()),
            meaning: action.fate.obstacle().and_then(|obstacle| obstacle.meaning),
            message: action.message.as_ref().map(Envelope::from),
            origin,
        }
    }
}
