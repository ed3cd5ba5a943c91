//! The `finally` blocks of an iterator. Each is a function of its own, and yet a step over goes through it.

use stackmark_map::{Counted, MarkId, MarkKind, ScopeId, SourceMap};

use super::course::Seat;
use crate::cursor::Phase;
use crate::debugger::timeline::Timeline;

/// Whether a scope is in such a block.
pub(super) fn is_cleanup(map: &SourceMap, scope: ScopeId) -> bool {
    let (copy, function) = map.function_around(scope);
    // The compiler has made the function, and it has the state of a call that can be suspended.
    map[function].start.is_none() && map[function].counted != Counted::Whole && map.resumable_in(copy).is_some()
}

/// The marks of the blocks that a call may run, in order. Their entries are left out, as the source has none.
pub(super) fn marks_of(map: &SourceMap, seat: Seat) -> Vec<MarkId> {
    let Some(call) = seat.resumable else { return Vec::new() };
    let states = map.resumables().iter().map(|&state| &map[state]).filter(|state| state.ty == map[call.state].ty);
    let copies: Vec<_> = states.filter_map(|state| state.scope).filter(|&scope| is_cleanup(map, scope)).collect();
    if copies.is_empty() {
        return Vec::new();
    }
    let is_in_copy =
        |&mark: &MarkId| map[mark].kind != MarkKind::Entry && copies.contains(&map.function_around(map[mark].scope).0);
    (0..map.marks.len()).map(MarkId::from_index).filter(is_in_copy).collect()
}

/// Whether the machine is at one of those marks on behalf of this very call.
pub(super) fn is_run_by(timeline: &Timeline, mark: MarkId, seat: Seat) -> bool {
    let running = Seat::innermost(timeline, Phase::On(mark)).and_then(|innermost| innermost.resumable);
    running.zip(seat.resumable).is_some_and(|(running, own)| running.address == own.address)
}
