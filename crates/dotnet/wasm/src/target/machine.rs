//! A run of a module as a [`Machine`].

use stackmark_map::target::{
    Console, CostKind, Detail, Event, ExceptionObjects, Frame, Machine, Outcome, Raised, Skipper, Strider, TargetError,
};
use stackmark_map::{Position, UnitId};

use crate::ending::ABORTED;
use crate::error::Result;
use crate::replay::{Aside, Attention, Refusal, Replay};

/// What a machine takes as one step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stride {
    /// An instruction of the user's methods. The class library runs within the step that calls it, and has no frames.
    /// That step ends early if the library calls back or throws.
    #[default]
    UserCode,
    /// Any instruction.
    Everything,
}

/// A run that can be stepped, and taken to any moment. Its steps and its cost both count every instruction.
pub struct WasmMachine {
    pub(crate) replay: Replay,
}

impl WasmMachine {
    /// All of the program's memory.
    pub fn memory(&self) -> &[u8] {
        self.replay.memory()
    }

    /// How many checkpoints it keeps now.
    pub fn checkpoints(&self) -> usize {
        self.replay.checkpoint_count()
    }

    /// How many instructions it has interpreted, and not run in its compiled copy of the module.
    pub fn interpreted(&self) -> u64 {
        self.replay.interpreted
    }

    /// Calls a method, and leaves the machine as it is. `scratch` is copied to free memory, whose address `arguments`
    /// gets. That gives the arguments between the stack pointer and the entry point. With `after`, the call starts from
    /// the memory that an earlier one has left.
    pub fn call_aside(
        &self,
        method: UnitId,
        scratch: &[u8],
        arguments: impl FnOnce(u32) -> Vec<u32>,
        after: Option<&Aside>,
    ) -> Result<Aside, Refusal> {
        self.replay.call_aside(method, scratch, arguments, after)
    }

    /// Reads memory as a call has left it. Gives nothing unless all of the bytes are in memory.
    pub fn load_after(&self, aside: &Aside, address: u32, bytes: &mut [u8]) -> Option<()> {
        self.replay.load_after(aside, address, bytes)
    }

    /// Takes a step, unless `limit` cuts it short in the library. Gives its events but for its cost.
    fn advance(&mut self, limit: u64, events: &mut dyn FnMut(u64, Event)) -> Result<()> {
        let (behind, throws, height) = (self.steps(), self.replay.raising().is_some(), self.frames().len());
        self.replay.state.stack.ended = Some(Vec::new());
        let detail = Detail::Instructions { frames: usize::MAX };
        self.replay.run(limit, Attention { detail, throws: true, ..Attention::NONE })?;

        if throws {
            events(behind, Event::Throw { code: ABORTED.into() });
            // An exception counts as caught until the run-time library gives up on it.
            if !self.replay.is_failing() && self.outcome().is_none_or(|outcome| outcome.failure.is_none()) {
                events(behind, Event::Catch);
            }
        }
        let ended = self.replay.state.stack.ended.take().unwrap_or_default();
        for &activation in &ended {
            events(behind, Event::Return(activation));
        }
        for frame in &self.frames()[height - ended.len()..] {
            events(behind, Event::Call(frame.activation));
        }
        Ok(())
    }
}

impl Machine for WasmMachine {
    fn position(&self) -> Option<Position> {
        let stack = &self.replay.state.stack;
        if stack.calls.last()?.is_followed { Some(stack.frames.last()?.position) } else { None }
    }

    fn frames(&self) -> &[Frame] {
        &self.replay.state.stack.frames
    }

    fn steps(&self) -> u64 {
        self.replay.state.time
    }

    fn cost(&self) -> u64 {
        self.replay.state.time
    }

    fn outcome(&self) -> Option<&Outcome> {
        if self.replay.has_ended() { Some(&self.replay.end()?.outcome) } else { None }
    }

    fn step(&mut self, events: &mut dyn FnMut(Event)) -> Result<(), TargetError> {
        self.stride(0, &mut |_, event| events(event))
    }

    fn strider(&mut self) -> Option<&mut dyn Strider> {
        Some(self)
    }

    fn skipper(&self) -> Option<&dyn Skipper> {
        Some(self)
    }

    fn skipper_mut(&mut self) -> Option<&mut dyn Skipper> {
        Some(self)
    }

    fn console(&self) -> Option<&dyn Console> {
        Some(self)
    }

    fn exception_objects(&self) -> Option<&dyn ExceptionObjects> {
        Some(self)
    }

    fn rewinds_cheaply(&self) -> bool {
        false
    }

    fn go_to(&mut self, step: u64) -> Result<(), TargetError> {
        Ok(self.replay.go_to(step)?)
    }
}

impl Strider for WasmMachine {
    fn stride(&mut self, limit: u64, events: &mut dyn FnMut(u64, Event)) -> Result<(), TargetError> {
        let before = self.steps();
        if self.replay.has_ended() {
            return Ok(());
        }
        // Whoever asks for one step wants all of it.
        let is_single = limit <= before + 1 || self.replay.raising().is_some();
        let cut = if limit <= before + 1 { u64::MAX } else { limit };
        let mut behind = before;
        self.advance(cut, events)?;
        while !is_single && self.steps() < limit && self.position().is_some() && self.replay.marks().is_empty() {
            // Where every instruction is a step, a throw has a position too.
            if self.replay.raising().is_some() {
                break;
            }
            behind = self.steps();
            self.advance(cut, events)?;
        }
        events(behind, Event::Cost { kind: CostKind::Instruction, amount: self.steps() - before });
        Ok(())
    }
}

impl Console for WasmMachine {
    fn printed(&self) -> &[u8] {
        self.replay.printed()
    }
}

impl ExceptionObjects for WasmMachine {
    fn raising(&self) -> Option<Raised> {
        self.viewer().exception(self.replay.raising()?)
    }
}
