//! Stack entries, cells and registers as values of the source language.

mod dictionary;
mod difference;
mod envelope;
mod folding;
mod groups;
mod item;
mod maps;
mod messages;
mod pack;
mod result;
mod stored;
mod typed;
mod unpack;
mod untyped;
mod written;

use std::ops::Range;
use std::sync::LazyLock;

use num_bigint::BigInt;
use num_traits::Zero;
use stackmark_map::target::{Group, Key, Language, Node, Part, Raw, State, TargetError, Value, Values};
use stackmark_map::{Constant, Location, SourceMap, TypeId};
use tycho_types::cell::{Cell, CellBuilder};

pub(crate) use envelope::{Envelope, Header};
pub(crate) use groups::incoming_message;
use item::{Item, Viewer};
pub(crate) use messages::Direction;
use result::Uncut;
pub(crate) use stored::{storage_changes, stored_body};
pub(crate) use unpack::structs_with_opcode;
pub use written::{parse_typed, parse_typed_cell};

use super::language::Dialect;
use super::{Program, TvmMachine};
use crate::{Entry, Invocation};

/// About how long a value's line may get, in bytes.
pub(super) const ROOM: usize = 240;

/// What a machine keeps only to show values.
pub(super) struct Viewing {
    /// The program drops it from the stack, so it is kept from the start.
    pub message: Option<Cell>,
    /// The type of the called function's result.
    returns: Option<TypeId>,
    dialect: Dialect,
    sizes: dictionary::Sizes,
}

impl Viewing {
    pub(super) fn new(invocation: &Invocation, program: &Program) -> Self {
        let dialect = Dialect::of(program.map().map(|map| &**map));
        let returns = program.map().and_then(|map| result::type_of(invocation, map));
        Self { message: groups::incoming_message(invocation), returns, dialect, sizes: dictionary::Sizes::default() }
    }
}

/// What a location holds. Nearly always that is one entry, which a [`Raw`] keeps without allocating.
pub(super) fn raw_of(entries: Vec<Entry>) -> Raw {
    <[Entry; 1]>::try_from(entries).map_or_else(Raw::new, |[entry]| Raw::new(entry))
}

fn entries_in(raw: &Raw) -> &[Entry] {
    match raw.get::<Entry>() {
        Some(entry) => std::slice::from_ref(entry),
        None => raw.get::<Vec<Entry>>().map_or(&[], Vec::as_slice),
    }
}

/// Absent if it does not take one entry.
fn constant_entry(constant: &Constant) -> Option<Entry> {
    match constant {
        Constant::Null => Some(Entry::null()),
        Constant::Integer(decimal) => decimal.parse::<BigInt>().ok().map(Entry::integer),
        Constant::Bits(bits) => {
            let mut cell = CellBuilder::new();
            bits.chars().try_for_each(|bit| cell.store_bit(bit.to_digit(2)? == 1).ok())?;
            cell.build().ok().map(Entry::slice)
        }
        Constant::Bytes(_) | Constant::Text(_) => None,
    }
}

impl Values for TvmMachine {
    fn language(&self) -> &dyn Language {
        &self.viewing.dialect
    }

    fn read(&self, frame: usize, location: &Location, size: u32) -> Result<Option<Raw>, TargetError> {
        match location {
            Location::Stack(_) | Location::StackTop(_) | Location::Global(_) | Location::Context(_) => {
                Ok(self.entries_at(frame, location, size as usize))
            }
            Location::Constant(constant)
                if size == 1
                    && let Some(entry) = constant_entry(constant) =>
            {
                Ok(Some(Raw::new(entry)))
            }
            _ => Err(format!("TVM has no {size} entries at {location:?}").into()),
        }
    }

    fn is_nonzero(&self, raw: &Raw) -> Option<bool> {
        Some(!raw.get::<Entry>()?.as_integer()?.is_zero())
    }

    fn as_integer(&self, raw: &Raw) -> Option<i64> {
        raw.get::<Entry>()?.as_integer()?.try_into().ok()
    }

    fn is_same(&self, a: &Raw, b: &Raw) -> bool {
        let (a, b) = (entries_in(a), entries_in(b));
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_same(b))
    }

    fn decode(&self, ty: TypeId, parts: &[Part], missing: State) -> Value {
        let viewer = self.viewer();
        let Some(size) = viewer.tables.types.get(ty.index()).map(|ty| ty.size) else {
            return Value::missing("", missing);
        };
        let mut slots = vec![None; size as usize];
        for Part { extent, raw, state } in parts {
            let entries = entries_in(raw);
            if entries.len() == extent.size as usize {
                for (slot, entry) in slots.iter_mut().skip(extent.offset as usize).zip(entries) {
                    *slot = Some((entry.clone(), *state));
                }
            }
        }
        viewer.value(&Item::Typed { ty, slots, missing })
    }

    fn children(&self, node: &Node, page: Range<usize>) -> Vec<(Key, Value)> {
        if let Some(branch) = node.get().and_then(|Uncut(node)| node.get()) {
            let children = result::viewer(self).children(branch, page);
            return children.into_iter().map(|(key, child)| (key, result::keep_uncut(child))).collect();
        }
        node.get().map_or_else(Vec::new, |branch| self.viewer().children(branch, page))
    }

    fn child(&self, node: &Node, key: &Key) -> Option<Value> {
        match node.get() {
            Some(Uncut(node)) => result::viewer(self).child(node.get()?, key).map(result::keep_uncut),
            None => self.viewer().child(node.get()?, key),
        }
    }

    fn groups(&self) -> Vec<Group> {
        groups::all(self)
    }

    fn group(&self, name: &str) -> Option<Value> {
        groups::value(self, name)
    }
}

impl TvmMachine {
    fn viewer(&self) -> Viewer<'_> {
        static UNMAPPED: LazyLock<SourceMap> = LazyLock::new(SourceMap::blank);
        let map: &SourceMap = self.program.map().map_or(&UNMAPPED, |map| map);
        Viewer { tables: map, sizes: &self.viewing.sizes, room: ROOM, folds: false }
    }
}
