//! Looking for the hits of one breakpoint in a scan.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;
use stackmark_map::target::{Detail, Sieve, Stops, Term};
use stackmark_map::{MarkId, SourceMap};

use super::scan::{Find, Halt};
use super::stretches::Stretches;
use super::watch::{Changed, Watch};
use super::{exception, skipper};
use crate::cursor::{Moment, Phase};
use crate::debugger::breakpoint::Rules;
use crate::debugger::landing::{Anchor, Marks};
use crate::debugger::timeline::{Timeline, starts_line};
use crate::debugger::{BreakpointId, Stop};
use crate::expression::{Expression, Quick};

/// A stretch without hits is worth keeping from this many steps on.
const LONG_LULL: u64 = 100_000;
/// Counts are kept at least so many steps apart, and further in a long run.
const COUNT_INTERVAL: u64 = 4_000_000;

pub(super) struct Hunt {
    /// Absent for the hunt for exceptions.
    pub id: Option<BreakpointId>,
    quarry: Quarry,
    rules: Rules,
    /// The condition at each mark that has been looked at, if it is simple enough there.
    quick: FxHashMap<MarkId, Option<Quick>>,
    /// Where the trigger is known never to be reached with the condition true.
    pub lulls: Stretches,
    /// Where the present scan's latest such stretch began.
    lull_start: Moment,
    /// How often the trigger has been reached with the condition true, up to where the scan is.
    count: u64,
    /// The same before some moments, if hits go by their number.
    counts: BTreeMap<Moment, u64>,
    /// The step of the latest of those that the scan has passed.
    counted_at: u64,
}

enum Quarry {
    Line(Marks),
    Function(Marks),
    Data(Box<Watch>),
    Throws,
}

/// Whether one of the machine's marks is a stop by line.
pub(super) fn is_line_stop(timeline: &Timeline, mark: MarkId) -> bool {
    let map = timeline.map();
    let previous = skipper(timeline.cursor().machine()).statement_before(mark);
    starts_line(&map[mark], previous.map(|previous| (map[previous].span, map[previous].kind)))
}

impl Hunt {
    /// Absent if the breakpoint cannot be hit in this program.
    pub fn new(id: BreakpointId, anchor: &Anchor, rules: &Rules, map: &SourceMap) -> Option<Self> {
        let quarry = match anchor {
            Anchor::Line { .. } => Quarry::Line(anchor.marks_in(map)?),
            Anchor::Function(_) => Quarry::Function(anchor.marks_in(map)?),
            Anchor::Data(target) => Quarry::Data(Watch::new(id, target, map).into()),
        };
        Some(Self { id: Some(id), quarry, rules: rules.clone(), ..Self::for_throws() })
    }

    pub fn for_throws() -> Self {
        Self {
            id: None,
            quarry: Quarry::Throws,
            rules: Rules::default(),
            quick: FxHashMap::default(),
            lulls: Stretches::default(),
            lull_start: Moment::START,
            count: 0,
            counts: BTreeMap::from([(Moment::START, 0)]),
            counted_at: 0,
        }
    }

    pub fn watch(&self) -> Option<&Watch> {
        if let Quarry::Data(watch) = &self.quarry { Some(watch) } else { None }
    }

    pub fn watch_mut(&mut self) -> Option<&mut Watch> {
        if let Quarry::Data(watch) = &mut self.quarry { Some(watch) } else { None }
    }

    /// Where counting must start for a scan from `moment`, if not there.
    pub fn uncounted_from(&self, moment: Moment) -> Option<Moment> {
        let (&counted, _) = self.counts.range(..=moment).next_back()?;
        (self.rules.hits.is_some() && self.lulls.end_from(counted) < moment).then_some(counted)
    }

    /// Call when a scan starts that looks for hits from `moment` on.
    pub fn begin(&mut self, timeline: &mut Timeline, moment: Moment) {
        (self.lull_start, self.counted_at) = (moment, moment.steps);
        self.count = self.counts.range(..=moment).next_back().map_or(0, |(_, &count)| count);
        if let Quarry::Data(watch) = &mut self.quarry {
            watch.begin(timeline);
        }
    }

    /// Call when a scan has seen all before `moment`.
    pub fn end(&mut self, mut moment: Moment) {
        if let Some(cause) = self.watch().and_then(Watch::suspect) {
            moment = moment.min(cause);
        }
        self.lulls.add(self.lull_start..moment);
        if self.rules.hits.is_some() && self.lull_start <= moment {
            self.counts.insert(moment, self.count);
        }
    }

    pub fn add_stops(&self, stops: &mut Stops) {
        match &self.quarry {
            Quarry::Line(marks) | Quarry::Function(marks) => stops.marks.extend(marks.ids()),
            Quarry::Data(watch) => watch.add_stops(stops),
            Quarry::Throws => stops.throws = true,
        }
    }

    /// Adds a sieve for each of its marks that can have one, and the other marks to `unsifted`.
    pub fn add_sieves(
        &mut self,
        timeline: &Timeline,
        allowance: usize,
        sieves: &mut Vec<Sieve>,
        unsifted: &mut Vec<MarkId>,
    ) {
        let (Quarry::Line(marks) | Quarry::Function(marks)) = &self.quarry else { return };
        let map = timeline.map();
        for &mark in marks.ids() {
            let condition = match &self.rules.condition {
                Some(condition) => quick_at(&mut self.quick, condition, timeline, mark).map(|quick| quick.root.clone()),
                None => self.rules.hits.map(|_| Term::Constant(1)),
            };
            let Some(condition) = condition else {
                unsifted.push(mark);
                continue;
            };
            let own = &map[mark];
            let silences = |previous: &MarkId| {
                let previous = &map[*previous];
                let can_precede = previous.position.unit == own.position.unit && previous.kind.is_coarse();
                can_precede && !marks.counts(mark, || starts_line(own, Some((previous.span, previous.kind))))
            };
            let on_line = map.marks_on_line(own.span.file, own.span.start.line);
            let unless_after = on_line.iter().copied().filter(silences).collect();
            sieves.push(Sieve { mark, unless_after, condition, allowance });
        }
    }

    /// How many times the machine may reach the trigger with the condition true, and only count that.
    #[inline]
    pub fn allowance(&self) -> u32 {
        let misses = self.rules.hits.map_or(0, |hits| hits.misses_from(self.count + 1));
        misses.try_into().unwrap_or(u32::MAX)
    }

    /// Call when the machine has run through some steps, with what is `left` of the allowance.
    #[inline]
    pub fn count_passed(&mut self, left: u32, steps: Range<u64>) {
        let passed = self.allowance() - left;
        if passed > 0 {
            self.count += u64::from(passed);
            self.end_lull(Moment::instruction(steps.end - 1), Moment::instruction(steps.start));
        }
    }

    #[inline]
    pub fn detail(&self) -> Detail {
        self.watch().map_or(Detail::Nothing, Watch::detail)
    }

    /// Looks at a mark that is passed.
    #[inline]
    pub fn at_mark(&mut self, timeline: &mut Timeline, mark: MarkId, halt: &Halt) -> Option<Find> {
        let moment = Moment { steps: halt.steps, phase: Phase::On(mark) };
        let stop = match &mut self.quarry {
            Quarry::Data(watch) => {
                let changed = watch.at_mark(timeline, mark, moment)?;
                return self.change(timeline, changed, halt);
            }
            Quarry::Throws => return None,
            _ if !halt.moments.contains(&moment) => return None,
            Quarry::Line(marks) | Quarry::Function(marks) if !marks.counts(mark, || is_line_stop(timeline, mark)) => {
                return None;
            }
            Quarry::Line(_) => Stop::Breakpoint,
            Quarry::Function(_) => Stop::Function,
        };
        // Most times that a hot breakpoint is reached are settled without looking at the source's frames.
        match self.holds_quickly(timeline, mark) {
            Some(false) => return None,
            Some(true) if !self.rules.admits(self.count + 1) => {
                self.count += 1;
                self.end_lull(moment, moment);
                return None;
            }
            _ => {}
        }
        timeline.stand(moment.phase);
        let stop = stop(Vec::from_iter(self.id));
        self.judge(timeline, moment, moment, stop)
    }

    /// Looks at the instruction that is about to run.
    #[inline]
    pub fn at_instruction(&mut self, timeline: &Timeline, halt: &Halt) -> Option<Find> {
        let moment = Moment::instruction(halt.steps);
        if !matches!(self.quarry, Quarry::Throws) || !halt.moments.contains(&moment) {
            return None;
        }
        let exception = exception(timeline.cursor().machine())?;
        self.judge(timeline, moment, moment, Stop::Exception(exception))
    }

    /// Settles a change that would otherwise show only at the next mark.
    pub fn settle(&mut self, timeline: &mut Timeline, halt: &Halt) -> Option<Find> {
        let changed = self.watch_mut()?.settle(timeline)?;
        self.change(timeline, changed, halt)
    }

    /// Whether the condition holds at a mark, if that is quick to tell.
    #[inline]
    fn holds_quickly(&mut self, timeline: &Timeline, mark: MarkId) -> Option<bool> {
        let Some(condition) = &self.rules.condition else { return Some(true) };
        quick_at(&mut self.quick, condition, timeline, mark)?.holds(timeline.cursor().machine())
    }

    fn change(&mut self, timeline: &Timeline, changed: Changed, halt: &Halt) -> Option<Find> {
        let Changed { cause, at, change } = changed;
        if !halt.is_for_change(cause, at) {
            self.lulls.add(self.lull_start..cause);
            self.lull_start = self.lull_start.max(at.next());
            return None;
        }
        self.judge(timeline, at, cause, Stop::Data(change))
    }

    fn judge(&mut self, timeline: &Timeline, at: Moment, back: Moment, stop: Stop) -> Option<Find> {
        let before = self.count;
        let verdict = self.rules.judge(timeline, &mut self.count);
        if verdict.is_some() || self.count > before {
            self.end_lull(at, back);
        }
        let (stops, output) = verdict?;
        Some(Find { at, back, stop: stops.then_some(stop), output })
    }

    /// Call when the trigger has been reached with the condition true, and that is counted.
    #[inline]
    fn end_lull(&mut self, at: Moment, back: Moment) {
        if back.steps >= self.lull_start.steps + LONG_LULL {
            self.lulls.add(self.lull_start..back);
        }
        self.lull_start = at.next();
        if self.rules.hits.is_some() && at.steps >= self.counted_at + COUNT_INTERVAL.max(at.steps / 512) {
            self.counts.insert(at.next(), self.count);
            self.counted_at = at.steps;
        }
    }
}

#[inline]
fn quick_at<'k>(
    known: &'k mut FxHashMap<MarkId, Option<Quick>>,
    condition: &Expression,
    timeline: &Timeline,
    mark: MarkId,
) -> Option<&'k Quick> {
    let compile = || Quick::of(condition, timeline.map(), timeline.cursor().machine().language(), mark);
    known.entry(mark).or_insert_with(compile).as_ref()
}
