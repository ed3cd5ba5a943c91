//! The calls in progress as the source has them, where some can be suspended.
//!
//! A call that is resumed runs on top of whatever resumed it, such as a timer or the end of the call that it awaited.
//! Its callers are the calls that await it, and they are not on the machine's stack.

use stackmark_map::SourceMap;
use stackmark_map::target::{Machine, Progress, ResumableCall, Skipper};

use crate::StackFrame;

/// Tasks can await each other in a circle.
const MOST_AWAITERS: usize = 100_000;

/// The call that a frame is, if it can be suspended.
pub(crate) fn resumable_call(map: &SourceMap, machine: &dyn Machine, frame: &StackFrame) -> Option<ResumableCall> {
    if frame.suspended.is_some() {
        return frame.suspended;
    }
    let state = map.resumable_in(map.function_around(frame.source.scope).0)?;
    machine.skipper()?.resumable_call(frame.machine_frame, frame.point, state)
}

/// Adds its awaiters behind each of the machine's frames, innermost first, and leaves out what is no call of the source.
pub(crate) fn with_awaiters(
    map: &SourceMap,
    machine: &dyn Machine,
    frames: impl Iterator<Item = StackFrame>,
) -> impl Iterator<Item = StackFrame> {
    let mut inner = None;
    frames.enumerate().flat_map(move |(index, frame)| {
        let call = resumable_call(map, machine, &frame).zip(machine.skipper());
        let address = call.map(|(call, _)| call.address);
        // An iterator's `finally` stands in for the function that calls it, and a call that is over only hands on its result.
        let is_hidden = call
            .is_some_and(|(call, skipper)| inner == address || index > 0 && skipper.progress(call) == Progress::Over);
        inner = address;
        let next = move |awaited: &StackFrame| {
            let (own, skipper) = call?;
            awaiter(map, skipper, awaited.suspended.unwrap_or(own), frame.machine_frame)
        };
        std::iter::successors((!is_hidden).then_some(frame), next).take(MOST_AWAITERS)
    })
}

fn awaiter(map: &SourceMap, skipper: &dyn Skipper, awaited: ResumableCall, machine_frame: usize) -> Option<StackFrame> {
    let call = skipper.awaiter(awaited)?;
    let Progress::Waiting(wait) = skipper.progress(call) else { return None };
    let span = map[call.state].resumable.as_ref()?.waits[wait].span;
    let is_of_wait = |mark: &stackmark_map::Mark| {
        mark.span == span && Some(map.function_around(mark.scope).0) == map[call.state].scope
    };
    let &mark = map.marks_on_line(span.file, span.start.line).iter().find(|&&mark| is_of_wait(&map[mark]))?;
    let source = *map.source_frames_in(map[mark].scope, Some(span)).first()?;
    Some(StackFrame { source, approximate: false, machine_frame, point: map.point_of(mark), suspended: Some(call) })
}
