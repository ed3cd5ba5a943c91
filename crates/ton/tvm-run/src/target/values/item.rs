//! Values that have not been looked at yet, and the way to them.

use std::ops::Range;
use std::rc::Rc;

use stackmark_map::target::{State, Value};
use stackmark_map::{Tables, TypeId};
use tycho_types::cell::CellSlice;

use super::dictionary::Sizes;
use super::line::Line;
use super::maps::TypedMap;
use super::typed::Decoder;
use super::unpack::{slice_entry, unpack};
use super::{ROOM, untyped};
use crate::Entry;

/// The name of the child that shows, raw, the cell that a value was read from.
pub(super) const RAW_CELL: &str = "$cell";

/// The way to a value's children.
#[derive(Clone)]
pub struct Node(pub(super) Children);

#[derive(Clone)]
pub(super) enum Children {
    Listed(Rc<[(String, Item)]>),
    Map(TypedMap),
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
    Ready(Value<Node>),
    /// A structure of TON's own, such as a message, by its name and its fields.
    Record(&'static str, Rc<[(String, Item)]>),
}

impl Item {
    pub(super) fn whole(ty: TypeId, entries: Vec<Entry>, state: State) -> Self {
        let slots = entries.into_iter().map(|entry| Some((entry, state))).collect();
        Self::Typed { ty, slots, missing: State::OptimizedOut }
    }

    pub(super) fn text(ty: &str, text: impl ToString, state: State) -> Self {
        Self::Ready(Value { ty: ty.to_owned(), state, text: Some(text.to_string()), children: None })
    }

    pub(super) fn record(name: &'static str, fields: impl IntoIterator<Item = (&'static str, Self)>) -> Self {
        Self::Record(name, fields.into_iter().map(|(name, item)| (name.to_owned(), item)).collect())
    }
}

pub(super) fn listed(items: Vec<(String, Item)>) -> Option<(usize, Node)> {
    (!items.is_empty()).then(|| (items.len(), Node(Children::Listed(items.into()))))
}

pub(super) fn numbered(items: impl IntoIterator<Item = Item>) -> Vec<(String, Item)> {
    items.into_iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
}

/// Turns items into values.
#[derive(Clone, Copy)]
pub(super) struct Viewer<'a> {
    pub(super) tables: &'a Tables,
    pub(super) sizes: &'a Sizes,
}

impl Viewer<'_> {
    /// The item, with a text of about `room` bytes at most.
    pub(super) fn value(self, item: &Item, room: usize) -> Value<Node> {
        match item {
            Item::Typed { ty, slots, missing } => Decoder { viewer: self, missing: *missing }.typed(*ty, slots, room),
            Item::Untyped(entry, state) => untyped::value(entry, *state, room),
            Item::Ready(value) => value.clone(),
            Item::Record(name, fields) => {
                let named = fields.iter().map(|(name, item)| (Some(name.clone()), item.clone()));
                let text = self.line([&format!("{name} {{ "), " }"], named, fields.len(), room);
                let children = Some((fields.len(), Node(Children::Listed(fields.clone()))));
                Value { ty: (*name).to_owned(), state: State::Live, text: Some(text), children }
            }
        }
    }

    /// The first of `total` items, between brackets.
    pub(super) fn line(
        self,
        [opening, closing]: [&str; 2],
        mut items: impl Iterator<Item = (Option<String>, Item)>,
        total: usize,
        room: usize,
    ) -> String {
        let mut line = Line::new(opening, room);
        while !line.is_full()
            && let Some((name, item)) = items.next()
        {
            line.push(name.as_deref(), &self.value(&item, line.room()));
        }
        line.close(closing, total)
    }

    /// Items in square brackets, as a value of the type with this name.
    pub(super) fn sequence(self, ty: &str, items: Vec<(String, Item)>, state: State, room: usize) -> Value<Node> {
        let text = self.line(["[", "]"], items.iter().map(|(_, item)| (None, item.clone())), items.len(), room);
        Value { ty: ty.to_owned(), state, text: Some(text), children: listed(items) }
    }

    /// `data` as a value of type `ty` if it is exactly one, and otherwise as a slice.
    pub(super) fn serialized(self, ty: TypeId, data: CellSlice<'_>, state: State) -> Option<Item> {
        match unpack(self.tables, ty, data) {
            Some(entries) => Some(Item::whole(ty, entries, state)),
            None => slice_entry(data).map(|slice| Item::Untyped(slice, state)),
        }
    }

    pub(super) fn children(self, node: &Node, page: Range<usize>) -> Vec<(String, Value<Node>)> {
        let shown = |(name, item): (String, Item)| (name, self.value(&item, ROOM));
        match &node.0 {
            Children::Listed(items) => items.iter().take(page.end).skip(page.start).cloned().map(shown).collect(),
            Children::Map(map) => map.page(self, page).map(shown).collect(),
        }
    }

    pub(super) fn child(self, node: &Node, name: &str) -> Option<Value<Node>> {
        let item = match &node.0 {
            Children::Listed(items) => items.iter().find(|(own, _)| own == name)?.1.clone(),
            Children::Map(map) => map.get(self, name)?,
        };
        Some(self.value(&item, ROOM))
    }
}
