//! The bytes of one function as they are written, and what is noted about positions in them.
//!
//! A mark is passed exactly when the instruction at its position runs. Opcodes that only shape control flow run
//! differently in different engines, so a `nop` stands between a mark and one of those.

use wasm_encoder::{BlockType, Catch, InstructionSink};

use super::ranges::Event;
use super::{Moment, PlacedMark, Stretch, numeric};
use crate::ir::{BlockId, Compare, Instruction, Op};

/// The only exception tag.
pub const TAG: u32 = 0;

/// An instruction that the next one may be merged with.
#[derive(Clone, Copy)]
enum Tail {
    Set(u32),
    Compare(Compare, bool),
}

#[derive(Default)]
pub struct Code {
    pub bytes: Vec<u8>,
    pub marks: Vec<PlacedMark>,
    pub stretches: Vec<(u32, Stretch)>,
    pub events: Vec<(Moment, Event)>,
    /// Whether anything is bound, so that events are of use.
    pub tracks: bool,
    /// How many blocks, loops and the like are open.
    pub depth: u32,
    /// Whether the validator knows that control does not get here.
    pub dead: bool,
    /// The last instruction and where it starts.
    tail: Option<(usize, Tail)>,
}

impl Code {
    pub fn op(&mut self) -> InstructionSink<'_> {
        self.tail = None;
        InstructionSink::new(&mut self.bytes)
    }

    pub fn offset(&self) -> u32 {
        self.bytes.len() as u32
    }

    pub fn moment(&self) -> Moment {
        Moment { offset: self.offset(), marks: self.marks.len() as u32 }
    }

    pub fn note(&mut self, event: Event) {
        if self.tracks {
            self.events.push((self.moment(), event));
        }
    }

    pub fn stretch(&mut self, stretch: Stretch) {
        let offset = self.offset();
        self.stretches.pop_if(|last| last.0 == offset);
        if self.stretches.last().is_none_or(|last| last.1 != stretch) {
            self.stretches.push((offset, stretch));
        }
    }

    pub fn mark(&mut self, block: BlockId, step: &Instruction, ordinal: u32) {
        let arm = if let Op::Arm(arm) = step.op { Some(arm) } else { None };
        let (origin, stack_empty) = (step.origin, step.op == Op::Mark);
        self.tail = None;
        self.marks.push(PlacedMark { offset: self.offset(), block, ordinal, origin, arm, stack_empty });
    }

    pub fn get(&mut self, local: u32) {
        match self.tail {
            Some((start, Tail::Set(set))) if set == local => {
                self.bytes.truncate(start);
                self.op().local_tee(local);
            }
            _ => _ = self.op().local_get(local),
        }
    }

    pub fn set(&mut self, local: u32) {
        let start = self.bytes.len();
        self.op().local_set(local);
        self.tail = Some((start, Tail::Set(local)));
    }

    pub fn compare_integers(&mut self, compare: Compare, wide: bool) {
        let start = self.bytes.len();
        numeric::compare_integers(&mut self.op(), compare, wide);
        self.tail = Some((start, Tail::Compare(compare, wide)));
    }

    /// Turns the condition on top of the stack around.
    pub fn negate(&mut self) {
        match self.tail {
            Some((start, Tail::Compare(compare, wide))) => {
                self.bytes.truncate(start);
                self.compare_integers(compare.opposite(), wide);
            }
            _ => _ = self.op().i32_eqz(),
        }
    }

    fn structure(&mut self) -> InstructionSink<'_> {
        if self.marks.last().is_some_and(|mark| mark.offset == self.offset()) {
            self.op().nop();
        }
        self.dead = false;
        self.op()
    }

    /// These four give the depth that a branch to the new label names in [`Code::relative`].
    pub fn open_block(&mut self, ty: BlockType) -> u32 {
        self.structure().block(ty);
        self.opened()
    }

    pub fn open_loop(&mut self) -> u32 {
        self.structure().loop_(BlockType::Empty);
        self.opened()
    }

    pub fn open_if(&mut self) -> u32 {
        self.op().if_(BlockType::Empty);
        self.opened()
    }

    pub fn open_try(&mut self, landing: u32) -> u32 {
        let label = self.relative(landing);
        self.structure().try_table(BlockType::Empty, [Catch::OneRef { tag: TAG, label }]);
        self.opened()
    }

    fn opened(&mut self) -> u32 {
        self.depth += 1;
        self.depth
    }

    pub fn relative(&self, label: u32) -> u32 {
        self.depth - label
    }

    pub fn close(&mut self) {
        self.structure().end();
        self.depth -= 1;
    }
}
