//! A machine as a [`Skipper`].

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use stackmark_map::target::{Detail, Ending, Raw, Skipper, Stops, TargetError, Value};
use stackmark_map::{MarkId, Point, VariableId};

use super::WasmMachine;
use crate::ending::ABORTED;
use crate::replay::Attention;
use crate::values::{Bytes, Parent};

/// How many instructions the search for an exception's handler is waited for. A filter can make it take any time.
const LONGEST_DISPATCH: u64 = 20_000_000;

impl Skipper for WasmMachine {
    fn arm(&mut self, stops: &Stops) -> Result<(), TargetError> {
        Ok(self.replay.arm(stops)?)
    }

    fn skip(&mut self, limit: u64, detail: Detail) -> Result<Option<Range<u32>>, TargetError> {
        let throws = self.replay.is_armed_for_throws();
        Ok(self.replay.run(limit, Attention { detail, is_armed: true, throws, yields: true, calls: 0 })?)
    }

    fn allowances(&mut self) -> &mut [u32] {
        &mut self.replay.sifting.allowances
    }

    fn look_past_throw(&mut self) -> Result<(), TargetError> {
        let (now, replay) = (self.replay.state.time, &mut self.replay);
        if replay.end().is_none() {
            replay.take_checkpoint();
            let calls = replay.state.stack.calls.len();
            replay.run(now + LONGEST_DISPATCH, Attention { calls, ..Attention::NONE })?;
            // One that leaves an export ends the run only after its `finally` blocks.
            if replay.is_failing() {
                replay.run(now + LONGEST_DISPATCH, Attention::NONE)?;
            }
            replay.go_to(now)?;
        }
        Ok(())
    }

    fn marks(&self) -> Range<usize> {
        self.replay.marks()
    }

    fn throwing(&self) -> Option<i64> {
        self.replay.raising().map(|_| ABORTED.into())
    }

    fn ending(&self) -> Option<Ending<'_>> {
        self.replay.end().map(|end| Ending { outcome: &end.outcome, last_throw: end.last_throw })
    }

    fn checkpoint_before(&self, step: u64) -> u64 {
        self.replay.checkpoint_before(step)
    }

    fn prepare_way_back(&mut self, allowed: Duration, interrupt: &AtomicBool) -> Result<(), TargetError> {
        Ok(self.replay.refill(allowed, interrupt)?)
    }

    fn started(&self, frame: usize) -> Option<u64> {
        // A call is named by the time at which it began.
        Some(self.replay.state.stack.frames.get(frame)?.activation.0)
    }

    fn calling(&self, frame: usize) -> Option<Range<u64>> {
        self.replay.lifetime_of(self.replay.state.stack.call_in(frame)? + 1)
    }

    fn recall(&self, frame: usize, point: Point, variable: VariableId, piece: usize) -> Option<Raw> {
        let size = self.replay.program.module.map()[variable].pieces.get(piece)?.extent.size;
        let recalled = self.replay.recall(frame, point, (variable, piece))?;
        let bytes = recalled.bits.to_le_bytes().get(..size as usize)?.into();
        Some(Raw::new(Bytes { bytes, collections: Some(recalled.collections) }))
    }

    fn statement_before(&self, mark: MarkId) -> Option<MarkId> {
        self.replay.statement_before(mark)
    }

    fn reads_of(&self, look: &mut dyn FnMut()) -> Vec<Range<u32>> {
        self.replay.reads.replace(Some(Vec::new()));
        look();
        let mut reads = self.replay.reads.take().unwrap_or_default();
        reads.sort_unstable_by_key(|read| read.start);
        reads.dedup_by(|next, last| {
            let touches = next.start <= last.end;
            if touches {
                last.end = last.end.max(next.end);
            }
            touches
        });
        reads
    }

    fn address_of(&self, value: &Value) -> Option<u32> {
        Parent::of(value)?.object_address(self.replay.program.module.map())
    }

    fn object_at(&self, address: u32) -> Option<Value> {
        self.viewer().object(address)
    }
}
