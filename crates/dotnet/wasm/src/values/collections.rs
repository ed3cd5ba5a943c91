//! The children of a value: fields, items, and what the library's collections hold.

use std::ops::Range;

use stackmark_map::target::{Aggregate, Kind, State};
use stackmark_map::{TypeId, TypeKind, ViewKind};

use super::Viewer;
use super::form::{Form, Seen};
use super::place::{Gap, Place};
use super::scalars::decimal;

/// How many entries of a hash table, or chunks of a `StringBuilder`, one request looks at.
const MOST_VISITED: u32 = 1 << 20;

/// The way to a value's children: the contents of a `Node`.
pub(crate) enum Branch {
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
pub(crate) struct Items {
    pub element: TypeId,
    pub address: u32,
    pub count: u32,
    pub state: State,
    pub order: Order,
    /// For an array with a rank, the length and lower bound of each dimension.
    pub axes: Vec<(u32, i32)>,
}

#[derive(Clone, Copy)]
pub(crate) enum Order {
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

impl From<Items> for Branch {
    fn from(items: Items) -> Self {
        Self::Items(items)
    }
}

impl Branch {
    pub(super) fn count(&self) -> usize {
        match self {
            Branch::Fields { count, .. } => *count,
            Branch::Items(Items { count, .. }) | Branch::Table { count, .. } => *count as usize,
            Branch::Characters { .. } => 0,
        }
    }

    pub(super) fn size_called(&self, name: &str) -> Option<(u32, State)> {
        match *self {
            _ if !["Count", "Length"].contains(&name) => None,
            Branch::Fields { .. } => None,
            Branch::Items(Items { count, state, .. })
            | Branch::Table { count, entries: Items { state, .. }, .. }
            | Branch::Characters { length: count, state } => Some((count, state)),
        }
    }
}

impl<'a> Viewer<'a> {
    pub(super) fn members(self, branch: &Branch, page: Range<usize>) -> Vec<Member<'a>> {
        let page = page.start.min(branch.count())..page.end.min(branch.count());
        match branch {
            Branch::Fields { ty, place, .. } => {
                let fields = self.fields(*ty).iter().skip(page.start).take(page.len());
                fields.map(|it| Member { name: Name::Field(&it.name), ty: it.ty, place: place.at(it.offset) }).collect()
            }
            Branch::Items(items) => (page.map(|index| index as u32))
                .map(|index| Member {
                    name: Name::Index(items.name(index)),
                    ty: items.element,
                    place: self.item(items, index),
                })
                .collect(),
            Branch::Table { entries, count, is_set } => {
                // Without free entries among them, the nth in use is the nth.
                let skipped = if *count == entries.count { page.start } else { 0 };
                let used = self.entries(entries, skipped as u32, *is_set).skip(page.start - skipped);
                let numbered = |(index, member): (usize, Member<'a>)| match is_set {
                    true => Member { name: Name::Index(index.to_string()), ..member },
                    false => member,
                };
                page.zip(used).map(numbered).collect()
            }
            Branch::Characters { .. } => Vec::new(),
        }
    }

    pub(super) fn member(self, branch: &Branch, name: &str) -> Option<Member<'a>> {
        let is_named = |member: &Member<'_>| matches!(member.name, Name::Field(own) if own == name);
        let index = match branch {
            Branch::Fields { count, .. } => return self.members(branch, 0..*count).into_iter().rfind(is_named),
            Branch::Table { is_set: false, .. } => return None,
            Branch::Items(Items { axes, .. }) if !axes.is_empty() => {
                name.split(',').zip(axes).try_fold(0usize, |before, (index, &(length, lower))| {
                    let index =
                        usize::try_from(i64::from(index.trim().parse::<i32>().ok()?) - i64::from(lower)).ok()?;
                    before.checked_mul(length as usize)?.checked_add(index)
                })?
            }
            _ => name.parse().ok()?,
        };
        let wanted = name.replace(' ', "");
        let member = self.members(branch, index..index.saturating_add(1)).pop()?;
        // An index that is past the end of one dimension would land in the next row.
        matches!(&member.name, Name::Index(own) if *own == wanted).then_some(member)
    }

    /// The entry of a dictionary whose key, of that type and at that place, is the wanted one.
    pub(super) fn entry(self, branch: &Branch, is_wanted: impl Fn(TypeId, &Place) -> bool) -> Option<Member<'a>> {
        let Branch::Table { entries, is_set: false, .. } = branch else { return None };
        self.entries(entries, 0, false).find(|member| matches!(&member.name, Name::Key(ty, key) if is_wanted(*ty, key)))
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
        let branch: Branch = match view {
            ViewKind::List => array("_items", length("_size")?)?.0.into(),
            ViewKind::Stack => Items { order: Order::Backwards, ..array("_array", length("_size")?)?.0 }.into(),
            ViewKind::Queue => {
                let (items, capacity) = array("_array", length("_size")?)?;
                Items { order: Order::Ring { head: length("_head")?, capacity }, ..items }.into()
            }
            ViewKind::Dictionary | ViewKind::Set => {
                let (entries, _) = array("_entries", length("_count")?)?;
                let count = entries.count.checked_sub(length("_freeCount")?).ok_or(place.unreadable())?;
                Branch::Table { entries, count, is_set: view == ViewKind::Set }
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
                    0 => Ok((Form::Leaf(Kind::Null), state)),
                    _ => self.look(inner, &value, hops + 1).map(|(form, inner)| (form, inner.max(state))),
                };
            }
            ViewKind::Captured => {
                let (inner, value) = self.field(ty, place, "value")?;
                return self.look(inner, &value, hops + 1);
            }
            ViewKind::Decimal => {
                let number = |name, size| self.number(&field(name)?, size).map(|(number, _)| number);
                let kind = decimal(number("_flags", 4)? as u32, number("_hi32", 4)? << 64 | number("_lo64", 8)?);
                return Ok((Form::Leaf(kind), place.state(16).ok_or(Gap::Missing)?));
            }
            ViewKind::StringBuilder => return self.string_builder(ty, place),
        };
        let (_, state) = branch.size_called("Count").ok_or(Gap::Missing)?;
        Ok((Form::Tree(Kind::Aggregate(Aggregate::Collection { name: self.map[ty].name.clone() }), branch), state))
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
                    return Ok((Form::Tree(self.string(&chunks)?, Branch::Characters { length: total, state }), state));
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
