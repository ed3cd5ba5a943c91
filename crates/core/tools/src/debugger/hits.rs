//! Finding the hits of one breakpoint in one execution.
//!
//! Hits are always found forwards from the start, and kept. So a hit has the same number whichever way it is reached,
//! and going back over a condition costs no evaluation.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use stackmark_map::SourceMap;
use stackmark_map::target::{ExecutionId, TargetError};

use super::breakpoint::Rules;
use super::data::Watch;
use super::landing::{Anchor, Marks};
use super::names::Names;
use super::timeline::{Pass, Timeline};
use super::{BreakpointId, Change, Direction, Output, Stop};
use crate::SourcePlace;

pub(super) struct Tracker {
    pub id: BreakpointId,
    source: Source,
    rules: Rules,
    /// How many of the timeline's passes it has looked at.
    scanned: usize,
    /// How many of those reached the trigger with the condition true.
    count: u64,
    hits: Vec<Hit>,
}

enum Source {
    Line(Marks),
    Function(Marks),
    Data(Box<Watch>),
}

/// Its places are indices into the timeline's passes.
pub(super) struct Hit {
    /// Where it is hit going forwards.
    pub at: usize,
    /// Where it is hit going backwards: for a change, at its cause.
    back: usize,
    /// Whether it stops the debugger, unlike a logpoint's.
    pub stops: bool,
    pub output: Option<Box<Output>>,
    change: Option<Box<Change>>,
}

impl Hit {
    pub fn index(&self, direction: Direction) -> usize {
        if direction == Direction::Forward { self.at } else { self.back }
    }
}

impl Tracker {
    /// Absent if the breakpoint cannot be hit in this execution.
    pub fn new(
        id: BreakpointId,
        anchor: &Anchor,
        rules: &Rules,
        execution: ExecutionId,
        map: &SourceMap,
    ) -> Option<Self> {
        let (source, scanned) = match anchor {
            Anchor::Line { .. } => (Source::Line(anchor.marks_in(map)?), 0),
            Anchor::Function(_) => (Source::Function(anchor.marks_in(map)?), 0),
            Anchor::Data(target) => (Source::Data(Watch::new(target, execution)?.into()), target.first_pass()),
        };
        Some(Self { id, source, rules: rules.clone(), scanned, count: 0, hits: Vec::new() })
    }

    /// Finds the hits among the first `passes` passes, which may move the timeline anywhere. Says whether it got to the
    /// end uninterrupted.
    pub fn scan(
        &mut self,
        timeline: &mut Timeline,
        passes: usize,
        interrupt: &AtomicBool,
    ) -> Result<bool, TargetError> {
        while self.scanned < passes {
            if interrupt.load(Ordering::Relaxed) {
                return Ok(false);
            }
            self.scan_to_next(timeline, passes)?;
        }
        Ok(true)
    }

    /// As [`Self::scan`], but ends at the first hit within `passes` that stops, and gives its place.
    pub fn first_stop(&mut self, timeline: &mut Timeline, passes: Range<usize>) -> Result<Option<usize>, TargetError> {
        let mut unseen = passes.clone();
        loop {
            let found = self.hits_in(unseen.clone(), Direction::Forward).iter().find(|hit| hit.stops);
            if found.is_some() || self.scanned >= passes.end {
                return Ok(found.map(|hit| hit.at));
            }
            unseen.start = unseen.start.max(self.scanned);
            self.scan_to_next(timeline, passes.end)?;
        }
    }

    /// Whether a pass needs a closer look.
    #[inline]
    pub fn may_hit(&self, pass: &Pass) -> bool {
        match &self.source {
            Source::Line(marks) | Source::Function(marks) => marks.has(pass),
            Source::Data(_) => true,
        }
    }

    /// The hits that are found so far.
    pub fn hits_in(&self, passes: Range<usize>, direction: Direction) -> &[Hit] {
        let first = |index| self.hits.partition_point(|hit| hit.index(direction) < index);
        &self.hits[first(passes.start)..first(passes.end.max(passes.start))]
    }

    pub fn stop(&self, hit: &Hit) -> Stop {
        match (&hit.change, &self.source) {
            (Some(change), _) => Stop::Data((**change).clone()),
            (None, Source::Function(_)) => Stop::Function(vec![self.id]),
            (None, _) => Stop::Breakpoint(vec![self.id]),
        }
    }

    fn scan_to_next(&mut self, timeline: &mut Timeline, end: usize) -> Result<(), TargetError> {
        let (at, back, change) = match &mut self.source {
            Source::Line(marks) | Source::Function(marks) => {
                let found = timeline.passes()[self.scanned..end].iter().position(|pass| marks.has(pass));
                let Some(at) = found.map(|offset| self.scanned + offset) else {
                    self.scanned = end;
                    return Ok(());
                };
                (at, at, None)
            }
            Source::Data(watch) => match watch.visit(timeline, self.scanned, self.id)? {
                Some((cause, change)) => (self.scanned, cause, Some(change.into())),
                None => {
                    self.scanned += 1;
                    return Ok(());
                }
            },
        };
        if self.rules.condition.is_some() || self.rules.message.is_some() {
            timeline.seek(timeline.passes()[at].moment())?;
        }
        self.scanned = at + 1;
        if let Some((stops, output)) = self.rules.judge(timeline, &mut self.count) {
            self.hits.push(Hit { at, back, stops, output: output.map(Box::new), change });
        }
        Ok(())
    }
}

impl Rules {
    /// Whether the hit with this number counts.
    #[inline]
    pub fn admits(&self, count: u64) -> bool {
        self.hits.is_none_or(|hits| hits.admits(count))
    }

    /// If reaching the trigger now is a hit: whether it stops, and what it prints. `count` is of those with a true
    /// condition.
    pub fn judge(&self, timeline: &Timeline, count: &mut u64) -> Option<(bool, Option<Output>)> {
        let frame = || timeline.cursor().frames(timeline.map()).next();
        if let Some(condition) = &self.condition {
            match condition.holds(&Names::at(timeline, frame().as_ref())) {
                Ok(holds) => holds.then_some(())?,
                Err(error) => {
                    let problem = format!("the condition `{}` has no value here: {error}", condition.text);
                    return Some((self.message.is_none(), Some(Output::Problem(problem))));
                }
            }
        }
        *count += 1;
        self.admits(*count).then_some(())?;
        let log = self.message.as_ref().map(|message| {
            let frame = frame();
            let place = frame.map(|frame| SourcePlace::of(timeline.map(), &frame.source, frame.approximate));
            Output::Log { message: message.fill(&Names::at(timeline, frame.as_ref())), place }
        });
        Some((log.is_none(), log))
    }
}
