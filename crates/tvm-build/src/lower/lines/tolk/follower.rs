//! Following the quoted lines of one procedure through the statements of its function and of those inlined into it.
//!
//! A step starts at the first instruction that quotes it. One that has none is passed as a pseudo-step when the code
//! moves beyond it: in a block, reaching a statement means that those before it have run. A shuffle may carry the line
//! of any instruction that it was merged with, so it only ever moves the position forwards.

use std::collections::HashMap;

use stackmark_map::{Span, StatementKind};
use stackmark_tvm_asm::limits::descend;

use super::Graph;
use super::names::{Pending, arguments};
use super::rivals::Rivals;
use crate::lower::lines::events::{Event, Events, Moment};
use crate::lower::lines::routine::Routine;
use crate::lower::lines::shuffle::{Stack, pushes_constant};
use crate::lower::script::{Block, Procedure, Quote, Word};

pub(super) struct Follower<'a> {
    pub graph: &'a Graph<'a>,
    pub events: &'a mut Events,
    pub routine: usize,
    /// Each quote of the procedure, with the index of its line of Fift.
    pub quotes: Vec<(usize, Quote<'a>)>,
    /// The routines and steps that have a quote's line and text.
    pub owners: HashMap<Quote<'a>, Vec<(usize, usize)>>,
    /// The index of the line that marks go before.
    pub line: usize,
    /// The stack since the latest instruction that is no shuffle.
    pub stack: Stack<'a>,
    /// The stops since then.
    pub pending: Vec<Pending<'a>>,
    pub frames_opened: usize,
    pub rivals: Rivals,
}

/// All that depends on the way by which the code was reached.
#[derive(Clone)]
pub(super) struct Path {
    /// Outermost first; all but the first are inlined.
    pub frames: Vec<Frame>,
    /// The step that the latest mark is of, if that is not the innermost one, and whether it is in doubt.
    pub aside: Option<(usize, bool)>,
    /// The line that closes the block of Fift.
    pub end: usize,
}

#[derive(Clone)]
pub(super) struct Frame {
    /// Differs for each call.
    pub id: usize,
    pub routine: usize,
    /// The innermost step that is open.
    pub step: Option<usize>,
    /// The last step that the code has reached, on this path or in a block of Fift that is behind.
    pub furthest: Option<usize>,
    /// The calls that have been entered.
    pub entered: Vec<usize>,
    /// The steps whose blocks of Fift the code is in.
    pub inside: Vec<usize>,
    /// Steps whose blocks of Fift are behind, each with the one block of its source that is, if not all are.
    pub behind: Vec<(usize, Option<usize>)>,
    /// The first step of a block that only a guess at a call has led into.
    pub guessed: Option<usize>,
    pub approximate: bool,
}

/// How the rest of some blocks ends.
enum Ending {
    Return(Span),
    /// It has thrown, or returned in a block of Fift that is behind.
    Elsewhere,
    Through,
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
    pub fn new(graph: &'a Graph<'a>, events: &'a mut Events, routine: usize, body: &Block<'a>) -> Self {
        let (mut quotes, mut blocks) = (Vec::new(), vec![body]);
        while let Some(block) = blocks.pop() {
            quotes.extend(block.words.iter().filter(|it| it.is_quoted).filter_map(|it| Some((it.line, it.quote?))));
            blocks.extend(block.words.iter().flat_map(|word| &word.blocks));
        }
        quotes.sort_by_key(|&(line, _)| line);
        let owners = quotes.iter().map(|&(_, quote)| (quote, graph.owners(quote, routine))).collect();
        let (stack, pending, rivals) = Default::default();
        Self { graph, events, routine, quotes, owners, line: body.start, stack, pending, frames_opened: 0, rivals }
    }

    pub fn source(&self, frame: &Frame) -> &'a Routine {
        &self.graph.routines[frame.routine]
    }

    pub fn procedure(mut self, procedure: &Procedure<'a>) {
        let (routine, source) = (self.routine, &self.graph.routines[self.routine]);
        // The compiler does not quote a line that has the number of the last one, even in the next function.
        if let Some(quote) = procedure.body.words.first().filter(|it| !it.is_quoted).and_then(|it| it.quote) {
            let owners = self.owners.entry(quote).or_default();
            let own = step_on_line(source, quote.line).map(|step| (routine, step));
            owners.extend(own.filter(|own| !owners.contains(own)));
        }
        let name = match procedure.name.contains('<') || source.name == "lambda" {
            true => procedure.name.trim_end_matches("()").replace('`', " "),
            false => source.name.clone(),
        };
        let seen = arguments(source, procedure.body.first_stack.unwrap_or_default());
        let is_coarse = !self.quotes.is_empty() && self.owners.values().all(Vec::is_empty) && source.steps.len() > 1;
        self.events.add(self.line, Event::Enter { routine, name, seen, is_coarse });
        if is_coarse {
            return self.events.note(format!("no line that the compiler quotes for `{}` is in it", source.name));
        }
        let mut path = Path { frames: Vec::new(), aside: None, end: procedure.body.end };
        self.open_frame(&mut path, routine, false);
        self.block(&procedure.body, &mut path, true);
        self.settle_rivals();
    }

    pub fn open_frame(&mut self, path: &mut Path, routine: usize, approximate: bool) {
        let (id, (step, furthest, entered, inside, behind, guessed)) = (self.frames_opened, Default::default());
        self.frames_opened += 1;
        path.frames.push(Frame { id, routine, step, furthest, entered, inside, behind, guessed, approximate });
    }

    fn block(&mut self, block: &Block<'a>, path: &mut Path, is_body: bool) {
        let (depth, floor) = (path.frames.len(), path.top().step);
        let mut end = (block.end, block.last_stack);
        for (index, word) in block.words.iter().enumerate() {
            self.line = word.line;
            let before = self.stack.clone();
            let is_shuffle = self.stack.run(word.code) || pushes_constant(word.code) && self.push_constant();
            let after = std::mem::replace(&mut self.stack, before);
            if is_shuffle {
                word.quote.into_iter().filter(|_| word.is_quoted).for_each(|quote| _ = self.follow(path, quote, true));
                self.stack = after;
                continue;
            }
            let is_trusted = word.quote.is_some_and(|quote| self.follow(path, quote, false));
            if word.code == "RETALT" && index + 1 == block.words.len() {
                end = (word.line, word.stack);
                break;
            }
            if let Some(quote) = word.quote.filter(|_| !word.is_quoted) {
                self.note_rivals(path, quote);
            }
            let is_trusted = is_trusted & !self.blame_assertion(path, word);
            // The compiler drops nothing before it throws, so a name there may be on an outdated entry.
            let throws =
                matches!(word.code.rsplit(' ').next(), Some("THROW" | "THROWANY" | "THROWARG" | "THROWARGANY"));
            self.name_variables(path, word.stack.filter(|_| is_trusted && !throws), false);
            self.anchor(path, word, &block.words[index + 1..]);
        }

        self.line = end.0;
        while path.frames.len() > depth {
            self.leave(path);
        }
        let ending = if is_body { self.run_out(path) } else { self.close_steps(path, floor) };
        self.name_variables(path, end.1, true);
        if let (Ending::Return(exit), 1) = (ending, depth) {
            self.events.add(self.line, Event::Exit(exit));
        }
    }

    fn push_constant(&mut self) -> bool {
        self.stack.push_unknown();
        true
    }

    /// Marks the decision that `word` takes, and follows its blocks. `rest` comes after it.
    fn anchor(&mut self, path: &mut Path, word: &Word<'a>, rest: &[Word<'a>]) {
        let (frame, source) = (path.top().clone(), self.source(path.top()));
        let step = frame.step.filter(|_| path.aside.is_none());
        let mut taken = None;
        for (index, block) in word.blocks.iter().enumerate() {
            self.line = block.start;
            let mut inner = Path { end: block.end, ..path.clone() };
            inner.frames.iter_mut().for_each(|frame| frame.furthest = frame.step);
            inner.top_mut().inside.extend(frame.step);
            if let Some(step) = step
                && let Some(test) = self.events.open(word, index, (frame.routine, source), step)
            {
                self.await_names(&inner, test, step);
            }
            descend(|| self.block(block, &mut inner, false));
            for (outer, inner) in path.frames.iter_mut().zip(&inner.frames).filter(|(a, b)| a.id == b.id) {
                outer.furthest = outer.furthest.max(inner.furthest);
            }
            let reached = inner.frames.last().filter(|it| it.id == frame.id).and_then(|it| it.furthest);
            let arm = step.zip(reached).and_then(|(step, reached)| arm_of(source, step, reached));
            path.top_mut().behind.extend(step.zip(arm.map(Some)));
            taken = taken.or(arm.filter(|_| inner.top().guessed.is_none()).map(|arm| arm ^ index));
        }
        if !word.blocks.is_empty() && !word.code.contains("JMP") {
            path.top_mut().behind.extend(step.map(|step| (step, None)));
        }

        let Some(step) = step else { return };
        let mut own = rest.iter().take_while(|next| !next.is_quoted);
        match (source.steps[step].kind, word.first_if_nonzero(), word.passes_if_nonzero()) {
            (StatementKind::Conditional, Some(first), _) if taken.is_some() => {
                self.events.test(word, step, Some((taken == Some(0)) == first));
            }
            // A block with no step of its own may also be a part of the condition, if another test follows.
            (StatementKind::Conditional, Some(_), _) if self.is_last_test(path, word, step) => {
                self.events.test(word, step, None)
            }
            (StatementKind::Assert, _, passes @ Some(_)) if own.all(|next| next.passes_if_nonzero().is_none()) => {
                let is_last = self.next_in(path, path.frames.len() - 1, word.after()).is_none_or(|next| next != step);
                if is_last {
                    self.events.test(word, step, passes);
                }
            }
            _ => self.events.close(word, source, step),
        }
    }

    fn is_last_test(&self, path: &Path, word: &Word, step: usize) -> bool {
        let (source, next) = (self.source(path.top()), self.next_in(path, path.frames.len() - 1, word.after()));
        let condition = source.steps[step].condition.and_then(|it| self.graph.text_of(it)).unwrap_or_default();
        let has_one_test = !["&&", "||", "?", "match"].iter().any(|operator| condition.contains(operator));
        has_one_test
            && next != Some(step)
            && source.steps[step].blocks.iter().all(Vec::is_empty)
            && source.own_calls(step).next().is_none()
    }

    /// Makes `step` of the innermost frame the open one. It comes after all that are open, or is nested in them.
    pub fn advance(&mut self, path: &mut Path, step: usize) {
        let source = self.source(path.top());
        let is_open = |step: &usize| path.top().step.is_some_and(|open| source.is_within(open, *step));
        let (shared, opening): (_, Vec<_>) =
            (source.chain(step).find(is_open), source.chain(step).take_while(|it| !is_open(it)).collect());
        let Some(&outermost) = opening.last() else { return };
        let previous = path.top().step.and_then(|open| source.chain(open).take_while(|&it| Some(it) != shared).last());
        let previous = previous.filter(|previous| source.siblings(outermost).contains(previous));
        self.close_steps(path, previous.or(shared));
        for &step in opening.iter().rev() {
            let is_passed = |&&it: &&usize| it < step && (step != outermost || Some(it) > previous);
            source.siblings(step).iter().filter(is_passed).for_each(|&passed| self.start(path, passed));
            self.start(path, step);
        }
    }

    fn start(&mut self, path: &mut Path, step: usize) {
        let (source, frame) = (self.source(path.top()), path.top_mut());
        let is_guessed =
            frame.guessed.is_some_and(|first| source.chain(step).any(|it| source.siblings(first).contains(&it)));
        (frame.step, frame.furthest) = (Some(step), frame.furthest.max(Some(step)));
        let stop = self.events.stop(self.line, frame.routine, step, Moment::Start, is_guessed);
        path.aside = None;
        self.await_names(path, stop, step);
    }

    /// Runs the innermost frame's open blocks to their ends, up to the step `floor`.
    fn close_steps(&mut self, path: &mut Path, floor: Option<usize>) -> Ending {
        let source = self.source(path.top());
        while let Some(step) = path.top().step.filter(|&step| floor.is_none_or(|floor| !source.is_within(floor, step)))
        {
            match (source.steps[step].kind, source.next(step)) {
                (StatementKind::Return, _) => return Ending::Return(source.steps[step].span),
                (StatementKind::Throw, _) => return Ending::Elsewhere,
                // The compiler has moved the rest of the function into an arm of a conditional.
                (_, Some(next)) if Some(next) <= path.top().furthest => return Ending::Elsewhere,
                (_, Some(next)) => self.start(path, next),
                (_, None) if source.steps[step].parent.is_none() => break,
                (_, None) => path.top_mut().step = source.steps[step].parent,
            }
        }
        Ending::Through
    }

    /// Runs the innermost frame to the end of its function.
    fn run_out(&mut self, path: &mut Path) -> Ending {
        let source = self.source(path.top());
        if let (None, Some(&first)) = (path.top().furthest, source.body.first()) {
            self.start(path, first);
        }
        match self.close_steps(path, None) {
            Ending::Through => Ending::Return(source.closing_brace()),
            ending => ending,
        }
    }

    /// The innermost frame, which is inlined, returns.
    pub fn leave(&mut self, path: &mut Path) {
        if let Ending::Return(exit) = self.run_out(path) {
            self.events.add(self.line, Event::Exit(exit));
        }
        self.events.add(self.line, Event::Leave);
        path.frames.pop();
        path.aside = None;
    }

    /// Gives the next instruction to a step of the innermost frame that has started before.
    pub fn resume(&mut self, path: &mut Path, step: usize, approximate: bool) {
        let aside = Some((step, approximate)).filter(|_| approximate || path.top().step != Some(step));
        if std::mem::replace(&mut path.aside, aside) != aside {
            self.events.stop(self.line, path.top().routine, step, Moment::Resume, approximate);
        }
    }
}

/// The innermost step that has a part on a line.
pub(super) fn step_on_line(routine: &Routine, line: u32) -> Option<usize> {
    routine.steps.iter().rposition(|step| (step.span.start.line..=step.span.end.line).contains(&line))
}

/// Which of the blocks of `step` holds `nested`.
pub(super) fn arm_of(routine: &Routine, step: usize, nested: usize) -> Option<usize> {
    routine.steps[step].blocks.iter().position(|block| routine.chain(nested).any(|it| block.contains(&it)))
}
