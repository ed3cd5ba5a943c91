//! The structs and objects of the library, as what they stand for.

use std::collections::HashSet;

use stackmark_map::target::{Aggregate, Kind, State};
use stackmark_map::{TypeId, TypeKind, ViewKind};

use super::Viewer;
use super::collections::{Branch, Items, MOST_VISITED, Order};
use super::form::{BODY, CHARACTERS, Form, Located, Seen};
use super::place::{Gap, Place};

/// What the library's wrappers call the collection that they wrap.
const WRAPPED: [&str; 7] = ["array", "list", "items", "_items", "m_dictionary", "_set", "_collection"];
/// The top bit of a `Memory`'s index says whether its array is pinned.
const INDEX_MASK: u128 = 0x7FFF_FFFF;

impl Viewer<'_> {
    /// Absent if this value is better shown by its fields.
    pub(super) fn view(
        self,
        view: ViewKind,
        ty: TypeId,
        place: &Place,
        hops: u32,
    ) -> Result<Option<(Form, State)>, Gap> {
        // Types of one kind differ in what they call their fields.
        let field = |names: &[&str]| names.iter().find_map(|name| self.field(ty, place, name).ok()).ok_or(Gap::Missing);
        let length = |names: &[&str]| self.length(&field(names)?.1);
        let array = |names: &[&str], count: u32| {
            let (address, state) = self.reference(&field(names)?.1)?;
            let items = if address == 0 { Items::new(ty, 0, 0, state) } else { self.array(address, state)? };
            let capacity = Some(items.count).filter(|&capacity| count <= capacity).ok_or(place.unreadable())?;
            Ok((Items { count, ..items }, capacity))
        };
        let state = || place.state(self.map[ty].size).ok_or(Gap::Missing);
        let branch: Branch = match view {
            ViewKind::List => array(&["_items", "_nodes", "_elements"], length(&["_size", "_count"])?)?.0.into(),
            ViewKind::Stack => Items { order: Order::Backwards, ..array(&["_array"], length(&["_size"])?)?.0 }.into(),
            ViewKind::Queue => {
                let (items, capacity) = array(&["_array"], length(&["_size"])?)?;
                Items { order: Order::Ring { head: length(&["_head"])?, capacity }, ..items }.into()
            }
            ViewKind::Dictionary | ViewKind::Set => {
                let (entries, _) = array(&["_entries"], length(&["_count"])?)?;
                let count = entries.count.checked_sub(length(&["_freeCount"])?).ok_or(place.unreadable())?;
                Branch::Table { entries, count, is_set: view == ViewKind::Set }
            }
            ViewKind::Span => {
                let (reference, start) = field(&["_reference"])?;
                let TypeKind::Indirect { target, .. } = self.map[reference].kind else { return Err(Gap::Missing) };
                let ((address, state), (count, other)) =
                    (self.reference(&start)?, self.number(&field(&["_length"])?.1, 4)?);
                self.require_room(address, count as u32, self.map[target].size)?;
                Items::new(target, address, count as u32, state.max(other)).into()
            }
            ViewKind::Segment => {
                let (address, _) = self.reference(&field(&["_object", "_array"])?.1)?;
                let start = (self.number(&field(&["_index", "_offset"])?.1, 4)?.0 & INDEX_MASK) as u32;
                let Some(whole) = self.items_of(ty, address, state()?)? else { return Ok(None) };
                let count = length(&["_length", "_count"])?;
                (start + count <= whole.count).then_some(()).ok_or(place.unreadable())?;
                Items { address: whole.address + start * self.map[whole.element].size, count, ..whole }.into()
            }
            ViewKind::Wrapper => {
                let (inner, wrapped) = field(&WRAPPED)?;
                match self.look(inner, &wrapped, hops + 1)? {
                    (
                        Form::Tree(Kind::Aggregate(Aggregate::Collection { .. } | Aggregate::Array { .. }), branch),
                        _,
                    ) => branch,
                    _ => return Ok(None),
                }
            }
            ViewKind::Walked(view) => {
                let collection = Located { ty, place: place.clone(), is_boxed: false };
                let Some(count) = self.count(view, &collection)? else { return Ok(None) };
                Branch::Walked { view, collection, count, state: state()? }
            }
            ViewKind::Nullable => {
                let (has_value, state) = self.number(&field(&["hasValue"])?.1, 1)?;
                let (inner, value) = field(&["value"])?;
                return match has_value {
                    0 => Ok(Some((Form::Leaf(Kind::Null), state))),
                    _ => self.look(inner, &value, hops + 1).map(|(form, inner)| Some((form, inner.max(state)))),
                };
            }
            ViewKind::Captured => {
                let (inner, value) = field(&["value"])?;
                return self.look(inner, &value, hops + 1).map(Some);
            }
            ViewKind::StringBuilder => return self.string_builder(ty, place).map(Some),
            _ => return Ok(self.scalar_view(view, ty, place)?.map(Form::Leaf).zip(Some(state()?))),
        };
        let (_, state) = branch.size_called("Count").ok_or(Gap::Missing)?;
        Ok(Some((
            Form::Tree(Kind::Aggregate(Aggregate::Collection { name: self.map[ty].name.clone() }), branch),
            state,
        )))
    }

    /// All of what a segment of type `ty` is a stretch of. Absent unless that is an array, a string or nothing.
    fn items_of(self, ty: TypeId, address: u32, state: State) -> Result<Option<Items>, Gap> {
        if address == 0 {
            return Ok(Some(Items::new(ty, 0, 0, state)));
        }
        let object = self.object_at(address, state)?;
        match self.map[object.ty].kind {
            TypeKind::Array { .. } => self.array(address, state).map(Some),
            TypeKind::String => {
                let (first, length) = (address.saturating_add(CHARACTERS), self.length(&object.place.at(BODY))?);
                self.require_room(first, length, 2)?;
                let character = self.map.types.iter().position(|ty| ty.kind == TypeKind::Char && ty.size == 2);
                Ok(character.map(|element| Items::new(TypeId::from_index(element), first, length, state)))
            }
            _ => Ok(None),
        }
    }

    /// It is its last chunk, which leads to the one before.
    fn string_builder(self, ty: TypeId, last: &Place) -> Seen {
        let (mut chunks, mut chunk, mut total) = (Vec::new(), last.clone(), 0u32);
        let mut seen = HashSet::new();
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
                    let text = self.string(&chunks)?;
                    return Ok((Form::Tree(text, Branch::Characters { chunks, length: total, state }), state));
                }
                (address, state) if seen.insert(address) => Place::Memory { address, state },
                _ => break,
            };
        }
        Err(last.unreadable())
    }
}
