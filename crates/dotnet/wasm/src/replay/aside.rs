//! Calling a function of a paused run without leaving a trace.
//!
//! The call is interpreted on a stack of its own, and what it writes goes to copies of the pages that it touches.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use stackmark_map::UnitId;

use super::Replay;
use super::interpreter::{Leave, Ram, interpret};
use super::memory::PAGE;
use super::stack::Stack;

/// How many instructions a call may take.
const MOST_OPS: u64 = 5_000_000;
/// How much memory it may write.
const MOST_BLOCKS: usize = (16 << 20) / BLOCK;
const BLOCK: usize = 4096;
/// Its frames go down from here, and its scratch lies above. That is near the bottom of the shadow stack, where a run
/// has frames only on its way to an overflow.
const STACK_POINTER: u32 = 512 << 10;

/// Why a call gave no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// It throws an exception, whether or not it would catch that itself.
    #[error("it throws an exception")]
    Throws,
    /// It runs for too long, or writes too much.
    #[error("it takes too long")]
    TooLong,
    /// It calls the host.
    #[error("it uses input, output or the clock")]
    UsesHost,
    /// It needs a collection, which could not see the references of the paused calls.
    #[error("it allocates too much")]
    Collects,
    /// It traps, or is no such function.
    #[error("it fails: {0}")]
    Fails(String),
}

/// What a call has left. It means something only until the machine moves.
#[derive(Clone)]
pub struct Aside {
    /// The bits of its result, or 0.
    pub result: u64,
    /// The address of its scratch.
    pub scratch: u32,
    scratch_end: u32,
    written: Rc<Written>,
}

#[derive(Clone, Default)]
struct Written {
    /// By address, divided by [`BLOCK`].
    blocks: FxHashMap<usize, Box<[u8; BLOCK]>>,
    pages: u32,
}

struct Overlay<'a> {
    replay: &'a Replay,
    written: Written,
}

impl Replay {
    /// See [`WasmMachine::call_aside`](crate::WasmMachine::call_aside).
    pub fn call_aside(
        &self,
        unit: UnitId,
        scratch: &[u8],
        arguments: impl FnOnce(u32) -> Vec<u32>,
        after: Option<&Aside>,
    ) -> Result<Aside, Refusal> {
        let fails = |error: &dyn std::fmt::Display| Refusal::Fails(error.to_string());
        let program = &*self.program;
        let written = match after {
            Some(earlier) => Written::clone(&earlier.written),
            None => Written { pages: self.state.pages, ..Written::default() },
        };
        // An earlier call's scratch may be what this one works on.
        let scratch_start = after.map_or(STACK_POINTER, |earlier| earlier.scratch_end);
        let scratch_end = scratch_start + scratch.len().next_multiple_of(16) as u32;
        let mut ram = Overlay { replay: self, written };
        ram.write(scratch_start.into(), scratch).ok_or(Refusal::TooLong)?;
        let collections = |ram: &Overlay<'_>| ram.peek(program.module.map().heap.collections?.into(), 4);
        let collections_before = collections(&ram);

        let code = program.code(unit).map_err(|error| fails(&error))?;
        let arguments = [STACK_POINTER].into_iter().chain(arguments(scratch_start)).chain([0]);
        let arguments: Vec<_> = arguments.map(u64::from).collect();
        if arguments.len() != code.parameters as usize {
            return Err(fails(&"it takes other arguments"));
        }
        let mut stack = Stack::default();
        stack.start(program, code, &arguments);

        let mut left = MOST_OPS;
        while left > 0 && ram.written.blocks.len() < MOST_BLOCKS {
            let call = stack.calls.last_mut().ok_or(Refusal::Throws)?;
            let (code, slots) = (program.running(call.unit), &mut stack.slots[call.base as usize..]);
            if code.throws {
                return Err(Refusal::Throws);
            }
            let (leave, count) = interpret(code, slots, &mut call.at, left, &mut ram, |_| false);
            left -= count;
            if collections(&ram) != collections_before {
                return Err(Refusal::Collects);
            }
            match leave {
                Leave::Paused | Leave::Toiled => {}
                Leave::Called => {
                    let (callee, arguments) = stack.callee(program, code).map_err(|trap| fails(&trap))?;
                    if (callee.0 as usize) < program.imports.len() {
                        return Err(Refusal::UsesHost);
                    }
                    stack.call(program, program.code(callee).map_err(|error| fails(&error))?, arguments, 0);
                }
                Leave::Returned if stack.calls.len() == 1 => {
                    let result = stack.result(code).unwrap_or(0);
                    return Ok(Aside { result, scratch: scratch_start, scratch_end, written: ram.written.into() });
                }
                Leave::Returned => stack.leave(program, stack.result(code)),
                Leave::Grows => {
                    let (before, more) = (ram.written.pages, stack.operand(code) as u32);
                    ram.written.pages = before.saturating_add(more).min(program.pages.1);
                    stack.complete_op(program, Some(before.into()));
                }
                Leave::Threw => return Err(Refusal::Throws),
                Leave::Trapped(_) if ram.written.blocks.len() >= MOST_BLOCKS => break,
                Leave::Trapped(trap) => return Err(fails(&trap)),
            }
        }
        Err(Refusal::TooLong)
    }

    /// Reads memory as a call has left it.
    pub fn load_after(&self, aside: &Aside, address: u32, bytes: &mut [u8]) -> Option<()> {
        self.note_read(address, bytes.len());
        aside.written.read(self.memory(), address.into(), bytes)
    }
}

impl Written {
    fn has(&self, address: u64, length: u64) -> bool {
        address + length <= u64::from(self.pages) * u64::from(PAGE)
    }

    fn read(&self, base: &[u8], address: u64, bytes: &mut [u8]) -> Option<()> {
        if !self.has(address, bytes.len() as u64) {
            return None;
        }
        for (byte, at) in bytes.iter_mut().zip(address as usize..) {
            *byte = match self.blocks.get(&(at / BLOCK)) {
                Some(block) => block[at % BLOCK],
                None => base.get(at).copied().unwrap_or(0),
            };
        }
        Some(())
    }
}

impl Overlay<'_> {
    fn peek(&self, address: u64, size: u8) -> Option<u64> {
        let mut bytes = [0; 8];
        self.written.read(self.replay.memory(), address, &mut bytes[..size.into()])?;
        Some(u64::from_le_bytes(bytes))
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Option<()> {
        if !self.written.has(address, bytes.len() as u64) || self.written.blocks.len() >= MOST_BLOCKS {
            return None;
        }
        for (&byte, at) in bytes.iter().zip(address as usize..) {
            let original = || self.replay.memory().get(at / BLOCK * BLOCK..).and_then(<[u8]>::first_chunk).copied();
            let block =
                self.written.blocks.entry(at / BLOCK).or_insert_with(|| original().unwrap_or([0; BLOCK]).into());
            block[at % BLOCK] = byte;
        }
        Some(())
    }
}

impl Ram for Overlay<'_> {
    fn load(&self, address: u64, size: u8) -> Option<u64> {
        self.replay.note_read(address as u32, size.into());
        self.peek(address, size)
    }

    fn store(&mut self, address: u64, size: u8, bits: u64) -> Option<()> {
        self.write(address, &bits.to_le_bytes()[..size.into()])
    }

    fn copy(&mut self, to: u64, from: u64, length: u64) -> Option<()> {
        let mut bytes = vec![0; bounded(length)?];
        self.replay.note_read(from as u32, bytes.len());
        self.written.read(self.replay.memory(), from, &mut bytes)?;
        self.write(to, &bytes)
    }

    fn fill(&mut self, to: u64, byte: u8, length: u64) -> Option<()> {
        self.write(to, &vec![byte; bounded(length)?])
    }

    fn pages(&self) -> u32 {
        self.written.pages
    }

    fn is_disturbed(&self) -> bool {
        false
    }
}

fn bounded(length: u64) -> Option<usize> {
    usize::try_from(length).ok().filter(|&length| length <= MOST_BLOCKS * BLOCK)
}
