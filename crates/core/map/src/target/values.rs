//! Values in a paused machine.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Kind, Language, Machine, Node, Objects, Raw, TargetError};
use crate::{Extent, Guard, Location, TypeId, Variable};

/// Reads values, and presents them by type as a lazy tree.
///
/// Reading and decoding are apart so that a tool can keep what it read, and show it after the machine has dropped it.
pub trait Values {
    /// The language of the program.
    fn language(&self) -> &dyn Language;

    /// Reads `size` units at `location`, for the frame at that index in [`Machine::frames`] and at that frame's
    /// position. A frame that is calling reads as it was when the call began, except in memory that its callee can
    /// reach.
    ///
    /// Gives nothing if the program has nothing there now, as when its stack is too short. It is an error if this kind
    /// of machine has no such location.
    fn read(&self, frame: usize, location: &Location, size: u32) -> Result<Option<Raw>, TargetError>;

    /// Whether a raw value is an integer other than zero. Absent if it is no integer.
    fn is_nonzero(&self, raw: &Raw) -> Option<bool>;

    /// A raw value as an integer, if it is one that fits: a union's tag.
    fn as_integer(&self, raw: &Raw) -> Option<i64>;

    /// Whether two readings are of the same value, wherever each was read.
    fn is_same(&self, a: &Raw, b: &Raw) -> bool;

    /// Presents `parts` as a value of type `ty`. Whatever the parts do not cover, or cover with something that does
    /// not fit its type, has the state `missing` and no kind.
    fn decode(&self, ty: TypeId, parts: &[Part], missing: State) -> Value;

    /// A page of a value's children.
    fn children(&self, node: &Node, page: Range<usize>) -> Vec<(Key, Value)>;

    /// The child with this key. A value may have some that it does not list, such as its length.
    fn child(&self, node: &Node, key: &Key) -> Option<Value>;

    /// What the machine has to show now besides the program's variables, in the order in which to show it.
    fn groups(&self) -> Vec<Group>;

    /// The present value of the group with this [name](Group::name).
    fn group(&self, name: &str) -> Option<Value>;

    /// The capability [`Objects`].
    fn objects(&self) -> Option<&dyn Objects> {
        None
    }
}

/// A part of a machine's own state, which belongs to no frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group {
    /// What an expression calls it, such as `$storage`. It starts with `$`.
    pub name: &'static str,
    /// Its heading, such as `Storage`.
    pub title: &'static str,
}

impl Group {
    /// What an account keeps from one transaction to the next.
    pub const STORAGE: Self = Self { name: "$storage", title: "Storage" };
    /// The message that started a transaction.
    pub const MESSAGE: Self = Self { name: "$message", title: "Incoming message" };
    /// The name of the child of [`Self::MESSAGE`] that is its body.
    pub const MESSAGE_BODY: &'static str = "body";
    /// The operand stack, top first, of a machine that shows one.
    pub const STACK: Self = Self { name: "$stack", title: "VM stack" };
    /// What the called function has returned, by its type. It is there only at the end, and only if the type is known.
    pub const RESULT: Self = Self { name: "$result", title: "Result" };
}

impl Guard {
    /// Whether the guard holds in the machine's innermost frame. Absent if there is no integer to test.
    pub fn holds(&self, machine: &dyn Machine) -> Result<Option<bool>, TargetError> {
        let frame = machine.frames().len().saturating_sub(1);
        let Some(raw) = machine.read(frame, &self.location, 1)? else { return Ok(None) };
        Ok(machine.is_nonzero(&raw).map(|is_nonzero| is_nonzero == self.nonzero))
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
pub struct Part {
    /// Which piece.
    pub extent: Extent,
    /// What was read.
    pub raw: Raw,
    /// [`State::Live`] or [`State::LastSeen`].
    pub state: State,
}

/// How far a value can be known, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// Read from the machine now, or a known constant.
    Live,
    /// Dead now. Read earlier in this activation, and not assigned since.
    LastSeen,
    /// A lazy field that the program has not loaded.
    NotLoaded,
    /// A static field whose class has not started to run its initializers.
    NotInitialized,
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
            Self::NotInitialized => "not-initialized",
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
pub struct Value {
    /// The declared type's name.
    pub ty: String,
    /// For a value made of several parts, the worse state among those that are known; if none is, the `missing` one.
    pub state: State,
    /// What it is. Absent unless the state is known.
    pub kind: Option<Kind>,
    /// The way to its children, if it can have any.
    pub children: Option<Children>,
}

/// The children of a value, which are read only when they are asked for.
#[derive(Clone, Debug)]
pub struct Children {
    /// How many [`Values::children`] lists.
    pub count: usize,
    /// What to ask with.
    pub node: Node,
}

/// What tells a child from its siblings.
#[derive(Clone, Debug)]
pub enum Key {
    /// A field's name, or an item's index in decimal. The indices of several dimensions have commas between them.
    Name(String),
    /// The key of an entry.
    Value(Box<Value>),
    /// What an [`Aggregate::Wrapper`](super::Aggregate::Wrapper) holds.
    Content,
}

impl Value {
    /// A known value without children.
    pub fn scalar(ty: impl Into<String>, kind: Kind, state: State) -> Self {
        Self { ty: ty.into(), state, kind: Some(kind), children: None }
    }

    /// A value of which nothing is known.
    pub fn missing(ty: impl Into<String>, state: State) -> Self {
        Self { ty: ty.into(), state, kind: None, children: None }
    }
}
