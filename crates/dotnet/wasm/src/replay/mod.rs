//! A run of a module that can stop anywhere, and be put back to any moment.
//!
//! Time is the number of instructions that have run. The state of a run is plain data: a [`Stack`], memory, and the
//! host. So a checkpoint is a copy of it, and going back is restoring one and running on.
//!
//! Two things move that state on. An [interpreter] runs the shipped code, exactly and slowly, wherever the debugger
//! looks closely. Everywhere else it hands the innermost call to [a compiled copy](copy), which hands its calls back
//! a little before anything of interest. The invariant: every slot that the code or a debugger may read, and every
//! byte of memory, is the same at the same time, whichever of the two has run.

mod aside;
mod checkpoints;
mod chunk;
mod code;
mod copy;
mod imports;
mod interpreter;
mod liveness;
mod memory;
mod native;
mod notes;
mod numeric;
mod outside;
mod pacing;
mod program;
mod recall;
mod refilling;
mod sifting;
mod stack;

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use stackmark_map::target::{Detail, Stops};
use stackmark_map::{MarkId, UnitId};

pub use self::aside::{Aside, Refusal};
use self::checkpoints::Checkpoints;
use self::code::{Code, Marked, Op};
use self::copy::Variant;
use self::interpreter::{Leave, interpret};
use self::memory::{Changes, PAGE, Tracked};
use self::native::{Comeback, Errand, Native, Reason};
use self::outside::Outside;
use self::pacing::Pace;
pub use self::pacing::{Compiling, Pacing};
pub(crate) use self::program::Program;
use self::sifting::{Sifting, count_allowances};
use self::stack::Stack;
use crate::Invocation;
use crate::error::{Error, Result};
use crate::host::Host;

/// A long way to some time ends with a checkpoint this long before it, because the next move is often a short way back.
const APPROACH: u64 = 50_000;
/// Entering the copy and coming back takes about as long as interpreting so many ops.
const LEAST_ERRAND: u64 = 64;
/// After errands that were shorter than that, the interpreter keeps the run for up to so many ops.
const LONGEST_RESPITE: u64 = 2048;

/// All of a moment but memory.
#[derive(Clone)]
pub(crate) struct State {
    pub time: u64,
    /// It is empty once the run has ended.
    pub stack: Stack,
    pages: u32,
    host: Host<Vec<u8>>,
    /// How many bytes the program has printed.
    printed: usize,
}

/// What a run stops for, besides its limit.
#[derive(Clone, Copy)]
pub(crate) struct Attention {
    pub detail: Detail,
    /// Whether what is armed counts.
    pub is_armed: bool,
    /// Whether it stops where an exception is thrown.
    pub throws: bool,
    /// Whether it also stops when it has run for a while.
    pub yields: bool,
    /// It stops when there are fewer calls than this.
    pub calls: usize,
}

pub(crate) struct Replay {
    pub program: Arc<Program>,
    pub state: State,
    native: Native,
    changes: Changes,
    checkpoints: Checkpoints,
    /// While gaps between those are being filled, the time to come back to.
    absent_from: Option<u64>,
    outside: Outside,
    pace: Pace,
    armed: Armed,
    pub sifting: Sifting,
    /// The copy is not entered before this time.
    respite_end: u64,
    respite: u64,
    /// The times between which the copy has trapped, and so only the interpreter may run.
    trap: Range<u64>,
    /// How many ops the interpreter has run.
    pub interpreted: u64,
    /// If present, what is read of memory for the debugger is added to it.
    pub reads: RefCell<Option<Vec<Range<u32>>>>,
}

#[derive(Default)]
struct Armed {
    stops: Stops,
    /// By mark.
    is_armed: Vec<bool>,
    flags: Vec<MarkId>,
    /// Whether `flags` are raised in the copy.
    is_raised: bool,
    /// The flags of the marks that were last near, with their method and their levels of inlining.
    near: (Option<(UnitId, u32)>, Vec<MarkId>),
}

impl Attention {
    pub const NONE: Self = Self { detail: Detail::Nothing, is_armed: false, throws: false, yields: false, calls: 0 };
}

impl Replay {
    pub fn new(program: Arc<Program>, invocation: &Invocation, pacing: Pacing) -> Result<Self> {
        let start = program.module.export("_start").ok_or(Error::Foreign("it has no `_start`"))?;
        Self::starting(program, Host::new(invocation.repeatable(), Vec::new()), (start, &[]), &[], pacing)
    }

    /// The host's next call of an export. Unless it is empty, `memory` is what the calls before have left.
    pub fn of_call(program: Arc<Program>, mut host: Host<Vec<u8>>, memory: &[u8], pacing: Pacing) -> Result<Self> {
        let (entry, symbol) = host.begin_call()?;
        let function = program.entry(&symbol, &entry.arguments)?;
        Self::starting(program, host, (function, &entry.arguments), memory, pacing)
    }

    fn starting(
        program: Arc<Program>,
        host: Host<Vec<u8>>,
        (function, arguments): (UnitId, &[u64]),
        memory: &[u8],
        pacing: Pacing,
    ) -> Result<Self> {
        let mut stack = Stack::default();
        stack.start(&program, program.code(function)?, arguments);
        let pages = program.pages.0.max((memory.len() / PAGE as usize) as u32);
        let mut replay = Self {
            state: State { time: 0, stack, pages, host, printed: 0 },
            native: Native::new(&program)?,
            changes: Changes::default(),
            checkpoints: Checkpoints::default(),
            absent_from: None,
            outside: Outside::default(),
            pace: Pace::new(pacing),
            armed: Armed { is_armed: vec![false; program.module.map().marks.len()], ..Armed::default() },
            sifting: Sifting::default(),
            respite_end: 0,
            respite: 0,
            trap: 0..0,
            interpreted: 0,
            reads: RefCell::default(),
            program,
        };
        replay.native.reach(pages)?;
        memory::overwrite(replay.native.memory_mut(), memory);
        replay.changes.cover(replay.native.memory().len());
        replay.changes.is_unknown = true;
        replay.take_checkpoint();
        Ok(replay)
    }

    #[inline]
    pub fn memory(&self) -> &[u8] {
        &self.native.memory()[..self.state.pages as usize * PAGE as usize]
    }

    #[inline]
    pub fn has_ended(&self) -> bool {
        self.state.stack.calls.is_empty()
    }

    /// The marks of the op that runs next.
    #[inline]
    pub fn marks(&self) -> Range<usize> {
        let marked = self.state.stack.calls.last().and_then(|call| self.program.running(call.unit).marked_at(call.at));
        marked.map_or(0..0, |marked| marked.marks.clone())
    }

    /// The exception that is about to be thrown.
    #[inline]
    pub fn raising(&self) -> Option<u32> {
        let call = self.state.stack.calls.last().filter(|call| call.at == 0)?;
        let exception = self.state.stack.slots.get(call.base as usize + 1)?;
        self.program.running(call.unit).throws.then_some(*exception as u32)
    }

    pub fn checkpoint_before(&self, time: u64) -> u64 {
        self.checkpoints.before(time).state.time
    }

    /// From the start of the call with this index to the latest checkpoint that has it, or else to the present.
    pub fn lifetime_of(&self, call: usize) -> Option<Range<u64>> {
        let entered = self.state.stack.calls.get(call)?.entered;
        let is_within = |state: &State| state.stack.calls.get(call).is_some_and(|it| it.entered == entered);
        Some(entered..self.checkpoints.last_from(self.state.time, is_within))
    }

    pub fn note_read(&self, address: u32, length: usize) {
        if let Some(reads) = &mut *self.reads.borrow_mut() {
            reads.push(address..address.saturating_add(length as u32));
        }
    }

    pub fn checkpoint_count(&self) -> usize {
        self.checkpoints.count()
    }

    pub fn is_armed_for_throws(&self) -> bool {
        self.armed.stops.throws
    }

    pub fn arm(&mut self, stops: &Stops) -> Result<()> {
        if (&stops.marks, &stops.sieves) != (&self.armed.stops.marks, &self.armed.stops.sieves) {
            self.arm_sieves(stops);
        }
        self.sifting.allowances = vec![0; count_allowances(&stops.sieves)];
        let armed = &mut self.armed;
        if stops.marks != armed.stops.marks {
            self.native.set_flags(&armed.flags, Reason::Armed, false);
            armed.is_raised = false;
            armed.flags.clear();
            armed.is_armed.fill(false);
            for &mark in &stops.marks {
                let unit = self.program.module.map()[mark].position.unit;
                let all = &self.program.code(unit)?.marked;
                if let Some(marked) = all.get(all.partition_point(|marked| marked.marks.end <= mark.index())) {
                    armed.flags.push(marked.flag);
                    armed.is_armed[mark.index()] = true;
                }
            }
        }
        if stops.stores != armed.stops.stores {
            self.native.watch(&stops.stores);
        }
        armed.stops.clone_from(stops);
        Ok(())
    }

    /// Moves to a time, or to the end if that comes first.
    pub fn go_to(&mut self, time: u64) -> Result<()> {
        let (now, nearest) = (self.state.time, self.checkpoint_before(time));
        // Restoring takes about as long as taking a checkpoint.
        let worth_a_checkpoint = self.pace.ops_in(self.pace.checkpoint_cost());
        if time < now || nearest > now + worth_a_checkpoint.max(20 * APPROACH) {
            self.restore(time);
        }
        // The next move back is likely to be short too, and should not have all this way to go again.
        let rung = self.focus().rung();
        if time - self.state.time > rung + rung.max(2 * worth_a_checkpoint) && rung > 4 * APPROACH {
            self.run(time - rung, Attention::NONE)?;
            self.take_checkpoint();
        }
        if time - self.state.time > 4 * APPROACH {
            self.run(time - APPROACH, Attention::NONE)?;
            self.take_checkpoint();
        }
        self.run(time, Attention::NONE).map(drop)
    }

    /// Runs until the time `limit` or something that needs attention, but at least one op if it may. Gives the
    /// addresses that the last op wrote, if it stops because they are watched.
    pub fn run(&mut self, limit: u64, attention: Attention) -> Result<Option<Range<u32>>> {
        let (program, start) = (self.program.clone(), self.state.time);
        let watches = attention.is_armed && !self.armed.stops.stores.is_empty();
        let variant = if watches { Variant::Watching } else { Variant::Plain };
        let mut stored = None;
        while !self.has_ended() && self.state.time < limit && stored.is_none() {
            if self.state.time >= self.pace.next_look {
                let is_overdue = self.look_around(variant)?;
                if is_overdue && attention.yields && self.state.time > start {
                    break;
                }
            }
            let fuel = self.fuel(limit, variant);
            if !self.run_copy(&program, fuel, variant, attention)? {
                stored = self.interpret(&program, limit, fuel > 0, attention)?;
            }
            if self.state.time > start && self.halts(&program, attention) {
                if attention.is_armed && variant == Variant::Plain {
                    self.note_stop()?;
                }
                break;
            }
        }
        self.state.stack.settle(&program);
        Ok(stored)
    }

    #[inline]
    fn halts(&self, program: &Program, attention: Attention) -> bool {
        let stack = &self.state.stack;
        let Some(call) = stack.calls.last() else { return true };
        let (code, frames) = (program.running(call.unit), call.frames as usize);
        let is_detail = match attention.detail {
            Detail::Instructions { frames: most } => call.is_followed && frames <= most,
            Detail::Marks { frame, .. } => frames <= frame,
            Detail::Nothing | Detail::AllMarks => false,
        };
        is_detail
            || stack.calls.len() < attention.calls
            || attention.throws && code.throws && call.at == 0
            || code.marked_at(call.at).is_some_and(|marked| self.armed.halts_at(marked, frames, attention))
    }

    /// How much fuel the copy could be given now. It is 0 if only the interpreter may run.
    #[inline]
    fn fuel(&self, mut limit: u64, variant: Variant) -> u32 {
        let now = self.state.time;
        if !self.native.has(variant) || self.trap.contains(&now) {
            return 0;
        }
        if now < self.trap.start {
            limit = limit.min(self.trap.start);
        }
        if let Some(end) = self.end() {
            // Memory may be larger than it was, so the copy might not trap where the run did.
            limit = limit.min(end.time - 1);
        }
        let room = limit.saturating_sub(now).saturating_sub(self.overshoot());
        room.min(self.pace.next_look.saturating_sub(now)) as u32
    }

    /// How far the copy may run past its fuel: the rest of one function, and all of another that calls nothing.
    fn overshoot(&self) -> u64 {
        2 * u64::from(self.program.longest)
    }

    /// Runs the innermost call in the copy, if it can be entered here. Tells whether it did.
    #[inline]
    fn run_copy(&mut self, program: &Program, fuel: u32, variant: Variant, attention: Attention) -> Result<bool> {
        let (call, now) = (*self.state.stack.innermost(), self.state.time);
        let (code, frames) = (program.running(call.unit), call.frames as usize);
        let is_way_in = call.at == 0 || code.ops[call.at as usize].is_loop_head;
        if fuel == 0 || now < self.respite_end || !is_way_in || code.throws {
            return Ok(false);
        }
        let Some(index) = program.table_indices[call.unit.0 as usize] else { return Ok(false) };
        let (avoids_followed, near_levels) = match attention.detail {
            Detail::AllMarks => (true, None),
            Detail::Instructions { frames: most } => (frames + usize::from(!call.is_followed) <= most, None),
            Detail::Marks { frame, levels } if call.is_followed && frames == frame + 1 => (false, Some(levels)),
            Detail::Marks { .. } | Detail::Nothing => (false, None),
        };
        if avoids_followed && call.is_followed {
            return Ok(false);
        }

        if self.armed.is_raised != attention.is_armed {
            self.armed.is_raised = attention.is_armed;
            self.native.set_flags(&self.armed.flags, Reason::Armed, attention.is_armed);
        }
        if let Some(levels) = near_levels {
            self.armed.find_near(program, code, levels)?;
            self.native.set_flags(&self.armed.near.1, Reason::Near, true);
        }
        // A detour tests no flags, so it would miss the marks that are near.
        let takes_detours = self.open_detours(attention.is_armed && near_levels.is_none());
        let allowances = if takes_detours { &mut self.sifting.allowances[..] } else { &mut [] };
        let errand = Errand { variant, time: now, fuel, pages: self.state.pages, avoids_followed, allowances };
        let comeback = self.native.run(program, &mut self.state.stack, index, errand)?;
        if near_levels.is_some() {
            self.native.set_flags(&self.armed.near.1, Reason::Near, false);
        }

        match comeback {
            Comeback::Returned(time) => self.state.time = time,
            Comeback::Stopped(time) => {
                let was_short = time - now < LEAST_ERRAND;
                self.respite = if was_short { (2 * self.respite + LEAST_ERRAND).min(LONGEST_RESPITE) } else { 0 };
                // The copy would stop at the same site again, so the next op is the interpreter's in any case.
                (self.state.time, self.respite_end) = (time, time + 1 + self.respite);
            }
            Comeback::Trapped => {
                // Only the interpreter can tell which op it was, and what the calls were.
                let ended = self.state.stack.ended.take();
                self.trap = now..now + u64::from(fuel) + self.overshoot();
                self.restore(now);
                self.run(now, Attention::NONE)?;
                self.state.stack.ended = ended;
            }
        }
        Ok(true)
    }

    /// Interprets the innermost call for a while.
    #[inline]
    fn interpret(
        &mut self,
        program: &Program,
        limit: u64,
        has_copy: bool,
        attention: Attention,
    ) -> Result<Option<Range<u32>>> {
        let (state, armed) = (&mut self.state, &self.armed);
        let call = state.stack.calls.last_mut().expect("a run that has not ended has a call");
        let (code, frames) = (program.running(call.unit), call.frames as usize);
        let mut end = limit.min(self.pace.next_look);
        if matches!(attention.detail, Detail::Instructions { frames: most } if call.is_followed && frames <= most) {
            end = state.time + 1;
        }
        // The copy can take over at the head of a loop, but not during a respite.
        let rests = has_copy && state.time + 1 < self.respite_end;
        if rests {
            end = end.min(self.respite_end);
        }
        let pauses = |op: &Op| {
            op.is_loop_head && has_copy && !rests
                || code.marked.get(op.marked as usize).is_some_and(|marked| armed.halts_at(marked, frames, attention))
        };

        let mut ram = Tracked {
            bytes: &mut self.native.memory_mut()[..state.pages as usize * PAGE as usize],
            changes: &mut self.changes,
            watched: if attention.is_armed { &armed.stops.stores } else { &[] },
            stored: None,
        };
        let slots = &mut state.stack.slots[call.base as usize..];
        let (leave, count) = interpret(code, slots, &mut call.at, end - state.time, &mut ram, pauses);
        let stored = ram.stored;
        state.time += count;
        self.interpreted += count;
        // An op that runs alone is a step, which the copy could not have taken.
        self.pace.interpreted += count - 1;

        match leave {
            Leave::Paused => {}
            Leave::Toiled => self.pace.next_look = state.time,
            Leave::Called => match state.stack.callee(program, code) {
                Ok((callee, arguments)) if (callee.0 as usize) < program.imports.len() => {
                    return self.call_host(program, callee, arguments, attention);
                }
                Ok((callee, arguments)) => state.stack.call(program, program.code(callee)?, arguments, state.time),
                Err(trap) => self.finish(Err(trap.into()))?,
            },
            Leave::Returned if program.module.is_entry(code.unit) => self.return_to_host(program, code)?,
            Leave::Returned => state.stack.leave(program, state.stack.result(code)),
            Leave::Threw => state.stack.throw(program)?,
            Leave::Grows => self.grow(program, code)?,
            Leave::Trapped(trap) => self.finish(Err(trap.into()))?,
        }
        Ok(stored)
    }

    fn grow(&mut self, program: &Program, code: &Code) -> Result<()> {
        let (before, more) = (self.state.pages, self.state.stack.operand(code));
        let fits = u64::from(before) + more <= program.pages.1.into();
        if fits {
            self.state.pages += more as u32;
            self.native.reach(self.state.pages)?;
            self.changes.cover(self.native.memory().len());
        }
        self.state.stack.complete_op(program, Some(if fits { before } else { u32::MAX }.into()));
        Ok(())
    }

    /// Puts the run back, or ahead, to the last checkpoint that is no later than `time`.
    fn restore(&mut self, time: u64) {
        let checkpoint = self.checkpoints.before(time);
        self.native.report_writes(&self.program, &mut self.changes);
        self.changes.restore(self.native.memory_mut(), &checkpoint.memory);
        self.state.clone_from(&checkpoint.state);
        self.state.stack.ended = None;
        self.respite_end = 0;
        self.pace.restart(self.state.time);
    }
}

impl Armed {
    /// Whether a run stops at some marks, in a call up to which there are so many frames.
    #[inline]
    fn halts_at(&self, marked: &Marked, frames: usize, attention: Attention) -> bool {
        let is_near = match attention.detail {
            Detail::AllMarks => true,
            Detail::Marks { frame, levels } => frames == frame + 1 && marked.level < levels,
            Detail::Nothing | Detail::Instructions { .. } => false,
        };
        is_near || attention.is_armed && self.is_armed[marked.marks.clone()].contains(&true)
    }

    /// Finds the flags of the marks of a function's method that are in fewer than `levels` inlined calls.
    fn find_near(&mut self, program: &Program, code: &Code, levels: u32) -> Result<()> {
        if self.near.0 != Some((code.unit, levels)) {
            let mut flags = Vec::new();
            for unit in program.module.method_of(code.unit) {
                let near = program.code(unit)?.marked.iter().filter(|marked| marked.level < levels);
                flags.extend(near.map(|marked| marked.flag));
            }
            flags.dedup();
            self.near = (Some((code.unit, levels)), flags);
        }
        Ok(())
    }
}
