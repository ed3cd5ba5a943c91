//! Carrying the debug build's marks over to the plain build of one procedure.
//!
//! Marks keep the optimizer from merging shuffles, and change little else. So both builds are the same *anchors*, which
//! are all other instructions, with different runs of shuffles between them. Both runs are executed symbolically.
//!
//! The invariant: while `is_proven` holds, the two builds have the same stack at the current anchor. A value that a mark
//! names in one run is then the same value wherever the other run has it. Once two runs end differently, no later mark
//! gets variables, nor any mark of a loop around them.

use std::collections::HashSet;

use serde::Deserialize;
use stackmark_map::{Span, StatementKind};
use stackmark_tvm_asm::limits::descend;

use super::statements::Read;
use crate::compiler::Source;
use crate::lower::lines::events::{Event, Events, Moment, Seen};
use crate::lower::lines::shuffle::{Stack, Value, pushes_constant};
use crate::lower::script::{Block, Word};

/// What a `DEBUGMARK` stands for.
#[derive(Deserialize)]
pub(super) struct Location {
    line: u32,
    /// In bytes, from 0.
    pos: u32,
    /// At a statement, the names of the function's stack entries, bottom first.
    vars: Option<Vec<String>>,
    #[serde(default)]
    ret: bool,
    /// Present just before the test of an `if` or a loop.
    branch_true_ctx_id: Option<u32>,
}

pub(super) struct Aligner<'a> {
    pub events: &'a mut Events,
    /// The routine's index.
    pub id: usize,
    pub read: &'a Read,
    pub source: &'a Source,
    pub locations: &'a [Location],
    pub pushers: &'a HashSet<String>,
    pub is_proven: bool,
}

/// Shuffles, constants and marks, up to an anchor or the end of a block.
struct Run<'a> {
    /// The stack before each word, and after the last.
    stacks: Vec<Stack<'a>>,
    pushed: Vec<&'a str>,
    /// Each with its index among the words.
    marks: Vec<(usize, &'a Location)>,
}

/// Locals with their values, in the terms of one run.
type Named<'a> = Vec<(usize, Value<'a>)>;

impl<'a> Aligner<'a> {
    /// Adds the procedure's events and tells whether every stack was proven, unless the builds have other anchors.
    pub fn procedure(mut self, debug: &'a Block, plain: &'a Block) -> Option<bool> {
        self.block(&debug.words, Some(plain), None).map(|()| self.is_proven)
    }

    /// An arm of a conditional may have no `plain` block, if it has no code.
    fn block(&mut self, mut debug: &'a [Word], plain: Option<&'a Block>, mut step: Option<usize>) -> Option<()> {
        let mut words = plain.map_or(&[][..], |plain| &plain.words);
        // The first event after `AGAINEND`, which makes a loop of the rest of the block.
        let mut endless = None;
        loop {
            let (guide, run) = (self.run(debug), self.run(words));
            (guide.pushed == run.pushed).then_some(())?;
            let line = |index: usize| words.get(index).map(|word| word.line).or(plain.map(|plain| plain.end));
            self.place(&guide, &run, &line, &mut step)?;
            self.is_proven &= guide.stacks.last()?.equals(run.stacks.last()?);

            // An earlier mark of this kind is of a test that the compiler has folded away.
            let is_test = guide.marks.last().is_some_and(|(_, mark)| mark.branch_true_ctx_id.is_some());
            let undisturbed = guide.marks.iter().rev().zip((0..guide.stacks.len() - 1).rev());
            let mut undisturbed = undisturbed.take_while(|((index, _), wanted)| index == wanted);
            let statement = undisturbed.find_map(|(&(_, mark), _)| mark.vars.as_ref().map(|_| mark));
            match (&debug[guide.stacks.len() - 1..], &words[run.stacks.len() - 1..]) {
                ([], []) => {
                    if let Some(first_event) = endless {
                        self.end_loop(first_event);
                    }
                    return Some(());
                }
                ([guide, debug_rest @ ..], [word, rest @ ..]) => {
                    (debug, words) = (debug_rest, rest);
                    if word.code == "AGAINEND" {
                        endless.get_or_insert(self.events.list.len());
                    }
                    self.decision(word, step, is_test, debug);
                    if word.first_if_nonzero().is_some() {
                        self.conditional(guide, word, step)?;
                    } else {
                        self.anchor(guide, word, step, statement)?;
                    }
                }
                _ => return None,
            }
        }
    }

    fn location(&self, word: &Word) -> Option<&'a Location> {
        self.locations.get(word.code.strip_suffix(" DEBUGMARK")?.parse::<usize>().ok()?)
    }

    fn run(&self, words: &'a [Word]) -> Run<'a> {
        let (mut stack, mut run) =
            (Stack::default(), Run { stacks: Vec::new(), pushed: Vec::new(), marks: Vec::new() });
        for (index, word) in words.iter().enumerate() {
            run.stacks.push(stack.clone());
            if let Some(location) = self.location(word) {
                run.marks.push((index, location));
            } else if stack.run(word.code) {
                continue;
            } else if let Some(after) = self.past_empty_conditional(word, &stack) {
                stack = after;
            } else if pushes_constant(word.code) || self.pushers.contains(word.code) {
                stack.push_unknown();
                run.pushed.push(word.code);
            } else {
                return run;
            }
        }
        run.stacks.push(stack);
        run
    }

    /// An `if` with no statements in it is a conditional only in the debug build. The plain one drops its condition.
    fn past_empty_conditional(&self, word: &'a Word, before: &Stack<'a>) -> Option<Stack<'a>> {
        let past = |arm: &'a Block| {
            let mut stack = before.clone();
            let is_marked = arm.words.iter().any(|word| self.location(word).is_some());
            let is_empty = stack.run("DROP")
                && arm.words.iter().all(|word| match self.location(word) {
                    Some(mark) => mark.vars.is_none() && mark.branch_true_ctx_id.is_none(),
                    None => stack.run(word.code),
                });
            is_empty.then_some((stack, is_marked))
        };
        let arms = word.blocks.iter().filter(|_| matches!(word.code, "IF:<{" | "IFNOT:<{"));
        arms.map(past).collect::<Option<Vec<_>>>()?.into_iter().find(|arm| arm.1).map(|arm| arm.0)
    }

    /// Puts the marks of `guide` into `run`.
    fn place(
        &mut self,
        guide: &Run<'a>,
        run: &Run<'a>,
        line: &dyn Fn(usize) -> Option<usize>,
        step: &mut Option<usize>,
    ) -> Option<()> {
        let mut from = 0;
        for &(index, location) in &guide.marks {
            let started = self.step_at(location).filter(|_| !location.ret);
            if started.is_none() && !location.ret {
                continue;
            }
            let stack = &guide.stacks[index];
            let named = started.map_or(Vec::new(), |step| self.named(location, step, stack));
            // A pushing call may fail, so a mark stays on its side of each.
            let places = (from..run.stacks.len()).filter(|&at| run.stacks[at].pushed == stack.pushed);
            let same = places.clone().find(|&at| run.stacks[at].equals(stack));
            let missing = |&at: &usize| named.iter().filter(|(_, value)| run.stacks[at].find(*value).is_none()).count();
            from = same.or_else(|| places.min_by_key(missing))?;
            match started {
                Some(started) => {
                    let stop = self.events.stop(line(from)?, self.id, started, Moment::Start, false);
                    self.events.set_seen(stop, self.seen(&named, &run.stacks[from]));
                    *step = Some(started);
                }
                None => _ = self.events.add(line(from)?, Event::Exit(self.exit(*step))),
            }
        }
        Some(())
    }

    /// The step that a mark starts. The mark of an `elseif` has no variables, and any other statement's has.
    fn step_at(&self, location: &Location) -> Option<usize> {
        let offset = self.source.offset(location.line, location.pos + 1)?;
        let is_start = location.vars.is_some() != self.source.text.get(offset..)?.starts_with("elseif");
        self.read.starts.iter().find(|start| is_start && start.0 == offset).map(|start| start.1)
    }

    /// The `return` statement, or else the closing brace.
    fn exit(&self, step: Option<usize>) -> Span {
        let routine = &self.read.routine;
        let returning = step.map(|step| &routine.steps[step]).filter(|step| step.kind == StatementKind::Return);
        returning.map_or(routine.closing_brace(), |step| step.span)
    }

    fn named(&self, location: &Location, step: usize, stack: &Stack<'a>) -> Named<'a> {
        let (routine, names) = (&self.read.routine, location.vars.as_deref().unwrap_or_default());
        let start = Span { end: routine.steps[step].span.start, ..routine.steps[step].span };
        let named = |(depth, name): (usize, &String)| {
            let mut claimants = routine.claimants(name, start);
            claimants.next().filter(|_| claimants.next().is_none()).map(|local| (local, stack.at(depth)))
        };
        names.iter().rev().enumerate().filter_map(named).collect()
    }

    /// Where `named` are in `stack`.
    fn seen(&self, named: &Named, stack: &Stack) -> Vec<Seen> {
        let seen = |&(local, value): &(usize, Value)| {
            let whereabouts = stack.find(value).filter(|_| self.is_proven)?;
            Some(Seen { local, suffix: String::new(), whereabouts })
        };
        named.iter().filter_map(seen).collect()
    }

    /// Marks the outcomes of `word` if it is the test of an `if` or an assertion. `rest` follows it in the debug build.
    fn decision(&mut self, word: &Word, step: Option<usize>, is_test: bool, rest: &[Word]) {
        let Some((step, source)) = step.map(|step| (step, &self.read.routine.steps[step])) else { return };
        match (source.kind, word.passes_if_nonzero()) {
            (StatementKind::Conditional, _) if is_test && word.first_if_nonzero().is_some() => {
                let text =
                    self.read.starts.iter().find(|start| start.1 == step).map(|start| &self.source.text[start.0..]);
                let is_negated = text.is_some_and(|text| text.starts_with("ifnot") || text.starts_with("elseifnot"));
                self.events.test(word, step, Some(!is_negated));
            }
            (StatementKind::Assert, passes @ Some(_)) => {
                let mut own = rest.iter().take_while(|word| self.location(word).is_none());
                if own.all(|word| word.passes_if_nonzero().is_none()) {
                    self.events.test(word, step, passes);
                }
            }
            _ => {}
        }
    }

    /// The debug build never takes a block for empty, so it may have the arms the other way round, or one more.
    fn conditional(&mut self, guide: &'a Word, word: &'a Word, step: Option<usize>) -> Option<()> {
        let jumps = word.code.contains("JMP");
        (guide.code.contains("JMP") == jumps).then_some(())?;
        let swapped = usize::from(guide.first_if_nonzero()? != word.first_if_nonzero()?);
        (!jumps || swapped == 0).then_some(())?;
        let (before, mut after) = (self.is_proven, true);
        for arm in 0..2 {
            self.is_proven = before;
            let debug = guide.blocks.get(arm ^ swapped).map_or(&[][..], |block| &block.words);
            descend(|| self.block(debug, word.blocks.get(arm), step))?;
            after &= self.is_proven;
        }
        self.is_proven = after;
        Some(())
    }

    /// If the stacks differ at the end of a round, they may differ anywhere in the next.
    fn end_loop(&mut self, first_event: usize) {
        if !self.is_proven {
            (first_event..self.events.list.len()).for_each(|event| self.events.set_seen(event, Vec::new()));
        }
    }

    /// Gives the stop at a loop's test the variables of the loop's `statement`. Each round has them in the same entries.
    fn locate_at_test(&mut self, test: usize, step: usize, statement: Option<&Location>) {
        if let Some(statement) = statement {
            let stack = Stack::default();
            self.events.set_seen(test, self.seen(&self.named(statement, step, &stack), &stack));
        }
    }

    /// `statement` is the statement's mark, if no instruction has come since.
    fn anchor(
        &mut self,
        guide: &'a Word,
        word: &'a Word,
        step: Option<usize>,
        statement: Option<&Location>,
    ) -> Option<()> {
        (guide.code == word.code && guide.blocks.len() == word.blocks.len()).then_some(())?;
        let (first_event, routine) = (self.events.list.len(), &self.read.routine);
        // A loop of the source has marks in it, and one of an `asm` body has none.
        let has_marks = guide.blocks.iter().flat_map(|block| &block.words).any(|word| self.location(word).is_some());
        let is_loop = |step: usize| routine.steps[step].kind == StatementKind::Loop;

        // A `while` whose condition always holds has no test, but each round still starts at its line.
        if let Some(step) = step.filter(|&step| is_loop(step) && routine.steps[step].condition.is_some())
            && (word.code == "AGAINEND" || word.code == "AGAIN:<{" && has_marks)
        {
            let test = self.events.retest(word.line + 1, self.id, step);
            self.locate_at_test(test, step, statement);
        }
        let step = step.filter(|&step| has_marks || !is_loop(step));
        for (index, (debug, plain)) in guide.blocks.iter().zip(&word.blocks).enumerate() {
            if let Some(step) = step
                && let Some(test) = self.events.open(word, index, (self.id, routine), step)
            {
                self.locate_at_test(test, step, statement);
            }
            descend(|| self.block(&debug.words, Some(plain), step))?;
        }
        self.end_loop(first_event);
        step.into_iter().for_each(|step| self.events.close(word, routine, step));
        Some(())
    }
}
