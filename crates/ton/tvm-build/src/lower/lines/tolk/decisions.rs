//! The arms of `if`, `assert` and the loops.
//!
//! The compiler turns conditions round and swaps arms, so an arm is known by the markers in it. A step that ends with no
//! test has been decided by the compiler, as in a copy that is inlined with a constant argument.

use std::collections::HashSet;

use stackmark_map::StatementKind;

use super::copy::Marker;
use super::frames::{Follower, Path};
use super::pairing::is_anchor;
use crate::lower::lines::events::Event;
use crate::lower::lines::routine::Routine;
use crate::lower::script::{Block, Word};

impl Follower<'_> {
    /// The innermost frame's step that awaits its test, if it is of this kind.
    pub(super) fn undecided(&self, path: &Path, kind: StatementKind) -> Option<usize> {
        path.top().undecided.filter(|&step| self.source(path.top()).steps[step].kind == kind)
    }

    pub(super) fn set_tested(&mut self, path: &mut Path, step: usize) {
        path.top_mut().undecided = None;
        self.tested.insert((path.top().routine, step));
    }

    /// Marks the arm of a step that has had no test, given the `next` step of the innermost frame.
    pub(super) fn settle(&mut self, path: &mut Path, next: Option<usize>) {
        let (source, Some(step)) = (self.source(path.top()), path.top().undecided) else { return };
        if next.is_some_and(|next| is_in_condition(source, step, next)) {
            // The test comes after the arms of a `match` in the condition, and is not looked for there.
            self.events.unplaced.push(source.steps[step].span);
            path.top_mut().undecided = None;
            return;
        }
        let entered = next.and_then(|next| arm_of(source, step, next));
        let arm = match source.steps[step].kind {
            StatementKind::Conditional => entered.or_else(|| empty_arm(source, step)).or_else(|| {
                let has_no_arms = source.steps[step].blocks.iter().all(Vec::is_empty);
                self.events.unplaced.extend(Some(source.steps[step].span).filter(|_| !has_no_arms));
                None
            }),
            StatementKind::Assert => Some(0),
            // The body is there with no loop around it only if it never gets to its end.
            StatementKind::Loop if !tests_last(source, step) => Some(entered.unwrap_or(1)),
            _ => None,
        };
        path.top_mut().undecided = None;
        if let Some(arm) = arm {
            self.fold(path, step, arm);
        }
    }

    pub(super) fn fold(&mut self, path: &Path, step: usize, arm: usize) {
        let event = Event::Arm { step, index: arm as u32, if_nonzero: None, may_be_swapped: false };
        self.folded.push((self.events.add(self.line, event), (path.top().routine, step)));
    }

    /// A decision that no copy takes at run time has no arms to count.
    pub(super) fn drop_constant_decisions(&mut self) {
        let constant = self.folded.iter().filter(|(_, decision)| !self.tested.contains(decision));
        let (constant, mut ids): (HashSet<usize>, _) = (constant.map(|&(event, _)| event).collect(), 0..);
        self.events.list.retain(|_| ids.next().is_some_and(|id| !constant.contains(&id)));
    }

    /// The arm of `step` that a block of the marked build starts with.
    pub(super) fn arm_in(&self, path: &Path, step: usize, block: &Block) -> Option<usize> {
        let copy = &self.reading.copy;
        let first =
            block.words.iter().find(|it| is_anchor(copy, it) || copy.marker(it).is_some_and(|it| it != Marker::Lead));
        match copy.marker(first?)? {
            Marker::Step { routine, step: nested } if routine == path.top().routine => {
                arm_of(self.source(path.top()), step, nested)
                    .filter(|_| !is_in_condition(self.source(path.top()), step, nested))
            }
            _ => None,
        }
    }

    /// Marks a conditional if it is the test of the open `if`, or of a `while` whose body never gets to its end.
    /// `is_swapped` if the first block of `official` is the second of `marked`.
    pub(super) fn test_conditional(&mut self, path: &mut Path, marked: &Word, official: &Word, is_swapped: bool) {
        let step = self.undecided(path, StatementKind::Conditional).or(self.undecided(path, StatementKind::Loop));
        let (Some(step), Some(if_nonzero)) = (step, official.first_if_nonzero()) else { return };
        let by_markers = |(index, block)| Some(self.arm_in(path, step, block)? ^ index);
        let mut first = marked.blocks.iter().enumerate().find_map(by_markers);
        // An empty arm gets a block if a `return` is moved into it.
        let only_returns = |block: &Block| {
            let copy = &self.reading.copy;
            block.words.iter().all(|it| it.code == "RETALT" || !is_anchor(copy, it) && copy.marker(it).is_none())
        };
        if first.is_none() && marked.code.contains("JMP") && marked.blocks.iter().all(only_returns) {
            first = empty_arm(self.source(path.top()), step);
        }
        if let Some(first) = first {
            self.events.test(official, step, Some((first == usize::from(is_swapped)) == if_nonzero));
            self.set_tested(path, step);
        }
    }

    /// Marks a throw if it is that of the open `assert`, and tells whether it is. `rest` follows it in the marked build.
    pub(super) fn test_assertion(&mut self, path: &mut Path, marked: &Word, official: &Word, rest: &[Word]) -> bool {
        let always_throws = matches!(official.code.rsplit(' ').next(), Some("THROW" | "THROWANY"));
        if !always_throws && official.passes_if_nonzero().is_none() {
            return false;
        }
        // A test has the line of the comparison that is merged into it, which an inlined function may have returned.
        let kind = |depth: usize| path.frames[depth].step.map(|it| self.source(&path.frames[depth]).steps[it].kind);
        let quoted = self.frame_of(path, marked).unwrap_or(path.frames.len() - 1);
        let is_passed = |&depth: &usize| !always_throws && kind(depth) == Some(StatementKind::Return);
        let Some(depth) = (0..=quoted).rfind(|depth| !is_passed(depth)) else { return false };
        let (frame, source) = (&path.frames[depth], self.source(&path.frames[depth]));
        let Some(step) = frame.undecided.filter(|_| kind(depth) == Some(StatementKind::Assert)) else { return false };

        // Loading a lazy field, or a part of the condition, may throw too. The statement's own throw is its last code.
        for word in rest {
            match self.reading.copy.marker(word) {
                Some(Marker::Step { .. }) => break,
                Some(Marker::Entry(_)) if source.own_calls(step).any(|(call, _)| !frame.entered.contains(&call)) => {
                    return false;
                }
                _ if self.frame_of(path, word).is_some_and(|it| it >= depth) => return false,
                _ => {}
            }
        }
        self.leave_to(path, depth + 1);
        if always_throws {
            path.top_mut().undecided = None;
            self.fold(path, step, 1);
        } else {
            self.events.test(official, step, official.passes_if_nonzero());
            self.set_tested(path, step);
        }
        true
    }
}

/// Which of the blocks of `step` holds `nested`.
fn arm_of(routine: &Routine, step: usize, nested: usize) -> Option<usize> {
    routine.steps[step].blocks.iter().position(|block| routine.chain(nested).any(|it| block.contains(&it)))
}

/// The one arm of an `if` that has no statements, be it an `else` that is not written.
fn empty_arm(routine: &Routine, step: usize) -> Option<usize> {
    let is_empty = |arm: usize| {
        let first = routine.steps[step].blocks.get(arm).and_then(|block| block.first());
        first.is_none_or(|&first| is_in_condition(routine, step, first))
    };
    (is_empty(0) != is_empty(1)).then(|| usize::from(is_empty(1)))
}

fn is_in_condition(routine: &Routine, step: usize, nested: usize) -> bool {
    let (condition, span) = (routine.steps[step].condition, routine.steps[nested].span);
    condition.is_some_and(|condition| condition.contains(span) && !tests_last(routine, step))
}

/// Whether a step is a `do` loop, whose test is the last step of its body.
fn tests_last(routine: &Routine, step: usize) -> bool {
    let last = routine.steps[step].blocks.first().and_then(|body| body.last());
    last.is_some_and(|&last| Some(routine.steps[last].span) == routine.steps[step].condition)
}
