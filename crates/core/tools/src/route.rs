//! The way to a part of a value, and telling whether that part is the same in another place or at another time.
//!
//! Both hold across machines and programs, which a [`Value`] does not.

use std::hash::{DefaultHasher, Hash, Hasher};

use stackmark_map::target::{Aggregate, Key, Kind, State, Value, Values};

use crate::Label;

/// How many parts of one value are read. No account holds a quarter as many cells.
const MAX_PARTS: usize = 1 << 18;
/// The children of raw data tell its length and its references, and theirs tell the hashes of those.
const LEVELS_OF_RAW_DATA: u32 = 2;

/// The children to take, one after the other.
pub(crate) type Route = [Label];

/// Stands for all of a value, whatever the states of its parts and the names of their types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fingerprint {
    /// There is no such part, as when a map lacks the key.
    Absent,
    Of(u64),
}

impl Fingerprint {
    /// That of the part of `whole` at the end of `route`. Gives none unless all of that part is known.
    pub fn at(values: &dyn Values, whole: &Value, route: &Route) -> Option<Self> {
        let mut part = whole.clone();
        for label in route {
            part.kind.as_ref()?;
            match child(values, &part, label) {
                Some(next) => part = next,
                None => return Some(Self::Absent),
            }
        }
        let mut reader = Reader { values, hasher: DefaultHasher::new(), room: MAX_PARTS };
        reader.read(&part, None)?;
        Some(Self::Of(reader.hasher.finish()))
    }
}

/// The part of `whole` at the end of `route`.
pub(crate) fn follow(values: &dyn Values, whole: &Value, route: &Route) -> Option<Value> {
    route.iter().try_fold(whole.clone(), |parent, label| child(values, &parent, label))
}

fn child(values: &dyn Values, parent: &Value, label: &Label) -> Option<Value> {
    let key = match label {
        Label::Name(name) => Key::Name(name.clone()),
        Label::Value(key) => Key::Value(Value::scalar(&key.ty, key.kind.clone()?, State::Live).into()),
        Label::Content => Key::Content,
    };
    values.child(&parent.children.as_ref()?.node, &key)
}

/// The name of the struct that a value is.
pub(crate) fn record_name(value: &Value) -> Option<&str> {
    match &value.kind {
        Some(Kind::Aggregate(Aggregate::Record { name })) => Some(name),
        _ => None,
    }
}

/// Whether each field that is known of `copy` is as in `original`. Gives nothing if no field is known.
pub(crate) fn agrees(values: &dyn Values, copy: &Value, original: &Value) -> Option<bool> {
    if record_name(copy)? != record_name(original)? {
        return Some(false);
    }
    let fields = copy.children.as_ref()?;
    let mut verdict = None;
    for (key, field) in values.children(&fields.node, 0..fields.count) {
        let route = [Label::of(values, key)];
        let is_same = match Fingerprint::at(values, &field, &[]) {
            Some(own) => Some(Fingerprint::at(values, original, &route) == Some(own)),
            // A lazy struct may have only some of an inner struct's fields.
            None => follow(values, original, &route).and_then(|inner| agrees(values, &field, &inner)),
        };
        if is_same == Some(false) {
            return is_same;
        }
        verdict = verdict.or(is_same);
    }
    verdict
}

struct Reader<'a> {
    values: &'a dyn Values,
    hasher: DefaultHasher,
    room: usize,
}

impl Reader<'_> {
    /// `levels` is how much deeper to go, within raw data.
    fn read(&mut self, value: &Value, levels: Option<u32>) -> Option<()> {
        let kind = value.kind.as_ref()?;
        self.room = self.room.checked_sub(1)?;
        kind.hash(&mut self.hasher);
        let levels = match kind {
            Kind::Opaque { is_whole: false, .. } => levels.or(Some(LEVELS_OF_RAW_DATA)),
            Kind::Aggregate(_) => levels,
            _ => Some(0),
        };
        let Some(children) = value.children.as_ref().filter(|_| levels != Some(0)) else { return Some(()) };
        if children.count > self.room {
            return None;
        }
        children.count.hash(&mut self.hasher);
        for (key, child) in self.values.children(&children.node, 0..children.count) {
            match key {
                Key::Name(name) => name.hash(&mut self.hasher),
                Key::Value(key) => self.read(&key, None)?,
                Key::Content => {}
            }
            self.read(&child, levels.map(|levels| levels - 1))?;
        }
        Some(())
    }
}
