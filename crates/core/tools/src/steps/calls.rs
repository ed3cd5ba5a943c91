//! Telling which frames of successive steps are one and the same call.

use serde::Serialize;
use stackmark_map::target::{ActivationId, Machine};
use stackmark_map::{ScopeId, SourceMap};

use crate::StackFrame;

/// One call of a function, inlined or not. Calls are numbered in the order in which they are first seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(transparent)]
pub struct CallId(pub usize);

/// The frame of the machine that a call runs in, and the copy of its function. Only an entry tells apart two calls that
/// follow each other with both the same.
type Seat = (ActivationId, ScopeId);

#[derive(Default)]
pub(super) struct Calls {
    /// Those in progress at the latest step, outermost first. One that was too deep down to be read has no seat.
    open: Vec<(CallId, Option<Seat>)>,
    callers: Vec<Option<CallId>>,
}

impl Calls {
    pub fn callers(&self) -> &[Option<CallId>] {
        &self.callers
    }

    /// The call of each of a step's `frames`, which are innermost first and have so many more `beneath` them.
    pub fn identify(
        &mut self,
        map: &SourceMap,
        machine: &dyn Machine,
        frames: &[StackFrame],
        beneath: usize,
        is_entry: bool,
    ) -> Vec<CallId> {
        let going_on = (beneath + frames.len()).saturating_sub(usize::from(is_entry));
        self.open.truncate(going_on);
        while self.open.len() < beneath {
            self.begin(None);
        }
        for (depth, frame) in (beneath..).zip(frames.iter().rev()) {
            let seat = (machine.frames()[frame.machine_frame].activation, map.function_around(frame.source.scope).0);
            match self.open.get_mut(depth) {
                Some((_, known)) if known.is_none_or(|known| known == seat) => *known = Some(seat),
                _ => {
                    self.open.truncate(depth);
                    self.begin(Some(seat));
                }
            }
        }
        self.open[beneath..].iter().rev().map(|&(call, _)| call).collect()
    }

    fn begin(&mut self, seat: Option<Seat>) {
        let call = CallId(self.callers.len());
        self.callers.push(self.open.last().map(|&(caller, _)| caller));
        self.open.push((call, seat));
    }
}
