//! The children of a value: fields, items, and what the library's collections hold.

use std::ops::Range;

use stackmark_map::target::State;
use stackmark_map::{TypeId, TypeKind, ViewKind};

use super::Viewer;
use super::form::{Form, Seen};
use super::place::{Gap, Place};
use super::scalars::{Text, decimal};

/// How many entries of a hash table, or chunks of a `StringBuilder`, one request looks at.
const MOST_VISITED: u32 = 1 << 20;

/// The way to a value's children. It is good until the machine moves.
#[derive(Clone)]
pub struct Node(Children);

#[derive(Clone)]
enum Children {
    Fields {
        ty: TypeId,
        place: Place,
        count: usize,
    },
    Items(Items),
    /// The entries of a hash table, of which `count` are in use.
    Table {
        entries: Items,
        count: u32,
        is_set: bool,
    },
    Characters {
        length: u32,
        state: State,
    },
}

/// Values side by side in memory that is known to be there.
#[derive(Clone)]
pub(super) struct Items {
    pub element: TypeId,
    pub address: u32,
    pub count: u32,
    pub state: State,
    pub order: Order,
    /// For an array with a rank, the length and lower bound of each dimension.
    pub axes: Vec<(u32, i32)>,
}

#[derive(Clone, Copy)]
pub(super) enum Order {
    Forwards,
    Backwards,
    Ring { head: u32, capacity: u32 },
}

pub(super) struct Member<'a> {
    pub name: Name<'a>,
    pub ty: TypeId,
    pub place: Place,
}

pub(super) enum Name<'a> {
    Field(&'a str),
    Index(String),
    Key(TypeId, Place),
}

impl Name<'_> {
    /// Whether it is part of its parent's line.
    pub fn is_shown(&self) -> bool {
        !matches!(self, Self::Index(_))
    }
}

impl Items {
    pub fn new(element: TypeId, address: u32, count: u32, state: State) -> Self {
        Self { element, address, count, state, order: Order::Forwards, axes: Vec::new() }
    }

    fn name(&self, mut index: u32) -> String {
        if self.axes.is_empty() {
            return index.to_string();
        }
        let mut indices = Vec::new();
        for &(length, lower) in self.axes.iter().rev() {
            indices.insert(0, (i64::from(index % length) + i64::from(lower)).to_string());
            index /= length;
        }
        indices.join(",")
    }
}

impl From<Items> for Node {
    fn from(items: Items) -> Self {
        Self(Children::Items(items))
    }
}

impl Node {
    pub(super) fn fields(ty: TypeId, place: &Place, count: usize) -> Self {
        Self(Children::Fields { ty, place: place.clone(), count })
    }

    pub(super) fn text(length: u32, state: State) -> Self {
        Self(Children::Characters { length, state })
    }

    pub(super) fn count(&self) -> usize {
        match &self.0 {
            Children::Fields { count, .. } => *count,
            Children::Items(Items { count, .. }) | Children::Table { count, .. } => *count as usize,
            Children::Characters { .. } => 0,
        }
    }

    pub(super) fn size_called(&self, name: &str) -> Option<(u32, State)> {
        match self.0 {
            _ if !["Count", "Length"].contains(&name) => None,
            Children::Fields { .. } => None,
            Children::Items(Items { count, state, .. })
            | Children::Table { count, entries: Items { state, .. }, .. }
            | Children::Characters { length: count, state } => Some((count, state)),
        }
    }
}

impl<'a> Viewer<'a> {
    pub(super) fn members(self, node: &Node, page: Range<usize>) -> Vec<Member<'a>> {
        let page = page.start.min(node.count())..page.end.min(node.count());
        match &node.0 {
            Children::Fields { ty, place, .. } => {
                let fields = self.fields(*ty).iter().skip(page.start).take(page.len());
                fields.map(|it| Member { name: Name::Field(&it.name), ty: it.ty, place: place.at(it.offset) }).collect()
            }
            Children::Items(items) => (page.map(|index| index as u32))
                .map(|index| Member {
                    name: Name::Index(items.name(index)),
                    ty: items.element,
                    place: self.item(items, index),
                })
                .collect(),
            Children::Table { entries, count, is_set } => {
                // Without free entries among them, the nth in use is the nth.
                let skipped = if *count == entries.count { page.start } else { 0 };
                let used = self.entries(entries, skipped as u32, *is_set).skip(page.start - skipped);
                let numbered = |(index, member): (usize, Member<'a>)| match is_set {
                    true => Member { name: Name::Index(index.to_string()), ..member },
                    false => member,
                };
                page.zip(used).map(numbered).collect()
            }
            Children::Characters { .. } => Vec::new(),
        }
    }

    pub(super) fn member(self, node: &Node, name: &str) -> Option<Member<'a>> {
        let is_named = |member: &Member<'_>| self.name(&member.name, 0) == name;
        let index = match &node.0 {
            Children::Fields { count, .. } => return self.members(node, 0..*count).into_iter().rfind(is_named),
            Children::Table { entries, is_set: false, .. } => return self.entries(entries, 0, false).find(is_named),
            Children::Items(Items { axes, .. }) if !axes.is_empty() => {
                name.split(',').zip(axes).try_fold(0usize, |before, (index, &(length, lower))| {
                    let index =
                        usize::try_from(i64::from(index.trim().parse::<i32>().ok()?) - i64::from(lower)).ok()?;
                    before.checked_mul(length as usize)?.checked_add(index)
                })?
            }
            _ => name.parse().ok()?,
        };
        let wanted = name.replace(' ', "");
        self.members(node, index..index.saturating_add(1)).pop().filter(|member| self.name(&member.name, 0) == wanted)
    }

    /// A struct or an object of the library, as what it stands for.
    pub(super) fn view(self, view: ViewKind, ty: TypeId, place: &Place, hops: u32) -> Seen {
        let field = |name: &str| self.field(ty, place, name).map(|(_, place)| place);
        let length = |name: &str| self.length(&field(name)?);
        let array = |name: &str, count: u32| {
            let (address, state) = self.reference(&field(name)?)?;
            let items = if address == 0 { Items::new(ty, 0, 0, state) } else { self.array(address, state)? };
            let capacity = Some(items.count).filter(|&capacity| count <= capacity).ok_or(place.unreadable())?;
            Ok((Items { count, ..items }, capacity))
        };
        let node = match view {
            ViewKind::List => array("_items", length("_size")?)?.0.into(),
            ViewKind::Stack => Items { order: Order::Backwards, ..array("_array", length("_size")?)?.0 }.into(),
            ViewKind::Queue => {
                let (items, capacity) = array("_array", length("_size")?)?;
                Items { order: Order::Ring { head: length("_head")?, capacity }, ..items }.into()
            }
            ViewKind::Dictionary | ViewKind::Set => {
                let (entries, _) = array("_entries", length("_count")?)?;
                let count = entries.count.checked_sub(length("_freeCount")?).ok_or(place.unreadable())?;
                Node(Children::Table { entries, count, is_set: view == ViewKind::Set })
            }
            ViewKind::Span => {
                let (reference, start) = self.field(ty, place, "_reference")?;
                let TypeKind::Indirect { target, .. } = self.map[reference].kind else { return Err(Gap::Missing) };
                let ((address, state), (count, other)) = (self.reference(&start)?, self.number(&field("_length")?, 4)?);
                self.require_room(address, count as u32, self.map[target].size)?;
                Items::new(target, address, count as u32, state.max(other)).into()
            }
            ViewKind::Nullable => {
                let (has_value, state) = self.number(&field("hasValue")?, 1)?;
                let (inner, value) = self.field(ty, place, "value")?;
                return match has_value {
                    0 => Ok((Form::Leaf("null".into()), state)),
                    _ => self.look(inner, &value, hops + 1).map(|(form, inner)| (form, inner.max(state))),
                };
            }
            ViewKind::Captured => {
                let (inner, value) = self.field(ty, place, "value")?;
                return self.look(inner, &value, hops + 1);
            }
            ViewKind::Decimal => {
                let number = |name, size| self.number(&field(name)?, size).map(|(number, _)| number);
                let text = decimal(number("_flags", 4)? as u32, number("_hi32", 4)? << 64 | number("_lo64", 8)?);
                return Ok((Form::Leaf(text), place.state(16).ok_or(Gap::Missing)?));
            }
            ViewKind::StringBuilder => return self.string_builder(ty, place),
        };
        let (count, state) = node.size_called("Count").ok_or(Gap::Missing)?;
        Ok((Form::Tree(format!("{}({count})", self.map[ty].name), node), state))
    }

    /// It is its last chunk, which leads to the one before.
    fn string_builder(self, ty: TypeId, last: &Place) -> Seen {
        let (mut chunks, mut chunk, mut total) = (Vec::new(), last.clone(), 0u32);
        let mut seen = std::collections::HashSet::new();
        while chunks.len() < MOST_VISITED as usize {
            let field = |name: &str| self.field(ty, &chunk, name).map(|(_, place)| place);
            let ((characters, state), length) =
                (self.reference(&field("m_ChunkChars")?)?, self.length(&field("m_ChunkLength")?)?);
            let characters = Some(self.array(characters, state)?).filter(|characters| length <= characters.count);
            chunks.push((characters.ok_or(chunk.unreadable())?.address, length));
            total = total.checked_add(length).ok_or(last.unreadable())?;
            chunk = match self.reference(&field("m_ChunkPrevious")?)? {
                (0, _) => {
                    chunks.reverse();
                    return Ok((Form::Text(Text::new(chunks), Node::text(total, state)), state));
                }
                (address, state) if seen.insert(address) => Place::Memory { address, state },
                _ => break,
            };
        }
        Err(last.unreadable())
    }

    fn field(self, ty: TypeId, place: &Place, name: &str) -> Result<(TypeId, Place), Gap> {
        let field = self.fields(ty).iter().find(|field| field.name.eq_ignore_ascii_case(name)).ok_or(Gap::Missing)?;
        Ok((field.ty, place.at(field.offset)))
    }

    fn item(self, items: &Items, index: u32) -> Place {
        let slot = match items.order {
            Order::Forwards => index,
            Order::Backwards => items.count - 1 - index,
            Order::Ring { head, capacity } => (head + index) % capacity,
        };
        Place::Memory { address: items.address, state: items.state }
            .at(slot.saturating_mul(self.map[items.element].size))
    }

    /// The entries in use, from one on. A free entry's `next` is less than -1.
    fn entries(self, entries: &Items, first: u32, is_set: bool) -> impl Iterator<Item = Member<'a>> {
        (first..entries.count).take(MOST_VISITED as usize).filter_map(move |index| {
            let field = |name| self.field(entries.element, &self.item(entries, index), name).ok();
            (self.number(&field("next")?.1, 4).ok()?.0 as i32 >= -1).then_some(())?;
            let ((key_type, key), (ty, place)) = (field(if is_set { "value" } else { "key" })?, field("value")?);
            Some(Member { name: Name::Key(key_type, key), ty, place })
        })
    }
}
