//! The machine's own state, apart from any variable.

use stackmark_map::Tables;
use stackmark_map::target::State::Live;
use stackmark_map::target::{Children, Group, Node, Value};
use tycho_types::cell::Cell;

use super::item::{Branch, Item, RAW_CELL, listed, numbered, sequence};
use super::messages::{Direction, actions, message, one_of};
use super::result;
use super::unpack::contents;
use crate::{Entry, Invocation, TvmMachine};

const STORAGE: Group = Group::STORAGE;
const MESSAGE: Group = Group::MESSAGE;
const ACTIONS: Group = Group { name: "$actions", title: "Out-actions" };

/// The message that an invocation receives, if it starts as a transaction does: with two amounts, the message, its
/// body, and the id of the method for internal or external messages.
pub(crate) fn incoming_message(invocation: &Invocation) -> Option<Cell> {
    let [balance, value, message, body, method] = invocation.stack.as_slice() else { return None };
    let method = i8::try_from(method.as_integer()?).ok()?;
    balance.as_integer().and(value.as_integer()).and(body.as_slice())?;
    message.as_cell().filter(|_| matches!(method, 0 | -1)).cloned()
}

/// A contract's storage, if it is exactly one of the types that the contract has for it.
pub(super) fn typed_storage(tables: &Tables, cell: &Cell) -> Option<Item> {
    one_of(tables, tables.interface.storage.iter().copied(), contents(cell)?)
}

pub(super) fn all(machine: &TvmMachine) -> Vec<Group> {
    let has = |group: &Group| match *group {
        MESSAGE => machine.viewing.message.is_some(),
        Group::RESULT => result::item(machine).is_some(),
        _ => true,
    };
    [Group::RESULT, STORAGE, MESSAGE, ACTIONS, Group::STACK].into_iter().filter(has).collect()
}

pub(super) fn value(machine: &TvmMachine, name: &str) -> Option<Value> {
    let viewer = machine.viewer();
    let tables = viewer.tables;
    let register = |number| machine.register(number)?.as_cell().cloned();
    // A front end lists a group's children in its place, so one of them must show the data.
    let raw = |cell| {
        let whole = Item::Untyped(Entry::cell(cell), Live);
        Item::Ready(Value { children: listed(vec![(RAW_CELL.into(), whole.clone())]), ..viewer.value(&whole) })
    };
    let item = match all(machine).into_iter().find(|group| group.name == name)? {
        STORAGE => {
            let cell = register(4)?;
            typed_storage(tables, &cell).unwrap_or_else(|| raw(cell))
        }
        MESSAGE => {
            let cell = machine.viewing.message.clone()?;
            message(tables, &cell, Direction::In).unwrap_or_else(|| raw(cell))
        }
        ACTIONS => {
            let cell = register(5)?;
            match actions(tables, &cell) {
                Some(actions) => return Some(sequence("actions", numbered(actions), Live)),
                None => raw(cell),
            }
        }
        Group::RESULT => return result::value(machine),
        _ => {
            let stack = machine.shared_stack();
            let count = stack.depth();
            let children = (count > 0).then(|| Children { count, node: Node::new(Branch::Stack(stack)) });
            return Some(Value { children, ..sequence("stack", Vec::new(), Live) });
        }
    };
    Some(viewer.value(&item))
}
