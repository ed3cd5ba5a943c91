//! Stack entries as a value of a type.
//!
//! Nothing is shown as a value of a type unless it is one. An entry of another kind counts as missing. A cell that does
//! not hold what its type says is shown raw: the program may be handed any cell, and finds out only when it reads it.

use stackmark_map::target::{State, Value};
use stackmark_map::{Field, Type, TypeId, TypeKind};
use tycho_types::cell::Cell;

use super::item::{Children, Item, Node, RAW_CELL, Slot, Viewer, listed, numbered};
use super::line::Line;
use super::maps::TypedMap;
use super::unpack::{contents, unpack};
use super::{ROOM, untyped};
use crate::Entry;
use crate::target::scalars;

/// A value but for its type's name.
pub(super) struct Shown {
    pub(super) state: State,
    pub(super) text: String,
    pub(super) children: Option<(usize, Node)>,
}

impl Shown {
    fn of(value: Value<Node>) -> Option<Self> {
        Some(Self { state: value.state, text: value.text?, children: value.children })
    }

    fn leaf(text: impl Into<String>, state: State) -> Self {
        Self { state, text: text.into(), children: None }
    }
}

pub(super) struct Decoder<'a> {
    pub(super) viewer: Viewer<'a>,
    pub(super) missing: State,
}

impl Decoder<'_> {
    pub(super) fn typed(&self, ty: TypeId, slots: &[Slot], room: usize) -> Value<Node> {
        let tables = self.viewer.tables;
        let name = tables[ty].name.clone();
        match self.show(tables.unaliased(ty), slots, room) {
            Some(Shown { state, text, children }) => Value { ty: name, state, text: Some(text), children },
            None => Value { ty: name, state: self.missing, text: None, children: None },
        }
    }

    fn item(&self, ty: TypeId, slots: &[Slot], offset: u32) -> Item {
        let slots = slots.iter().skip(offset as usize).take(self.viewer.tables[ty].size as usize).cloned().collect();
        Item::Typed { ty, slots, missing: self.missing }
    }

    /// `None` if nothing of the value is known.
    fn show(&self, ty: &Type, slots: &[Slot], room: usize) -> Option<Shown> {
        let tables = self.viewer.tables;
        match (&ty.kind, slots) {
            _ if slots.len() != ty.size as usize => None,
            (TypeKind::Void, _) => Some(Shown::leaf("()", State::Live)),
            (TypeKind::Struct { fields, .. }, _) if fields.is_empty() => {
                Some(Shown::leaf(format!("{} {{}}", ty.name), State::Live))
            }
            (TypeKind::Struct { fields, .. }, _) => self.record(fields, slots, Some(&ty.name), room),
            (TypeKind::Tensor { fields }, _) => self.record(fields, slots, None, room),
            (TypeKind::Union { tag_offset, variants }, _) => {
                let (tag, state) = slots.get(*tag_offset as usize)?.as_ref()?;
                let tag = i64::try_from(tag.as_integer()?).ok()?;
                let variant = variants.iter().find(|variant| variant.tag == tag)?;
                if tables.unaliased(variant.ty).kind == TypeKind::Null {
                    return Some(Shown::leaf("null", *state));
                }
                let shown = Shown::of(self.viewer.value(&self.item(variant.ty, slots, variant.offset), room))?;
                Some(Shown { state: shown.state.max(*state), ..shown })
            }
            (TypeKind::Nullable { .. }, [Some((entry, state))]) if entry.0.is_null() => {
                Some(Shown::leaf("null", *state))
            }
            (TypeKind::Nullable { inner }, _) => self.show(tables.unaliased(*inner), slots, room),
            (_, [Some((entry, state))]) => self.single(ty, entry, *state, room),
            _ => None,
        }
    }

    fn single(&self, ty: &Type, entry: &Entry, state: State, room: usize) -> Option<Shown> {
        let raw = || Shown::of(untyped::value(entry, state, room));
        let elements: Vec<(TypeId, Entry)> = match (&ty.kind, entry.as_cell()) {
            (TypeKind::Opaque, _) => return raw(),
            (TypeKind::String, Some(cell)) => return string(cell, state, room).or_else(raw),
            (TypeKind::Cell { content: Some(ty) }, Some(cell)) => {
                return self.cell(*ty, cell, state, room).or_else(raw);
            }
            (TypeKind::Map { key, value }, Some(root)) => {
                let map = TypedMap::open(self.viewer, root, *key, *value, state);
                return map.map(|map| map.show(self.viewer, room)).or_else(raw);
            }
            (TypeKind::Tuple { items }, _) => {
                let entries = entry.items().filter(|entries| entries.len() == items.len())?;
                items.iter().copied().zip(entries).collect()
            }
            (TypeKind::Array { element }, _) => entry.items()?.into_iter().map(|entry| (*element, entry)).collect(),
            (TypeKind::List { element }, _) => list_items(entry)?.into_iter().map(|entry| (*element, entry)).collect(),
            (kind, _) => {
                let text = scalars::text(ty, entry, room)?;
                let is_tree = matches!(kind, TypeKind::Cell { .. } | TypeKind::Slice | TypeKind::Builder);
                return if is_tree { raw() } else { Some(Shown::leaf(text, state)) };
            }
        };
        let items = numbered(elements.into_iter().map(|(ty, entry)| {
            let entries =
                if self.viewer.tables[ty].size == 1 { vec![entry] } else { entry.items().unwrap_or_default() };
            let slots = entries.into_iter().map(|entry| Some((entry, state))).collect();
            Item::Typed { ty, slots, missing: self.missing }
        }));
        Shown::of(self.viewer.sequence("", items, state, room))
    }

    /// A typed cell. Its children are its content's, or else the content as `value`, and then the cell as `$cell`.
    fn cell(&self, ty: TypeId, cell: &Cell, state: State, room: usize) -> Option<Shown> {
        const OPENING: &str = "cell(";
        if room == 0 {
            // A chain of typed cells would otherwise be read to its end for a text that is not shown.
            return Some(Shown::leaf("…", state));
        }
        let content = Item::whole(ty, unpack(self.viewer.tables, ty, contents(cell)?)?, state);
        let shown = Shown::of(self.viewer.value(&content, room.saturating_sub(OPENING.len())))?;
        let is_record = matches!(
            self.viewer.tables.unaliased(ty).kind,
            TypeKind::Struct { .. } | TypeKind::Tensor { .. } | TypeKind::Union { .. }
        );
        let mut children = match shown.children {
            Some((_, Node(Children::Listed(fields)))) if is_record => fields.to_vec(),
            _ => vec![("value".to_owned(), content)],
        };
        children.retain(|(name, _)| name != RAW_CELL);
        children.push((RAW_CELL.to_owned(), Item::Untyped(Entry::cell(cell.clone()), state)));
        Some(Shown { state, text: format!("{OPENING}{})", shown.text), children: listed(children) })
    }

    /// A struct with its name, or a tensor.
    fn record(&self, fields: &[Field], slots: &[Slot], name: Option<&str>, room: usize) -> Option<Shown> {
        let mut line = Line::new(&name.map_or("(".to_owned(), |name| format!("{name} {{ ")), room);
        let mut state = slots.is_empty().then_some(State::Live);
        let mut items = Vec::new();
        for field in fields {
            let item = self.item(field.ty, slots, field.offset);
            // A field that takes no entry is always known, which says nothing of the others.
            let takes_entries = self.viewer.tables[field.ty].size > 0;
            if takes_entries || !line.is_full() {
                let value = self.viewer.value(&item, line.room());
                state = state.max(Some(value.state).filter(|state| takes_entries && state.is_known()));
                if !line.is_full() {
                    line.push(name.and(Some(&field.name)), &value);
                }
            }
            items.push((field.name.clone(), item));
        }
        let text = line.close(if name.is_some() { " }" } else { ")" }, items.len());
        Some(Shown { state: state?, text, children: listed(items) })
    }
}

/// A string too long for its line has its pieces for children.
fn string(cell: &Cell, state: State, room: usize) -> Option<Shown> {
    let bytes = scalars::string_bytes(cell)?;
    let (text, taken) = scalars::quoted(&bytes, room);
    if taken == bytes.len() {
        return Some(Shown::leaf(text, state));
    }
    let (mut pieces, mut rest) = (Vec::new(), bytes.as_slice());
    while !rest.is_empty() {
        let (piece, taken) = scalars::quoted(rest, ROOM);
        pieces.push(Item::text("string", piece, state));
        rest = &rest[taken..];
    }
    Some(Shown { state, text: text + "…", children: listed(numbered(pieces)) })
}

fn list_items(list: &Entry) -> Option<Vec<Entry>> {
    let (mut items, mut rest) = (Vec::new(), &list.0);
    while !rest.is_null() {
        let [head, tail] = rest.as_tuple()? else { return None };
        items.push(Entry(head.clone()));
        rest = tail;
    }
    Some(items)
}
