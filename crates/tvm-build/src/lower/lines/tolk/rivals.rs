//! Code that may be of a line that the compiler has not quoted.
//!
//! The compiler quotes a line only when the number changes. So an inlined call can run with no quote at all, if its code
//! has the number of the line before: that of another file, or of an earlier call of the same function. Which calls get
//! no quote is known only at the procedure's end. The code that may be theirs is then put in doubt.

use std::collections::{BTreeSet, HashSet};

use super::calls::Candidate;
use super::follower::{Follower, Path, step_on_line};
use crate::lower::lines::events::Event;
use crate::lower::script::Quote;

#[derive(Default)]
pub(super) struct Rivals {
    words: Vec<Contested>,
    /// The calls that have a quote, each after its frame's id.
    pub entered: HashSet<(usize, usize)>,
}

/// A word that was taken to be of the line that was quoted before it.
struct Contested {
    /// The index of its line of Fift.
    index: usize,
    /// The number of the quoted line.
    line: u32,
    /// The id and the routine of each open frame, outermost first.
    frames: Vec<(usize, usize)>,
    /// The stops whose variables were located at it.
    stops: Vec<usize>,
    /// The calls that can come next, each with a routine in it that has a line of that number.
    rivals: Vec<(Candidate, usize)>,
}

impl Follower<'_> {
    /// Notes what else the current word may be of, once `path` is at its quote.
    pub(super) fn note_rivals(&mut self, path: &Path, quote: Quote) {
        let goes_on = |&depth: &usize| self.next_in(path, depth, self.line + 1) > path.frames[depth].step;
        let inlined = self.graph.within[self.routine].iter().copied();
        let rivals = inlined
            .filter(|&routine| step_on_line(&self.graph.routines[routine], quote.line).is_some())
            .flat_map(|routine| self.candidates(path, routine, false).into_iter().map(move |call| (call, routine)))
            .filter(|(call, _)| !(call.frame + 1..path.frames.len()).any(|depth| goes_on(&depth)));
        let rivals: Vec<_> = rivals.collect();
        if !rivals.is_empty() {
            let frames = path.frames.iter().map(|frame| (frame.id, frame.routine)).collect();
            let stops = self.pending.iter().map(|stop| stop.event).collect();
            self.rivals.words.push(Contested { index: self.line, line: quote.line, frames, stops, rivals });
        }
    }

    /// Puts each word in doubt that has a rival without a quote.
    pub(super) fn settle_rivals(&mut self) {
        let Rivals { words, entered } = std::mem::take(&mut self.rivals);
        let mut doubted = HashSet::new();
        for Contested { index, line, frames, stops, mut rivals } in words {
            rivals.retain(|(rival, _)| !entered.contains(&(frames[rival.frame].0, rival.call)));
            let calls = rivals.iter().map(|(call, _)| call);
            let Some(call) = calls.min_by_key(|call| (call.frame, std::cmp::Reverse(call.step))) else { continue };
            let innermost = frames.last().map(|&(_, routine)| routine);
            let routines: BTreeSet<_> = rivals.iter().map(|&(_, routine)| routine).chain(innermost).collect();
            let is_line_known = routines.len() == 1;
            if !is_line_known {
                self.note_owners(line, routines);
            }
            stops.into_iter().for_each(|stop| self.events.set_seen(stop, Vec::new()));
            self.events
                .add(index, Event::Doubt { inlined: frames.len() - 1 - call.frame, step: call.step, is_line_known });
            doubted.insert(index);
        }
        if !doubted.is_empty() {
            self.events.list.retain(|(index, event)| !(matches!(event, Event::Arm { .. }) && doubted.contains(index)));
        }
    }
}
