//! Stack entries as a value of a type.
//!
//! Nothing is shown as a value of a type unless it is one. An entry of another kind counts as missing. A cell that does
//! not hold what its type says is shown raw: the program may be handed any cell, and finds out only when it reads it.

use stackmark_map::target::{Aggregate, Children, Kind, Node, State, Text, TextUnits, Value};
use stackmark_map::{Field, Type, TypeId, TypeKind};
use tycho_types::cell::Cell;

use super::ROOM;
use super::item::{Branch, Item, RAW_CELL, Slot, Viewer, listed, numbered};
use super::maps::TypedMap;
use super::unpack::{contents, unpack};
use crate::Entry;
use crate::target::scalars;

/// A known value, but for its type's name.
struct Known {
    state: State,
    kind: Kind,
    children: Option<Children>,
}

impl Known {
    fn of(value: Value) -> Option<Self> {
        Some(Self { state: value.state, kind: value.kind?, children: value.children })
    }

    fn leaf(kind: Kind, state: State) -> Self {
        Self { state, kind, children: None }
    }
}

/// How much of a value is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    /// Only its state, and its fields if it is a record. No cell is opened, so a chain of them is not read to its end.
    Surface,
    Whole,
}

#[derive(Clone, Copy)]
pub(super) struct Decoder<'a> {
    pub(super) viewer: Viewer<'a>,
    pub(super) missing: State,
    pub(super) detail: Detail,
}

impl Decoder<'_> {
    pub(super) fn typed(self, ty: TypeId, slots: &[Slot]) -> Value {
        let tables = self.viewer.tables;
        let name = tables[ty].name.clone();
        match self.known(tables.unaliased(ty), slots) {
            Some(Known { state, kind, children }) => Value { ty: name, state, kind: Some(kind), children },
            None => Value::missing(name, self.missing),
        }
    }

    /// The slots of a part of type `ty` at `offset`.
    fn part(self, ty: TypeId, slots: &[Slot], offset: u32) -> &[Slot] {
        let rest = slots.get(offset as usize..).unwrap_or_default();
        rest.get(..self.viewer.tables[ty].size as usize).unwrap_or(rest)
    }

    /// `None` if nothing of the value is known.
    fn known(self, ty: &Type, slots: &[Slot]) -> Option<Known> {
        let tables = self.viewer.tables;
        match (&ty.kind, slots) {
            _ if slots.len() != ty.size as usize => None,
            (TypeKind::Void, _) => Some(Known::leaf(Kind::Aggregate(Aggregate::Tuple), State::Live)),
            (TypeKind::Struct { fields, .. }, _) => {
                self.record(fields, slots, Aggregate::Record { name: ty.name.clone() })
            }
            (TypeKind::Tensor { fields }, _) => self.record(fields, slots, Aggregate::Tuple),
            (TypeKind::Union { tag_offset, variants }, _) => {
                let (tag, state) = slots.get(*tag_offset as usize)?.as_ref()?;
                let tag = i64::try_from(tag.as_integer()?).ok()?;
                let variant = variants.iter().find(|variant| variant.tag == tag)?;
                if tables.unaliased(variant.ty).kind == TypeKind::Null {
                    return Some(Known::leaf(Kind::Null, *state));
                }
                let known = self.known(tables.unaliased(variant.ty), self.part(variant.ty, slots, variant.offset))?;
                Some(Known { state: known.state.max(*state), ..known })
            }
            (TypeKind::Nullable { .. }, [Some((entry, state))]) if entry.0.is_null() => {
                Some(Known::leaf(Kind::Null, *state))
            }
            (TypeKind::Nullable { inner }, _) => self.known(tables.unaliased(*inner), slots),
            (_, [Some((entry, state))]) => self.single(ty, entry, *state),
            _ => None,
        }
    }

    fn single(self, ty: &Type, entry: &Entry, state: State) -> Option<Known> {
        let room = if self.detail == Detail::Whole { self.viewer.room } else { 0 };
        let raw = || Known::of(self.viewer.untyped(entry, state, room));
        let elements: Vec<(TypeId, Entry)> = match (&ty.kind, entry.as_cell()) {
            (TypeKind::Opaque, _) => return raw(),
            (TypeKind::String | TypeKind::Cell { .. } | TypeKind::Map { .. }, Some(_))
                if self.detail == Detail::Surface =>
            {
                return Some(Known::leaf(scalars::untyped(entry, room), state));
            }
            (TypeKind::String, Some(_)) => {
                let Some(Kind::String(text)) = scalars::kind(ty, entry, room) else { return raw() };
                return Some(Known { state, children: pieces(&text, state), kind: Kind::String(text) });
            }
            (TypeKind::Cell { content: Some(ty) }, Some(cell)) => return self.cell(*ty, cell, state).or_else(raw),
            (TypeKind::Map { key, value }, Some(root)) => {
                let Some(map) = TypedMap::open(self.viewer, root, *key, *value, state) else { return raw() };
                return Some(Known {
                    state,
                    kind: Kind::Aggregate(Aggregate::Map),
                    children: Some(map.into_children()),
                });
            }
            (TypeKind::Tuple { items }, _) => {
                let entries = entry.items().filter(|entries| entries.len() == items.len())?;
                items.iter().copied().zip(entries).collect()
            }
            (TypeKind::Array { element }, _) => entry.items()?.into_iter().map(|entry| (*element, entry)).collect(),
            (TypeKind::List { element }, _) => list_items(entry)?.into_iter().map(|entry| (*element, entry)).collect(),
            (TypeKind::Cell { .. } | TypeKind::Slice | TypeKind::Builder, _) if self.detail == Detail::Whole => {
                return scalars::kind(ty, entry, 0).and_then(|_| raw());
            }
            _ => return scalars::kind(ty, entry, room).map(|kind| Known::leaf(kind, state)),
        };
        let items = numbered(elements.into_iter().map(|(ty, entry)| {
            let entries =
                if self.viewer.tables[ty].size == 1 { vec![entry] } else { entry.items().unwrap_or_default() };
            let slots = entries.into_iter().map(|entry| Some((entry, state))).collect();
            Item::Typed { ty, slots, missing: self.missing }
        }));
        Some(Known { state, kind: Kind::Aggregate(Aggregate::List), children: listed(items) })
    }

    /// A typed cell. Its children are its content's, or else the content as `value`, and then the cell as `$cell`.
    fn cell(self, ty: TypeId, cell: &Cell, state: State) -> Option<Known> {
        let tables = self.viewer.tables;
        let slots: Vec<Slot> = unpack(tables, ty, contents(cell)?)?.into_iter().map(|it| Some((it, state))).collect();
        let surface = Self { detail: Detail::Surface, ..self }.known(tables.unaliased(ty), &slots)?;
        let content = Item::Typed { ty, slots, missing: State::OptimizedOut };
        let is_record = matches!(surface.kind, Kind::Aggregate(Aggregate::Record { .. } | Aggregate::Tuple));
        let mut listed = match surface.children.as_ref().and_then(|children| children.node.get()) {
            Some(Branch::Listed(fields)) if is_record => fields.to_vec(),
            _ => vec![("value".to_owned(), content.clone())],
        };
        listed.push((RAW_CELL.to_owned(), Item::Untyped(Entry::cell(cell.clone()), state)));
        let children = Children { count: listed.len(), node: Node::new(Branch::Cell { content, listed }) };
        Some(Known { state, kind: Kind::Aggregate(Aggregate::Wrapper { name: "cell" }), children: Some(children) })
    }

    /// A struct or a tensor. It has the worst state among the fields that are known.
    fn record(self, fields: &[Field], slots: &[Slot], aggregate: Aggregate) -> Option<Known> {
        let tables = self.viewer.tables;
        let mut state = (slots.is_empty() || fields.is_empty()).then_some(State::Live);
        let mut items = Vec::new();
        for field in fields {
            let own = self.part(field.ty, slots, field.offset);
            // A field that takes no entry is always known, which says nothing of the others.
            if tables[field.ty].size > 0
                && let Some(known) = (Self { detail: Detail::Surface, ..self }).known(tables.unaliased(field.ty), own)
            {
                state = state.max(Some(known.state));
            }
            items.push((field.name.clone(), Item::Typed { ty: field.ty, slots: own.to_vec(), missing: self.missing }));
        }
        Some(Known { state: state?, kind: Kind::Aggregate(aggregate), children: listed(items) })
    }
}

/// A string too long for its line has its pieces for children.
fn pieces(text: &Text, state: State) -> Option<Children> {
    // Cutting keeps up to three more bytes, so that a piece still fits its line.
    const PIECE: usize = ROOM - 3;
    let TextUnits::Utf8(bytes) = &text.units else { return None };
    if bytes.len() <= ROOM {
        return None;
    }
    let (mut pieces, mut rest) = (Vec::new(), bytes.as_slice());
    while !rest.is_empty() {
        let mut piece = Text { units: TextUnits::Utf8(rest[..rest.len().min(ROOM)].to_vec()), is_whole: true };
        piece.truncate(PIECE);
        rest = &rest[piece.length()..];
        pieces.push(Item::scalar("string", Kind::String(Text { is_whole: true, ..piece }), state));
    }
    listed(numbered(pieces))
}

pub(super) fn list_items(list: &Entry) -> Option<Vec<Entry>> {
    let (mut items, mut rest) = (Vec::new(), &list.0);
    while !rest.is_null() {
        let [head, tail] = rest.as_tuple()? else { return None };
        items.push(Entry(head.clone()));
        rest = tail;
    }
    Some(items)
}
