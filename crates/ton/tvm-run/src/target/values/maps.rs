//! Dictionaries whose keys and values have types.

use std::ops::Range;

use num_bigint::BigInt;
use stackmark_map::target::State;
use stackmark_map::{TypeId, TypeKind};
use tycho_types::cell::{Cell, CellBuilder, CellFamily, CellSlice, Store};

use super::dictionary::Dictionary;
use super::item::{Children, Item, Node, Viewer};
use super::typed::Shown;
use super::unpack::fixed_bits;
use crate::parse_address;

/// More than the text of any key: a name that was cut could stand for two.
const KEY_ROOM: usize = 1 << 16;

/// How many entries are searched for a key that cannot be made from its text. No account holds more cells.
const SEARCHED: usize = 1 << 16;

#[derive(Clone)]
pub(super) struct TypedMap {
    dictionary: Dictionary,
    key: TypeId,
    value: TypeId,
    state: State,
}

impl TypedMap {
    /// `None` if `root` is not a dictionary with keys of this type's length.
    pub(super) fn open(viewer: Viewer<'_>, root: &Cell, key: TypeId, value: TypeId, state: State) -> Option<Self> {
        let bits = u16::try_from(fixed_bits(viewer.tables, key)?).ok().filter(|bits| *bits <= 1023)?;
        let signed = matches!(viewer.tables.unaliased(key).kind, TypeKind::Integer { signed: true, .. });
        Some(Self { dictionary: Dictionary::open(root, bits, signed, viewer.sizes)?, key, value, state })
    }

    pub(super) fn show(self, viewer: Viewer<'_>, room: usize) -> Shown {
        let len = self.dictionary.len();
        let text = viewer.line(["{", "}"], self.page(viewer, 0..len).map(|(key, item)| (Some(key), item)), len, room);
        Shown { state: self.state, text, children: Some((len, Node(Children::Map(self)))) }
    }

    /// Entries in the order in which Tolk iterates, each named by its key's text.
    pub(super) fn page<'a>(&'a self, viewer: Viewer<'a>, page: Range<usize>) -> impl Iterator<Item = (String, Item)> {
        self.dictionary.page(page, viewer.sizes).map_while(move |(key, value)| {
            Some((self.name(viewer, key.as_full_slice())?, viewer.serialized(self.value, value, self.state)?))
        })
    }

    pub(super) fn get(&self, viewer: Viewer<'_>, name: &str) -> Option<Item> {
        let mut key = CellBuilder::new();
        let value = match viewer.tables.unaliased(self.key).kind {
            TypeKind::Integer { signed, .. } => {
                let number: BigInt = name.parse().ok().filter(|number| signed || *number >= BigInt::ZERO)?;
                key.store_bigint(&number, self.dictionary.key_bits(), signed).ok()?;
                self.dictionary.get(key.as_full_slice())?
            }
            TypeKind::Address { .. } => {
                parse_address(name).ok()?.store_into(&mut key, Cell::empty_context()).ok()?;
                self.dictionary.get(key.as_full_slice())?
            }
            _ => {
                let mut entries = self.dictionary.page(0..SEARCHED, viewer.sizes);
                entries.find(|(key, _)| self.name(viewer, key.as_full_slice()).as_deref() == Some(name))?.1
            }
        };
        viewer.serialized(self.value, value, self.state)
    }

    fn name(&self, viewer: Viewer<'_>, key: CellSlice<'_>) -> Option<String> {
        viewer.value(&viewer.serialized(self.key, key, self.state)?, KEY_ROOM).text
    }
}
