//! What a run has to do with the world: its calls of the host, its output, and its end.
//!
//! What is learned here stays known after going back.

use std::collections::VecDeque;
use std::ops::Range;

use stackmark_map::UnitId;
use stackmark_map::target::Outcome;

use super::code::Code;
use super::imports::note_writes;
use super::memory::PAGE;
use super::program::Program;
use super::{Attention, Replay, State};
use crate::Crash;
use crate::error::Result;
use crate::host::Reply;
use crate::library::Player;

/// How much of the program's output is kept.
const MOST_PRINTED: usize = 32 << 20;
const CUT: &str = "\n[The debugger shows only the first 32 MiB of a program's output.]\n";
/// For how many of the latest exceptions the time of the first throw is kept.
const MOST_THROWS: usize = 1 << 20;

/// How a run ends.
pub(crate) struct End {
    pub time: u64,
    pub outcome: Outcome,
    /// If an exception ends it, the time at which that was last thrown.
    pub last_throw: Option<u64>,
}

#[derive(Default)]
pub(super) struct Outside {
    printed: Vec<u8>,
    /// When each exception that has been caught was first thrown. The host numbers them in order.
    first_throws: VecDeque<u64>,
    /// The number of the last of those.
    latest_throw: u32,
    /// The time at which that was caught.
    latest_catch: u64,
    /// Of the latest exception that nothing of the user's catches.
    fatal: Option<FatalThrows>,
    end: Option<End>,
}

/// When an exception was first thrown, and when last.
#[derive(Clone, Copy)]
struct FatalThrows {
    first: u64,
    last: u64,
}

impl Replay {
    pub fn printed(&self) -> &[u8] {
        let all = &self.outside.printed;
        if self.state.printed > MOST_PRINTED { all } else { &all[..self.state.printed] }
    }

    /// How the run ends, if it has ever got there.
    #[inline]
    pub fn end(&self) -> Option<&End> {
        self.outside.end.as_ref()
    }

    /// Carries out the innermost call's call of an import. Gives the first watched addresses that it has changed.
    pub(super) fn call_host(
        &mut self,
        program: &Program,
        import: UnitId,
        arguments: Range<usize>,
        attention: Attention,
    ) -> Result<Option<Range<u32>>> {
        let state = &mut self.state;
        let memory = &mut self.native.memory_mut()[..state.pages as usize * PAGE as usize];
        let watched = if attention.is_armed { &self.armed.stops.stores[..] } else { &[] };
        let contents =
            |memory: &[u8], range: &Range<u32>| Some(memory.get(range.start as usize..range.end as usize)?.to_vec());
        let before: Vec<_> = watched.iter().map(|range| contents(memory, range)).collect();

        let (throws, was_fatal) = (state.host.throws, state.host.fatal.is_some());
        let name = program.module.import(import);
        note_writes(name, &state.stack.slots[arguments.clone()], memory, &mut self.changes);
        let reply = state.host.call(name, &state.stack.slots[arguments], memory);
        let changed = watched.iter().zip(before).find(|(range, before)| contents(memory, range) != *before);
        let stored = changed.map(|(range, _)| range.clone());

        self.keep_printed();
        if self.state.host.throws != throws {
            self.note_first_throw();
        }
        if !was_fatal && self.state.host.fatal.is_some() {
            self.note_fatal_throw();
        }
        self.follow(program, reply).map(|()| stored)
    }

    /// Ends the innermost call, which the host has made: at the start of the run, or from within an import.
    pub(super) fn return_to_host(&mut self, program: &Program, code: &Code) -> Result<()> {
        let result = self.state.stack.result(code);
        if self.state.stack.calls.len() == 1 {
            return self.finish(Ok(result));
        }
        self.state.stack.pop();
        let reply = self.state.host.resume_import(result);
        self.follow(program, reply)
    }

    /// Goes on from the innermost call's call of an import.
    fn follow(&mut self, program: &Program, reply: wasmtime::Result<Reply>) -> Result<()> {
        let State { stack, host, time, .. } = &mut self.state;
        match reply {
            Ok(Reply::Value(result)) => stack.complete_op(program, result),
            Ok(Reply::Enter(entry)) => {
                let function = program.entry(&host.symbol(&entry)?, &entry.arguments)?;
                stack.start_at(program, program.code(function)?, &entry.arguments, *time);
            }
            Err(error) => self.finish(Err(error))?,
        }
        Ok(())
    }

    /// Whether an exception is on its way out of the export that the run is a call of.
    pub fn is_failing(&self) -> bool {
        self.state.host.player.as_ref().is_some_and(Player::is_failing)
    }

    /// Ends the run with the op that has just been counted.
    pub(super) fn finish(&mut self, result: wasmtime::Result<Option<u64>>) -> Result<()> {
        if self.outside.end.is_none() {
            let memory = &self.native.memory()[..self.state.pages as usize * PAGE as usize];
            let conclusion = self.state.host.conclude(result, memory)?;
            let in_progress = self.throw_in_progress().map(|time| FatalThrows { first: time, last: time });
            let fatal = self
                .outside
                .fatal
                .or(in_progress)
                .filter(|_| matches!(conclusion.ending.crash, Some(Crash::Unhandled(_))));
            let outcome = conclusion.outcome(self.printed(), fatal.map_or(self.state.time - 1, |throws| throws.first));
            self.outside.end =
                Some(End { time: self.state.time, outcome, last_throw: fatal.map(|throws| throws.last) });
        }
        self.state.stack.clear();
        Ok(())
    }

    /// An exception that leaves an export is long unwound when the run ends, so its throws are noted while it is new.
    fn note_fatal_throw(&mut self) {
        let is_passed_on = self.state.host.player.as_ref().is_some_and(Player::passes_exceptions_on);
        let Some(last) = self.throw_in_progress().filter(|_| !is_passed_on) else { return };
        let first = self.state.host.fatal.and_then(|number| self.outside.first_throw(number)).unwrap_or(last);
        if self.outside.fatal.is_none_or(|known| known.last < last) {
            self.outside.fatal = Some(FatalThrows { first, last });
        }
    }

    fn keep_printed(&mut self) {
        let (new, all) = (&mut self.state.host.console, &mut self.outside.printed);
        let start = self.state.printed;
        self.state.printed += new.len();
        if start == all.len() && start <= MOST_PRINTED {
            all.extend(&new[..new.len().min(MOST_PRINTED - start)]);
            if self.state.printed > MOST_PRINTED {
                all.extend(CUT.as_bytes());
            }
        }
        new.clear();
    }

    fn note_first_throw(&mut self) {
        let (now, thrown) = (self.state.time, self.throw_in_progress());
        let outside = &mut self.outside;
        if now > outside.latest_catch {
            if outside.first_throws.len() == MOST_THROWS {
                outside.first_throws.pop_front();
            }
            outside.first_throws.push_back(thrown.unwrap_or(now));
            (outside.latest_throw, outside.latest_catch) = (self.state.host.throws, now);
        }
    }

    /// When the exception was thrown whose handler is being looked for.
    fn throw_in_progress(&self) -> Option<u64> {
        let thrower = self.state.stack.calls.iter().rfind(|call| self.program.running(call.unit).throws)?;
        Some(thrower.entered)
    }
}

impl Outside {
    fn first_throw(&self, number: u32) -> Option<u64> {
        if number == 0 {
            return None;
        }
        self.first_throws.iter().nth_back(self.latest_throw.checked_sub(number)? as usize).copied()
    }
}
