//! The numbers by which a client refers to frames and values while the debugger stands still.
//!
//! Numbers are not used again after a move, so a late request gets an error and never another frame's values.

use std::collections::HashMap;

use stackmark_map::target::Children;
use stackmark_tools::StackFrame;

use crate::protocol::ChildKind;
use crate::refusal::Refusal;

/// The protocol's numbers must fit in 31 bits. They start over long before.
const LAST_FIRST: usize = 1 << 30;

pub(super) enum Handle {
    /// Absent for the frame that stands in where no function is running.
    Frame(Option<StackFrame>),
    Locals(StackFrame),
    /// With the frame that they are seen from.
    Globals(Option<StackFrame>),
    /// A group with nothing in it.
    Nothing,
    Children(Parent),
}

pub(super) struct Parent {
    pub children: Children,
    pub kind: ChildKind,
    pub path: ValuePath,
    /// An expression for each child that the client has been told of, by its name.
    pub listed: HashMap<String, String>,
}

/// How to get a value again.
pub(super) struct ValuePath {
    pub expression: String,
    /// The frame to evaluate it in. Absent for one that starts among the globals.
    pub frame: Option<StackFrame>,
    /// Whether it starts at a global whose name is also a local's. A client would evaluate it in the local's frame, and
    /// get another value.
    pub is_shadowed: bool,
}

impl ValuePath {
    pub fn new(expression: String, frame: Option<StackFrame>) -> Self {
        Self { expression, frame, is_shadowed: false }
    }
}

#[derive(Default)]
pub(super) struct Handles {
    /// How many went before.
    spent: usize,
    live: Vec<Handle>,
}

impl Handles {
    pub fn add(&mut self, handle: Handle) -> usize {
        self.live.push(handle);
        self.spent + self.live.len()
    }

    pub fn get(&self, number: usize) -> Option<&Handle> {
        self.live.get(number.checked_sub(self.spent + 1)?)
    }

    pub fn get_mut(&mut self, number: usize) -> Option<&mut Handle> {
        self.live.get_mut(number.checked_sub(self.spent + 1)?)
    }

    pub fn frame(&self, number: usize) -> Result<Option<StackFrame>, Refusal> {
        match self.get(number) {
            Some(Handle::Frame(frame)) => Ok(*frame),
            _ => Err(Refusal::Stale("frame", number.to_string())),
        }
    }

    pub fn expire(&mut self) {
        self.spent = (self.spent + self.live.len()) % LAST_FIRST;
        self.live.clear();
    }
}
