//! The call stack, kept beside a machine that has none.
//!
//! A frame starts when the position becomes an entry of the map. It ends when a continuation that was made below it
//! is entered (see [`super::resume`]), or when it jumps to an entry and leaves its own return continuation in place.

use std::rc::Rc;

use stackmark_machine::Snapshot;
use stackmark_map::target::{ActivationId, Event, Frame};
use stackmark_map::{Position, ScopeId};
use tycho_vm::{RcStackValue, VmState};

use super::program::Program;
use super::resume::{Resumption, Resumptions};
use crate::{Step, StepKind};

#[derive(Default)]
pub(super) struct CallStack {
    frames: Vec<Frame>,
    /// One for each frame.
    records: Vec<Record>,
    /// Whether the innermost frame has called a continuation value, and no mark of its own has come since. The body
    /// of `CONT:<{ f CALLDICT }>` lies in the function that made it, but is not where that function is.
    away: bool,
    /// How many frames there were at each `RUNVM` in progress.
    under_children: Vec<usize>,
    started: u64,
    resumptions: Resumptions,
}

#[derive(Clone)]
struct Record {
    function: ScopeId,
    /// The top of the stack before the frame's latest call, and where that was. The callee consumes arguments, and
    /// `CALLXARGS` hides the rest.
    at_call: Option<(Position, Rc<[RcStackValue]>)>,
}

impl Record {
    fn is_same(&self, other: &Self) -> bool {
        let call = |record: &Self| record.at_call.as_ref().map(|(at, entries)| (*at, Rc::as_ptr(entries).addr()));
        self.function == other.function && call(self) == call(other)
    }
}

/// A [`CallStack`] as it once was.
pub(super) struct SavedCalls {
    frames: Snapshot<Frame>,
    records: Snapshot<Record>,
    away: bool,
    under_children: Vec<usize>,
    started: u64,
}

/// EXECUTE, JMPX, their forms with argument counts, and CALLCC.
fn enters_value(opcode: u32) -> bool {
    matches!(opcode >> 8, 0xd800..=0xdb1f | 0xdb34..=0xdb38 | 0xdb3a..=0xdb3b)
}

/// The above, CALLREF and JMPREF, CALLDICT and JMPDICT, and the jumps into a dictionary.
fn may_call(opcode: u32) -> bool {
    enters_value(opcode) || matches!(opcode >> 8, 0xdb3c..=0xdb3e | 0xf000..=0xf17f | 0xf4a0..=0xf4a3 | 0xf4bc..=0xf4bf)
}

/// TRY, TRYARGS, `c2 POP` and `c2 POPSAVE`.
fn sets_handler(opcode: u32) -> bool {
    matches!(opcode >> 8, 0xf2ff..=0xf3ff | 0xed52 | 0xed92)
}

impl CallStack {
    pub(super) fn frames(&self) -> &[Frame] {
        &self.frames
    }

    /// It shares the frames that have not changed with an `earlier` one.
    pub(super) fn save(&self, earlier: Option<&SavedCalls>) -> SavedCalls {
        let settled = earlier.map_or(0, |earlier| earlier.frames.settled_calls(&self.frames, |frame| frame.activation));
        SavedCalls {
            frames: Snapshot::of(&self.frames, earlier.map(|earlier| &earlier.frames), settled, Frame::eq),
            records: Snapshot::of(&self.records, earlier.map(|earlier| &earlier.records), settled, Record::is_same),
            away: self.away,
            under_children: self.under_children.clone(),
            started: self.started,
        }
    }

    pub(super) fn restore(&mut self, saved: &SavedCalls) {
        let settled = saved.frames.settled_calls(&self.frames, |frame| frame.activation);
        saved.frames.restore(&mut self.frames, settled, Frame::eq);
        saved.records.restore(&mut self.records, settled, Record::is_same);
        self.under_children.clone_from(&saved.under_children);
        (self.away, self.started) = (saved.away, saved.started);
    }

    /// The top of the stack as the frame at `index` has it at its position.
    #[inline(always)]
    pub(super) fn stack_of<'a>(
        &'a self,
        index: usize,
        position: Option<Position>,
        vm: &'a VmState<'_>,
    ) -> Option<&'a [RcStackValue]> {
        let (frame, record) = (self.frames.get(index)?, self.records.get(index)?);
        if index + 1 == self.frames.len() && position == Some(frame.position) {
            return Some(&vm.stack.items);
        }
        record.at_call.as_ref().filter(|(call, _)| *call == frame.position).map(|(_, entries)| &**entries)
    }

    /// Call before the instruction `opcode` runs at `position`.
    #[inline]
    pub(super) fn before(&mut self, opcode: u32, position: Option<Position>, program: &Program, vm: &VmState<'_>) {
        if may_call(opcode)
            && let (Some(frame), Some(record)) = (self.frames.last(), self.records.last_mut())
            && position == Some(frame.position)
        {
            let wanted = program.stack_height(frame.position).unwrap_or(0).max(program.reach);
            let entries = &vm.stack.items[vm.stack.depth().saturating_sub(wanted as usize)..];
            record.at_call = Some((frame.position, entries.into()));
        }
    }

    /// Call after a step that did not end the run, with the number of `RUNVM`s now in progress.
    #[inline]
    pub(super) fn after(&mut self, step: Step, children: usize, vm: &mut VmState<'_>, events: &mut dyn FnMut(Event)) {
        let resumed = self.resumptions.take();
        if let Some(&depth) = self.under_children.get(children) {
            self.under_children.truncate(children);
            return self.unwind(Resumption { depth, away: false }, events);
        }
        if children > self.under_children.len() {
            self.under_children.push(self.frames.len());
        }
        if let Some(to) = resumed {
            self.unwind(to, events);
        } else if let Step { kind: StepKind::Instruction(opcode), exception: None } = step {
            let here = Resumption { depth: self.frames.len(), away: self.away };
            if sets_handler(opcode) {
                self.resumptions.wrap(&mut vm.cr.c[2], here);
            } else if enters_value(opcode) {
                if Resumptions::depth_of(&vm.cr.c[0]).is_none() {
                    self.resumptions.wrap(&mut vm.cr.c[0], here);
                }
                self.away = true;
            }
        }
    }

    /// Call when the machine is at `position`, before its next step.
    #[inline(always)]
    pub(super) fn arrive(
        &mut self,
        position: Position,
        program: &Program,
        vm: &mut VmState<'_>,
        events: &mut dyn FnMut(Event),
    ) {
        if let Some(function) = program.entry(position) {
            match Resumptions::depth_of(&vm.cr.c[0]) {
                Some(depth) => self.unwind(Resumption { depth, away: false }, events),
                None => {
                    self.resumptions.wrap(&mut vm.cr.c[0], Resumption { depth: self.frames.len(), away: self.away })
                }
            }
            let activation = ActivationId(self.started);
            self.started += 1;
            self.away = false;
            self.frames.push(Frame { activation, position });
            self.records.push(Record { function, at_call: None });
            events(Event::Call(activation));
        } else if let (Some(frame), Some(record)) = (self.frames.last_mut(), self.records.last())
            && program.owner(position) == Some(record.function)
            && (!self.away || program.map().is_some_and(|map| map.marks_at(position).len() > 0))
        {
            self.away = false;
            frame.position = position;
        }
    }

    /// Ends every frame.
    pub(super) fn finish(&mut self, events: &mut dyn FnMut(Event)) {
        self.resumptions.take();
        self.unwind(Resumption { depth: 0, away: false }, events);
    }

    fn unwind(&mut self, to: Resumption, events: &mut dyn FnMut(Event)) {
        let depth = to.depth.min(self.frames.len());
        self.frames.drain(depth..).rev().for_each(|frame| events(Event::Return(frame.activation)));
        self.records.truncate(depth);
        self.away = to.away;
    }
}
