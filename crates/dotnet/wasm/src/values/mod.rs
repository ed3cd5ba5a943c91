//! C# values as a lazy tree.
//!
//! Nothing in guest memory is trusted. Every address and length is checked before it is used, every walk has a bound,
//! and what fails a check is shown as unreadable, which is neither null nor missing.

mod collections;
mod form;
mod getters;
mod place;
mod scalars;
#[cfg(test)]
mod tests;
mod views;
mod walks;

use std::ops::Range;

use stackmark_map::target::{
    BinaryOperator, Children, Integer, Key, Kind, Language, Node, Operand, Part, Raised, State, Value,
};
use stackmark_map::{SourceMap, TypeId, TypeKind, ViewKind};

use self::collections::{Branch, Member, Name};
use self::form::{Form, Located};
pub(crate) use self::getters::Receiver;
pub(crate) use self::place::Bytes;
use self::place::Place;
use crate::Aside;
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

/// A value that has children or a class: the contents of a `Node`.
pub(crate) struct Parent {
    branch: Branch,
    /// Where it is, by the type that it has at run time.
    located: Located,
    setting: Setting,
}

/// What a value hands down to its children.
#[derive(Clone, Default)]
struct Setting {
    /// The declared type that names the items of the tuples in it.
    tuple_names: Option<TypeId>,
    /// For the result of a getter, the call whose memory it is in.
    aside: Option<Aside>,
}

impl<'a> Viewer<'a> {
    pub fn decode(self, ty: TypeId, parts: &[Part], missing: State) -> Value {
        self.value(ty, &Place::Parts { parts: parts.into(), offset: 0, missing }, &Setting::default())
    }

    /// The object at an address, if there is one.
    pub fn object(self, address: u32) -> Option<Value> {
        let located = self.object_at(address, State::Live).ok()?;
        let form = self.instance(address, State::Live, 0);
        Some(self.present(located.ty, form, State::OptimizedOut, Some(located), Setting::default()))
    }

    /// The exception at an address.
    pub fn exception(self, address: u32) -> Option<Raised> {
        let Value { ty, children, .. } = self.object(address)?;
        let message = children.and_then(|fields| self.child(fields.node.get()?, &Key::Name("_message".into()))?.kind);
        Some(Raised { ty, message: if let Some(Kind::String(text)) = message { Some(text) } else { None } })
    }

    pub fn children(self, parent: &Parent, page: Range<usize>) -> Vec<(Key, Value)> {
        let setting = &parent.setting;
        let mut children = Vec::new();
        for (index, Member { name, ty, place }) in (page.start..).zip(self.members(&parent.branch, page)) {
            let key = match name {
                Name::Field(name) => {
                    let given = self.tuple_names(parent).get(index).filter(|given| !given.is_empty());
                    Key::Name(given.map_or(name, String::as_str).to_owned())
                }
                Name::Index(index) => Key::Name(index),
                Name::Key(ty, place) => Key::Value(self.value(ty, &place, setting).into()),
            };
            children.push((key, self.value(ty, &place, setting)));
        }
        children
    }

    /// Besides its children, a collection has a `Count`, an array, a span or a string a `Length`, and a string its
    /// characters. A tuple's item has its own name as well as `ItemN`.
    pub fn child(self, parent: &Parent, key: &Key) -> Option<Value> {
        let Parent { branch, setting, .. } = parent;
        let member = match key {
            Key::Name(name) if let Some((count, state)) = branch.size_called(name) => {
                let count = Kind::Integer(Integer { value: count.into(), ty: Some(INT) });
                return Some(Value::scalar("int", count, state));
            }
            Key::Name(index) if let Branch::Characters { chunks, state, .. } = branch => {
                return Some(Value::scalar("char", self.character(chunks, index.parse().ok()?)?, *state));
            }
            Key::Name(name) => match self.tuple_names(parent).iter().position(|given| given == name) {
                Some(index) => self.members(branch, index..index + 1).pop()?,
                None => self.member(branch, name)?,
            },
            Key::Value(wanted) => {
                self.entry(branch, |ty, key| are_equal(self.value(ty, key, setting).kind, wanted.kind.clone()))?
            }
            Key::Content => return None,
        };
        Some(self.value(member.ty, &member.place, setting))
    }

    /// A field by its place in the layout.
    pub fn field_at(self, parent: &Parent, index: usize) -> Option<Value> {
        let field = self.fields(parent.located.ty).get(index)?;
        Some(self.value(field.ty, &parent.located.place.at(field.offset), &parent.setting))
    }

    /// Empty unless it is a tuple whose declaration names its items.
    fn tuple_names(self, parent: &Parent) -> &'a [String] {
        let names = parent.setting.tuple_names.and_then(|alias| self.map.heap.names_in(alias, parent.located.ty));
        names.unwrap_or_default()
    }

    /// The alias that gives a variable or a field of this type its tuples' names.
    fn alias_of(self, ty: TypeId) -> Option<TypeId> {
        let held = |&ty: &TypeId| match &self.map[ty].kind {
            TypeKind::Indirect { target, .. } => Some(*target),
            TypeKind::Struct { fields, .. } if self.map.heap.view_of(ty) == Some(ViewKind::Captured) => {
                Some(fields.first()?.ty)
            }
            _ => None,
        };
        let mut layers = std::iter::successors(Some(ty), held).take(form::MOST_HOPS as usize);
        layers.find(|&ty| matches!(self.map[ty].kind, TypeKind::Alias { .. }))
    }

    fn value(self, ty: TypeId, place: &Place, outer: &Setting) -> Value {
        let form = self.form(ty, place, 0);
        let is_plain =
            matches!(self.map[ty].kind, TypeKind::Integer { .. } | TypeKind::Float | TypeKind::Char | TypeKind::Bool);
        if is_plain {
            return self.present(ty, form, place.missing(), None, Setting::default());
        }
        // Names reach only as far as the declared types have tuples in them, and so not into an `object`.
        let inherited = outer.tuple_names.filter(|_| self.map[ty].name.contains('('));
        let setting = Setting { tuple_names: self.alias_of(ty).or(inherited), aside: outer.aside.clone() };
        self.present(ty, form, place.missing(), self.locate(ty, place).ok().flatten(), setting)
    }

    fn present(
        self,
        ty: TypeId,
        form: Option<(Form, State)>,
        missing: State,
        located: Option<Located>,
        setting: Setting,
    ) -> Value {
        let ty = self.map[ty].name.clone();
        let (kind, branch, state) = match form {
            None => return Value::missing(ty, missing),
            Some((Form::Leaf(kind @ (Kind::Null | Kind::Unreadable { .. })), state)) => (kind, None, state),
            // Only its node can tell what type a scalar in a box has.
            Some((Form::Leaf(kind), state)) => {
                (kind, located.as_ref().filter(|it| it.is_boxed).map(|_| Branch::Nothing), state)
            }
            Some((Form::Tree(kind, branch), state)) => (kind, Some(branch), state),
        };
        let children = branch.zip(located).map(|(branch, located)| Children {
            count: branch.count(),
            node: Node::new(Parent { branch, located, setting }),
        });
        Value { ty, state, kind: Some(kind), children }
    }
}

impl Parent {
    pub fn of(value: &Value) -> Option<&Self> {
        value.children.as_ref()?.node.get()
    }

    /// Its address, if it is an object or an array of the machine's own.
    pub fn object_address(&self, map: &SourceMap) -> Option<u32> {
        use TypeKind::{Array, Grid, Object};
        let is_object = matches!(map[self.located.ty].kind, Object { .. } | Array { .. } | Grid { .. });
        match self.located.place {
            Place::Memory { address, .. } if is_object && self.setting.aside.is_none() => Some(address),
            _ => None,
        }
    }

    /// If it has come from a getter, that call. A viewer for its children must see memory as that left it.
    pub fn aside(&self) -> Option<&Aside> {
        self.setting.aside.as_ref()
    }

    /// The type that it has at run time.
    pub fn ty(&self) -> TypeId {
        self.located.ty
    }
}

/// Whether `==` says so.
fn are_equal(left: Option<Kind>, right: Option<Kind>) -> bool {
    let (Some(left), Some(right)) = (left, right) else { return false };
    let [left, right] = [left, right].map(|kind| Operand { kind, is_constant: false });
    CSharp.binary(BinaryOperator::Equal, &left, &right) == Ok(Kind::Boolean(true))
}
