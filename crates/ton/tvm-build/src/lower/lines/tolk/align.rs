//! Carrying the marked build's markers over to the official build of one procedure.
//!
//! Between two paired anchors, each build has its own run of shuffles, and both runs are executed symbolically. The
//! invariant: while a path `is_proven`, the builds have the same stack at the latest anchor. A value that is named in
//! one run is then the same value wherever the other run has it. The proof is lost where two runs end differently, and
//! regained at an anchor whose stack both builds name alike.

use std::ops::Range;

use stackmark_map::{Inlining, StatementKind};
use stackmark_tvm_asm::limits::descend;

use super::copy::Marker;
use super::frames::{Ending, Follower, Frame, Path};
use super::names::Named;
use super::pairing::{is_anchor, is_hollow, pair};
use crate::lower::lines::routine::Target;
use crate::lower::lines::shuffle::{Stack, Value, pushes_constant};
use crate::lower::script::{Block, Word};
use crate::lower::slots::Whereabouts;

/// The shuffles, constants and markers that some words start with.
struct Run<'a> {
    /// The stack before each word, and after the last.
    stacks: Vec<Stack<'a>>,
    /// The code of each [`Value::Pushed`].
    pushed: Vec<&'a str>,
}

impl Run<'_> {
    fn len(&self) -> usize {
        self.stacks.len() - 1
    }

    fn holds(&self, at: usize, value: Value) -> bool {
        matches!(self.stacks[at].find(value), Some(Whereabouts::Depth(_)))
    }
}

impl Follower<'_> {
    /// Adds the events of a procedure, or none if its two builds take other decisions.
    pub(super) fn procedure(&mut self, routine: usize, marked: &Block, official: &Block) -> Option<()> {
        let first_event = self.events.list.len();
        let mut path =
            Path { frames: vec![Frame::new(routine)], inherited: 1, ending: Ending::GoesOn, is_proven: true };
        let aligned = self.block(marked, official, &mut path);
        if aligned.is_none() {
            self.events.list.truncate(first_event);
            self.folded.retain(|&(event, _)| event < first_event);
        }
        aligned
    }

    fn block(&mut self, marked: &Block, official: &Block, path: &mut Path) -> Option<()> {
        let (mut ours, mut theirs) = (0, 0);
        for (our, their) in pair(&self.reading.copy, &marked.words, &official.words)? {
            let word = &official.words[their];
            self.line = self.between(&marked.words, ours..our, &official.words[theirs..their], word.line, path)?;
            (ours, theirs) = (our + 1, their + 1);
            self.anchor(&marked.words[our], word, &marked.words[ours..], path)?;
        }
        self.between(&marked.words, ours..marked.words.len(), &official.words[theirs..], official.end, path)?;
        self.line = official.end;
        match path.ending {
            Ending::GoesOn => {
                self.leave_to(path, path.inherited);
                self.settle(path, None);
            }
            Ending::Returns => self.finish(path),
            Ending::Unreached => {}
        }
        Some(())
    }

    fn run<'a>(&self, words: &[Word<'a>]) -> Run<'a> {
        let (mut stack, mut pushed) = (Stack::default(), Vec::new());
        let mut stacks = vec![stack.clone()];
        for word in words.iter().take_while(|word| !is_anchor(&self.reading.copy, word)) {
            if !stack.run(word.code) && pushes_constant(word.code) {
                stack.push_unknown();
                pushed.push(word.code);
            }
            stacks.push(stack.clone());
        }
        Run { stacks, pushed }
    }

    /// Places the markers of `marked[range]` among `official`, which the line `end` follows. Neither has a paired anchor.
    /// Returns the first line that can be the next anchor's own.
    fn between(
        &mut self,
        marked: &[Word],
        range: Range<usize>,
        official: &[Word],
        end: usize,
        path: &mut Path,
    ) -> Option<usize> {
        let (copy, words) = (&self.reading.copy, &marked[range.clone()]);
        let (guide, run) = (self.run(words), self.run(official));
        let line = |at: usize| official.get(at).map_or(end, |word| word.line);
        let unpaired: Vec<usize> = (0..official.len()).filter(|&at| is_anchor(copy, &official[at])).collect();
        let past_unpaired = unpaired.last().map_or(run.len(), |last| last + 1);

        let (mut at, mut has_markers) = (0, false);
        for (index, word) in words.iter().enumerate() {
            if index == guide.len() {
                self.line = line(run.len());
                self.follow_quote(path, word);
                // What the official build has merged starts with this instruction.
                at = past_unpaired;
            }
            if !word.blocks.is_empty() {
                self.skip_conditional(path, word);
            }
            let Some(marker) = copy.marker(word).filter(|&it| it != Marker::Lead) else { continue };
            has_markers = true;
            if index < guide.len() {
                at = (at..=run.len()).find(|&at| run.stacks[at].equals(&guide.stacks[index])).unwrap_or(at);
            }
            self.line = line(at);
            match marker {
                Marker::Entry(routine) => self.enter(path, routine, &marked[range.start + index + 1..])?,
                Marker::Step { routine, step } if index < guide.len() => {
                    let stop = self.start(path, (routine, step), false)?;
                    at = self.locate(path, stop, step, (word, &guide, index), (&run, at));
                    self.events.list[stop].0 = line(at);
                }
                Marker::Step { routine, step } => {
                    // Any of several instructions may be the statement's first.
                    let is_amid = unpaired.len() > 1 && words[index..].iter().any(|word| is_anchor(copy, word));
                    self.start(path, (routine, step), is_amid)?;
                }
                Marker::Lead => {}
            }
        }
        path.is_proven &= guide.len() == words.len()
            && unpaired.is_empty()
            && guide.pushed == run.pushed
            && guide.stacks[guide.len()].equals(&run.stacks[run.len()]);
        Some(if has_markers || !unpaired.is_empty() { end } else { line(at) })
    }

    /// Gives a stop the variables that are named at its marker, which is at `index` of `guide`. Returns the place in
    /// `run`, at `from` or later, that has the most of them.
    fn locate(
        &mut self,
        path: &Path,
        stop: usize,
        step: usize,
        (marker, guide, index): (&Word, &Run, usize),
        (run, from): (&Run, usize),
    ) -> usize {
        let named = if path.is_proven { self.reading.named(path, step, marker.stack) } else { Vec::new() };
        let is_shared = |value: Value| match value {
            Value::Initial(_) => true,
            // The copy's lines have other numbers, which a program can ask for.
            Value::Integer(_) => (0..=run.len()).any(|at| run.holds(at, value)),
            Value::Pushed(count) => guide.pushed.get(..=count) == run.pushed.get(..=count),
        };
        let values = named.iter().map(|entry| (entry, guide.stacks[index].at(entry.depth)));
        let values: Vec<_> = values.filter(|&(_, value)| is_shared(value)).collect();
        let missing = |&at: &usize| values.iter().filter(|&&(_, value)| !run.holds(at, value)).count();
        let at = (from..=run.len()).min_by_key(missing).unwrap_or(from);
        let seen = values.iter().filter_map(|&(entry, value)| Some(entry.at(run.stacks[at].find(value)?)));
        self.events.set_seen(stop, seen.collect());
        at
    }

    /// The official build lacks a conditional, so nothing tells which of its arms is taken.
    fn skip_conditional(&mut self, path: &mut Path, word: &Word) {
        word.blocks.iter().for_each(|block| self.leave_unplaced(block));
        if let Some(step) = path.top_mut().undecided.take() {
            self.events.unplaced.push(self.source(path.top()).steps[step].span);
        }
    }

    /// Follows a pair of anchors and their blocks. `rest` comes after the marked one.
    fn anchor(&mut self, marked: &Word, official: &Word, rest: &[Word], path: &mut Path) -> Option<()> {
        path.is_proven = marked.code == official.code
            && (path.is_proven || self.reading.name_the_same(marked.stack, official.stack));
        if official.code == "RETALT" {
            self.line = official.line;
            self.finish(path);
            return Some(());
        } else if self.test_assertion(path, marked, official, rest) {
            return Some(());
        }
        self.follow_quote(path, marked);
        if official.first_if_nonzero().is_some() {
            return self.conditional(marked, official, rest, path);
        }
        (marked.blocks.len() == official.blocks.len()).then_some(())?;

        let (id, source) = (path.top().routine, self.source(path.top()));
        let endless = official.code.starts_with("AGAIN");
        let own_loop = self.undecided(path, StatementKind::Loop).filter(|&step| {
            let is_body = |block| source.steps[step].blocks[0].is_empty() || self.arm_in(path, step, block).is_some();
            let is_loop = matches!(official.code, "WHILE:<{" | "REPEAT:<{" | "UNTIL:<{");
            endless || is_loop && marked.blocks.last().is_some_and(is_body)
        });
        if let Some(step) = own_loop.filter(|_| endless) {
            self.line = official.line + 1;
            let test = self.events.retest(self.line, id, step);
            self.locate_test(path, test, step, marked);
            self.fold(path, step, 0);
            path.top_mut().undecided = None;
        } else if let Some(step) = own_loop {
            self.set_tested(path, step);
        }
        if official.code == "AGAINEND" {
            // The rest of the block is the loop's body.
            (path.ending, path.inherited) = (Ending::GoesOn, path.frames.len());
        }

        let own = own_loop.or(self.undecided(path, StatementKind::Try));
        let before = path.clone();
        for (index, (ours, theirs)) in marked.blocks.iter().zip(&official.blocks).enumerate() {
            if let Some(step) = own
                && let Some(test) = self.events.open(official, index, (id, source), step)
            {
                self.locate_test(&before, test, step, marked);
            }
            // A continuation with no markers is a reference to a function, or a part of an `asm` body.
            if official.code != "CONT:<{" || !self.reading.markers_in(ours).is_empty() {
                path.is_proven &= self.nested(ours, theirs, (&before, Ending::GoesOn), path)?;
            }
        }
        if let Some(step) = own_loop {
            self.events.close(official, source, step);
        }
        Some(())
    }

    /// Each round of a loop starts with the variables in the entries that they have before it.
    fn locate_test(&mut self, path: &Path, test: usize, step: usize, marked: &Word) {
        let source = self.source(path.top());
        let is_kept = |entry: &&Named| source.own_writes(step).all(|write| write.target != Target::Local(entry.local));
        let named = if path.is_proven { self.reading.named(path, step, marked.stack) } else { Vec::new() };
        self.events.set_seen(test, named.iter().filter(is_kept).map(Named::in_place).collect());
    }

    /// The marked build takes no arm with a statement for empty, so it may have the arms the other way round, or one more.
    fn conditional(&mut self, marked: &Word, official: &Word, rest: &[Word], path: &mut Path) -> Option<()> {
        let copy = &self.reading.copy;
        let (is_swapped, jumps) = (marked.code != official.code, official.code.contains("JMP"));
        (!is_swapped || !jumps).then_some(())?;
        self.test_conditional(path, marked, official, is_swapped);

        // A procedure that Fift pastes cannot jump, so the rest of its function is in an arm.
        let is_last = path.ending == Ending::Returns
            && self.source(&path.frames[0]).inlining == Inlining::Pasted
            && marked.blocks.len() == 2
            && official.blocks.len() == 2
            && rest.iter().all(|word| !is_anchor(copy, word) && copy.marker(word).is_none());
        let (before, ending) = (path.clone(), if jumps || is_last { Ending::Returns } else { Ending::GoesOn });
        for arm in 0..2 {
            match (marked.blocks.get(arm ^ usize::from(is_swapped)), official.blocks.get(arm)) {
                (Some(ours), Some(theirs)) => {
                    let is_proven = self.nested(ours, theirs, (&before, ending), path)?;
                    path.is_proven &= is_proven || jumps;
                }
                (None, None) => {}
                (ours, theirs) => {
                    ours.into_iter().chain(theirs).all(|block| is_hollow(copy, block)).then_some(())?;
                    ours.into_iter().for_each(|block| self.leave_unplaced(block));
                    path.is_proven = false;
                }
            }
        }
        if is_last {
            path.ending = Ending::Unreached;
        }
        Some(())
    }

    /// Follows a block from the path `before` its word, and tells whether its last stack is proven.
    fn nested(
        &mut self,
        marked: &Block,
        official: &Block,
        (before, ending): (&Path, Ending),
        path: &mut Path,
    ) -> Option<bool> {
        let mut inner = Path { inherited: before.frames.len(), ending, ..before.clone() };
        // The block is a part of a condition, or else its test is behind. Only a pasted one can have the test in it.
        if ending == Ending::GoesOn || self.source(&before.frames[0]).inlining != Inlining::Pasted {
            inner.frames.iter_mut().for_each(|frame| frame.undecided = None);
        }
        descend(|| self.block(marked, official, &mut inner))?;
        for (outer, inner) in path.frames.iter_mut().zip(inner.frames).take(inner.inherited) {
            outer.entered.extend(inner.entered);
        }
        Some(inner.is_proven)
    }
}
