//! Stack entries as values of the source language.
//!
//! Nothing is shown as a value of a type unless it is one: an entry of another kind counts as missing.

use std::ops::Range;
use std::rc::Rc;

use num_bigint::BigInt;
use num_traits::Zero;
use stackmark_map::target::{Part, State, Value, Values};
use stackmark_map::{Constant, Field, Location, SourceMap, Type, TypeId, TypeKind};

use super::{TvmMachine, scalars};
use crate::Entry;
use crate::entry::Held;

/// About how long a value's line may get, in bytes.
const ROOM: usize = 240;

/// The most entries that a value may take. A hostile map could otherwise ask for gigabytes.
const MAX_SIZE: u32 = 1 << 16;

/// The way to a value's children.
#[derive(Clone)]
pub struct Node(Rc<[(String, Item)]>);

/// A stack entry of a value, if it is known.
type Slot = Option<(Entry, State)>;

/// A value that has not been looked at yet.
#[derive(Clone)]
enum Item {
    Typed { ty: TypeId, slots: Vec<Slot>, missing: State },
    Untyped(Entry, State),
}

impl Values for TvmMachine {
    type Raw = Vec<Entry>;
    type Node = Node;

    fn read(&self, frame: usize, location: &Location, size: u32) -> Option<Vec<Entry>> {
        match location {
            Location::Constant(Constant::Null) if size == 1 => Some(vec![Entry::null()]),
            Location::Constant(Constant::Integer(decimal)) if size == 1 => {
                Some(vec![Entry::integer(decimal.parse::<BigInt>().ok()?)])
            }
            _ => self.entries_at(frame, location, size as usize),
        }
    }

    fn is_nonzero(&self, raw: &Vec<Entry>) -> Option<bool> {
        let [entry] = raw.as_slice() else { return None };
        Some(!entry.as_integer()?.is_zero())
    }

    fn as_integer(&self, raw: &Vec<Entry>) -> Option<i64> {
        let [entry] = raw.as_slice() else { return None };
        entry.as_integer()?.try_into().ok()
    }

    fn is_same(&self, a: &Vec<Entry>, b: &Vec<Entry>) -> bool {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_same(b))
    }

    fn decode(&self, ty: TypeId, parts: &[Part<Vec<Entry>>], missing: State) -> Value<Node> {
        let Some(map) = self.program.map().filter(|map| ty.index() < map.types.len()) else {
            return unknown(String::new(), missing);
        };
        let mut slots = vec![None; map[ty].size.min(MAX_SIZE) as usize];
        for Part { extent, raw, state } in parts.iter().filter(|part| part.raw.len() == part.extent.size as usize) {
            for (slot, entry) in slots.iter_mut().skip(extent.offset as usize).zip(raw) {
                *slot = Some((entry.clone(), *state));
            }
        }
        Decoder { map, missing }.typed(ty, &slots, ROOM)
    }

    fn children(&self, node: &Node, page: Range<usize>) -> Vec<(String, Value<Node>)> {
        let Some(map) = self.program.map() else { return Vec::new() };
        let items = node.0.iter().take(page.end).skip(page.start);
        items.map(|(name, item)| (name.clone(), item.value(map, ROOM))).collect()
    }
}

impl TvmMachine {
    /// The top of the stack as a value of type `ty`: once a function has returned, its result.
    pub fn top_as(&self, ty: TypeId) -> Option<Value<Node>> {
        let size = self.program.map()?.types.get(ty.index())?.size;
        let mut stack = self.stack();
        let raw = stack.split_off(stack.len().checked_sub(size as usize)?);
        Some(self.decode(ty, &[Part { extent: (0, size).into(), raw, state: State::Live }], State::OptimizedOut))
    }
}

impl Item {
    fn value(&self, map: &SourceMap, room: usize) -> Value<Node> {
        match self {
            Self::Typed { ty, slots, missing } => Decoder { map, missing: *missing }.typed(*ty, slots, room),
            Self::Untyped(entry, state) => untyped(entry, *state, room),
        }
    }
}

fn unknown(ty: String, missing: State) -> Value<Node> {
    Value { ty, state: missing, text: None, children: None }
}

fn node(items: Vec<(String, Item)>) -> Option<(usize, Node)> {
    (!items.is_empty()).then(|| (items.len(), Node(items.into())))
}

fn numbered(items: impl IntoIterator<Item = Item>) -> Vec<(String, Item)> {
    items.into_iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
}

/// An entry as TVM sees it. Its children are a tuple's items or a cell's references.
fn untyped(entry: &Entry, state: State, room: usize) -> Value<Node> {
    let cells = |cells: tycho_types::cell::RefsIter<'_>| cells.cloned().map(Entry::cell).collect();
    let (ty, children): (_, Vec<Entry>) = match Held::by(&entry.0) {
        Held::Null => ("null", Vec::new()),
        Held::NaN | Held::Integer(_) => ("int", Vec::new()),
        Held::Continuation => ("continuation", Vec::new()),
        Held::Cell(cell) => ("cell", cells(cell.references())),
        Held::Slice(slice) => ("slice", cells(slice.apply().references())),
        Held::Builder(builder) => ("builder", builder.references().iter().cloned().map(Entry::cell).collect()),
        Held::Tuple(items) => ("tuple", items.iter().cloned().map(Entry).collect()),
    };
    let children = node(numbered(children.into_iter().map(|child| Item::Untyped(child, state))));
    Value { ty: ty.to_owned(), state, text: Some(scalars::raw_text(entry, room)), children }
}

/// A value but for its type's name.
struct Shown {
    state: State,
    text: String,
    children: Option<(usize, Node)>,
}

impl Shown {
    fn of(value: Value<Node>) -> Option<Self> {
        Some(Self { state: value.state, text: value.text?, children: value.children })
    }
}

struct Decoder<'a> {
    map: &'a SourceMap,
    missing: State,
}

impl Decoder<'_> {
    fn typed(&self, ty: TypeId, slots: &[Slot], room: usize) -> Value<Node> {
        let name = self.map[ty].name.clone();
        match self.show(self.map.unaliased(ty), slots, room) {
            Some(Shown { state, text, children }) => Value { ty: name, state, text: Some(text), children },
            None => unknown(name, self.missing),
        }
    }

    fn item(&self, ty: TypeId, slots: &[Slot], offset: u32) -> Item {
        let slots = slots.iter().skip(offset as usize).take(self.map[ty].size as usize).cloned().collect();
        Item::Typed { ty, slots, missing: self.missing }
    }

    /// `None` if nothing of the value is known.
    fn show(&self, ty: &Type, slots: &[Slot], room: usize) -> Option<Shown> {
        match (&ty.kind, slots) {
            _ if slots.len() != ty.size as usize => None,
            (TypeKind::Void, _) => Some(Shown { state: State::Live, text: "()".to_owned(), children: None }),
            (TypeKind::Struct { fields, .. }, _) if fields.is_empty() => {
                Some(Shown { state: State::Live, text: format!("{} {{}}", ty.name), children: None })
            }
            (TypeKind::Struct { fields, .. }, _) => self.record(fields, slots, Some(&ty.name), room),
            (TypeKind::Tensor { fields }, _) => self.record(fields, slots, None, room),
            (TypeKind::Union { tag_offset, variants }, _) => {
                let (tag, state) = slots.get(*tag_offset as usize)?.as_ref()?;
                let tag = i64::try_from(tag.as_integer()?).ok()?;
                let variant = variants.iter().find(|variant| variant.tag == tag)?;
                if self.map.unaliased(variant.ty).kind == TypeKind::Null {
                    return Some(Shown { state: *state, text: "null".to_owned(), children: None });
                }
                let shown = Shown::of(self.item(variant.ty, slots, variant.offset).value(self.map, room))?;
                Some(Shown { state: shown.state.max(*state), ..shown })
            }
            (TypeKind::Nullable { .. }, [Some((entry, state))]) if entry.0.is_null() => {
                Some(Shown { state: *state, text: "null".to_owned(), children: None })
            }
            (TypeKind::Nullable { inner }, _) => self.show(self.map.unaliased(*inner), slots, room),
            (_, [Some((entry, state))]) => self.single(ty, entry, *state, room),
            _ => None,
        }
    }

    fn single(&self, ty: &Type, entry: &Entry, state: State, room: usize) -> Option<Shown> {
        let elements: Vec<(TypeId, Entry)> = match &ty.kind {
            TypeKind::Opaque => return Shown::of(untyped(entry, state, room)),
            TypeKind::Tuple { items } => {
                let entries = entry.items().filter(|entries| entries.len() == items.len())?;
                items.iter().copied().zip(entries).collect()
            }
            TypeKind::Array { element } => entry.items()?.into_iter().map(|entry| (*element, entry)).collect(),
            TypeKind::List { element } => list_items(entry)?.into_iter().map(|entry| (*element, entry)).collect(),
            kind => {
                let text = scalars::text(ty, entry, room)?;
                let children = untyped(entry, state, 0).children.filter(|_| *kind != TypeKind::String);
                return Some(Shown { state, text, children });
            }
        };
        let items = numbered(elements.into_iter().map(|(ty, entry)| {
            let entries = if self.map[ty].size == 1 { vec![entry] } else { entry.items().unwrap_or_default() };
            let slots = entries.into_iter().map(|entry| Some((entry, state))).collect();
            Item::Typed { ty, slots, missing: self.missing }
        }));
        let mut line = Line::new("[", room);
        for (_, item) in &items {
            if line.is_full() {
                break;
            }
            line.push("", &item.value(self.map, line.room()));
        }
        Some(Shown { state, text: line.close("]", items.len()), children: node(items) })
    }

    /// A struct with its name, or a tensor.
    fn record(&self, fields: &[Field], slots: &[Slot], name: Option<&str>, room: usize) -> Option<Shown> {
        let mut line = Line::new(&name.map_or("(".to_owned(), |name| format!("{name} {{ ")), room);
        let mut state = slots.is_empty().then_some(State::Live);
        let mut items = Vec::new();
        for field in fields {
            let item = self.item(field.ty, slots, field.offset);
            let value = item.value(self.map, line.room());
            // A field that takes no room is always known, which says nothing of the others.
            if value.state.is_known() && self.map[field.ty].size > 0 {
                state = state.max(Some(value.state));
            }
            if !line.is_full() {
                line.push(&name.map_or(String::new(), |_| format!("{}: ", field.name)), &value);
            }
            items.push((field.name.clone(), item));
        }
        let text = line.close(if name.is_some() { " }" } else { ")" }, items.len());
        Some(Shown { state: state?, text, children: node(items) })
    }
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

/// Values side by side, as many as there is room for.
struct Line {
    text: String,
    room: usize,
    shown: usize,
}

impl Line {
    fn new(opening: &str, room: usize) -> Self {
        Self { text: opening.to_owned(), room, shown: 0 }
    }

    fn room(&self) -> usize {
        self.room.saturating_sub(self.text.len())
    }

    fn is_full(&self) -> bool {
        self.room() == 0
    }

    fn separate(&mut self) {
        self.text.push_str(if self.shown == 0 { "" } else { ", " });
    }

    fn push(&mut self, label: &str, value: &Value<Node>) {
        self.separate();
        self.text.push_str(label);
        match &value.text {
            Some(text) => self.text.push_str(text),
            None => self.text.extend(["<", value.state.name(), ">"]),
        }
        self.shown += 1;
    }

    fn close(mut self, closing: &str, total: usize) -> String {
        if self.shown < total {
            self.separate();
            self.text.push('…');
        }
        self.text + closing
    }
}
