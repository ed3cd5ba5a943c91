//! What a called function has returned, by its type.

use stackmark_map::target::{Children, Machine, Node, State, Value};
use stackmark_map::{SourceMap, TypeId};

use super::item::{Item, Viewer};
use crate::{Entry, Invocation, TvmMachine};

/// The children of a result. Unlike a variable, it is printed once and may be passed on, so its data is not cut short.
pub(super) struct Uncut(pub Node);

/// The type that the function returns whose id is on top of the invocation's stack.
pub(super) fn type_of(invocation: &Invocation, map: &SourceMap) -> Option<TypeId> {
    let id = i64::try_from(invocation.stack.last()?.as_integer()?).ok()?;
    map.functions.iter().find(|function| function.method_id == Some(id))?.returns
}

/// Absent until the call has succeeded, and if it left anything but a value of its type, such as mutated parameters.
pub(super) fn item(machine: &TvmMachine) -> Option<Item> {
    let (ty, outcome) = (machine.viewing.returns?, machine.outcome()?);
    let size = machine.viewer().tables[ty].size as usize;
    (size > 0 && outcome.results.len() == size).then(|| Item::whole(ty, machine.stack(), State::Live))
}

pub(super) fn value(machine: &TvmMachine) -> Option<Value> {
    Some(keep_uncut(viewer(machine).value(&item(machine)?)))
}

pub(super) fn viewer(machine: &TvmMachine) -> Viewer<'_> {
    Viewer { room: Entry::LONGEST_TEXT, ..machine.viewer() }
}

pub(super) fn keep_uncut(value: Value) -> Value {
    let children = value.children.map(|Children { count, node }| Children { count, node: Node::new(Uncut(node)) });
    Value { children, ..value }
}
