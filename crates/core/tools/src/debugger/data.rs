//! Data breakpoints: noticing that a value has changed, and which source changed it.
//!
//! Optimized code has no stores to trap, and a variable may be nowhere for a while. So two things are put together.
//! The map says which marks *may* assign a variable; the values before and after say whether one did. An assignment
//! counts unless the value is known, in full, to be the same by the next statement.

use std::collections::HashMap;

use stackmark_map::target::{ActivationId, ExecutionId, Kind, TargetError, Value, Values};
use stackmark_map::{Extent, Mark, MarkId, MarkKind, SourceMap, TypeId, TypeKind, VariableId};

use super::names::Names;
use super::skipping::Pinned;
use super::timeline::Timeline;
use super::{BreakpointId, Change};
use crate::expression::{Expression, ExpressionError};
use crate::{Label, Outline, StackFrame};

/// How many parts of a value are compared.
const PARTS: usize = 256;

/// An expression whose names are tied to one call in one execution.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataTarget {
    expression: Expression,
    pub(super) execution: ExecutionId,
    /// The variables that it names, and the part that it reads of each.
    reads: Vec<(VariableId, Option<Extent>)>,
    /// The frame of the machine that holds the locals among them.
    call: Option<(usize, ActivationId)>,
    /// The index of that frame's first pass.
    first_pass: usize,
    /// Whether it can change with no mark that assigns it: through a reference, or as the machine's own state.
    volatile: bool,
    /// On a machine that skips: the object that it follows in place of its variables.
    pub(super) pinned: Option<Box<Pinned>>,
    /// The step at which the frame of `call` began there.
    pub(super) call_started: Option<u64>,
    /// The step at which it was made.
    pub(super) set_at: u64,
}

impl DataTarget {
    pub(super) fn new(
        text: &str,
        execution: ExecutionId,
        timeline: &Timeline,
        frame: Option<&StackFrame>,
    ) -> Result<Self, ExpressionError> {
        let (map, cursor) = (timeline.map(), timeline.cursor());
        let expression = Expression::parse(text, cursor.machine().language())?;
        match expression.evaluate(&Names::at(timeline, frame)) {
            Ok(_) | Err(ExpressionError::Unknown { .. }) => {}
            Err(error) => return Err(error),
        }
        let locals = frame.map(|frame| map.visible_variables(&frame.source)).unwrap_or_default();
        let (mut reads, mut volatile) = (Vec::new(), false);
        for path in expression.paths() {
            let named = |name: &str| locals.iter().chain(map.variables_of(None)).find(|&&id| map[id].name == name);
            let (variable, path) = match (named(path[0]), &path[..]) {
                (None, [whole, field, ..]) => (named(&format!("{whole}.{field}")), &path[1..]),
                (variable, path) => (variable, path),
            };
            volatile |= variable.is_none_or(|&id| map[id].scope.is_none() || is_shared(map, map[id].ty));
            reads.extend(variable.map(|&id| extent(map, map[id].ty, path).map(|part| (id, part))).transpose()?);
        }
        let own: Vec<_> = reads.iter().map(|&(id, _)| id).filter(|&id| map[id].scope.is_some()).collect();
        let pinned = Pinned::of(&expression, &own, timeline, frame).map(Box::new);
        let frame = frame.filter(|_| !own.is_empty()).map(|it| it.machine_frame);
        let call = frame.and_then(|frame| Some((frame, cursor.machine().frames().get(frame)?.activation)));
        let first_pass = frame.and_then(|frame| cursor.beneath(frame)).and_then(|beneath| {
            let passes = &timeline.passes()[..timeline.through(timeline.now())];
            passes.iter().rposition(|pass| pass.is_entry && pass.depth as usize == beneath)
        });
        let (first_pass, set_at) = (first_pass.unwrap_or(0), cursor.now().steps);
        let call_started = frame.and_then(|frame| cursor.machine().skipper()?.started(frame));
        Ok(Self { expression, execution, reads, call, first_pass, volatile, pinned, call_started, set_at })
    }

    pub(super) fn parsed(&self) -> &Expression {
        &self.expression
    }

    /// The frame of the machine that holds its locals.
    pub(super) fn frame(&self) -> Option<usize> {
        self.call.map(|(frame, _)| frame)
    }

    pub(super) fn locals(&self, map: &SourceMap) -> impl Iterator<Item = VariableId> {
        self.reads.iter().map(|&(id, _)| id).filter(|&id| map[id].scope.is_some())
    }

    pub(super) fn is_volatile(&self) -> bool {
        self.volatile
    }

    /// The same target, tied to its variables.
    pub(super) fn unpinned(self) -> Self {
        Self { pinned: None, ..self }
    }

    /// The expression, as it was written.
    pub fn expression(&self) -> &str {
        &self.expression.text
    }

    pub(super) fn first_pass(&self) -> usize {
        self.first_pass
    }

    pub(super) fn is_assigned_by(&self, map: &SourceMap, mark: MarkId) -> bool {
        // A lazy variable that is never loaded has no assignment, and still comes from its declaration.
        let declares = |&(id, _): &(VariableId, _)| {
            let Mark { kind, span, scope, .. } = map[mark];
            let is_own = map[id].scope == Some(scope) && map[id].span.is_some_and(|name| span.contains(name));
            map[id].lazy && kind == MarkKind::Statement && is_own
        };
        self.reads.iter().any(declares)
            || map[mark].assigns.iter().any(|assignment| {
                let overlaps = |part: Option<Extent>| part.zip(assignment.part).is_none_or(|(a, b)| a.overlaps(b));
                self.reads.iter().any(|&(variable, part)| variable == assignment.variable && overlaps(part))
            })
    }

    /// The value now. Absent while its variables are out of scope.
    pub(super) fn sample(&self, timeline: &Timeline) -> Option<Sample> {
        let (map, cursor) = (timeline.map(), timeline.cursor());
        let sees_all = |frame: &StackFrame| {
            let visible = map.visible_variables(&frame.source);
            self.reads.iter().all(|(id, _)| map[*id].scope.is_none() || visible.contains(id))
        };
        let frame = match self.call {
            Some((frame, _)) => Some(cursor.frames_in(map, frame).into_iter().find(sees_all)?),
            None => None,
        };
        Some(Sample::of(cursor.machine(), self.expression.evaluate(&Names::at(timeline, frame.as_ref())).ok()))
    }
}

/// Where a path leads in its variable of type `ty`, as far as the layout tells.
fn extent(map: &SourceMap, mut ty: TypeId, path: &[&str]) -> Result<Option<Extent>, ExpressionError> {
    let mut extent = None;
    for (index, name) in path.iter().enumerate().skip(1) {
        let (TypeKind::Struct { fields, .. } | TypeKind::Tensor { fields }) = &map.unaliased(ty).kind else { break };
        if !map.heap.declarations.is_empty() && fields.iter().all(|field| field.name != *name) {
            // It is a property, or a name of a tuple's item.
            break;
        }
        let missing = || ExpressionError::NoChild { parent: path[..index].join("."), child: format!("field `{name}`") };
        let field = fields.iter().find(|field| field.name == *name).ok_or_else(missing)?;
        let offset = extent.map_or(0, |outer: Extent| outer.offset).saturating_add(field.offset);
        (ty, extent) = (field.ty, Some(Extent { offset, size: map[field.ty].size }));
    }
    Ok(extent)
}

/// Whether a value of this type may refer to something that other code can change.
fn is_shared(map: &SourceMap, ty: TypeId) -> bool {
    let kind = &map[ty].kind;
    matches!(kind, TypeKind::Object { .. } | TypeKind::Pointer { .. } | TypeKind::Array { .. } | TypeKind::Opaque)
        || matches!(kind, TypeKind::Grid { .. } | TypeKind::Indirect { .. })
        || kind.embedded().into_iter().any(|ty| is_shared(map, ty))
}

/// What is known of a value at one moment.
#[derive(Default)]
pub(super) struct Sample {
    pub outline: Option<Box<Outline>>,
    /// Each part that is known, by the way to it: what it is, and how many children it has.
    parts: HashMap<Vec<Label>, (Kind, usize)>,
    pub is_whole: bool,
}

impl Sample {
    pub fn of(values: &dyn Values, value: Option<Value>) -> Self {
        let (mut sample, mut room) = (Self::default(), PARTS);
        if let Some(value) = value {
            sample.outline = value.kind.is_some().then(|| Outline::of(values, &value).into());
            sample.is_whole = sample.read(values, Vec::new(), value, &mut room);
        }
        sample
    }

    /// Returns whether the value is known in full.
    fn read(&mut self, values: &dyn Values, path: Vec<Label>, value: Value, room: &mut usize) -> bool {
        let Some(kind) = value.kind else { return false };
        let (mut count, mut is_whole) = (0, true);
        if let Some(children) = value.children {
            let page = values.children(&children.node, 0..children.count.min(*room));
            *room -= page.len().min(*room);
            (count, is_whole) = (children.count, page.len() == children.count);
            for (key, child) in page {
                let longer = [path.as_slice(), &[Label::of(values, key)]].concat();
                is_whole &= self.read(values, longer, child, room);
            }
        }
        self.parts.insert(path, (kind, count));
        is_whole
    }

    pub fn contradicts(&self, other: &Self) -> bool {
        self.parts.iter().any(|(path, part)| other.parts.get(path).is_some_and(|its| its != part))
    }
}

/// A data breakpoint's progress through an execution.
pub(super) struct Watch {
    target: DataTarget,
    /// The value as it was last known, before any `suspect`.
    last: Sample,
    suspect: Option<Suspect>,
    /// Whether the target's call has returned.
    is_over: bool,
}

/// The latest pass that may have assigned the value, until it is clear whether it did.
#[derive(Clone, Copy)]
struct Suspect {
    index: usize,
    depth: u32,
}

impl Watch {
    pub fn new(target: &DataTarget, execution: ExecutionId) -> Option<Self> {
        let watch = || Self { target: target.clone(), last: Sample::default(), suspect: None, is_over: false };
        (target.execution == execution).then(watch)
    }

    /// Looks at the next pass. If the value has changed by then, gives the index of the pass that changed it.
    pub fn visit(
        &mut self,
        timeline: &mut Timeline,
        index: usize,
        breakpoint: BreakpointId,
    ) -> Result<Option<(usize, Change)>, TargetError> {
        let (pass, target) = (timeline.passes()[index], &self.target);
        let Some(mark) = pass.mark().filter(|_| !self.is_over) else { return Ok(None) };
        let (assigns, is_first) = (target.is_assigned_by(timeline.map(), mark), index == target.first_pass);
        if !(assigns || is_first || target.volatile || self.suspect.is_some()) {
            return Ok(None);
        }
        timeline.seek(pass.moment())?;
        let (map, frames) = (timeline.map(), timeline.cursor().machine().frames());
        self.is_over = target.call.is_some_and(|(frame, id)| frames.get(frame).is_none_or(|it| it.activation != id));
        if self.is_over {
            return Ok(None);
        }
        let previous = || timeline.passes()[..index].iter().rposition(|pass| !pass.throws && !pass.library);
        let sample = target.sample(timeline);
        if is_first && target.call.is_some() && sample.is_some() {
            // A parameter comes from the call.
            self.suspect = Some(Suspect { index: previous().unwrap_or(index), depth: pass.depth });
        }
        let ends_statement = matches!(map[mark].kind, MarkKind::Statement | MarkKind::Exit);
        let is_due = ends_statement && self.suspect.is_some_and(|suspect| pass.depth <= suspect.depth);

        let mut found = None;
        match sample {
            None => self.last = Sample::default(),
            Some(sample) => {
                let appears = self.suspect.is_some() && self.last.outline.is_none() && sample.outline.is_some();
                let may_differ = is_due && !(sample.is_whole && self.last.is_whole);
                if appears || may_differ || sample.contradicts(&self.last) {
                    let cause = self.suspect.take().map(|suspect| suspect.index).or_else(previous).unwrap_or(index);
                    let (expression, new) = (target.expression.text.clone(), sample.outline.clone());
                    let old = std::mem::replace(&mut self.last, sample).outline;
                    found = Some((cause, Change { breakpoint, expression, old, new }));
                } else if self.suspect.is_none() && sample.parts.len() >= self.last.parts.len() {
                    self.last = sample;
                }
            }
        }
        self.suspect = self.suspect.filter(|_| !is_due);
        // In a recursion, the same mark assigns another call's variable.
        if assigns && target.call.is_none_or(|(frame, _)| frame + 1 == frames.len()) {
            self.suspect = Some(Suspect { index, depth: pass.depth });
        }
        Ok(found)
    }
}
