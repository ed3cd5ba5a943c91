//! Which source put a value into the storage, or into a message.
//!
//! A contract changes its storage in a variable, and writes all of that out later: `storage.total += amount` is the
//! line that matters, and not the `save` that follows. A message is put together in the same way. So we look for a
//! *holder*, a variable of the same struct, and for the first time that it has the wanted value in the wanted field.
//! If no holder's value is known, the map may still tell which source assigns that field. Failing that, the answer is
//! the source that wrote the storage or finished the message.

mod walk;

use stackmark_map::target::{Group, Machine, TargetError, Value};
use stackmark_map::{SourceMap, VariableId};

pub(crate) use self::walk::Visit;
use self::walk::Walk;
use crate::Label;
use crate::cursor::Moment;
use crate::route::{Fingerprint, Route, agrees, follow, record_name};

/// The value of one part of a struct.
#[derive(Clone, Copy)]
pub(crate) struct Wanted<'a> {
    pub route: &'a Route,
    pub value: Fingerprint,
}

/// The search for the holder of one wanted value.
struct Search<'a> {
    wanted: Wanted<'a>,
    /// The first holder that has had the value since, and the source that gave it.
    first: Option<(VariableId, Visit)>,
}

impl Search<'_> {
    /// Takes note of a holder, which has the wanted part at the end of `route`.
    fn observe(&mut self, walk: &Walk<'_>, holder: VariableId, value: &Value, route: &Route) {
        let Some(held) = Fingerprint::at(walk.machine(), value, route) else { return };
        match self.first {
            None if held == self.wanted.value => self.first = walk.assignment_of(holder).map(|visit| (holder, visit)),
            Some((first, _)) if first == holder && held != self.wanted.value => self.first = None,
            _ => {}
        }
    }
}

/// For each wanted value, the source that last made the storage have it, before `until`. `machine` is at its start.
pub(crate) fn storage_writes(
    map: &SourceMap,
    machine: Box<dyn Machine>,
    wanted: &[Wanted<'_>],
    until: Moment,
) -> Result<Vec<Option<Visit>>, TargetError> {
    let mut walk = Walk::new(map, machine, until);
    let mut searches: Vec<_> = wanted.iter().map(|&wanted| Search { wanted, first: None }).collect();
    let mut writes = vec![None; wanted.len()];
    // What the storage starts with is no write.
    let mut was_stored = vec![true; wanted.len()];
    let mut since = vec![Moment::START; wanted.len()];
    let has_struct_holders = has_storage_variables(map);
    loop {
        let Some(storage) = walk.machine().group(Group::STORAGE.name) else { return Ok(writes) };
        let variables = walk.variables()?;
        for (index, search) in searches.iter_mut().enumerate() {
            let Wanted { route, value: wanted } = search.wanted;
            let is_stored = Fingerprint::at(walk.machine(), &storage, route) == Some(wanted);
            if is_stored && !was_stored[index] {
                let held = search.first.take().map(|(_, visit)| visit);
                let assigned = || walk.assignment_to_field(record_name(&storage)?, route, since[index]);
                writes[index] = held.or_else(assigned).or(walk.previous());
                since[index] = walk.now();
            }
            was_stored[index] = is_stored;
            if is_stored {
                continue;
            }
            for (id, value) in &variables {
                if record_name(value).is_some() && record_name(value) == record_name(&storage) {
                    search.observe(&walk, *id, value, route);
                } else if !has_struct_holders && route.last().is_some_and(|field| is_named_after(map, *id, field)) {
                    search.observe(&walk, *id, value, &[]);
                }
            }
        }
        if !walk.advance()? {
            return Ok(writes);
        }
    }
}

/// A struct that a message carries: its body, or the storage that it deploys.
pub(crate) struct Carried<'a> {
    /// The struct's name, if the data is known to be one.
    pub name: Option<&'a str>,
    /// All of it.
    pub whole: Option<Fingerprint>,
    pub part: Option<Wanted<'a>>,
}

/// The source that gave a part of a message its value, in the execution that built the message by the step that has
/// `built` steps behind it. `machine` is at its start.
pub(crate) fn message_source(
    map: &SourceMap,
    machine: Box<dyn Machine>,
    carried: &Carried<'_>,
    built: u64,
) -> Result<Option<Visit>, TargetError> {
    let mut walk = Walk::new(map, machine, Moment::instruction(built));
    let mut search = carried.part.filter(|_| carried.name.is_some()).map(|wanted| Search { wanted, first: None });
    let mut source = None;
    while walk.advance()? {
        let Some(search) = &mut search else { continue };
        for (id, value) in walk.variables()?.iter().filter(|(_, value)| record_name(value) == carried.name) {
            search.observe(&walk, *id, value, search.wanted.route);
            // The sender may hold other messages of this type, such as the one that it received.
            if Fingerprint::at(walk.machine(), value, &[]) == carried.whole {
                source = search.first.map(|(_, visit)| visit).or(source);
            }
        }
    }
    let field = match carried.part.and_then(|part| part.route.last()) {
        Some(Label::Name(field)) => Some(field.as_str()),
        _ => None,
    };
    Ok(source.or(walk.previous_in_call()).map(|visit| walk.line_of_field(visit, field)))
}

/// What a variable was read from, in a program that has the storage or the message in variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Copied {
    Storage,
    /// One field of the storage, after which the variable is named.
    StorageField,
    Body,
}

/// What a variable is a copy of when anything is first known of it after `from`. `machine` is at its start.
pub(crate) fn copied_from(
    map: &SourceMap,
    machine: Box<dyn Machine>,
    variable: VariableId,
    from: Moment,
) -> Result<Option<Copied>, TargetError> {
    let mut walk = Walk::new(map, machine, Moment::instruction(u64::MAX));
    let has_struct_holders = has_storage_variables(map);
    while walk.advance()? {
        if walk.now() <= from {
            continue;
        }
        let Some((_, value)) = walk.variables()?.into_iter().find(|(id, _)| *id == variable) else { continue };
        let values = walk.machine();
        let storage = values.group(Group::STORAGE.name);
        if !has_struct_holders {
            let Some(own) = Fingerprint::at(values, &value, &[]) else { continue };
            let field = [Label::Name(field_name(map, variable).to_owned())];
            let stored = storage.as_ref().and_then(|storage| Fingerprint::at(values, storage, &field));
            if stored == Some(own) {
                return Ok(Some(Copied::StorageField));
            }
            if record_name(&value).is_none() {
                return Ok(None);
            }
        }
        let body = values.group(Group::MESSAGE.name).and_then(|message| follow(values, &message, &[body_label()]));
        let mut is_known = false;
        for (copied, original) in [(Copied::Storage, storage), (Copied::Body, body)] {
            match original.and_then(|original| agrees(values, &value, &original)) {
                Some(true) => return Ok(Some(copied)),
                Some(false) => is_known |= agrees(values, &value, &value).is_some(),
                None => {}
            }
        }
        if is_known || value.kind.is_some() && record_name(&value).is_none() {
            return Ok(None);
        }
    }
    // A map may never locate the fields of a lazy variable. Only its type is left to go by.
    Ok((map[variable].lazy && map.interface.storage.contains(&map[variable].ty)).then_some(Copied::Storage))
}

/// The child of the incoming message that is its body.
pub(crate) fn body_label() -> Label {
    Label::Name(Group::MESSAGE_BODY.to_owned())
}

/// The field of the storage that a variable would stand for: `storage::total` is `total`.
pub(crate) fn field_name(map: &SourceMap, variable: VariableId) -> &str {
    let name = &map[variable].name;
    name.rsplit_once("::").map_or(name, |(_, own)| own)
}

fn is_named_after(map: &SourceMap, variable: VariableId, field: &Label) -> bool {
    matches!(field, Label::Name(field) if field == field_name(map, variable))
}

/// False for a language without structs, which has a variable for each field of the storage.
fn has_storage_variables(map: &SourceMap) -> bool {
    let is_storage = |name: &str| map.interface.storage.iter().any(|&ty| map[ty].name == name);
    map.variables.iter().any(|variable| is_storage(&map[variable.ty].name))
}
