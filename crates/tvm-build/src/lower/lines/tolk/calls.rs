//! Tracing a quoted line to its file and function, and an inlined function to its call.
//!
//! A quote has a number and a text but no file, and nothing marks where an inlined call starts or ends. The call is
//! looked for among the statements that can run before the caller's next quoted line. Where several could be it, the
//! first is taken and all that comes of it is approximate.

use stackmark_map::{Inlining, Span, StatementKind};

use super::Graph;
use super::follower::{Follower, Frame, Path, arm_of, step_on_line};
use crate::lower::lines::events::Event;
use crate::lower::lines::routine::Routine;
use crate::lower::script::{Quote, Word};

/// A call that may lead to some inlined function.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    /// An index into the path's frames.
    pub frame: usize,
    pub step: usize,
    pub call: usize,
    callee: usize,
}

impl Graph<'_> {
    /// The routines and steps that have this line and text, and can be in the procedure of the routine `own`.
    pub(super) fn owners(&self, quote: Quote, own: usize) -> Vec<(usize, usize)> {
        let owner = |(id, routine): (usize, &Routine)| {
            let is_around = (routine.span.start.line..=routine.span.end.line).contains(&quote.line);
            let step =
                (is_around && (id == own || self.is_inlinable[id])).then(|| step_on_line(routine, quote.line))??;
            let line = self.sources.files[routine.span.file.index()].line(quote.line)?;
            line.trim_start_matches(|c: char| c == '}' || c.is_ascii_whitespace())
                .starts_with(quote.text)
                .then_some((id, step))
        };
        self.routines.iter().enumerate().filter_map(owner).collect()
    }

    pub(super) fn text_of(&self, span: Span) -> Option<&str> {
        self.sources.files[span.file.index()].text_of(span)
    }
}

/// Whether the code can get to `step` with no quote of its function on the way, and go on to that of `next`.
fn can_reach(source: &Routine, frame: &Frame, step: usize, next: Option<usize>) -> bool {
    // Only a procedure that Fift pastes has the rest of its function in an arm of a conditional.
    let stays_inside = source.inlining == Inlining::Pasted && frame.id == 0
        || frame.inside.last().is_none_or(|&it| source.is_within(step, it));
    let Some(parent) = source.steps[step].parent else { return stays_inside };
    let arm = arm_of(source, parent, step);
    let is_in_other_arm =
        |other: Option<usize>| other.and_then(|it| arm_of(source, parent, it)).is_some_and(|it| Some(it) != arm);
    let is_behind = |&(it, which): &(usize, Option<usize>)| {
        it == parent && which.map_or(!frame.inside.contains(&it), |_| which == arm)
    };
    // A statement is quoted before anything that is nested in it runs.
    stays_inside
        && frame.step.is_some_and(|open| source.is_within(open, parent))
        && !is_in_other_arm(frame.step)
        && !(is_in_other_arm(next) && frame.inside.contains(&parent))
        && !frame.behind.iter().any(is_behind)
}

impl<'a> Follower<'a> {
    /// Moves to the step of a quoted line, and tells whether the next instruction is surely of the open step.
    pub(super) fn follow(&mut self, path: &mut Path, quote: Quote<'a>, is_shuffle: bool) -> bool {
        let mut owners = self.owners.get(&quote).cloned().unwrap_or_default();
        if owners.len() > 1 {
            let can_run = |&(routine, _): &(usize, usize)| {
                path.frames.iter().any(|frame| frame.routine == routine)
                    || !self.candidates(path, routine, false).is_empty()
            };
            let possible: Vec<_> = owners.iter().copied().filter(can_run).collect();
            owners = if possible.is_empty() { owners } else { possible };
        }
        let &[(routine, step)] = &owners[..] else {
            if !is_shuffle {
                self.doubt(path, quote, &owners);
            }
            return false;
        };

        let Some(depth) = path.frames.iter().rposition(|frame| frame.routine == routine) else {
            let is_entered = self.enter(path, routine, step, is_shuffle);
            return is_entered && !path.top().approximate;
        };
        let (frame, source) = (&path.frames[depth], &self.graph.routines[routine]);
        let is_open = frame.step.is_some_and(|open| source.is_within(open, step));
        let is_ahead = !is_open && Some(step) > frame.step;
        let restarts = !is_open && !is_ahead && depth > 0 && {
            let outer = Path { frames: path.frames[..depth].to_vec(), ..path.clone() };
            !self.candidates(&outer, routine, false).is_empty()
        };
        if is_shuffle && !is_ahead {
            return false;
        }
        while path.frames.len() > depth + usize::from(!restarts) {
            self.leave(path);
        }
        if restarts {
            self.enter(path, routine, step, false);
        } else if is_ahead {
            path.top_mut().guessed.take_if(|first| source.chain(step).any(|it| source.siblings(*first).contains(&it)));
            self.advance(path, step);
        }
        if !is_shuffle {
            let is_shadowed = self.is_shadowed(path, quote);
            self.resume(path, step, is_shadowed);
        }
        path.aside.is_none() && !path.top().approximate
    }

    /// The line is in no function, as a default value's is, or could be in several.
    fn doubt(&mut self, path: &mut Path, quote: Quote, owners: &[(usize, usize)]) {
        if !owners.is_empty() {
            self.note_owners(quote.line, owners.iter().map(|&(routine, _)| routine));
        }
        // With no step open yet, the function's own line is right for its prologue.
        let first = self.source(path.top()).body.first().copied().filter(|_| !owners.is_empty());
        if let (None, Some(first)) = (path.top().step, first) {
            self.advance(path, first);
        }
        path.top().step.into_iter().for_each(|step| self.resume(path, step, true));
    }

    pub(super) fn note_owners(&mut self, line: u32, routines: impl IntoIterator<Item = usize>) {
        let name = |routine: usize| {
            let routine = &self.graph.routines[routine];
            format!("`{}` in {}", routine.name, self.graph.files[routine.span.file.index()].path)
        };
        let owners = routines.into_iter().map(name).collect::<Vec<_>>().join(" or ");
        self.events.note(format!("line {line} may be that of {owners}, so its code is given to the caller"));
    }

    /// Whether a caller in another file goes on at a line of the same number, which the compiler would not quote.
    fn is_shadowed(&mut self, path: &Path, quote: Quote) -> bool {
        let file = self.source(path.top()).span.file;
        let goes_on_there = |frame: &&Frame| {
            let source = self.source(frame);
            let next = frame.step.and_then(|step| source.next(step));
            source.span.file != file
                && step_on_line(source, quote.line).is_some_and(|it| [frame.step, next].contains(&Some(it)))
        };
        let Some(caller) = path.frames.iter().find(goes_on_there) else { return false };
        let [callee, caller] = [file, self.source(caller).span.file].map(|file| &self.graph.files[file.index()].path);
        self.events.note(format!("line {} may be that of {callee} or of {caller}, so it is approximate", quote.line));
        true
    }

    /// Opens frames until `routine` is the innermost, at `step`.
    fn enter(&mut self, path: &mut Path, routine: usize, step: usize, is_shuffle: bool) -> bool {
        let mut outermost = 0;
        while path.top().routine != routine {
            let mut candidates = self.candidates(path, routine, false);
            let is_again = candidates.is_empty();
            if is_again && is_shuffle && outermost == 0 {
                return false;
            } else if is_again {
                candidates = self.candidates(path, routine, true);
            }
            candidates.retain(|candidate| candidate.frame >= outermost);

            let (callee, call, is_doubtful) = match candidates[..] {
                [first, ref others @ ..] => {
                    while path.frames.len() > first.frame + 1 {
                        self.leave(path);
                    }
                    let (source, open) = (self.source(path.top()), path.top().step);
                    let is_elsewhere = |other: &Candidate| {
                        other.frame != first.frame || !source.siblings(first.step).contains(&other.step)
                    };
                    if open.is_some() && source.steps[first.step].parent == open && others.iter().any(is_elsewhere) {
                        path.top_mut().guessed = Some(first.step);
                    }
                    self.advance(path, first.step);
                    path.top_mut().entered.push(first.call);
                    self.rivals.entered.insert((path.top().id, first.call));
                    let call =
                        if others.is_empty() { source.calls[first.call].span } else { source.steps[first.step].span };
                    let differs = |other: &Candidate| {
                        (other.frame, other.step, other.callee) != (first.frame, first.step, first.callee)
                    };
                    (first.callee, call, is_again || others.iter().any(differs))
                }
                // The compiler calls it unasked: a serializer, or the handler of bounced messages.
                [] => {
                    let source = self.source(path.top());
                    let call = path.top().step.map_or(source.name_span, |step| source.steps[step].span);
                    (routine, call, self.graph.routines[routine].name != "onBouncedMessage")
                }
            };
            let approximate = is_doubtful || path.top().approximate;
            self.events.add(self.line, Event::Inline { routine: callee, call, approximate });
            self.open_frame(path, callee, approximate);
            (outermost, path.aside) = (path.frames.len() - 1, None);
        }
        self.advance(path, step);
        true
    }

    /// The calls that may lead to `routine` from here, in the order in which they would run.
    pub(super) fn candidates(&self, path: &Path, routine: usize, entered_too: bool) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        for (index, frame) in path.frames.iter().enumerate().rev() {
            let source = self.source(frame);
            // The shuffle that ends a block has the line of the statement around it, and bounds nothing.
            let bounds = |next: &usize| Some(*next) >= frame.step && !frame.inside.contains(next);
            let next = self.next_in(path, index, self.line + 1).filter(bounds);
            let is_reached = |&step: &usize| can_reach(source, frame, step, next);
            let ahead = frame.step.unwrap_or(0)..next.map_or(source.steps.len(), |next| next + 1);
            for step in ahead.filter(is_reached) {
                for (call, _) in source.own_calls(step).filter(|(call, _)| entered_too || !frame.entered.contains(call))
                {
                    let leads_there = |&&callee: &&usize| {
                        (callee == routine || self.graph.within[callee].contains(&routine))
                            && path.frames[..=index].iter().all(|open| open.routine != callee)
                    };
                    let callees = self.graph.callees[frame.routine][call].iter().filter(leads_there);
                    candidates.extend(callees.map(|&callee| Candidate { frame: index, step, call, callee }));
                }
            }
            // This call of the function goes on afterwards, so its callers do not.
            if next.is_some() && !candidates.is_empty() {
                break;
            }
        }
        candidates
    }

    /// The step of the next quote of an open function, from a line of Fift to the end of its block, if that quote is
    /// of this frame. Those of frames within it are passed over.
    pub(super) fn next_in(&self, path: &Path, frame: usize, from: usize) -> Option<usize> {
        let ahead = self.quotes[self.quotes.partition_point(|&(line, _)| line < from)..].iter();
        let mut owners = ahead.take_while(|(line, _)| *line < path.end).flat_map(|(_, quote)| &self.owners[quote]);
        let &(routine, step) =
            owners.find(|(routine, _)| path.frames[..=frame].iter().any(|it| it.routine == *routine))?;
        (routine == path.frames[frame].routine).then_some(step)
    }

    /// The optimizer merges a negation or a comparison with zero into the `THROWIF` after it, which then has the line of
    /// the former. Moves on to the assertion if that has happened, and tells whether it has.
    pub(super) fn blame_assertion(&mut self, path: &mut Path, word: &Word) -> bool {
        let (depth, source) = (path.frames.len() - 1, self.source(path.top()));
        let Some(step) = path.top().step.filter(|_| word.passes_if_nonzero().is_some()) else { return false };
        let (frame, assertion) = match (source.steps[step].kind, depth.checked_sub(1)) {
            (StatementKind::Return, Some(caller)) => (caller, path.frames[caller].step),
            (StatementKind::Declaration | StatementKind::Assignment, _) => (depth, source.next(step)),
            _ => return false,
        };
        let is_assertion = |&it: &usize| self.source(&path.frames[frame]).steps[it].kind == StatementKind::Assert;
        // An assertion with a test of its own is quoted for that.
        let is_silent = |&it: &usize| self.next_in(path, frame, word.after()) != Some(it);
        let Some(assertion) = assertion.filter(is_assertion).filter(is_silent) else { return false };
        let may_throw_itself = source.own_calls(step).next().is_some();
        if frame < depth {
            self.leave(path);
        }
        self.advance(path, assertion);
        self.resume(path, assertion, may_throw_itself);
        true
    }
}
