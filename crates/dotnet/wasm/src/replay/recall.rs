//! Reading a paused run's locals and [notes](super::notes), by the frames of its machine.

use stackmark_map::{Location, MarkId, Point};

use super::Replay;
use super::interpreter::stamp;
use super::notes::{PieceId, Source, source_after};

/// A piece's value, from when it was last in the machine.
pub(crate) struct Recalled {
    pub bits: u64,
    /// How many collections had started by then.
    pub collections: u32,
}

impl Replay {
    /// A local of the call that runs in a frame. It holds anything unless the map says that a variable is in it.
    #[inline]
    pub fn local(&self, frame: usize, index: u32) -> Option<u64> {
        self.local_of(self.state.stack.call_in(frame)?, index)
    }

    /// The function that runs in a frame, and the stack pointer that it was called with.
    pub fn stack_pointer(&self, frame: usize) -> Option<(stackmark_map::UnitId, u32)> {
        let stack = &self.state.stack;
        let call = stack.calls[stack.call_in(frame)?];
        let note = self.program.running(call.unit).notes.stack_pointer?;
        Some((call.unit, stack.slots[(call.base + note) as usize] as u32))
    }

    /// The last value of a piece that has no location at `point`, which is where the frame is.
    pub fn recall(&self, frame: usize, mut point: Point, piece: PieceId) -> Option<Recalled> {
        let (stack, map) = (&self.state.stack, self.program.module.map());
        let mut index = stack.call_in(frame)?;
        loop {
            let code = self.program.running(stack.calls[index].unit);
            if let Some(slot) = code.notes.of_piece(map, point, piece)
                && let Some(collections) = (self.note(index, point.step, slot + 1) as u32).checked_sub(1)
            {
                return Some(Recalled { bits: self.note(index, point.step, slot), collections });
            }
            // A funclet goes on from where its method called it.
            let caller = stack.calls[index.checked_sub(1)?];
            if caller.frames != stack.calls[index].frames || code.notes.assigned_in_funclets.contains(&piece.0) {
                return None;
            }
            index -= 1;
            point = Point::last(self.program.running(caller.unit).position(caller.at));
            match map[piece.0].pieces[piece.1].location_at(point) {
                Some(&Location::Local(local)) => {
                    let collections = map.heap.collections.and_then(|address| self.word(address)).unwrap_or(0);
                    return Some(Recalled { bits: self.local_of(index, local)?, collections });
                }
                Some(_) => return None,
                None => {}
            }
        }
    }

    /// The statement, entry or exit that came last in the call of a mark that is next to be passed. Absent if it is sure
    /// to have been on another line.
    #[inline]
    pub fn statement_before(&self, mark: MarkId) -> Option<MarkId> {
        let calls = &self.state.stack.calls;
        let code = self.program.running(calls.last()?.unit);
        let slot = code.notes.of_statement_before(mark)?;
        let step = mark.index().checked_sub(self.marks().start)?;
        (self.note(calls.len() - 1, step as u32, slot) as u32).checked_sub(1).map(MarkId)
    }

    pub fn word(&self, address: u32) -> Option<u32> {
        Some(u32::from_le_bytes(*self.memory().get(address as usize..)?.first_chunk()?))
    }

    #[inline]
    fn local_of(&self, call: usize, index: u32) -> Option<u64> {
        let call = self.state.stack.calls[call];
        (index < self.program.running(call.unit).locals).then(|| self.state.stack.slots[(call.base + index) as usize])
    }

    /// A note of a call, with `step` of the marks of its op behind.
    fn note(&self, call: usize, step: u32, slot: u32) -> u64 {
        let stack = &self.state.stack;
        let (own, is_innermost) = (stack.calls[call], call + 1 == stack.calls.len());
        // An op's moves are made when it runs. A caller's op is running, and the innermost call's is yet to.
        let moves = match self.program.running(own.unit).marked_at(own.at) {
            Some(marked) if is_innermost => marked.moves_before(step),
            _ => &[],
        };
        match source_after(moves, slot) {
            Source::Slot(from) => stack.slots[(own.base + from) as usize],
            Source::Constant(bits) => bits,
            Source::Stamp(address) => stamp(self.word(address)),
        }
    }
}
