//! The calls in progress, as plain data that can be copied.

use stackmark_map::UnitId;
use stackmark_map::target::{ActivationId, Frame};
use wasmtime::Trap;

use super::code::{Action, Code};
use super::program::Program;
use crate::error::{Error, Result};

/// Twice what the shadow stack can hold.
const MOST_CALLS: usize = 1 << 20;

/// A call of a wasm function.
#[derive(Clone, Copy)]
pub(crate) struct Call {
    pub unit: UnitId,
    /// The op that runs next or, in a caller, the one that calls.
    pub at: u32,
    /// Where its slots start.
    pub base: u32,
    /// How many of the machine's frames there are up to this call. A funclet that its own method calls adds none.
    pub frames: u32,
    pub is_followed: bool,
    /// The time at which it began.
    pub entered: u64,
}

#[derive(Clone, Default)]
pub(crate) struct Stack {
    pub calls: Vec<Call>,
    pub slots: Vec<u64>,
    /// The innermost one's position is up to date only after [`Self::settle`].
    pub frames: Vec<Frame>,
    /// If present, the frames that end are added to it.
    pub ended: Option<Vec<ActivationId>>,
}

impl Stack {
    /// Begins a call whose slots are all 0.
    #[inline]
    pub fn push(&mut self, program: &Program, code: &Code, time: u64) {
        self.settle(program);
        let caller = self.calls.last();
        if code.is_followed && !caller.is_some_and(|caller| program.module.is_funclet_of(code.unit, caller.unit)) {
            self.frames.push(Frame { activation: ActivationId(time), position: code.position(0) });
        }
        let (base, frames) = (self.slots.len() as u32, self.frames.len() as u32);
        self.calls.push(Call { unit: code.unit, at: 0, base, frames, is_followed: code.is_followed, entered: time });
        self.slots.resize(self.slots.len() + code.types.len(), 0);
    }

    /// Begins a call with these arguments.
    pub fn start(&mut self, program: &Program, code: &Code, arguments: &[u64]) {
        self.start_at(program, code, arguments, 0);
    }

    /// As [`Self::start`], at this time.
    pub fn start_at(&mut self, program: &Program, code: &Code, arguments: &[u64], time: u64) {
        let base = self.slots.len();
        self.push(program, code, time);
        self.slots[base..base + arguments.len()].copy_from_slice(arguments);
        self.note_stack_pointer(code, base);
    }

    /// Whom the innermost call is calling, and the slots of the arguments.
    #[inline]
    pub fn callee(&self, program: &Program, code: &Code) -> Result<(UnitId, std::ops::Range<usize>), Trap> {
        let call = self.innermost();
        let op = code.ops[call.at as usize];
        let top = (call.base + op.top) as usize;
        let (callee, end) = match op.action {
            Action::CallIndirect(ty) => (program.in_table(self.slots[top - 1] as u32, ty)?, top - 1),
            Action::Call(callee) => (callee, top),
            _ => return Err(Trap::BadSignature),
        };
        if self.calls.len() >= MOST_CALLS {
            return Err(Trap::StackOverflow);
        }
        Ok((callee, end - program.signature(callee).parameters.len()..end))
    }

    /// Begins a call whose arguments are in these slots.
    #[inline]
    pub fn call(&mut self, program: &Program, callee: &Code, arguments: std::ops::Range<usize>, time: u64) {
        let base = self.slots.len();
        self.push(program, callee, time);
        self.slots.copy_within(arguments, base);
        self.note_stack_pointer(callee, base);
    }

    /// What the innermost call gives, when it stands on a return.
    #[inline]
    pub fn result(&self, code: &Code) -> Option<u64> {
        code.result.map(|_| self.operand(code))
    }

    /// The top of the innermost call's operand stack.
    #[inline]
    pub fn operand(&self, code: &Code) -> u64 {
        let call = self.innermost();
        self.slots[(call.base + code.ops[call.at as usize].top - 1) as usize]
    }

    /// Ends the innermost call, and lets its caller go on.
    #[inline]
    pub fn leave(&mut self, program: &Program, result: Option<u64>) {
        self.pop();
        if !self.calls.is_empty() {
            self.complete_op(program, result);
        }
    }

    /// Moves the innermost call past its op, which has given this result.
    #[inline]
    pub fn complete_op(&mut self, program: &Program, result: Option<u64>) {
        let call = self.innermost_mut();
        call.at += 1;
        if let Some(bits) = result {
            let slot = call.base + program.running(call.unit).ops[call.at as usize].top - 1;
            self.slots[slot as usize] = bits;
        }
    }

    /// Unwinds to the nearest handler.
    pub fn throw(&mut self, program: &Program) -> Result<()> {
        while let Some(call) = self.calls.last_mut() {
            if let Some(handler) = program.running(call.unit).handler(call.at) {
                call.at = handler;
                return Ok(());
            }
            self.pop();
        }
        // The run-time library throws only once it has found a handler.
        Err(Error::Foreign("it throws an exception that has no handler"))
    }

    pub fn clear(&mut self) {
        while !self.calls.is_empty() {
            self.pop();
        }
    }

    /// Brings the innermost frame's position up to date.
    #[inline]
    pub fn settle(&mut self, program: &Program) {
        if let (Some(call), Some(frame)) = (self.calls.last(), self.frames.last_mut())
            && call.is_followed
        {
            frame.position = program.running(call.unit).position(call.at);
        }
    }

    /// The index of the call that runs in a frame: its method's, or its innermost funclet's.
    pub fn call_in(&self, frame: usize) -> Option<usize> {
        // The library's calls from a frame come after that frame's own.
        let end = self.calls.partition_point(|call| (call.frames as usize, !call.is_followed) <= (frame + 1, false));
        end.checked_sub(1).filter(|&index| self.calls[index].frames as usize == frame + 1)
    }

    /// About how many bytes a copy takes.
    pub fn size(&self) -> usize {
        size_of_val(&self.calls[..]) + size_of_val(&self.slots[..]) + size_of_val(&self.frames[..])
    }

    #[inline]
    pub fn innermost(&self) -> &Call {
        self.calls.last().expect("a run that has not ended has a call")
    }

    #[inline]
    pub fn innermost_mut(&mut self) -> &mut Call {
        self.calls.last_mut().expect("a run that has not ended has a call")
    }

    #[inline]
    fn note_stack_pointer(&mut self, code: &Code, base: usize) {
        if let Some(note) = code.notes.stack_pointer {
            self.slots[base + note as usize] = self.slots[base];
        }
    }

    /// Ends the innermost call, and leaves its caller on the op that it is at.
    #[inline]
    pub fn pop(&mut self) {
        let Some(call) = self.calls.pop() else { return };
        self.slots.truncate(call.base as usize);
        if call.frames > self.calls.last().map_or(0, |caller| caller.frames)
            && let Some(frame) = self.frames.pop()
            && let Some(ended) = &mut self.ended
        {
            ended.push(frame.activation);
        }
    }
}
