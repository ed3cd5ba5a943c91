//! Values that have not been looked at yet, and the way to them.

use std::ops::Range;
use std::rc::Rc;

use stackmark_map::target::{Aggregate, Children, Key, Kind, Node, State, Value};
use stackmark_map::{Tables, TypeId};
use tycho_types::cell::CellSlice;
use tycho_vm::{SafeRc, Stack};

use super::dictionary::Sizes;
use super::folding::folded;
use super::maps::TypedMap;
use super::typed::{Decoder, Detail};
use super::unpack::{slice_entry, unpack};
use super::untyped;
use crate::Entry;

/// The name of the child that shows, raw, the cell that a value was read from.
pub(super) const RAW_CELL: &str = "$cell";

/// What is in a [`Node`].
pub(super) enum Branch {
    Listed(Rc<[(String, Item)]>),
    /// A typed cell lists its content's fields as its own.
    Cell {
        content: Item,
        listed: Vec<(String, Item)>,
    },
    Map(TypedMap),
    /// The whole stack, which is listed from its top. A trace reads it at every step, however deep it is.
    Stack(SafeRc<Stack>),
}

/// A stack entry of a value, if it is known.
pub(super) type Slot = Option<(Entry, State)>;

#[derive(Clone)]
pub(super) enum Item {
    Typed {
        ty: TypeId,
        slots: Vec<Slot>,
        missing: State,
    },
    Untyped(Entry, State),
    /// What needs no more decoding.
    Ready(Value),
    /// A structure of TON's own, such as a message, by its name and its fields.
    Record(&'static str, Rc<[(String, Item)]>),
}

impl Item {
    pub(super) fn whole(ty: TypeId, entries: Vec<Entry>, state: State) -> Self {
        let slots = entries.into_iter().map(|entry| Some((entry, state))).collect();
        Self::Typed { ty, slots, missing: State::OptimizedOut }
    }

    pub(super) fn scalar(ty: &str, kind: Kind, state: State) -> Self {
        Self::Ready(Value::scalar(ty, kind, state))
    }

    /// A hash reads best in hex.
    pub(super) fn hash(hash: impl std::fmt::Display, state: State) -> Self {
        Self::scalar("uint256", Kind::Opaque { notation: format!("0x{hash}"), is_whole: true }, state)
    }

    pub(super) fn record(name: &'static str, fields: impl IntoIterator<Item = (&'static str, Self)>) -> Self {
        Self::Record(name, fields.into_iter().map(|(name, item)| (name.to_owned(), item)).collect())
    }
}

pub(super) fn listed(items: impl Into<Rc<[(String, Item)]>>) -> Option<Children> {
    let items = items.into();
    (!items.is_empty()).then(|| Children { count: items.len(), node: Node::new(Branch::Listed(items)) })
}

pub(super) fn numbered(items: impl IntoIterator<Item = Item>) -> Vec<(String, Item)> {
    items.into_iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
}

/// Items in order, as a value of the type with this name.
pub(super) fn sequence(ty: &str, items: Vec<(String, Item)>, state: State) -> Value {
    Value { ty: ty.to_owned(), state, kind: Some(Kind::Aggregate(Aggregate::List)), children: listed(items) }
}

/// Turns items into values.
#[derive(Clone, Copy)]
pub(super) struct Viewer<'a> {
    pub(super) tables: &'a Tables,
    pub(super) sizes: &'a Sizes,
    /// After about how many bytes the notation of raw data is cut.
    pub(super) room: usize,
    /// Whether large data gets a short form, for output in which it cannot be opened.
    pub(super) folds: bool,
}

impl Viewer<'_> {
    pub(super) fn value(self, item: &Item) -> Value {
        match item {
            Item::Typed { ty, slots, missing } => {
                Decoder { viewer: self, missing: *missing, detail: Detail::Whole }.typed(*ty, slots)
            }
            Item::Untyped(entry, state) => self.untyped(entry, *state, self.room),
            Item::Ready(value) => value.clone(),
            Item::Record(name, fields) => {
                let kind = Some(Kind::Aggregate(Aggregate::Record { name: (*name).to_owned() }));
                Value { ty: (*name).to_owned(), state: State::Live, kind, children: listed(fields.clone()) }
            }
        }
    }

    /// An entry as TVM sees it.
    pub(super) fn untyped(self, entry: &Entry, state: State, room: usize) -> Value {
        let value = untyped::value(entry, state, room);
        if self.folds && room > 0 { folded(entry, value) } else { value }
    }

    /// `data` as a value of type `ty` if it is exactly one, and otherwise as a slice.
    pub(super) fn serialized(self, ty: TypeId, data: CellSlice<'_>, state: State) -> Option<Item> {
        match unpack(self.tables, ty, data) {
            Some(entries) => Some(Item::whole(ty, entries, state)),
            None => slice_entry(data).map(|slice| Item::Untyped(slice, state)),
        }
    }

    pub(super) fn children(self, branch: &Branch, page: Range<usize>) -> Vec<(Key, Value)> {
        let items: &[_] = match branch {
            Branch::Listed(items) => items,
            Branch::Cell { listed, .. } => listed,
            Branch::Map(map) => return map.page(self, page),
            Branch::Stack(stack) => {
                let entry = |depth| Some((Key::Name(format!("s{depth}")), self.stack_entry(stack, depth)?));
                return page.map_while(entry).collect();
            }
        };
        let page = items.iter().take(page.end).skip(page.start);
        page.map(|(name, item)| (Key::Name(name.clone()), self.value(item))).collect()
    }

    pub(super) fn child(self, branch: &Branch, key: &Key) -> Option<Value> {
        let named = |items: &[(String, Item)], name: &str| Some(self.value(&items.iter().find(|it| it.0 == name)?.1));
        match (branch, key) {
            (Branch::Listed(items), Key::Name(name)) => named(items, name),
            (Branch::Cell { listed, .. }, Key::Name(name)) => named(listed, name),
            (Branch::Cell { content, .. }, Key::Content) => Some(self.value(content)),
            (Branch::Map(map), Key::Value(key)) => Some(self.value(&map.get(self, key.kind.as_ref()?)?)),
            (Branch::Stack(stack), Key::Name(name)) => self.stack_entry(stack, name.strip_prefix('s')?.parse().ok()?),
            _ => None,
        }
    }

    fn stack_entry(self, stack: &Stack, depth: usize) -> Option<Value> {
        let entry = Entry(stack.items.iter().nth_back(depth)?.clone());
        Some(untyped::value(&entry, State::Live, self.room))
    }
}
