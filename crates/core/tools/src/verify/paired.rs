//! The check of an optimized build against a plain one.
//!
//! The idea: both builds pass the same statements in the same order, and the plain one keeps every variable in its
//! place. So run them side by side, and at each statement look at both as a debugger would. Whatever the optimized one
//! shows, live or last-seen, must be what the plain one shows, down to the fields and items.

use rustc_hash::{FxHashMap, FxHashSet};
use stackmark_map::TypeKind::{Array, Grid, Object};
use stackmark_map::target::{ActivationId, Kind, Machine, State, TargetError, Value, Values};
use stackmark_map::{MarkId, MarkKind, Position, SourceMap, VariableId};

use super::{Check, Evidence, Tally, Verdict};
use crate::calls::drop_ended;
use crate::cursor::Cursor;
use crate::{Label, Outline, SourcePlace, StackFrame};

/// How many levels of children are compared, and how many children of one variable.
const LEVELS: u32 = 3;
const CHILDREN: usize = 24;
/// How many callers are looked at when a call reaches its first statement.
const CALLERS: usize = 2;
/// How many of the globals that hold objects are compared at one statement. They take turns.
const GLOBAL_OBJECTS: usize = 4;

struct Build<'a> {
    map: &'a SourceMap,
    cursor: Cursor<'static>,
    /// One for each frame of the machine.
    calls: Vec<Call>,
    /// Whether the latest statement is the first that its call has run since it was entered or returned to.
    has_moved: bool,
}

struct Call {
    activation: ActivationId,
    /// The variables that a mark has assigned.
    assigned: FxHashSet<VariableId>,
    /// In the plain build, the states that the other has shown each variable in since it was last assigned or read.
    unread: FxHashMap<VariableId, Tally>,
}

/// Where two values differ, and what each shows there.
struct Difference {
    /// From the inside out.
    path: Vec<Label>,
    shown: Outline,
    expected: Outline,
}

pub(super) fn check(
    verdict: &mut Verdict,
    (map, machine): (&SourceMap, Box<dyn Machine>),
    (plain_map, plain_machine): (&SourceMap, Box<dyn Machine>),
) -> Result<(), TargetError> {
    let (mut build, mut plain) = (Build::new(map, machine), Build::new(plain_map, plain_machine));
    let globals = map.variables_of(None).iter().copied().zip(plain_map.variables_of(None).iter().copied());
    let is_object = |id: VariableId| matches!(map[map[id].ty].kind, Object { .. } | Array { .. } | Grid { .. });
    let (objects, scalars): (Vec<_>, Vec<_>) =
        globals.filter(|&(id, plain_id)| map[id].name == plain_map[plain_id].name).partition(|it| is_object(it.0));
    let mut turns = objects.chunks(GLOBAL_OBJECTS).cycle();
    loop {
        let marks = (build.next_statement(verdict)?, plain.next_statement(verdict)?);
        let (here, there) = (marks.0.map(|it| build.describe(it)), marks.1.map(|it| plain.describe(it)));
        let position = marks.0.map(|mark| map[mark].position);
        if here != there {
            let name = |map, mark: Option<MarkId>| match mark
                .and_then(|mark| SourcePlace::of_mark(map, mark).into_iter().next())
            {
                Some(place) => format!("line {} of {}", place.line.unwrap_or(0), place.function),
                None => "the end".into(),
            };
            let (here, there) = (name(map, marks.0), name(plain_map, marks.1));
            let what = format!("the run goes on to {here}, and the plain build's to {there}; the rest is not compared");
            verdict.report(map, Check::Course, position, what);
            return Ok(());
        }
        let Some(position) = position else { break };
        let frames = build.cursor.frames(map).filter(|frame| frame.source.span.is_some());
        let plain_frames = plain.cursor.frames(plain_map).filter(|frame| frame.source.span.is_some());
        let mut states = Vec::new();
        for (index, frames) in frames.zip(plain_frames).take(if build.has_moved { 1 + CALLERS } else { 1 }).enumerate()
        {
            let states = (index == 0).then_some(&mut states);
            compare_frame(verdict, (&build, &frames.0), (&plain, &frames.1), states)?;
        }
        if let Some(call) = plain.calls.last_mut() {
            states.into_iter().for_each(|(id, state)| call.unread.entry(id).or_default().count(state));
        }
        for &(id, plain_id) in scalars.iter().chain(turns.next().into_iter().flatten()) {
            let (shown, expected) = (build.cursor.global(map, id)?, plain.cursor.global(plain_map, plain_id)?);
            compare(verdict, position, &map[id].name, (&build, shown), (&plain, expected));
        }
    }
    let ending = |build: &Build<'_>| build.cursor.machine().outcome().map(|it| (it.exit_code, it.stdout.clone()));
    if ending(&build) != ending(&plain) {
        let what = "the output or the exit code differs from the plain build's".into();
        verdict.report(map, Check::Course, None, what);
    }
    Ok(())
}

/// Only the variables of the running frame count towards availability. Their `states` are noted by the plain ids.
fn compare_frame(
    verdict: &mut Verdict,
    (build, frame): (&Build<'_>, &StackFrame),
    (plain, plain_frame): (&Build<'_>, &StackFrame),
    mut states: Option<&mut Vec<(VariableId, State)>>,
) -> Result<(), TargetError> {
    let (map, position, function) = (build.map, frame.point.position, &build.map[frame.source.function].name);
    if *function != plain.map[plain_frame.source.function].name {
        let what = format!("`{function}` is shown as a caller where the plain build has another");
        verdict.report(map, Check::Course, Some(position), what);
        return Ok(());
    }
    let visible = map.visible_variables(&frame.source);
    let mut own: FxHashMap<_, _> = visible.iter().map(|&id| (&map[id].name, id)).collect();
    for plain_id in plain.map.visible_variables(&plain_frame.source) {
        let name = &plain.map[plain_id].name;
        let id = own.remove(name);
        let shown = id.map(|id| build.cursor.local(map, frame, id)).transpose()?;
        let state = shown.as_ref().map_or(State::OptimizedOut, |shown| shown.state);
        let expected = plain.cursor.local(plain.map, plain_frame, plain_id)?;
        let is_assigned = state.is_known()
            || id.is_none_or(|id| map[id].parameter || build.has_assigned(frame, id))
            || plain.has_assigned(plain_frame, plain_id);
        if let Some(states) = states.as_mut().filter(|_| is_assigned && expected.state.is_known()) {
            states.push((plain_id, state));
            verdict.count(function, state);
        }
        if let Some(shown) = shown {
            compare(verdict, position, name, (build, shown), (plain, expected));
        }
    }
    for id in visible.into_iter().filter(|&id| own.contains_key(&map[id].name)) {
        let what = format!("`{}` is in scope, and in the plain build it is not", map[id].name);
        verdict.report(map, Check::Comparison, Some(position), what);
    }
    Ok(())
}

fn compare(
    verdict: &mut Verdict,
    position: Position,
    name: &str,
    (build, shown): (&Build<'_>, Value),
    (plain, expected): (&Build<'_>, Value),
) {
    let are_known = shown.state.is_known() && expected.state.is_known();
    verdict.compared += u64::from(are_known);
    verdict.checked += u64::from(are_known);
    let machines: [&dyn Values; 2] = [build.cursor.machine(), plain.cursor.machine()];
    let mut room = CHILDREN;
    if let Some(Difference { mut path, shown, expected }) = difference(machines, &shown, &expected, LEVELS, &mut room)
        && let Some(problem) =
            verdict.report(build.map, Check::Comparison, Some(position), format!("`{name}` has a wrong value"))
    {
        path.push(Label::Name(name.to_owned()));
        path.reverse();
        problem.evidence = Some(Evidence::Difference { path, shown, expected });
    }
}

/// The first place at which two values differ. What either does not know is no difference.
fn difference(
    machines @ [own, plain]: [&dyn Values; 2],
    shown: &Value,
    expected: &Value,
    levels: u32,
    room: &mut usize,
) -> Option<Difference> {
    let here =
        || Difference { path: Vec::new(), shown: Outline::of(own, shown), expected: Outline::of(plain, expected) };
    let are_alike = match (shown.kind.as_ref()?, expected.kind.as_ref()?) {
        // The two builds lay out their memory differently.
        (Kind::Pointer(_), Kind::Pointer(_)) => true,
        (kind, plain_kind) => kind == plain_kind,
    };
    let count = |value: &Value| value.children.as_ref().map_or(0, |children| children.count);
    if !are_alike || count(shown) != count(expected) {
        return Some(here());
    }
    if levels == 0 {
        return None;
    }

    let page = 0..count(shown).min(*room);
    *room -= page.len();
    let children = own.children(&shown.children.as_ref()?.node, page.clone());
    let plain_children = plain.children(&expected.children.as_ref()?.node, page);
    for ((key, child), (plain_key, plain_child)) in children.into_iter().zip(plain_children) {
        let label = Label::of(own, key);
        if !label.is_like(&Label::of(plain, plain_key)) {
            return Some(here());
        }
        if let Some(mut inner) = difference(machines, &child, &plain_child, levels - 1, room) {
            inner.path.push(label);
            return Some(inner);
        }
    }
    None
}

impl<'a> Build<'a> {
    fn new(map: &'a SourceMap, machine: Box<dyn Machine>) -> Self {
        Self { map, cursor: Cursor::new(map, machine), calls: Vec::new(), has_moved: false }
    }

    /// Moves to the next statement of the user's code.
    fn next_statement(&mut self, verdict: &mut Verdict) -> Result<Option<MarkId>, TargetError> {
        let depth = self.cursor.depth(self.map);
        self.has_moved = false;
        loop {
            if let (Some(mark), Some(call)) = (self.cursor.mark(), self.calls.last_mut()) {
                let read = self.map[mark].reads.iter().filter_map(|id| call.unread.remove(id));
                read.for_each(|states| verdict.needed.add(states));
                for assignment in &self.map[mark].assigns {
                    call.assigned.insert(assignment.variable);
                    call.unread.remove(&assignment.variable);
                }
            }
            let Some(mark) = self.cursor.advance(self.map, u64::MAX, |_, _| {})? else { return Ok(None) };
            let frames = self.cursor.machine().frames();
            drop_ended(&mut self.calls, frames, |call| call.activation);
            for frame in &frames[self.calls.len()..] {
                let (assigned, unread) = (FxHashSet::default(), FxHashMap::default());
                self.calls.push(Call { activation: frame.activation, assigned, unread });
            }
            self.has_moved |= self.map[mark].kind == MarkKind::Entry || self.cursor.depth(self.map) != depth;
            if self.map[mark].kind == MarkKind::Statement && !self.map[self.map[mark].span.file].library {
                return Ok(Some(mark));
            }
        }
    }

    fn has_assigned(&self, frame: &StackFrame, variable: VariableId) -> bool {
        self.calls.get(frame.machine_frame).is_some_and(|call| call.assigned.contains(&variable))
    }

    /// What is the same of a statement in every build.
    fn describe(&self, mark: MarkId) -> impl PartialEq + use<'a> {
        let span = self.map[mark].span;
        (&self.map[span.file].path, span.start, span.end)
    }
}
