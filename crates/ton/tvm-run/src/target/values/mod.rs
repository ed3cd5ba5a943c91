//! Stack entries, cells and registers as values of the source language.

mod dictionary;
mod groups;
mod item;
mod line;
mod maps;
mod messages;
mod typed;
mod unpack;
mod untyped;

use std::ops::Range;
use std::sync::LazyLock;

use num_bigint::BigInt;
use num_traits::Zero;
use stackmark_map::target::{Group, Part, State, Value, Values};
use stackmark_map::{Constant, Location, Producer, Tables, Target, TypeId};
use tycho_types::cell::Cell;

pub use item::Node;
use item::{Item, Viewer};

use super::TvmMachine;
use super::machine::Entries;
use crate::{Entry, Invocation};

/// About how long a value's line may get, in bytes.
const ROOM: usize = 240;

/// What a machine keeps only to show values.
pub(super) struct Viewing {
    /// The program drops it from the stack, so it is kept from the start.
    pub message: Option<Cell>,
    sizes: dictionary::Sizes,
}

impl Viewing {
    pub(super) fn new(invocation: &Invocation) -> Self {
        Self { message: groups::incoming_message(invocation), sizes: Default::default() }
    }
}

impl Values for TvmMachine {
    type Raw = Entries;
    type Node = Node;

    #[inline(always)]
    fn read(&self, frame: usize, location: &Location, size: u32) -> Option<Entries> {
        match location {
            Location::Constant(Constant::Null) if size == 1 => Some([Entry::null()].into()),
            Location::Constant(Constant::Integer(decimal)) if size == 1 => {
                Some([Entry::integer(decimal.parse::<BigInt>().ok()?)].into())
            }
            _ => self.entries_at(frame, location, size as usize),
        }
    }

    fn is_nonzero(&self, raw: &Entries) -> Option<bool> {
        let [entry] = raw.as_slice() else { return None };
        Some(!entry.as_integer()?.is_zero())
    }

    fn as_integer(&self, raw: &Entries) -> Option<i64> {
        let [entry] = raw.as_slice() else { return None };
        entry.as_integer()?.try_into().ok()
    }

    fn is_same(&self, a: &Entries, b: &Entries) -> bool {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_same(b))
    }

    fn decode(&self, ty: TypeId, parts: &[Part<Entries>], missing: State) -> Value<Node> {
        let viewer = self.viewer();
        let Some(size) = viewer.tables.types.get(ty.index()).map(|ty| ty.size) else {
            return Value { ty: String::new(), state: missing, text: None, children: None };
        };
        let mut slots = vec![None; size as usize];
        for Part { extent, raw, state } in parts.iter().filter(|part| part.raw.len() == part.extent.size as usize) {
            for (slot, entry) in slots.iter_mut().skip(extent.offset as usize).zip(raw) {
                *slot = Some((entry.clone(), *state));
            }
        }
        viewer.value(&Item::Typed { ty, slots, missing }, ROOM)
    }

    fn children(&self, node: &Node, page: Range<usize>) -> Vec<(String, Value<Node>)> {
        self.viewer().children(node, page)
    }

    fn child(&self, node: &Node, name: &str) -> Option<Value<Node>> {
        self.viewer().child(node, name)
    }

    fn groups(&self) -> Vec<Group> {
        groups::all(self)
    }

    fn group(&self, name: &str) -> Option<Value<Node>> {
        groups::value(self, name)
    }
}

impl TvmMachine {
    fn viewer(&self) -> Viewer<'_> {
        static UNMAPPED: LazyLock<Tables> =
            LazyLock::new(|| Tables::new(Target::Tvm, String::new(), Producer::new("", "", "")));
        Viewer { tables: self.program.map().map_or(&UNMAPPED, |map| map), sizes: &self.viewing.sizes }
    }
}
