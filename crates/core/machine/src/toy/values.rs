//! Values in a paused machine. A [`Raw`] holds one integer, and a [`Node`] the items of a list.

use std::ops::Range;

use num_bigint::BigInt;
use num_traits::{ToPrimitive, Zero};
use stackmark_map::target::{
    Aggregate, Children, Group, Key, Kind, Language, Node, Part, Raw, State, TargetError, Value, Values,
};
use stackmark_map::{Location, TypeId};

use super::language::ToyLanguage;
use super::machine::ToyMachine;

impl Values for ToyMachine {
    fn language(&self) -> &dyn Language {
        &ToyLanguage
    }

    fn read(&self, frame: usize, location: &Location, size: u32) -> Result<Option<Raw>, TargetError> {
        let stack = self.stacks.get(frame).map_or(&[][..], Vec::as_slice);
        // A slot that is empty now gives nothing. A place that this machine never has is an error.
        let entry = match (location, size) {
            (&Location::Stack(slot), 1) => stack.get(slot as usize),
            (&Location::StackTop(depth), 1) => stack.iter().rev().nth(depth as usize),
            _ => return Err(format!("the toy machine has no value of size {size} at {location:?}").into()),
        };
        Ok(entry.cloned().map(Raw::new))
    }

    fn is_nonzero(&self, raw: &Raw) -> Option<bool> {
        Some(!raw.get::<BigInt>()?.is_zero())
    }

    fn as_integer(&self, raw: &Raw) -> Option<i64> {
        raw.get::<BigInt>()?.to_i64()
    }

    fn is_same(&self, a: &Raw, b: &Raw) -> bool {
        a.get::<BigInt>() == b.get::<BigInt>()
    }

    fn decode(&self, ty: TypeId, parts: &[Part], missing: State) -> Value {
        let name = &self.program.map[ty].name;
        if let [part] = parts
            && let Some(integer) = part.raw.get::<BigInt>()
        {
            return Value::scalar(name, Kind::integer(integer.clone()), part.state);
        }
        Value::missing(name, missing)
    }

    fn children(&self, node: &Node, page: Range<usize>) -> Vec<(Key, Value)> {
        let child = |index| Some((Key::Name(format!("{index}")), item(node, index)?));
        page.map_while(child).collect()
    }

    fn child(&self, node: &Node, key: &Key) -> Option<Value> {
        let Key::Name(index) = key else { return None };
        item(node, index.parse().ok()?)
    }

    fn groups(&self) -> Vec<Group> {
        vec![Group::STACK]
    }

    fn group(&self, name: &str) -> Option<Value> {
        if name != Group::STACK.name {
            return None;
        }
        let mut items = self.stacks.last().cloned().unwrap_or_default();
        items.reverse();
        let children = Some(Children { count: items.len(), node: Node::new(items) });
        Some(Value { ty: "stack".into(), state: State::Live, kind: Some(Kind::Aggregate(Aggregate::List)), children })
    }
}

fn item(node: &Node, index: usize) -> Option<Value> {
    let integer = node.get::<Vec<BigInt>>()?.get(index)?;
    Some(Value::scalar("int", Kind::integer(integer.clone()), State::Live))
}
