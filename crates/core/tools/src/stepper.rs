//! Walking forwards through an execution, for tools that never go back.

use stackmark_map::target::{Machine, TargetError};
use stackmark_map::{MarkId, SourceMap};

use crate::cursor::Cursor;
pub use crate::cursor::{NamedValue, StackFrame};

/// A machine with its map. It stands on a mark, or on an instruction with all of that position's marks behind.
pub struct Stepper<'m> {
    map: &'m SourceMap,
    cursor: Cursor<'m>,
}

impl<'m> Stepper<'m> {
    /// Starts before the machine's next step. Values from before then are not remembered.
    pub fn new(map: &'m SourceMap, machine: impl Into<Box<dyn Machine + 'm>>) -> Self {
        Self { map, cursor: Cursor::new(map, machine.into()) }
    }

    /// The map.
    pub fn map(&self) -> &'m SourceMap {
        self.map
    }

    /// The machine.
    pub fn machine(&self) -> &dyn Machine {
        self.cursor.machine()
    }

    /// Moves to the next mark that is passed. Gives none once the execution is over.
    pub fn next_mark(&mut self) -> Result<Option<MarkId>, TargetError> {
        self.next_mark_until(u64::MAX)
    }

    /// As [`Self::next_mark`], but gives none on reaching the instruction that has `steps` steps behind it.
    pub fn next_mark_until(&mut self, steps: u64) -> Result<Option<MarkId>, TargetError> {
        self.cursor.advance(self.map, steps, |_, _| {})
    }

    /// How many calls are in progress beneath the innermost one.
    pub fn depth(&self) -> usize {
        self.cursor.depth(self.map)
    }

    /// The calls in progress, innermost first.
    pub fn frames(&self) -> impl Iterator<Item = StackFrame> {
        self.cursor.frames(self.map)
    }

    /// A frame's parameters and locals, in order of declaration.
    pub fn variables(&self, frame: &StackFrame) -> Result<Vec<NamedValue<'m>>, TargetError> {
        self.cursor.variables(self.map, frame)
    }

    /// The program's globals.
    pub fn globals(&self) -> Result<Vec<NamedValue<'m>>, TargetError> {
        self.cursor.globals(self.map)
    }
}
