//! Values in a paused machine.

use std::ops::Range;

use serde::Serialize;

use crate::{Extent, Guard, Location, TypeId, Variable};

/// Reads values, and presents them by type as a lazy tree.
///
/// Reading and decoding are apart so that a tool can keep what it read, and show it after the machine has dropped it.
pub trait Values {
    /// The contents of a location.
    type Raw: Clone;
    /// What it takes to list a value's children later.
    type Node;

    /// Reads `size` units at `location`, for the frame at that index in [`Machine::frames`](super::Machine::frames)
    /// and at that frame's position. A frame that is calling reads as it was when the call began. Gives nothing if the
    /// location cannot be read.
    fn read(&self, frame: usize, location: &Location, size: u32) -> Option<Self::Raw>;

    /// Whether a raw value is an integer other than zero. Absent if it is no integer.
    fn is_nonzero(&self, raw: &Self::Raw) -> Option<bool>;

    /// A raw value as an integer, if it is one that fits: a union's tag.
    fn as_integer(&self, raw: &Self::Raw) -> Option<i64>;

    /// Whether two readings are of the same value, wherever each was read.
    fn is_same(&self, a: &Self::Raw, b: &Self::Raw) -> bool;

    /// Presents `parts` as a value of type `ty`. Whatever the parts do not cover, or cover with something that does
    /// not fit its type, has the state `missing` and no text.
    fn decode(&self, ty: TypeId, parts: &[Part<Self::Raw>], missing: State) -> Value<Self::Node>;

    /// A page of a value's children, with their names: fields, indices in decimal, or the texts of a map's keys.
    fn children(&self, node: &Self::Node, page: Range<usize>) -> Vec<(String, Value<Self::Node>)>;

    /// The child that [`Self::children`] gives this name.
    fn child(&self, node: &Self::Node, name: &str) -> Option<Value<Self::Node>> {
        const PAGE: usize = 256;
        let pages = (0..).step_by(PAGE).map(|start| self.children(node, start..start + PAGE));
        let mut children = pages.take_while(|page| !page.is_empty()).flatten();
        children.find(|(own, _)| own == name).map(|(_, value)| value)
    }

    /// What the machine has to show besides the program's variables, in the order in which to show it.
    fn groups(&self) -> Vec<Group> {
        Vec::new()
    }

    /// The present value of the group with this [name](Group::name).
    fn group(&self, _name: &str) -> Option<Value<Self::Node>> {
        None
    }
}

/// A part of a machine's own state, which belongs to no frame: on TVM the stack, the storage, the incoming message
/// and the out-actions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group {
    /// What an expression calls it, such as `$storage`. It starts with `$`.
    pub name: &'static str,
    /// Its heading, such as `Storage`.
    pub title: &'static str,
}

impl Guard {
    /// Whether the guard holds in the machine's innermost frame. It does not if its value cannot be read.
    pub fn holds(&self, machine: &(impl super::Machine + Values)) -> bool {
        let raw = machine.frames().len().checked_sub(1).and_then(|frame| machine.read(frame, &self.location, 1));
        raw.and_then(|raw| machine.is_nonzero(&raw)) == Some(self.nonzero)
    }
}

impl Variable {
    /// The state of the parts of it that are not known.
    pub fn missing_state(&self) -> State {
        if self.lazy { State::NotLoaded } else { State::OptimizedOut }
    }
}

/// What was read of one piece of a value.
#[derive(Clone, Debug)]
pub struct Part<Raw> {
    /// Which piece.
    pub extent: Extent,
    /// What was read.
    pub raw: Raw,
    /// [`State::Live`] or [`State::LastSeen`].
    pub state: State,
}

/// How far a value can be known, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// Read from the machine now, or a known constant.
    Live,
    /// Dead now. Read earlier in this activation, and not assigned since.
    LastSeen,
    /// A lazy field that the program has not loaded.
    NotLoaded,
    /// Not known.
    OptimizedOut,
}

impl State {
    /// The state's name in all output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Live => "live",
            Self::LastSeen => "last-seen",
            Self::NotLoaded => "not-loaded",
            Self::OptimizedOut => "optimized-out",
        }
    }

    /// Whether there is a value to show.
    pub fn is_known(self) -> bool {
        self <= Self::LastSeen
    }
}

/// A node of a value's tree.
#[derive(Clone, Debug)]
pub struct Value<Node> {
    /// The declared type's name.
    pub ty: String,
    /// For a value made of several parts, the worse state among those that are known; if none is, the `missing` one.
    pub state: State,
    /// The value on one line, of bounded length: `5`, `true`, `Point { x: 1, y: <not-loaded> }`. Integers and coins
    /// are plain decimals. A pointer starts with `0x`, and may differ between builds. Absent unless the state is known.
    pub text: Option<String>,
    /// How many children it has, and the way to them.
    pub children: Option<(usize, Node)>,
}

impl<Node> Value<Node> {
    /// Its text with its state, unless that is `live`: `5`, `5 (last-seen)` or `<optimized-out>`.
    pub fn text_with_state(&self) -> String {
        match (&self.text, self.state) {
            (Some(text), State::Live) => text.clone(),
            (Some(text), state) => format!("{text} ({})", state.name()),
            (None, state) => format!("<{}>", state.name()),
        }
    }
}
