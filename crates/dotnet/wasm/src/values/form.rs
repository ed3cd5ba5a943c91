//! What kind of thing a value is: a scalar, or something with children.

use stackmark_map::target::{Aggregate, Kind, State};
use stackmark_map::{Field, TypeId, TypeKind, ViewKind};

use super::Viewer;
use super::collections::{Branch, Items};
use super::place::{Gap, Place};

/// Where an object's fields, a boxed value, or the length of a string or an array start.
pub(super) const BODY: u32 = 8;
pub(super) const CHARACTERS: u32 = 12;
pub(super) const ITEMS: u32 = 16;
/// How many references may be followed to reach one value. Only a damaged map comes near.
pub(super) const MOST_HOPS: u32 = 64;
const MOST_DIMENSIONS: u32 = 32;

pub(super) enum Form {
    Leaf(Kind),
    Tree(Kind, Branch),
}

/// A value by the type that it has at run time. An object's place is its address, and a boxed value's is in its box.
#[derive(Clone)]
pub(crate) struct Located {
    pub ty: TypeId,
    pub place: Place,
    pub is_boxed: bool,
}

pub(super) type Seen = Result<(Form, State), Gap>;

impl<'a> Viewer<'a> {
    /// Absent if the value is missing.
    pub(super) fn form(self, ty: TypeId, place: &Place, hops: u32) -> Option<(Form, State)> {
        settle(self.look(ty, place, hops), || place.state(self.map[ty].size))
    }

    /// The object at an address other than 0, by the class that it has.
    pub(super) fn instance(self, address: u32, state: State, hops: u32) -> Option<(Form, State)> {
        settle(self.look_inside(address, state, hops), || Some(state))
    }

    pub(super) fn class_of(self, address: u32) -> Option<TypeId> {
        self.map.heap.class_at(self.memory.word(address).filter(|_| address.is_multiple_of(4))?)
    }

    /// Follows whatever lies between a variable or a field and its value. Absent if that is null.
    pub(super) fn locate(self, mut ty: TypeId, place: &Place) -> Result<Option<Located>, Gap> {
        let mut place = place.clone();
        for _ in 0..MOST_HOPS {
            (ty, place) = match self.map[ty].kind {
                TypeKind::Object { .. } | TypeKind::String | TypeKind::Array { .. } | TypeKind::Grid { .. } => {
                    let (address, state) = self.reference(&place)?;
                    return (address != 0).then(|| self.object_at(address, state)).transpose();
                }
                TypeKind::Indirect { target, offset } => match self.reference(&place)? {
                    (0, _) => return Err(Gap::Missing),
                    (address, state) => (target, Place::Memory { address, state }.at(offset)),
                },
                TypeKind::Alias { target, .. } => (target, place),
                _ if matches!(self.map.heap.view_of(ty), Some(ViewKind::Nullable | ViewKind::Captured)) => {
                    self.field(ty, &place, "value")?
                }
                _ => return Ok(Some(Located { ty, place, is_boxed: false })),
            };
        }
        Err(place.unreadable())
    }

    pub(super) fn object_at(self, address: u32, state: State) -> Result<Located, Gap> {
        use TypeKind::{Array, Grid, Object};
        let (ty, object) = (self.class_of(address).ok_or(Gap::Unreadable(address))?, Place::Memory { address, state });
        let is_boxed = !matches!(self.map[ty].kind, Object { .. } | TypeKind::String | Array { .. } | Grid { .. });
        Ok(Located { ty, place: if is_boxed { object.at(BODY) } else { object }, is_boxed })
    }

    /// The type and the place of a field of the library's, whose types differ in the case of such names.
    pub(super) fn field(self, ty: TypeId, place: &Place, name: &str) -> Result<(TypeId, Place), Gap> {
        let field = self.fields(ty).iter().find(|field| field.name.eq_ignore_ascii_case(name)).ok_or(Gap::Missing)?;
        Ok((field.ty, place.at(field.offset)))
    }

    pub(super) fn fields(self, ty: TypeId) -> &'a [Field] {
        match &self.map[ty].kind {
            TypeKind::Struct { fields, .. } | TypeKind::Object { fields } => fields,
            _ => &[],
        }
    }

    pub(super) fn look(self, ty: TypeId, place: &Place, hops: u32) -> Seen {
        let declared = &self.map[ty];
        match &declared.kind {
            _ if hops > MOST_HOPS => Err(place.unreadable()),
            TypeKind::Object { .. } | TypeKind::String | TypeKind::Array { .. } | TypeKind::Grid { .. } => {
                match self.reference(place)? {
                    (0, state) => Ok((Form::Leaf(Kind::Null), state)),
                    (address, state) => self.look_inside(address, state, hops + 1),
                }
            }
            TypeKind::Indirect { target, offset } => match self.reference(place)? {
                // The closure has not been made yet, or the `ref` not assigned.
                (0, _) => Err(Gap::Missing),
                (address, state) => self.look(*target, &Place::Memory { address, state }.at(*offset), hops + 1),
            },
            TypeKind::Pointer { target } => Ok(match self.reference(place)? {
                (0, state) => (Form::Leaf(Kind::Null), state),
                (address, state) if self.map[*target].kind == TypeKind::Void => {
                    (Form::Leaf(Kind::Pointer(address.into())), state)
                }
                (address, state) => {
                    (Form::Tree(Kind::Pointer(address.into()), Items::new(*target, address, 1, state).into()), state)
                }
            }),
            TypeKind::Struct { fields, .. } => {
                let state = place.state(declared.size).or(fields.is_empty().then_some(State::Live));
                self.record(ty, place, state.ok_or(Gap::Missing)?, hops)
            }
            TypeKind::Alias { target, .. } => self.look(*target, place, hops + 1),
            _ => self.scalar(ty, place).map(|(kind, state)| (Form::Leaf(kind), state)),
        }
    }

    fn look_inside(self, address: u32, state: State, hops: u32) -> Seen {
        let (class, object) =
            (self.class_of(address).ok_or(Gap::Unreadable(address))?, Place::Memory { address, state });
        let array = |lengths| Kind::Aggregate(Aggregate::Array { name: self.map[class].name.clone(), lengths });
        let form = match self.map[class].kind {
            TypeKind::Object { .. } => return self.record(class, &object, state, hops),
            TypeKind::String => {
                let (first, length) = (address.saturating_add(CHARACTERS), self.length(&object.at(BODY))?);
                self.require_room(first, length, 2).map_err(|_| Gap::Unreadable(address))?;
                let chunks = vec![(first, length)];
                Form::Tree(self.string(&chunks)?, Branch::Characters { chunks, length, state })
            }
            TypeKind::Array { .. } => {
                let items = self.array(address, state)?;
                Form::Tree(array(vec![items.count]), items.into())
            }
            TypeKind::Grid { element, rank } if rank <= MOST_DIMENSIONS => {
                let word = |index: u32| self.number(&object.at(ITEMS + 4 * index), 4).map(|(word, _)| word as u32);
                let axes = (0..rank).map(|axis| Ok((word(axis)?, word(rank + axis)? as i32)));
                let axes = axes.collect::<Result<Vec<_>, Gap>>()?;
                let count = axes.iter().try_fold(1u32, |count, &(length, _)| count.checked_mul(length));
                let (first, count) = (address.saturating_add(ITEMS + 8 * rank), count.ok_or(Gap::Unreadable(address))?);
                self.require_room(first, count, self.map[element].size).map_err(|_| Gap::Unreadable(address))?;
                let lengths = axes.iter().map(|&(length, _)| length).collect();
                Form::Tree(array(lengths), Items { axes, ..Items::new(element, first, count, state) }.into())
            }
            _ => return self.look(class, &object.at(BODY), hops + 1),
        };
        Ok((form, state))
    }

    fn record(self, ty: TypeId, place: &Place, state: State, hops: u32) -> Seen {
        if let Some(view) = self.map.heap.view_of(ty)
            && let Some(seen) = self.view(view, ty, place, hops)?
        {
            return Ok(seen);
        }
        let kind = Kind::Aggregate(Aggregate::Record { name: self.map[ty].name.clone() });
        Ok((Form::Tree(kind, Branch::Fields { ty, place: place.clone(), count: self.fields(ty).len() }), state))
    }

    /// The items of the array at an address.
    pub(super) fn array(self, address: u32, state: State) -> Result<Items, Gap> {
        let Some(&TypeKind::Array { element }) = self.class_of(address).map(|class| &self.map[class].kind) else {
            return Err(Gap::Unreadable(address));
        };
        let (first, count) = (address.saturating_add(ITEMS), self.length(&Place::Memory { address, state }.at(BODY))?);
        self.require_room(first, count, self.map[element].size).map_err(|_| Gap::Unreadable(address))?;
        Ok(Items::new(element, first, count, state))
    }

    /// An `int` that is not negative.
    pub(super) fn length(self, place: &Place) -> Result<u32, Gap> {
        let (length, _) = self.number(place, 4)?;
        u32::try_from(length as i32).map_err(|_| place.unreadable())
    }
}

fn settle(seen: Seen, state: impl FnOnce() -> Option<State>) -> Option<(Form, State)> {
    match seen {
        Ok(seen) => Some(seen),
        Err(Gap::Missing) => None,
        Err(Gap::Unreadable(address)) => Some((Form::Leaf(Kind::Unreadable { address: address.into() }), state()?)),
    }
}
