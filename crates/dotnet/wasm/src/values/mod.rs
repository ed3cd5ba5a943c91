//! C# values as a lazy tree.
//!
//! Nothing in guest memory is trusted. Every address and length is checked before it is used, every walk has a bound,
//! and what fails a check is shown as unreadable, which is neither null nor missing.

mod collections;
mod form;
mod place;
mod scalars;
#[cfg(test)]
mod tests;

use std::ops::Range;

use stackmark_map::target::{
    BinaryOperator, Children, Integer, Key, Kind, Language, Node, Operand, Part, Raised, State, Value,
};
use stackmark_map::{SourceMap, TypeId};

use self::collections::{Branch, Member, Name};
use self::form::Form;
pub(crate) use self::place::Bytes;
use self::place::Place;
use crate::language::{CSharp, INT};

/// A guest's memory.
pub(crate) trait Memory {
    /// Gives nothing unless all of the bytes are in memory.
    fn load(&self, address: u32, bytes: &mut [u8]) -> Option<()>;

    fn word(&self, address: u32) -> Option<u32> {
        let mut bytes = [0; 4];
        self.load(address, &mut bytes).map(|()| u32::from_le_bytes(bytes))
    }
}

/// Shows values as they are at one moment.
#[derive(Clone, Copy)]
pub(crate) struct Viewer<'a> {
    pub map: &'a SourceMap,
    pub memory: &'a dyn Memory,
    /// How many collections have started.
    pub collections: Option<u32>,
    /// Nothing before this address is ever collected.
    pub statics_end: u32,
}

impl Viewer<'_> {
    pub fn decode(self, ty: TypeId, parts: &[Part], missing: State) -> Value {
        self.value(ty, &Place::Parts { parts: parts.into(), offset: 0, missing })
    }

    /// The object at an address, if there is one.
    pub fn object(self, address: u32) -> Option<Value> {
        let ty = self.class_of(address)?;
        Some(self.present(ty, self.instance(address, State::Live, 0), State::OptimizedOut))
    }

    /// The exception at an address.
    pub fn exception(self, address: u32) -> Option<Raised> {
        let Value { ty, children, .. } = self.object(address)?;
        let message = children.and_then(|fields| self.child(fields.node.get()?, &Key::Name("_message".into()))?.kind);
        Some(Raised { ty, message: if let Some(Kind::String(text)) = message { Some(text) } else { None } })
    }

    pub fn children(self, branch: &Branch, page: Range<usize>) -> Vec<(Key, Value)> {
        let child = |Member { name, ty, place }| {
            let key = match name {
                Name::Field(name) => Key::Name(name.to_owned()),
                Name::Index(index) => Key::Name(index),
                Name::Key(ty, place) => Key::Value(self.value(ty, &place).into()),
            };
            (key, self.value(ty, &place))
        };
        self.members(branch, page).into_iter().map(child).collect()
    }

    /// Besides its children, a collection has a `Count`, and an array, a span or a string a `Length`.
    pub fn child(self, branch: &Branch, key: &Key) -> Option<Value> {
        let member = match key {
            Key::Name(name) if let Some((count, state)) = branch.size_called(name) => {
                return Some(Value::scalar(
                    "int",
                    Kind::Integer(Integer { value: count.into(), ty: Some(INT) }),
                    state,
                ));
            }
            Key::Name(name) => self.member(branch, name)?,
            Key::Value(wanted) => {
                self.entry(branch, |ty, key| are_equal(self.value(ty, key).kind, wanted.kind.clone()))?
            }
            Key::Content => return None,
        };
        Some(self.value(member.ty, &member.place))
    }

    fn value(self, ty: TypeId, place: &Place) -> Value {
        self.present(ty, self.form(ty, place, 0), place.missing())
    }

    fn present(self, ty: TypeId, form: Option<(Form, State)>, missing: State) -> Value {
        let ty = self.map[ty].name.clone();
        let (kind, children, state) = match form {
            None => return Value::missing(ty, missing),
            Some((Form::Leaf(kind), state)) => (kind, None, state),
            Some((Form::Tree(kind, branch), state)) => {
                (kind, Some(Children { count: branch.count(), node: Node::new(branch) }), state)
            }
        };
        Value { ty, state, kind: Some(kind), children }
    }
}

/// Whether `==` says so.
fn are_equal(left: Option<Kind>, right: Option<Kind>) -> bool {
    let (Some(left), Some(right)) = (left, right) else { return false };
    let [left, right] = [left, right].map(|kind| Operand { kind, is_constant: false });
    CSharp.binary(BinaryOperator::Equal, &left, &right) == Ok(Kind::Boolean(true))
}
