//! The layout of a method's frame: the header, the slots, then the spills of the root and of each funclet.

use std::cmp::Reverse;

use stackmark_r2r::GcSlot;

use crate::ir::{Access, Body, List, Op, Program, SlotId, Start};

pub const HEADER_SIZE: u32 = 8;
pub const ALIGNMENT: u32 = 16;
/// A funclet's own frame, a transition frame, and the marker below allocated stack.
pub const SMALL_FRAME: u32 = 16;
pub const SPILL_SIZE: u32 = 4;

pub struct Frame {
    /// `None` for a slot that nothing mentions.
    pub slots: List<SlotId, Option<u32>>,
    pub gc_slots: Vec<GcSlot>,
    /// The offsets of the 8-byte words that the prolog clears, ascending.
    pub cleared: Vec<u32>,
    end: u32,
}

impl Frame {
    pub fn new(program: &Program, body: &Body) -> Self {
        let mut used: List<SlotId, bool> = body.slots.iter().map(|slot| slot.kept).collect();
        for instruction in body.blocks.iter().flat_map(|block| &block.instructions) {
            if let Op::SlotAddress(slot) = instruction.op {
                used[slot] = true;
            }
        }
        let named = body.variables.iter().filter_map(|variable| variable.slot);
        named.chain(body.clauses.iter().map(|clause| clause.slot)).for_each(|slot| used[slot] = true);

        // What is cleared lies together, and descending alignment leaves no holes.
        let mut order: Vec<_> = body.slots.ids().filter(|&slot| used[slot]).collect();
        order.sort_by_key(|&id| {
            let (slot, shape) = (&body.slots[id], &program.shapes[body.slots[id].shape]);
            let traced = shape.holds_references();
            (!(slot.start == Start::Zero || slot.start == Start::Undefined && traced), Reverse(shape.align))
        });

        let slots = vec![None; body.slots.len()].into();
        let mut frame = Self { slots, gc_slots: Vec::new(), cleared: Vec::new(), end: HEADER_SIZE };
        for id in order {
            let (slot, shape) = (&body.slots[id], &program.shapes[body.slots[id].shape]);
            let start = frame.end.next_multiple_of(shape.align.max(1));
            (frame.slots[id], frame.end) = (Some(start), start + shape.size);
            if slot.start == Start::Zero {
                frame.cleared.extend((start & !7..frame.end).step_by(8));
            }
            for &(offset, access) in shape.fields.iter().filter(|field| field.1.ty().is_traced()) {
                frame.trace(start + offset, access == Access::ByRef);
                frame.cleared.extend((slot.start == Start::Undefined).then_some((start + offset) & !7));
            }
        }
        frame.cleared.dedup();
        frame
    }

    pub fn offset(&self, slot: SlotId) -> u32 {
        self.slots[slot].expect("a slot that is mentioned has a place")
    }

    fn trace(&mut self, offset: u32, interior: bool) {
        self.gc_slots.push(GcSlot { interior, ..GcSlot::in_frame(offset as i32) });
    }

    /// Makes room for the spills of one function, in whole words, and gives the offset of the first.
    pub fn add_spills(&mut self, interior: impl Iterator<Item = bool>) -> u32 {
        let start = self.end.next_multiple_of(8);
        self.end = start;
        for interior in interior {
            self.trace(self.end, interior);
            self.end += SPILL_SIZE;
        }
        start
    }

    /// A method that neither calls nor keeps anything has no frame.
    pub fn size(&self, calls: bool) -> u32 {
        if calls || self.end > HEADER_SIZE { self.end.next_multiple_of(ALIGNMENT) } else { 0 }
    }
}
