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

use stackmark_map::target::{Part, State, Value};
use stackmark_map::{SourceMap, TypeId};

pub use self::collections::Node;
use self::form::Form;
use self::place::Place;
pub use self::place::Raw;

/// About how long a value's one line gets.
const LINE: usize = 120;
/// How many levels of children are on that line.
const LEVELS: u32 = 2;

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
    pub fn decode(self, ty: TypeId, parts: &[Part<Raw>], missing: State) -> Value<Node> {
        self.value(ty, &Place::Parts { parts: parts.into(), offset: 0, missing })
    }

    /// The object at an address, if there is one.
    pub fn object(self, address: u32) -> Option<Value<Node>> {
        let ty = self.class_of(address)?;
        Some(self.present(ty, self.instance(address, State::Live, 0), State::OptimizedOut))
    }

    /// An exception's type and message.
    pub fn describe_exception(self, address: u32) -> Option<String> {
        let exception = self.object(address)?;
        let message = exception.children.and_then(|(_, node)| self.child(&node, "_message")?.text);
        Some(match message.as_deref().and_then(|text| text.strip_prefix('"')) {
            Some(message) => format!("{}: {}", exception.ty, message.strip_suffix('"').unwrap_or(message)),
            None => exception.ty,
        })
    }

    pub fn children(self, node: &Node, page: Range<usize>) -> Vec<(String, Value<Node>)> {
        self.members(node, page).into_iter().map(|it| (self.name(&it.name, 0), self.value(it.ty, &it.place))).collect()
    }

    /// Besides its children, a collection has a `Count`, and an array, a span or a string a `Length`.
    pub fn child(self, node: &Node, name: &str) -> Option<Value<Node>> {
        if let Some((count, state)) = node.size_called(name) {
            return Some(Value { ty: "int".into(), state, text: Some(count.to_string()), children: None });
        }
        self.member(node, name).map(|member| self.value(member.ty, &member.place))
    }

    fn value(self, ty: TypeId, place: &Place) -> Value<Node> {
        self.present(ty, self.form(ty, place, 0), place.missing())
    }

    fn present(self, ty: TypeId, form: Option<(Form, State)>, missing: State) -> Value<Node> {
        let ty = self.map[ty].name.clone();
        let Some((form, state)) = form else { return Value { ty, state: missing, text: None, children: None } };
        let mut text = String::new();
        self.write(&mut text, &form, 0);
        let children = match form {
            Form::Leaf(_) => None,
            Form::Text(_, node) => Some((0, node)),
            Form::Tree(_, node) => Some((node.count(), node)),
        };
        Value { ty, state, text: Some(text), children }
    }

    fn write(self, line: &mut String, form: &Form, level: u32) {
        let (heading, node) = match form {
            Form::Leaf(text) => return line.push_str(text),
            Form::Text(text, _) => return line.push_str(&self.quoted(text, level == 0)),
            Form::Tree(heading, node) => (heading, node),
        };
        line.push_str(heading);
        if node.count() == 0 || level >= LEVELS {
            return line.push_str(if node.count() == 0 { " {}" } else { " {…}" });
        }
        line.push_str(" { ");
        // Each takes at least three characters.
        let members = self.members(node, 0..LINE.saturating_sub(line.len()) / 3);
        let mut written = 0;
        for member in &members {
            if line.len() >= LINE {
                break;
            }
            if member.name.is_shown() {
                line.push_str(&self.name(&member.name, level + 1));
                line.push_str(": ");
            }
            self.write_at(line, member.ty, &member.place, level + 1);
            written += 1;
            line.push_str(if written < node.count() { ", " } else { "" });
        }
        line.push_str(if written < node.count() { "… }" } else { " }" });
    }

    fn write_at(self, line: &mut String, ty: TypeId, place: &Place, level: u32) {
        match self.form(ty, place, 0) {
            Some((form, _)) => self.write(line, &form, level),
            None => line.push_str(&format!("<{}>", place.missing().name())),
        }
    }

    fn name(self, name: &collections::Name<'_>, level: u32) -> String {
        match name {
            collections::Name::Field(name) => (*name).to_owned(),
            collections::Name::Index(index) => index.clone(),
            collections::Name::Key(ty, place) => {
                let mut text = String::new();
                self.write_at(&mut text, *ty, place, level);
                text
            }
        }
    }
}
