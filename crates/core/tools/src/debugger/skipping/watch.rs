//! Data breakpoints on a machine that skips.
//!
//! A value can change in two ways. A mark may assign a local that the expression names: the value is then compared
//! before and after, [as on any machine](crate::debugger::data). Or anybody may write to the memory that evaluating the
//! expression reads: the machine stops after each such store, and the value is compared at the next mark.
//!
//! An expression that leads through an object is [`Pinned`] to the last one, and so outlives its variables. The
//! object's address may have belonged to another before, and may again, so a pinned watch also learns its [`Lifetime`].

use std::ops::Range;

use stackmark_map::target::{Detail, Kind, State, Stops, TargetError, Value, Values};
use stackmark_map::{MarkId, MarkKind, SourceMap, TypeId, VariableId};

use super::scan::{Find, Scanned, Search};
use super::{overlap, skipper};
use crate::StackFrame;
use crate::awaiting::resumable_call;
use crate::cursor::{Moment, Phase};
use crate::debugger::data::Sample;
use crate::debugger::names::Names;
use crate::debugger::timeline::Timeline;
use crate::debugger::{BreakpointId, Change, DataTarget, Stop};
use crate::expression::{Environment, Expression, Meaning};

/// What the object goes by in the expression of a pinned watch.
const OBJECT: &str = "$watched";

/// What a watch follows in place of the variables that it names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::debugger) enum Pinned {
    Object {
        address: u32,
        /// The rest of the way from the object to the value.
        rest: Expression,
        /// The name, the type and the value that each index in that had when the watch was set.
        indices: Vec<(String, String, Kind)>,
    },
    /// The variables of a call that can be suspended, which are kept in the object at `address`.
    Call { address: u32, frame: StackFrame },
}

/// A change in a watched value.
pub(super) struct Changed {
    pub cause: Moment,
    /// Where it shows.
    pub at: Moment,
    pub change: Change,
}

/// What is known of the steps at which a watch means anything.
pub(super) struct Lifetime {
    /// It does at all of these.
    known: Range<u64>,
    is_start_exact: bool,
    is_end_exact: bool,
}

pub(super) struct Watch {
    id: BreakpointId,
    target: DataTarget,
    /// The marks that may assign it, and the entry of its call.
    marks: Vec<MarkId>,
    pub lifetime: Lifetime,
    /// The value as it was last known, before any suspect.
    last: Sample,
    /// The memory that was read for that.
    reads: Vec<Range<u32>>,
    has_news: bool,
    /// The first and the last step that has written to `reads` since.
    stores: Option<(u64, u64)>,
    /// A mark that may have assigned it since, and how many inlined calls that is in.
    assignment: Option<(Moment, u32)>,
    /// Whether its call is in progress.
    is_in_call: bool,
}

/// The names of a pinned expression.
struct PinnedNames<'a> {
    outer: Names<'a>,
    object: Value,
    indices: &'a [(String, String, Kind)],
}

impl Pinned {
    /// What to follow for an expression whose locals are `locals`, if not those.
    pub fn of(
        expression: &Expression,
        locals: &[VariableId],
        timeline: &Timeline,
        frame: Option<&StackFrame>,
    ) -> Option<Self> {
        let (map, machine) = (timeline.map(), timeline.cursor().machine());
        let skipper = machine.skipper()?;
        let of_this = || Expression::parse(&format!("this.{}", expression.text), machine.language()).ok();
        let object = Self::object(expression, timeline, frame);
        if let Some(object) =
            object.or_else(|| Self::object(&of_this().filter(|_| locals.is_empty())?, timeline, frame))
        {
            return Some(object);
        }
        let frame = frame?;
        let (home, address) = skipper.home(resumable_call(map, machine, frame)?)?;
        let kept = &map[home.state].resumable.as_ref()?.kept;
        let are_kept = !locals.is_empty() && locals.iter().all(|local| kept.contains(local));
        are_kept.then_some(Self::Call { address, frame: StackFrame { suspended: Some(home), ..*frame } })
    }

    fn object(expression: &Expression, timeline: &Timeline, frame: Option<&StackFrame>) -> Option<Self> {
        let (machine, names) = (timeline.cursor().machine(), Names::at(timeline, frame));
        let mut parents = std::iter::successors(expression.parent(), |parent| parent.parent());
        let (parent, address) =
            parents.find_map(|parent| Some((parent, skipper(machine).address_of(&parent.evaluate(&names).ok()?)?)))?;
        let rest = format!("{OBJECT}{}", expression.text.strip_prefix(&parent.text)?);
        let rest = Expression::parse(&rest, machine.language()).ok()?;

        let mut indices = Vec::new();
        for name in rest.paths().into_iter().map(|path| path[0]).filter(|&name| name != OBJECT) {
            if let Ok(Value { ty, kind: Some(kind), .. }) =
                Expression::parse(name, machine.language()).ok()?.evaluate(&names)
            {
                indices.push((name.to_owned(), ty, kind));
            }
        }
        // An index that is more than a number or a text cannot be kept.
        let pinned = Self::Object { address, rest, indices };
        let (whole, own) = (expression.evaluate(&names).ok()?, pinned.evaluate(expression, timeline)?);
        (whole.kind == own.kind).then_some(pinned)
    }

    fn address(&self) -> u32 {
        let (Self::Object { address, .. } | Self::Call { address, .. }) = self;
        *address
    }

    fn evaluate(&self, expression: &Expression, timeline: &Timeline) -> Option<Value> {
        let object = skipper(timeline.cursor().machine()).object_at(self.address())?;
        match self {
            Self::Object { rest, indices, .. } => {
                rest.evaluate(&PinnedNames { outer: Names::at(timeline, None), object, indices }).ok()
            }
            Self::Call { frame, .. } => expression.evaluate(&Names::at(timeline, Some(frame))).ok(),
        }
    }
}

impl Environment for PinnedNames<'_> {
    fn map(&self) -> &SourceMap {
        self.outer.map()
    }

    fn values(&self) -> &dyn Values {
        self.outer.values()
    }

    fn local(&self, name: &str) -> Result<Option<Meaning>, TargetError> {
        if name == OBJECT {
            return Ok(Some(Meaning::Variable(self.object.clone())));
        }
        let index = self.indices.iter().find(|(own, ..)| own == name);
        Ok(index.map(|(_, ty, kind)| Meaning::Variable(Value::scalar(ty, kind.clone(), State::Live))))
    }

    fn owner(&self) -> Option<TypeId> {
        None
    }

    fn global(&self, id: VariableId) -> Result<Value, TargetError> {
        self.outer.global(id)
    }

    fn remote(&self, name: &str) -> Result<Option<Meaning>, TargetError> {
        self.outer.remote(name)
    }
}

impl Lifetime {
    /// Call when a scan has seen these steps, and has told of each start or end in them.
    pub fn cover(&mut self, steps: Range<u64>) {
        if steps.start <= self.known.end && self.known.start <= steps.end {
            if !self.is_start_exact {
                self.known.start = self.known.start.min(steps.start);
            }
            if !self.is_end_exact {
                self.known.end = self.known.end.max(steps.end);
            }
        }
    }

    /// Notes a step that writes the object's first byte.
    fn note_border(&mut self, step: u64, set_at: u64) {
        if step < set_at && (!self.is_start_exact || step > self.known.start) {
            (self.known.start, self.is_start_exact) = (step, true);
        } else if step >= set_at && (!self.is_end_exact || step < self.known.end) {
            (self.known.end, self.is_end_exact) = (step, true);
        }
    }

    fn may_have(&self, step: u64) -> bool {
        (step >= self.known.start || !self.is_start_exact) && (step < self.known.end || !self.is_end_exact)
    }
}

impl Watch {
    pub fn new(id: BreakpointId, target: &DataTarget, map: &SourceMap) -> Self {
        let (set_at, mut marks) = (target.set_at, Vec::new());
        let mut lifetime = Lifetime { known: set_at..set_at, is_start_exact: false, is_end_exact: false };
        if target.pinned.is_none() {
            // A parameter comes from the step that calls.
            let start = target.call_started.map_or(0, |started| started.saturating_sub(1));
            lifetime = Lifetime { known: start..u64::MAX, is_start_exact: true, is_end_exact: true };
            let scopes: Vec<_> = target.locals(map).filter_map(|local| map[local].scope).collect();
            let outermost = scopes.first().and_then(|&scope| map.scope_chain(scope).last());
            let is_entry = |mark: MarkId| map[mark].kind == MarkKind::Entry && Some(map[mark].scope) == outermost;
            let all = (0..map.marks.len()).map(MarkId::from_index);
            marks.extend(all.filter(|&mark| is_entry(mark) || target.is_assigned_by(map, mark)));
        }
        Self {
            id,
            target: target.clone(),
            marks,
            lifetime,
            last: Sample::default(),
            reads: Vec::new(),
            has_news: false,
            stores: None,
            assignment: None,
            is_in_call: false,
        }
    }

    /// No change is caused before this step.
    pub fn earliest(&self) -> u64 {
        if self.lifetime.is_start_exact { self.lifetime.known.start } else { 0 }
    }

    /// What may have changed the value, while it is not clear whether it has.
    pub fn suspect(&self) -> Option<Moment> {
        self.assignment.map(|(moment, _)| moment).or(self.stores.map(|(first, _)| Moment::instruction(first)))
    }

    /// Whether [`Self::add_stops`] would give something else than before.
    pub fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.has_news)
    }

    pub fn add_stops(&self, stops: &mut Stops) {
        stops.marks.extend(&self.marks);
        stops.stores.extend(self.reads.iter().cloned().chain(self.first_byte()));
    }

    pub fn detail(&self) -> Detail {
        let frame = self.frame().filter(|_| self.is_in_call);
        match (frame, self.assignment) {
            _ if self.stores.is_some() => Detail::AllMarks,
            (Some(frame), Some((_, level))) => Detail::Marks { frame, levels: level + 1 },
            // No mark assigns a variable that is kept in a closure, so none says when it comes into being.
            (Some(frame), None)
                if self.target.is_volatile() && self.last.outline.is_none() && self.marks.len() <= 1 =>
            {
                Detail::Marks { frame, levels: u32::MAX }
            }
            _ => Detail::Nothing,
        }
    }

    /// Call where a scan starts.
    pub fn begin(&mut self, timeline: &mut Timeline) {
        (self.stores, self.assignment) = (None, None);
        self.at_halt(timeline, timeline.cursor().machine().steps(), None);
        timeline.stand(Phase::Instruction);
        self.last = self.sample(timeline).unwrap_or_default();

        // The scan may start in the middle of a statement that assigns.
        let (map, frames) = (timeline.map(), timeline.cursor().machine().frames());
        if let Some(frame) = self.frame().filter(|_| self.is_in_call)
            && let Some(owner) = map.site(frames[frame].position).and_then(|site| site.owner)
            && frames[frame].position != map[owner].position
            && self.target.is_assigned_by(map, owner)
        {
            self.assignment = Some((Moment::START, map.inlining_level(map[owner].scope)));
        }
    }

    /// Call first at each halt.
    pub fn at_halt(&mut self, timeline: &Timeline, steps: u64, stored: Option<&Range<u32>>) {
        if let Some(frame) = self.frame() {
            self.is_in_call = skipper(timeline.cursor().machine()).started(frame) == self.target.call_started;
            if !self.is_in_call {
                self.has_news |= !self.reads.is_empty();
                (self.last, self.reads, self.stores, self.assignment) = Default::default();
            }
        }
        let Some(stored) = stored else { return };
        let step = steps - 1;
        if self.first_byte().is_some_and(|byte| overlap(&byte, stored)) {
            self.lifetime.note_border(step, self.target.set_at);
            (self.last, self.stores) = (Sample::default(), Some((step, step)));
        } else if self.reads.iter().any(|read| overlap(read, stored)) {
            self.stores = Some((self.stores.map_or(step, |(first, _)| first), step));
        }
    }

    /// Looks at a mark that is passed.
    pub fn at_mark(&mut self, timeline: &mut Timeline, mark: MarkId, moment: Moment) -> Option<Changed> {
        let frames = timeline.cursor().machine().frames().len();
        let is_own = self.is_in_call && self.frame().map(|frame| frame + 1) == Some(frames);
        let is_marked = is_own && self.marks.binary_search(&mark).is_ok();
        let is_wanted = is_own && self.detail() != Detail::Nothing;
        if !is_marked && !is_wanted && self.stores.is_none() {
            return None;
        }
        timeline.stand(moment.phase);
        let (map, sample) = (timeline.map(), self.sample(timeline));
        let level = map.inlining_level(map[mark].scope);
        if is_marked && map[mark].kind == MarkKind::Entry && level == 0 && sample.is_some() {
            let call = Moment::instruction(self.lifetime.known.start);
            (self.last, self.assignment) = (Sample::default(), Some((if frames > 1 { call } else { moment }, 0)));
        }
        let ends_statement = is_own && matches!(map[mark].kind, MarkKind::Statement | MarkKind::Exit);
        let is_due = ends_statement && self.assignment.is_some_and(|(_, own)| level <= own);
        let changed = self.compare(sample, moment, is_due);
        if is_due {
            self.assignment = None;
        }
        if is_own && self.target.is_assigned_by(map, mark) {
            self.assignment = Some((moment, level));
        }
        changed
    }

    /// Compares the value now, if something has been stored.
    pub fn settle(&mut self, timeline: &mut Timeline) -> Option<Changed> {
        self.stores?;
        timeline.stand(Phase::Instruction);
        let sample = self.sample(timeline);
        self.compare(sample, timeline.now(), false)
    }

    /// `is_due` tells whether an assignment has had its time.
    fn compare(&mut self, sample: Option<Sample>, now: Moment, is_due: bool) -> Option<Changed> {
        let stores = self.stores.take();
        let Some(sample) = sample else {
            self.last = Sample::default();
            return None;
        };
        let is_suspected = stores.is_some() || self.assignment.is_some();
        let appears = is_suspected && self.last.outline.is_none() && sample.outline.is_some();
        let may_differ = is_due && !(sample.is_whole && self.last.is_whole);
        if !(appears || may_differ || is_suspected && sample.contradicts(&self.last)) {
            if self.assignment.is_none() {
                self.last = sample;
            }
            return None;
        }
        let (cause, at) = match (stores, self.assignment.take()) {
            (Some((first, last)), _) => (Moment::instruction(first), Moment::first_of(last + 1)),
            (None, assignment) => (assignment?.0, now),
        };
        let (expression, new) = (self.target.expression().to_owned(), sample.outline.clone());
        let old = std::mem::replace(&mut self.last, sample).outline;
        let change = Change { breakpoint: self.id, expression, old, new };
        (cause == Moment::START || self.lifetime.may_have(cause.steps)).then_some(Changed { cause, at, change })
    }

    /// The value where the cursor stands. Absent while its variables are out of scope.
    fn sample(&mut self, timeline: &Timeline) -> Option<Sample> {
        let (machine, target, mut sample) = (timeline.cursor().machine(), &self.target, None);
        let reads = skipper(machine).reads_of(&mut || {
            sample = match &target.pinned {
                Some(pinned) => Some(Sample::of(machine, pinned.evaluate(target.parsed(), timeline))),
                None if target.call_started.is_some() && !self.is_in_call => None,
                None => target.sample(timeline),
            };
        });
        self.has_news |= reads != self.reads;
        self.reads = reads;
        sample
    }

    /// The frame whose locals it reads.
    fn frame(&self) -> Option<usize> {
        if self.target.pinned.is_some() { None } else { self.target.frame() }
    }

    fn first_byte(&self) -> Option<Range<u32>> {
        self.target.pinned.as_ref().map(|pinned| pinned.address()..pinned.address() + 1)
    }
}

impl Search<'_> {
    /// Finds out whether the only hunt's object is there at a step. Tells whether it got that far uninterrupted.
    pub fn trace_lifetime(&mut self, step: u64) -> Result<bool, TargetError> {
        let Some(watch) = self.hunts[0].watch() else { return Ok(true) };
        let (Some(byte), Lifetime { known, is_start_exact, is_end_exact }) = (watch.first_byte(), &watch.lifetime)
        else {
            return Ok(true);
        };
        let (known, set_at, mut border) = (known.clone(), watch.target.set_at, None);
        if step < known.start && !is_start_exact {
            let Ok(last) = self.last_store(byte, step..known.start)? else { return Ok(false) };
            border = last;
        } else if step > known.end && !is_end_exact {
            let stops = Stops { stores: vec![byte], ..Stops::default() };
            let scanned = self.survey(known.end..step, &stops, Detail::Nothing, |timeline, stored| {
                border = stored.map(|_| timeline.cursor().machine().steps() - 1);
                border.is_none()
            })?;
            if let Scanned::Interrupted = scanned {
                return Ok(false);
            }
        }
        if let Some(watch) = self.hunts[0].watch_mut() {
            if let Some(border) = border {
                watch.lifetime.note_border(border, set_at);
            }
            watch.lifetime.cover(step.min(known.start)..step.max(known.end));
        }
        Ok(true)
    }

    /// Whether a hit is not that of another object at the same address. A scan backwards learns that only afterwards.
    pub fn is_of_watched_object(&self, find: &Find) -> bool {
        let Some(Stop::Data(change)) = &find.stop else { return true };
        let mut watches = self.hunts.iter().filter_map(|hunt| hunt.watch());
        watches.find(|watch| watch.id == change.breakpoint).is_none_or(|watch| watch.lifetime.may_have(find.back.steps))
    }
}
