//! Dictionaries whose keys and values have types.

use std::ops::Range;

use num_bigint::BigInt;
use stackmark_map::target::{BinaryOperator, Children, Key, Kind, Language, Node, Operand, State, Value};
use stackmark_map::{TypeId, TypeKind};
use tycho_types::cell::{Cell, CellBuilder, CellFamily, CellSlice, Store};

use super::dictionary::{Dictionary, Unequal};
use super::item::{Branch, Item, Viewer};
use super::unpack::fixed_bits;
use crate::parse_address;
use crate::target::language::Dialect;

/// How many entries are searched for a key that we cannot serialize. No account holds more cells.
const SEARCHED: usize = 1 << 16;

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

    pub(super) fn into_children(self) -> Children {
        Children { count: self.dictionary.len(), node: Node::new(Branch::Map(self)) }
    }

    /// Entries in the order in which Tolk iterates.
    pub(super) fn page(&self, viewer: Viewer<'_>, page: Range<usize>) -> Vec<(Key, Value)> {
        let entry = |(key, value): (CellBuilder, CellSlice<'_>)| {
            let value = viewer.value(&viewer.serialized(self.value, value, self.state)?);
            Some((Key::Value(self.key(viewer, key.as_full_slice())?.into()), value))
        };
        self.dictionary.page(page, viewer.sizes).map_while(entry).collect()
    }

    pub(super) fn get(&self, viewer: Viewer<'_>, wanted: &Kind) -> Option<Item> {
        let value = match (&viewer.tables.unaliased(self.key).kind, wanted) {
            (&TypeKind::Integer { signed, .. }, Kind::Integer(number)) => {
                if !signed && number.value < BigInt::ZERO {
                    return None;
                }
                let mut key = CellBuilder::new();
                key.store_bigint(&number.value, self.dictionary.key_bits(), signed).ok()?;
                self.dictionary.get(key.as_full_slice())?
            }
            (TypeKind::Address { .. }, Kind::Address(address)) => self.at_address(address)?,
            (TypeKind::Address { .. }, Kind::String(text)) => self.at_address(&text.to_string_lossy())?,
            (TypeKind::Integer { .. } | TypeKind::Address { .. }, _) => return None,
            _ => self.search(viewer, wanted)?,
        };
        viewer.serialized(self.value, value, self.state)
    }

    /// The first `most` keys whose values differ between two maps of one type, with each value. An empty map is absent.
    pub(super) fn differences(
        viewer: Viewer<'_>,
        before: Option<&Self>,
        after: Option<&Self>,
        most: usize,
    ) -> Vec<(Value, Option<Item>, Option<Item>)> {
        let Some(map) = before.or(after) else { return Vec::new() };
        let dictionaries = [before, after].map(|side| side.map(|map| &map.dictionary));
        let mut found = Vec::new();
        for Unequal { key, values } in Dictionary::differences(dictionaries, most) {
            let [old, new] = values.map(|value| viewer.serialized(map.value, value?, map.state));
            found.extend(map.key(viewer, key.as_full_slice()).map(|key| (key, old, new)));
        }
        found
    }

    fn at_address(&self, address: &str) -> Option<CellSlice<'_>> {
        let mut key = CellBuilder::new();
        parse_address(address).ok()?.store_into(&mut key, Cell::empty_context()).ok()?;
        self.dictionary.get(key.as_full_slice())
    }

    /// The value of the first key that `==` finds equal.
    fn search(&self, viewer: Viewer<'_>, wanted: &Kind) -> Option<CellSlice<'_>> {
        let wanted = Operand { kind: wanted.clone(), is_constant: false };
        for (key, value) in self.dictionary.page(0..SEARCHED, viewer.sizes) {
            let key = Operand { kind: self.key(viewer, key.as_full_slice())?.kind?, is_constant: false };
            if Dialect::Tolk.binary(BinaryOperator::Equal, &key, &wanted) == Ok(Kind::Boolean(true)) {
                return Some(value);
            }
        }
        None
    }

    fn key(&self, viewer: Viewer<'_>, key: CellSlice<'_>) -> Option<Value> {
        Some(viewer.value(&viewer.serialized(self.key, key, self.state)?))
    }
}
