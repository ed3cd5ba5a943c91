//! One of the two builds, as it runs from mark to mark.

use rustc_hash::{FxHashMap, FxHashSet};
use stackmark_map::target::{ActivationId, Machine, TargetError};
use stackmark_map::{MarkId, MarkKind, SourceMap, VariableId};

use crate::StackFrame;
use crate::calls::drop_ended;
use crate::cursor::Cursor;
use crate::verify::{Tally, Verdict};

pub(super) struct Build<'a> {
    pub map: &'a SourceMap,
    pub cursor: Cursor<'static>,
    /// One for each frame of the machine.
    pub calls: Vec<Call>,
    /// Whether the latest mark is the first that its call has passed since it was entered or returned to.
    pub has_moved: bool,
}

pub(super) struct Call {
    activation: ActivationId,
    /// The variables that a mark has assigned.
    assigned: FxHashSet<VariableId>,
    /// In the plain build, the states that the other has shown each variable in since it was last assigned or read.
    pub unread: FxHashMap<VariableId, Tally>,
}

impl<'a> Build<'a> {
    pub fn new(map: &'a SourceMap, machine: Box<dyn Machine>) -> Self {
        Self { map, cursor: Cursor::new(map, machine), calls: Vec::new(), has_moved: false }
    }

    /// Gives none at the end of the run.
    pub fn next_mark(&mut self, verdict: &mut Verdict) -> Result<Option<MarkId>, TargetError> {
        let (map, depth) = (self.map, self.cursor.depth(self.map));
        if let (Some(mark), Some(call)) = (self.cursor.mark(), self.calls.last_mut()) {
            for states in map[mark].reads.iter().filter_map(|id| call.unread.remove(id)) {
                verdict.needed.add(states);
            }
            for assignment in &map[mark].assigns {
                call.assigned.insert(assignment.variable);
                call.unread.remove(&assignment.variable);
            }
        }

        let mark = self.cursor.advance(map, u64::MAX, |_, _| {})?;
        self.follow_calls();
        let is_entry = mark.is_some_and(|mark| map[mark].kind == MarkKind::Entry);
        self.has_moved = is_entry || self.cursor.depth(map) != depth;
        Ok(mark)
    }

    fn follow_calls(&mut self) {
        let frames = self.cursor.machine().frames();
        drop_ended(&mut self.calls, frames, |call| call.activation);
        for frame in &frames[self.calls.len()..] {
            let (assigned, unread) = (FxHashSet::default(), FxHashMap::default());
            self.calls.push(Call { activation: frame.activation, assigned, unread });
        }
    }

    pub fn has_assigned(&self, frame: &StackFrame, variable: VariableId) -> bool {
        self.calls.get(frame.machine_frame).is_some_and(|call| call.assigned.contains(&variable))
    }
}
