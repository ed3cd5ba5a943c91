//! Which functions and statements are open, as the markers of one procedure go by.
//!
//! A marker tells where a statement or an inlined call starts. Nothing tells where a call ends: it has when a marker or
//! an instruction of a caller comes, or when the block that it started in ends.

use std::collections::HashSet;

use stackmark_map::{Span, StatementKind};

use super::copy::Marker;
use super::pairing::is_anchor;
use super::steps::Opening;
use super::{Reading, own_name};
use crate::lower::lines::events::{Event, Events, Moment};
use crate::lower::lines::routine::Routine;
use crate::lower::script::{Block, Word};

pub(super) struct Follower<'a> {
    pub reading: &'a Reading,
    pub events: &'a mut Events,
    /// The index of the official line that marks go before.
    pub line: usize,
    /// The routines and steps whose decision some copy takes at run time.
    pub tested: HashSet<(usize, usize)>,
    /// The events of arms that the compiler has chosen, each with its routine and step.
    pub folded: Vec<(usize, (usize, usize))>,
}

/// All that depends on the way by which the code was reached.
#[derive(Clone)]
pub(super) struct Path {
    /// Outermost first; all but the first are inlined.
    pub frames: Vec<Frame>,
    /// How many of them were open before the current block.
    pub inherited: usize,
    pub ending: Ending,
    /// Whether both builds are known to have the same stack after the latest anchor.
    pub is_proven: bool,
}

/// What happens at the end of a block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    GoesOn,
    Returns,
    Unreached,
}

#[derive(Clone)]
pub(super) struct Frame {
    pub routine: usize,
    /// The innermost step that is open.
    pub step: Option<usize>,
    /// The calls that have been entered.
    pub entered: HashSet<usize>,
    /// A step that has started, and whose test has not come.
    pub undecided: Option<usize>,
}

impl Frame {
    pub fn new(routine: usize) -> Self {
        Self { routine, step: None, entered: HashSet::new(), undecided: None }
    }
}

impl Path {
    pub fn top(&self) -> &Frame {
        &self.frames[self.frames.len() - 1]
    }

    pub fn top_mut(&mut self) -> &mut Frame {
        let last = self.frames.len() - 1;
        &mut self.frames[last]
    }
}

impl<'a> Follower<'a> {
    pub fn new(reading: &'a Reading, events: &'a mut Events) -> Self {
        Self { reading, events, line: 0, tested: HashSet::new(), folded: Vec::new() }
    }

    pub fn source(&self, frame: &Frame) -> &'a Routine {
        &self.reading.program.routines[frame.routine]
    }

    /// Gives up the functions and statements that have markers in a block.
    pub fn leave_unplaced(&mut self, block: &Block) {
        let routines = &self.reading.program.routines;
        for marker in self.reading.markers_in(block) {
            match marker {
                Marker::Lead => {}
                Marker::Entry(routine) => self.events.unplaced.push(routines[routine].name_span),
                Marker::Step { routine, step } => {
                    let (source, details) = (&routines[routine], &self.reading.details[routine]);
                    let unmarked = source.next(step).filter(|&next| details.openings[next] == Opening::Unmarked);
                    self.events.unplaced.extend([step].into_iter().chain(unmarked).map(|it| source.steps[it].span));
                }
            }
        }
    }

    /// Opens a frame for an inlined call of `routine`, whose marker has `rest` after it in its block.
    pub fn enter(&mut self, path: &mut Path, routine: usize, rest: &[Word]) -> Option<()> {
        if routine == path.frames[0].routine && path.frames[0].step.is_none() {
            // The compiler may have wrapped the body in a continuation.
            path.ending = Ending::Returns;
            return Some(());
        }
        let is_sure = |depth: usize, call: usize| self.reading.details[path.frames[depth].routine].is_sure[call];
        let calls = |depth: usize| self.calls_ahead(&path.frames[depth], routine);
        // A function is not inlined into itself, so an earlier call of it has ended. Instances of a generic one can be.
        let outside = path.frames.iter().position(|frame| frame.routine == routine).unwrap_or(path.frames.len());
        if (outside..path.frames.len()).any(|depth| calls(depth).iter().any(|&call| is_sure(depth, call))) {
            return None;
        }

        let callers: Vec<usize> = (0..outside).rev().filter(|&depth| !calls(depth).is_empty()).collect();
        let goes_on = self.next_frame(path, rest).filter(|&depth| depth < outside);
        // With no call of that name, the compiler calls it unasked: a serializer, or the handler of bounced messages.
        let depth = callers.first().copied().unwrap_or(outside.checked_sub(1)?).max(goes_on.unwrap_or(0));
        let calls = calls(depth);
        let is_known = depth == 0
            || goes_on == Some(depth)
            || callers == [depth]
            || calls.iter().any(|&call| is_sure(depth, call));

        let (caller, source) = (&path.frames[depth], self.source(&path.frames[depth]));
        let call = match calls[..] {
            [first, ..] if calls.len() == 1 || is_sure(depth, first) => source.calls[first].span,
            _ => caller.step.map_or(source.name_span, |step| source.steps[step].span),
        };
        self.leave_to(path, depth + 1);
        path.top_mut().entered.extend(calls.first());
        self.events.add(self.line, Event::Inline { routine, call, approximate: !is_known });
        path.frames.push(Frame::new(routine));
        Some(())
    }

    /// The calls that may be of `callee` and are yet to come in a frame's open statement.
    fn calls_ahead(&self, frame: &Frame, callee: usize) -> Vec<usize> {
        let (source, name) = (self.source(frame), own_name(&self.reading.program.routines[callee]));
        // The arm of a `match` may be over, and the expression around it go on.
        let is_expression = |&step: &usize| Some(step) == frame.step || source.steps[step].condition.is_none();
        let steps = frame.step.into_iter().flat_map(|step| source.chain(step)).filter(is_expression);
        let calls = steps.flat_map(|step| source.own_calls(step));
        calls.filter(|(index, call)| call.name == name && !frame.entered.contains(index)).map(|it| it.0).collect()
    }

    /// The depth of the first open frame that has a marker or an anchor among `words`, before it is entered anew.
    fn next_frame(&self, path: &Path, words: &[Word]) -> Option<usize> {
        let mut open = path.frames.len();
        for word in words {
            let depth_of = |routine: usize| path.frames[..open].iter().position(|frame| frame.routine == routine);
            let found = match self.reading.copy.marker(word) {
                Some(Marker::Entry(routine)) => {
                    open = depth_of(routine).unwrap_or(open);
                    None
                }
                Some(Marker::Step { routine, .. }) => depth_of(routine),
                _ => self.frame_of(path, word).filter(|&depth| depth < open),
            };
            if found.is_some() {
                return found;
            }
        }
        None
    }

    /// The depth of the frame whose source an anchor of the marked build is quoted from.
    pub fn frame_of(&self, path: &Path, word: &Word) -> Option<usize> {
        let origin = self.reading.copy.origin(word).filter(|_| is_anchor(&self.reading.copy, word))?;
        path.frames.iter().rposition(|frame| self.source(frame).span.contains(origin))
    }

    /// Gives an anchor of the marked build to the frame and the step that it is quoted from.
    pub fn follow_quote(&mut self, path: &mut Path, word: &Word) {
        let (Some(depth), Some(origin)) = (self.frame_of(path, word), self.reading.copy.origin(word)) else { return };
        self.leave_to(path, depth + 1);
        let (source, Some(open)) = (self.source(path.top()), path.top().step) else { return };
        let has_line = |&step: &usize| {
            let Span { start, end, .. } = source.steps[step].span;
            (start.line..=end.line).contains(&origin.start.line)
        };
        if let Some(outer) = source.chain(open).find(has_line).filter(|&outer| outer != open) {
            self.settle(path, None);
            path.top_mut().step = Some(outer);
            self.events.stop(self.line, path.top().routine, outer, Moment::Resume, false);
        }
    }

    /// Starts a step of an open frame, and returns its stop.
    pub fn start(&mut self, path: &mut Path, (routine, step): (usize, usize), approximate: bool) -> Option<usize> {
        let depth = path.frames.iter().position(|frame| frame.routine == routine)?;
        self.leave_to(path, depth + 1);
        self.settle(path, Some(step));
        let frame = path.top_mut();
        (frame.step, frame.undecided) = (Some(step), Some(step));
        let arms = self.reading.details[routine].unmarked_arms.iter().filter(|(around, _)| *around == step);
        self.events.unplaced.extend(arms.map(|(_, arm)| arm));
        // If the compiler leaves no loop, this is the only test.
        let is_test = self.reading.details[routine].while_loops.contains(&step);
        Some(self.events.stop(
            self.line,
            routine,
            step,
            if is_test { Moment::Test } else { Moment::Start },
            approximate,
        ))
    }

    /// Ends inlined calls until so many frames are left.
    pub fn leave_to(&mut self, path: &mut Path, count: usize) {
        while path.frames.len() > count {
            self.exit(path);
            self.events.add(self.line, Event::Leave);
            path.frames.pop();
        }
        path.inherited = path.inherited.min(path.frames.len());
    }

    /// The procedure returns.
    pub fn finish(&mut self, path: &mut Path) {
        self.leave_to(path, 1);
        self.exit(path);
        path.ending = Ending::Unreached;
    }

    /// Marks the way out of the innermost frame, unless that has thrown.
    fn exit(&mut self, path: &mut Path) {
        self.settle(path, None);
        let (routine, source) = (path.top().routine, self.source(path.top()));
        let mut exit = source.closing_brace();
        for step in path.top().step.into_iter().flat_map(|step| source.chain(step)) {
            match (source.steps[step].kind, source.next(step)) {
                (StatementKind::Throw, _) => return,
                (StatementKind::Return, _) => exit = source.steps[step].span,
                (_, Some(next)) if self.reading.details[routine].openings[next] == Opening::Unmarked => {
                    self.events.stop(self.line, routine, next, Moment::Start, false);
                    exit = source.steps[next].span;
                }
                (_, Some(_)) => {}
                (_, None) => continue,
            }
            break;
        }
        self.events.add(self.line, Event::Exit(exit));
    }
}
