//! What one execution has been seen to do, and the way back to any moment of it.
//!
//! Everything up to the *frontier*, the furthest moment reached, is on record: each mark passed and each exception.
//! Motions find where they end by reading the record, and only then move the machine, from the nearest bookmark.

use std::collections::BTreeMap;
use std::sync::Arc;

use stackmark_map::target::{Event, Machine, TargetError};
use stackmark_map::{Mark, MarkId, MarkKind, SourceMap, Span};

use super::Exception;
use super::passes::Passes;
use crate::cursor::{Bookmark, Cursor, Moment, Phase};

/// The least number of steps between bookmarks.
const INTERVAL: u64 = 1024;
/// How many frames a bookmark may hold for each step since the last, which keeps its share of time and memory bounded
/// in a deep recursion.
const FRAMES_PER_STEP: u64 = 64;
/// How far the first stop is looked for. Past this, an execution opens at its first instruction.
const FIRST_STOP_WITHIN: u64 = 100_000;

/// A mark that was passed, or an instruction that threw.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pass {
    steps: u64,
    mark: u32,
    /// How many calls, inlined or not, were in progress beneath the mark's own.
    pub depth: u32,
    pub throws: bool,
    pub is_entry: bool,
    /// Whether it is a stop by line: its call's first statement, entry or exit on this line, this time round.
    pub starts_line: bool,
    /// Whether its call's previous mark, of whatever kind, was on another line.
    pub enters_line: bool,
    pub library: bool,
}

impl Pass {
    pub fn mark(&self) -> Option<MarkId> {
        (!self.throws).then_some(MarkId(self.mark))
    }

    pub fn moment(&self) -> Moment {
        Moment { steps: self.steps, phase: self.mark().map_or(Phase::Instruction, Phase::On) }
    }
}

/// How many frames the machine has from some step on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Height {
    pub from: u64,
    pub frames: usize,
}

/// Where a call in progress at the frontier has got to.
#[derive(Clone, Copy, Default)]
struct Progress {
    statement: Option<(Span, MarkKind)>,
    latest: Option<Span>,
}

pub(super) struct Timeline {
    map: Arc<SourceMap>,
    cursor: Cursor<'static>,
    frontier: Moment,
    complete: bool,
    /// Why the frontier cannot move on. The execution is deterministic, so trying again would give the same error.
    obstacle: Option<String>,
    passes: Passes,
    /// By the number of steps behind.
    exceptions: BTreeMap<u64, Exception>,
    /// In order; the first is from the start.
    heights: Vec<Height>,
    /// In order; the first is at the start.
    bookmarks: Vec<Bookmark>,
    /// By depth.
    calls: Vec<Progress>,
}

impl Timeline {
    /// `machine` must be at its start.
    pub fn new(map: Arc<SourceMap>, machine: Box<dyn Machine>) -> Self {
        let heights = vec![Height { from: 0, frames: machine.frames().len() }];
        let cursor = Cursor::new(&map, machine);
        let (frontier, bookmarks) = (cursor.now(), vec![cursor.bookmark(None)]);
        let (passes, exceptions) = (Passes::default(), BTreeMap::new());
        Self {
            map,
            cursor,
            frontier,
            complete: false,
            obstacle: None,
            passes,
            exceptions,
            heights,
            bookmarks,
            calls: Vec::new(),
        }
    }

    pub fn map(&self) -> &Arc<SourceMap> {
        &self.map
    }

    pub fn cursor(&self) -> &Cursor<'static> {
        &self.cursor
    }

    /// For a machine that skips, which [`super::skipping`] moves by itself. Nothing is then on record.
    pub fn machine_mut(&mut self) -> &mut dyn Machine {
        self.cursor.machine_mut()
    }

    /// Brings the cursor to a phase of such a machine's position.
    pub fn stand(&mut self, phase: Phase) {
        self.cursor.stand(&self.map, phase);
    }

    pub fn now(&self) -> Moment {
        self.cursor.now()
    }

    pub fn frontier(&self) -> Moment {
        self.frontier
    }

    /// Whether the frontier is the end of the execution.
    pub fn is_complete(&self) -> bool {
        self.complete
    }

    pub fn passes(&self) -> &Passes {
        &self.passes
    }

    pub fn heights(&self) -> &[Height] {
        &self.heights
    }

    /// How many passes come before `moment`.
    pub fn before(&self, moment: Moment) -> usize {
        self.passes.partition_point(|pass| pass.moment() < moment)
    }

    /// How many passes come no later than `moment`.
    pub fn through(&self, moment: Moment) -> usize {
        self.passes.partition_point(|pass| pass.moment() <= moment)
    }

    pub fn exception_at(&self, moment: Moment) -> Option<Exception> {
        if self.cursor.machine().skipper().is_some() {
            return super::skipping::exception(self.cursor.machine()).filter(|_| moment.phase == Phase::Instruction);
        }
        let exception = self.exceptions.get(&moment.steps).filter(|_| moment.phase == Phase::Instruction)?;
        let object = match self.cursor.machine().exception_objects() {
            Some(objects) if moment == self.now() => objects.raising(),
            _ => None,
        };
        Some(Exception { object, ..exception.clone() })
    }

    /// Moves to a pass, or to an instruction, that is not past the frontier.
    pub fn seek(&mut self, moment: Moment) -> Result<(), TargetError> {
        if self.cursor.machine().skipper().is_some() {
            self.machine_mut().go_to(moment.steps)?;
            self.stand(moment.phase);
            return Ok(());
        }
        let now = self.now();
        if now > moment || moment.steps - now.steps > INTERVAL {
            let nearest = &self.bookmarks[self.bookmarks.partition_point(|it| it.moment <= moment) - 1];
            if !(nearest.moment..=moment).contains(&now) {
                self.cursor.restore(nearest)?;
            }
        }
        while self.now() < moment && self.cursor.advance(&self.map, moment.steps, |_, _| {})?.is_some() {}
        Ok(())
    }

    /// Moves the frontier to the next mark, but not past the instruction with `limit` steps behind it, nor very far.
    pub fn extend(&mut self, limit: u64) -> Result<(), TargetError> {
        if self.complete {
            return Ok(());
        }
        if let Some(obstacle) = &self.obstacle {
            return Err(obstacle.as_str().into());
        }
        if self.now() != self.frontier {
            self.seek(self.frontier)?;
        }
        let Self { map, cursor, passes, exceptions, heights, .. } = self;
        let advanced = cursor.advance(map, limit.min(self.frontier.steps + INTERVAL), |steps, event| match event {
            Event::Call(_) => note_height(heights, steps + 1, 1),
            Event::Return(_) => note_height(heights, steps + 1, -1),
            Event::Throw { code } => note_throw(passes, exceptions, steps, code),
            Event::Catch => {
                if let Some(mut latest) = exceptions.last_entry() {
                    latest.get_mut().caught = true;
                }
            }
            Event::Cost { .. } => {}
        });
        let mark = match advanced {
            Ok(mark) => mark,
            Err(error) => {
                // The cursor has stopped halfway between two moments, and would go on as if a guard did not hold.
                self.obstacle = Some(error.to_string());
                self.cursor.restore(&self.bookmarks[self.bookmarks.len() - 1])?;
                self.seek(self.frontier)?;
                return Err(error);
            }
        };
        self.frontier = self.now();
        match mark {
            Some(mark) => self.note_mark(mark),
            None => self.note_outcome(),
        }
        let since = self.frontier.steps - self.bookmarks.last().map_or(0, |last| last.moment.steps);
        if since >= INTERVAL && since * FRAMES_PER_STEP >= self.cursor.machine().frames().len() as u64 {
            self.bookmarks.push(self.cursor.bookmark(self.bookmarks.last()));
        }
        Ok(())
    }

    /// Moves the frontier on to the first pass that is `wanted`, but not very far.
    pub fn extend_until(&mut self, wanted: impl Fn(&Pass) -> bool) -> Result<(), TargetError> {
        let limit = self.frontier.steps + INTERVAL;
        loop {
            let known = self.passes.len();
            self.extend(u64::MAX)?;
            if self.complete || self.frontier.steps >= limit || self.passes[known..].iter().any(&wanted) {
                return Ok(());
            }
        }
    }

    /// Moves the frontier on to the instruction with `steps` steps behind it, or to the end.
    pub fn explore(&mut self, steps: u64) -> Result<(), TargetError> {
        while !self.complete && self.frontier < Moment::instruction(steps) {
            self.extend(steps)?;
        }
        Ok(())
    }

    pub fn look_ahead(&mut self, steps: u64) -> Result<bool, TargetError> {
        if !self.cursor.machine().rewinds_cheaply() {
            return Ok(false);
        }
        let now = self.now();
        let explored = self.explore(self.frontier.steps.saturating_add(steps));
        self.seek(now)?;
        match explored {
            // The user hears of it on getting there.
            Err(_) if self.obstacle.is_some() => Ok(false),
            explored => explored.map(|()| !self.complete),
        }
    }

    /// The first line of the user's code.
    pub fn first_stop(&mut self) -> Result<Moment, TargetError> {
        let mut checked = 0;
        loop {
            if let Some(pass) = self.passes[checked..].iter().find(|pass| pass.starts_line && !pass.library) {
                return Ok(pass.moment());
            }
            if self.complete || self.frontier.steps >= FIRST_STOP_WITHIN {
                return Ok(Moment::instruction(0));
            }
            checked = self.passes.len();
            self.extend(u64::MAX)?;
        }
    }

    /// The last mark of the user's code before the step that has `steps` steps behind it, or before the end.
    pub fn last_stop(&mut self, steps: u64) -> Result<Moment, TargetError> {
        self.explore(steps)?;
        let earlier = &self.passes[..self.before(Moment::instruction(steps))];
        Ok(earlier.iter().rfind(|pass| !pass.throws && !pass.library).map_or(Moment::instruction(0), Pass::moment))
    }

    fn note_mark(&mut self, id: MarkId) {
        let (&Mark { kind, span, .. }, depth) = (&self.map[id], self.cursor.depth(&self.map));
        let is_entry = kind == MarkKind::Entry;
        self.calls.truncate(if is_entry { depth } else { depth + 1 });
        self.calls.resize(depth + 1, Progress::default());
        let call = &mut self.calls[depth];

        let is_elsewhere = |other: Span| (other.file, other.start.line) != (span.file, span.start.line);
        let enters_line = call.latest.replace(span).is_none_or(is_elsewhere);
        let starts_line = kind.is_coarse() && starts_line(&self.map[id], call.statement.replace((span, kind)));
        self.passes.push(Pass {
            steps: self.frontier.steps,
            mark: id.0,
            depth: depth as u32,
            throws: false,
            is_entry,
            starts_line,
            enters_line,
            library: self.map.is_passed_over(&self.map[id]),
        });
    }

    fn note_outcome(&mut self) {
        let Some(outcome) = self.cursor.machine().outcome() else { return };
        self.complete = true;
        match &outcome.failure {
            // A trap, or running past the limit on cost, stops the debugger as an exception does.
            Some(failure) => {
                if self.passes.last().is_none_or(|last| last.moment() <= Moment::instruction(failure.step)) {
                    note_throw(&mut self.passes, &mut self.exceptions, failure.step, outcome.exit_code);
                }
                if let Some(exception) = self.exceptions.get_mut(&failure.step) {
                    (exception.caught, exception.meaning) = (false, failure.meaning.clone());
                }
            }
            // A throw that ends an execution in success is just a way to return.
            None => _ = self.exceptions.remove(&self.frontier.steps.saturating_sub(1)),
        }
    }
}

/// Whether a mark is a stop by line, given its call's latest statement, entry or exit.
pub(super) fn starts_line(mark: &Mark, latest: Option<(Span, MarkKind)>) -> bool {
    let Mark { kind, span, .. } = *mark;
    kind.is_coarse()
        && latest.is_none_or(|(previous, its_kind)| {
            let is_elsewhere = (previous.file, previous.start.line) != (span.file, span.start.line);
            let loops = (its_kind, kind) == (MarkKind::Statement, MarkKind::Statement) && span.start <= previous.start;
            is_elsewhere || loops
        })
}

fn note_height(heights: &mut Vec<Height>, from: u64, change: isize) {
    let frames = heights.last().map_or(0, |last| last.frames).saturating_add_signed(change);
    heights.pop_if(|last| last.from == from);
    heights.push(Height { from, frames });
}

fn note_throw(passes: &mut Passes, exceptions: &mut BTreeMap<u64, Exception>, steps: u64, code: i64) {
    if exceptions.insert(steps, Exception { code, object: None, caught: false, meaning: None }).is_none() {
        passes.push(Pass { steps, throws: true, ..Pass::default() });
    }
}
