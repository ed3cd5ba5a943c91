//! The children of a value: fields, items, and what the library's collections hold.

use std::ops::Range;

use stackmark_map::target::State;
use stackmark_map::{TypeId, WalkedView};

use super::Viewer;
use super::form::Located;
use super::place::Place;
use super::walks::Element;

/// How many entries of a collection, or chunks of a `StringBuilder`, one request looks at.
pub(super) const MOST_VISITED: u32 = 1 << 20;

/// The way to a value's children.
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
    Walked {
        view: WalkedView,
        collection: Located,
        count: u32,
        state: State,
    },
    /// The address and the length of each chunk of a string.
    Characters {
        chunks: Vec<(u32, u32)>,
        length: u32,
        state: State,
    },
    Nothing,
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
            Branch::Items(Items { count, .. }) | Branch::Table { count, .. } | Branch::Walked { count, .. } => {
                *count as usize
            }
            Branch::Characters { .. } | Branch::Nothing => 0,
        }
    }

    pub(super) fn size_called(&self, name: &str) -> Option<(u32, State)> {
        match *self {
            _ if !["Count", "Length"].contains(&name) => None,
            Branch::Fields { .. } | Branch::Nothing => None,
            Branch::Items(Items { count, state, .. })
            | Branch::Table { count, entries: Items { state, .. }, .. }
            | Branch::Walked { count, state, .. }
            | Branch::Characters { length: count, state, .. } => Some((count, state)),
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
            Branch::Walked { view, collection, .. } => {
                let member = |(index, Element { key, value: (ty, place) }): (usize, Element)| {
                    let name = key.map_or_else(|| Name::Index(index.to_string()), |(ty, place)| Name::Key(ty, place));
                    Member { name, ty, place }
                };
                self.walk(*view, collection, page.end).into_iter().enumerate().skip(page.start).map(member).collect()
            }
            Branch::Characters { .. } | Branch::Nothing => Vec::new(),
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
        let is_it = |member: &Member<'_>| matches!(&member.name, Name::Key(ty, key) if is_wanted(*ty, key));
        match branch {
            Branch::Table { entries, is_set: false, .. } => self.entries(entries, 0, false).find(is_it),
            Branch::Walked { count, .. } => {
                let has_keys = self.members(branch, 0..1).iter().any(|first| matches!(first.name, Name::Key(..)));
                self.members(branch, 0..if has_keys { *count as usize } else { 0 }).into_iter().find(is_it)
            }
            _ => None,
        }
    }

    pub(super) fn item(self, items: &Items, index: u32) -> Place {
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
