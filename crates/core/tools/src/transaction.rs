//! What a transaction did, read out for output, with the source of each action and each change.

use std::collections::BTreeMap;

use stackmark_map::SourceMap;
use stackmark_map::target::{
    Action, Currency, Effects, ExecutionId, Fate, Group, Kind, Message, RecordedEntry, Session, StorageChange, Stored,
    TargetError, Transaction, Transactions,
};

use crate::backtrace::frames_of;
use crate::cursor::Moment;
use crate::provenance::{Wanted, storage_writes};
use crate::route::Fingerprint;
use crate::{Backtrace, Label, NamedValue, Outline, ShownValue, SourcePlace, Stepper};

/// For how many changes in the storage the source is looked for.
const TRACED_CHANGES: usize = 32;

/// A transaction that stands alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShownTransaction {
    /// The hash of the transaction that the replay made. A message that was refused makes none.
    pub hash: Option<String>,
    /// The incoming message.
    pub message: Option<Message<ShownValue>>,
    /// How the replay differs from the real transaction.
    pub difference: Option<String>,
    /// Absent if the message was refused, or if there is a difference.
    pub effects: Option<Effects<ShownValue, ShownChange>>,
    /// For each action, the calls that were in progress when it was queued. Only one that was skipped has variables.
    pub queued_at: Vec<Backtrace>,
    /// What users call the accounts whose addresses occur in it.
    pub account_names: BTreeMap<String, String>,
    /// What its amounts are counted in.
    pub currency: Currency,
}

/// One part of the storage, before and after a transaction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShownChange {
    /// The way to it. It is empty for the whole storage.
    pub path: Vec<Label>,
    /// Absent if it is new.
    pub before: Option<Outline>,
    /// Absent if it is gone.
    pub after: Option<Outline>,
    /// The source that gave it its new value, if [that was looked for](ShownTransaction::find_assignments) and found.
    pub assigned_at: Option<SourcePlace>,
    /// How many steps lay behind when that source ran.
    pub assigned_step: Option<u64>,
}

impl ShownTransaction {
    /// Runs one of a session's entries again. Gives nothing if it is no transaction.
    pub fn of(session: &dyn Session, entry: &RecordedEntry) -> Result<Option<Self>, TargetError> {
        let Some(transactions) = session.transactions() else { return Ok(None) };
        let Some(Transaction { hash, message, difference, effects }) = transactions.transaction(entry.number)? else {
            return Ok(None);
        };
        let message = message.map(|message| message.map_body(read_body));
        let effects = effects.map(read_effects);
        let actions = effects.as_ref().map_or(&[][..], |effects| &effects.actions);
        let mut queued_at = match entry.execution.and_then(|id| Some((id, session.map(id)?))) {
            Some((id, map)) if !actions.is_empty() => queuing_sources(session, transactions, id, &map, actions)?,
            _ => Vec::new(),
        };
        queued_at.resize(actions.len(), Backtrace::default());

        let currency = transactions.currency();
        let mut shown =
            Self { hash, message, difference, effects, queued_at, account_names: BTreeMap::new(), currency };
        for address in shown.addresses() {
            if let Some(name) = transactions.account_name(entry.number, &address) {
                shown.account_names.insert(address, name);
            }
        }
        Ok(Some(shown))
    }

    /// Finds the source of the first changes in the storage. This looks at every variable at every step.
    pub fn find_assignments(&mut self, session: &dyn Session, execution: ExecutionId) -> Result<(), TargetError> {
        let (Some(effects), Some(map)) = (&mut self.effects, session.map(execution)) else { return Ok(()) };
        let mut at_end = session.start(execution)?;
        at_end.go_to(u64::MAX)?;
        let storage = at_end.group(Group::STORAGE.name);
        // Code that fails after it has committed the storage may have changed that again.
        let Some(storage) = storage.filter(|_| at_end.outcome().is_some_and(|end| end.is_success)) else {
            return Ok(());
        };
        let (mut places, mut wanted) = (Vec::new(), Vec::new());
        for ShownChange { path, assigned_at, assigned_step, .. } in
            effects.storage_changes.iter_mut().take(TRACED_CHANGES)
        {
            if let Some(value) = Fingerprint::at(&*at_end, &storage, path) {
                wanted.push(Wanted { route: path, value });
                places.push((assigned_at, assigned_step));
            }
        }
        let writes = storage_writes(&map, session.start(execution)?, &wanted, Moment::instruction(u64::MAX))?;
        for ((place, step), write) in places.into_iter().zip(writes) {
            *step = write.map(|visit| visit.moment.steps);
            *place = write.and_then(|visit| SourcePlace::of_mark(&map, visit.mark).into_iter().next());
        }
        Ok(())
    }

    /// Each action with its index, and where it was queued.
    pub fn actions(&self) -> impl Iterator<Item = (usize, &Action<ShownValue>, &Backtrace)> {
        let actions = self.effects.iter().flat_map(|effects| &effects.actions);
        actions.zip(&self.queued_at).enumerate().map(|(index, (action, queued_at))| (index, action, queued_at))
    }

    /// Whether an action was passed over without a failure.
    pub fn has_skipped_action(&self) -> bool {
        self.actions().any(|(_, action, _)| matches!(action.fate, Fate::Skipped(_)))
    }

    fn addresses(&self) -> Vec<String> {
        let mut addresses = Vec::new();
        for message in self.message.iter().chain(self.actions().filter_map(|(_, action, _)| action.message.as_ref())) {
            addresses.extend(message.from.iter().chain(&message.to).cloned());
            if let Some(body) = &message.body {
                addresses_in_fields(body, &mut addresses);
            }
        }
        for change in self.effects.iter().flat_map(|effects| &effects.storage_changes) {
            change.path.iter().for_each(|label| addresses_in_label(label, &mut addresses));
            change.before.iter().chain(&change.after).for_each(|value| addresses_in(value, &mut addresses));
        }
        addresses.sort();
        addresses.dedup();
        addresses
    }
}

fn read_body(Stored { value, reader }: Stored) -> ShownValue {
    ShownValue::all(&*reader, vec![NamedValue { name: Group::MESSAGE_BODY, value }]).remove(0)
}

fn read_effects(effects: Effects<Stored, StorageChange>) -> Effects<ShownValue, ShownChange> {
    let Effects { ledger, storage_changes, has_more_changes, actions, failure, bounce, account } = effects;
    Effects {
        ledger,
        storage_changes: storage_changes.into_iter().map(read_change).collect(),
        has_more_changes,
        actions: actions.into_iter().map(|action| action.map_body(read_body)).collect(),
        failure,
        bounce,
        account,
    }
}

pub(crate) fn read_change(StorageChange { path, before, after, reader }: StorageChange) -> ShownChange {
    ShownChange {
        path: path.into_iter().map(|key| Label::of(&*reader, key)).collect(),
        before: before.map(|value| Outline::taking(&*reader, value)),
        after: after.map(|value| Outline::taking(&*reader, value)),
        assigned_at: None,
        assigned_step: None,
    }
}

fn queuing_sources(
    session: &dyn Session,
    transactions: &dyn Transactions,
    execution: ExecutionId,
    map: &SourceMap,
    actions: &[Action<ShownValue>],
) -> Result<Vec<Backtrace>, TargetError> {
    let mut stepper = Stepper::new(map, session.start(execution)?);
    let mut backtraces = Vec::new();
    // An action links to those before it, so it was queued no earlier than they were.
    for (action, step) in actions.iter().zip(transactions.queuing_steps(execution)?) {
        let mut backtrace = Backtrace::default();
        if let Some(step) = step {
            while stepper.next_mark_until(step)?.is_some() {}
            backtrace.frames = frames_of(&stepper, matches!(action.fate, Fate::Skipped(_)))?;
        }
        backtraces.push(backtrace);
    }
    Ok(backtraces)
}

fn addresses_in_fields(shown: &ShownValue, found: &mut Vec<String>) {
    addresses_in_label(&shown.label, found);
    addresses_in(&shown.value, found);
    shown.fields.iter().for_each(|field| addresses_in_fields(field, found));
}

fn addresses_in_label(label: &Label, found: &mut Vec<String>) {
    if let Label::Value(key) = label {
        addresses_in(key, found);
    }
}

fn addresses_in(value: &Outline, found: &mut Vec<String>) {
    if let Some(Kind::Address(address)) = &value.kind {
        found.push(address.clone());
    }
    for (label, child) in &value.children {
        addresses_in_label(label, found);
        addresses_in(child, found);
    }
}
