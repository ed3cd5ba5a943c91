//! Messages and storage as values, without a machine.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use stackmark_map::target::{
    Group, Key, Language, Node, Part, Raw, State, StorageChange, Stored, TargetError, Value, Values,
};
use stackmark_map::{Location, SourceMap, TypeId};
use tycho_types::cell::Cell;

use super::ROOM;
use super::dictionary::Sizes;
use super::difference::{Changes, Difference};
use super::envelope::Envelope;
use super::groups::typed_storage;
use super::item::{Item, Viewer};
use super::messages::{Direction, typed_body, untyped_body};
use crate::target::language::Dialect;

/// Reads values by the types of one map, and folds large cells.
struct Reader {
    map: Arc<SourceMap>,
    dialect: Dialect,
    sizes: Sizes,
}

/// The body of a message, unless it is empty. It is read by the first map that has its type, each of which is that of
/// the contract for which the message goes that way.
pub(crate) fn stored_body(message: &Envelope<'_>, maps: &[(&Arc<SourceMap>, Direction)]) -> Option<Stored> {
    if message.body.is_empty() {
        return None;
    }
    let typed = maps.iter().find_map(|&(map, direction)| Some((typed_body(map, message, direction)?, map)));
    let (item, reader) = match typed {
        Some((item, map)) => (item, Reader::new(Some(map))),
        None => (untyped_body(message)?, Reader::new(None)),
    };
    Some(Stored { value: reader.viewer().value(&item), reader })
}

/// The first parts in which two forms of a contract's storage differ, and whether there are more. An account without a
/// contract has no storage.
pub(crate) fn storage_changes(
    map: Option<&Arc<SourceMap>>,
    before: Option<&Cell>,
    after: Option<&Cell>,
) -> (Vec<StorageChange>, bool) {
    if before == after {
        return (Vec::new(), false);
    }
    let reader = Reader::new(map);
    let mut changes = Changes::new(reader.viewer());
    let typed = |cell: Option<&Cell>| match cell {
        Some(cell) => typed_storage(&reader.map, cell).map(Some),
        None => Some(None),
    };
    match typed(before).zip(typed(after)) {
        Some((before, after)) => changes.compare_storage(before.as_ref(), after.as_ref()),
        None => changes.compare_raw(before, after),
    }
    let has_more = changes.has_more;
    let change = |Difference { path, before, after }| StorageChange { path, before, after, reader: reader.clone() };
    (changes.found.into_iter().map(change).collect(), has_more)
}

impl Reader {
    fn new(map: Option<&Arc<SourceMap>>) -> Rc<Self> {
        let dialect = Dialect::of(map.map(|map| &**map));
        let map = map.cloned().unwrap_or_else(|| SourceMap::blank().into());
        Rc::new(Self { map, dialect, sizes: Sizes::default() })
    }

    fn viewer(&self) -> Viewer<'_> {
        Viewer { tables: &self.map, sizes: &self.sizes, room: ROOM, folds: true }
    }
}

/// There is no machine, so no location holds anything, and only children can be read.
impl Values for Reader {
    fn language(&self) -> &dyn Language {
        &self.dialect
    }

    fn read(&self, _: usize, _: &Location, _: u32) -> Result<Option<Raw>, TargetError> {
        Ok(None)
    }

    fn is_nonzero(&self, _: &Raw) -> Option<bool> {
        None
    }

    fn as_integer(&self, _: &Raw) -> Option<i64> {
        None
    }

    fn is_same(&self, _: &Raw, _: &Raw) -> bool {
        false
    }

    fn decode(&self, ty: TypeId, _: &[Part], missing: State) -> Value {
        self.viewer().value(&Item::Typed { ty, slots: Vec::new(), missing })
    }

    fn children(&self, node: &Node, page: Range<usize>) -> Vec<(Key, Value)> {
        node.get().map_or_else(Vec::new, |branch| self.viewer().children(branch, page))
    }

    fn child(&self, node: &Node, key: &Key) -> Option<Value> {
        self.viewer().child(node.get()?, key)
    }

    fn groups(&self) -> Vec<Group> {
        Vec::new()
    }

    fn group(&self, _: &str) -> Option<Value> {
        None
    }
}
