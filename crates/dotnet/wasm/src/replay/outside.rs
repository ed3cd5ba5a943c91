//! What a run has to do with the world: its calls of the host, its output, and its end.
//!
//! What is learned here stays known after going back.

use std::collections::VecDeque;
use std::ops::Range;

use stackmark_map::UnitId;
use stackmark_map::target::{Failure, Outcome};

use super::imports::note_writes;
use super::memory::PAGE;
use super::program::Program;
use super::{Attention, Replay};
use crate::ending::UNHANDLED;
use crate::error::Result;
use crate::{Crash, Ending};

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
    end: Option<End>,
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

        let throws = state.host.throws;
        let name = &program.imports[import.0 as usize];
        note_writes(name, &state.stack.slots[arguments.clone()], memory, &mut self.changes);
        let reply = state.host.call(name, &state.stack.slots[arguments], memory);
        let changed = watched.iter().zip(before).find(|(range, before)| contents(memory, range) != *before);
        let stored = changed.map(|(range, _)| range.clone());

        self.keep_printed();
        if self.state.host.throws != throws {
            self.note_first_throw();
        }
        match reply {
            Ok(errno) => self.state.stack.complete_op(program, program.signature(import).result.map(|_| errno.into())),
            Err(error) => self.finish(Err(error))?,
        }
        Ok(stored)
    }

    /// Ends the run with the op that has just been counted.
    pub(super) fn finish(&mut self, result: wasmtime::Result<()>) -> Result<()> {
        if self.outside.end.is_none() {
            let Ending { exit_code, crash } = Ending::of(result, self.memory(), &self.state.host.errors)?;
            let mut stdout = String::from_utf8_lossy(self.printed()).into_owned();
            let (mut step, mut last_throw) = (self.state.time - 1, None);
            if let Some(Crash::Unhandled(_)) = crash {
                stdout.truncate(stdout.rfind(UNHANDLED).unwrap_or(stdout.len()));
                last_throw = self.throw_in_progress();
                let first_throw = self.state.host.fatal.and_then(|number| self.outside.first_throw(number));
                step = first_throw.or(last_throw).unwrap_or(step);
            }
            let failure = crash.map(|crash| Failure { step, meaning: Some(crash.meaning().into()), lacks_code: false });
            let (exit_code, is_success) = (exit_code.into(), exit_code == 0);
            let outcome = Outcome { exit_code, results: Vec::new(), stdout, is_success, failure };
            self.outside.end = Some(End { time: self.state.time, outcome, last_throw });
        }
        self.state.stack.clear();
        Ok(())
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
