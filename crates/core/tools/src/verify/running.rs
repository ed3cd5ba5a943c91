//! The checks on a running machine.
//!
//! The idea: a variable is one value from one assignment to the next, wherever the code keeps it. So note what each
//! piece holds whenever the map says where it is, and cross the note out only at a mark that assigns the piece. If a
//! later reading differs from a note, then a location is wrong, or an assignment has no mark and a tool would have
//! shown the old value past it. These notes are kept apart from the stepper's memory, which they check in turn.

use rustc_hash::FxHashMap;
use stackmark_map::target::{ActivationId, Key, Machine, Part, Raw, State, TargetError, Value, Values};
use stackmark_map::{Extent, MarkId, MarkKind, Point, ScopeId, SourceMap, StatementKind, VariableId};

use super::layout::{TypeMismatch, type_mismatches};
use super::lazy::UsedFields;
use super::{Check, Evidence, Verdict};
use crate::calls::drop_ended;
use crate::{Outline, Stepper};

/// Bounds the count of a value's scalars, which may be a large array's.
const MOST_FIELDS: usize = 64;

type Notes = FxHashMap<VariableId, FxHashMap<Extent, Raw>>;

struct Checker<'a, 'v> {
    verdict: &'v mut Verdict,
    map: &'a SourceMap,
    stepper: Stepper<'a>,
    /// For each frame of the machine.
    notes: Vec<(ActivationId, Notes)>,
    /// The statement marks of assignments that have not assigned yet, by frame and copy of a function.
    unfinished: FxHashMap<(ActivationId, ScopeId), MarkId>,
    /// Whether the caller passed arguments that do not fit their types, so that the code need not keep a value as it is.
    ill_called: bool,
    /// What the latest mark assigns.
    in_transit: Vec<VariableId>,
    used_fields: UsedFields<'a>,
}

pub(super) fn check(verdict: &mut Verdict, map: &SourceMap, machine: Box<dyn Machine>) -> Result<(), TargetError> {
    let mut step = machine.steps();
    let mut checker = Checker {
        verdict,
        map,
        stepper: Stepper::new(map, machine),
        notes: Vec::new(),
        unfinished: FxHashMap::default(),
        ill_called: false,
        in_transit: Vec::new(),
        used_fields: UsedFields::default(),
    };
    while checker.stepper.machine().outcome().is_none() {
        while let Some(mark) = checker.stepper.next_mark_until(step)? {
            checker.at_mark(mark);
            if checker.ill_called {
                checker.verdict.skipped += 1;
                return Ok(());
            }
        }
        let machine = checker.stepper.machine();
        if let Some(position) =
            machine.position().filter(|&at| machine.frames().last().is_some_and(|it| it.position == at))
            && let Some(scope) = map.site(position).and_then(|site| site.scope)
        {
            checker.read_all(scope, Point::last(position));
        }
        step = checker.stepper.machine().steps() + 1;
    }
    Ok(())
}

impl Checker<'_, '_> {
    fn at_mark(&mut self, id: MarkId) {
        let (map, mark) = (self.map, &self.map[id]);
        self.read_all(mark.scope, map.point_of(id));
        if mark.kind == MarkKind::Statement && !map[mark.span.file].library {
            self.look(id);
        }

        self.follow_assignment(id);
        self.in_transit = mark.assigns.iter().map(|assignment| assignment.variable).collect();
        let Some((activation, notes)) = self.notes.last_mut() else { return };
        for declared in mark.assigns.iter().filter(|it| map[it.variable].span.is_some_and(|it| mark.span.contains(it)))
        {
            self.used_fields.forget(*activation, declared.variable);
        }
        let mut given = Vec::new();
        for assignment in &mark.assigns {
            let part = assignment.part.unwrap_or(Extent { offset: 0, size: map[map[assignment.variable].ty].size });
            let Some(original) = assignment.copy_of else { continue };
            for (extent, raw) in notes.get(&original.variable).into_iter().flatten() {
                if let Some(within) = extent.offset.checked_sub(original.offset).filter(|&within| within < part.size) {
                    given.push((
                        assignment.variable,
                        Extent { offset: part.offset.saturating_add(within), ..*extent },
                        raw.clone(),
                    ));
                }
            }
        }
        for assignment in &mark.assigns {
            let pieces = notes.entry(assignment.variable).or_default();
            pieces.retain(|&extent, _| assignment.part.is_some_and(|part| !part.overlaps(extent)));
        }
        for (variable, extent, raw) in given {
            notes.entry(variable).or_default().insert(extent, raw);
        }
    }

    /// A statement that is an assignment must pass a mark that assigns, or an old value would outlast it.
    fn follow_assignment(&mut self, id: MarkId) {
        let (map, mark) = (self.map, &self.map[id]);
        let Some(&(activation, _)) = self.notes.last() else { return };
        let key = (activation, map.function_around(mark.scope).0);
        if let Some(start) = self.unfinished.remove(&key).filter(|_| mark.kind != MarkKind::Entry) {
            if map[start].span.contains(mark.span) {
                self.unfinished.insert(key, start);
            } else if mark.assigns.is_empty() || mark.kind == MarkKind::Statement {
                let what = "an assignment has no mark that assigns, so an old value outlasts it".into();
                self.verdict.report(map, Check::Staleness, Some(map[start].position), what);
            }
        }
        let is_assignment = mark.statement.is_some_and(|statement| map[statement].kind == StatementKind::Assignment);
        if !mark.assigns.is_empty() {
            self.unfinished.remove(&key);
        } else if is_assignment && mark.kind == MarkKind::Statement {
            self.unfinished.insert(key, id);
        }
    }

    /// Reads every piece that has a location at `point`, in `scope` and the scopes around it.
    fn read_all(&mut self, scope: ScopeId, point: Point) {
        let (map, machine) = (self.map, self.stepper.machine());
        let frames = machine.frames();
        let is_first_mark = self.notes.is_empty();
        drop_ended(&mut self.notes, frames, |&(activation, _)| activation);
        let new = frames.iter().skip(self.notes.len());
        self.notes.extend(new.map(|frame| (frame.activation, Notes::default())));
        let Some((_, notes)) = self.notes.last_mut() else { return };

        for &id in map.scope_chain(scope).flat_map(|scope| map.variables_of(Some(scope))) {
            let variable = &map[id];
            let position = Some(point.position);
            let (mut parts, mut is_new) = (Vec::new(), false);
            for piece in &variable.pieces {
                let (extent, Some(location)) = (piece.extent, piece.location_at(point)) else { continue };
                let Ok(Some(raw)) = machine.read(frames.len() - 1, location, extent.size) else {
                    let what = format!("`{}` cannot be read at {location:?}", variable.name);
                    self.verdict.report(map, Check::Readable, position, what);
                    continue;
                };
                // An assignment takes effect at some moment before the next mark, so only a mark starts a note, or
                // checks the new value.
                let at_mark = point != Point::last(point.position);
                let pieces = notes.entry(id).or_default();
                let noted = if at_mark {
                    pieces.insert(extent, raw.clone())
                } else if self.in_transit.contains(&id) {
                    None
                } else {
                    pieces.get(&extent).cloned()
                };
                match noted {
                    Some(noted) if machine.is_same(&noted, &raw) => {}
                    Some(noted) => {
                        let what = format!("`{}` changes with no assignment", variable.name);
                        if let Some(problem) = self.verdict.report(map, Check::Continuity, position, what) {
                            let [before, after] = [noted, raw.clone()].map(|raw| {
                                let part = Part { extent, raw, state: State::Live };
                                Outline::of(machine, &machine.decode(variable.ty, &[part], State::OptimizedOut))
                            });
                            problem.evidence = Some(Evidence::Change { before, after });
                        }
                    }
                    None => is_new |= at_mark,
                }
                parts.push(Part { extent, raw, state: State::Live });
            }
            if is_new {
                let mut found = Vec::new();
                type_mismatches(map, machine, &parts, (variable.name.clone(), variable.ty, 0), &mut found);
                for TypeMismatch { path, ty, is_programs_doing } in found {
                    let what = format!("`{path}` holds no `{}`", map[ty].name);
                    if is_first_mark && variable.parameter {
                        self.ill_called = true;
                    } else if is_programs_doing {
                        self.verdict.withhold(map, id, point.position, what);
                    } else {
                        self.verdict.report(map, Check::Type, position, what);
                    }
                }
            }
            self.verdict.checked += parts.len() as u64;
        }
    }

    /// Looks at the variables as a tool would show them.
    fn look(&mut self, mark: MarkId) {
        let (Some(frame), Some((activation, notes))) = (self.stepper.frames().next(), self.notes.last()) else {
            return;
        };
        let (map, machine) = (self.map, self.stepper.machine());
        // A variable that cannot be read here has been reported.
        let Ok(variables) = self.stepper.variables(&frame) else { return };
        for (id, shown) in map.visible_variables(&frame.source).into_iter().zip(variables) {
            let noted = || {
                let part = |(&extent, raw): (_, &Raw)| Part { extent, raw: raw.clone(), state: State::LastSeen };
                let parts: Vec<_> = notes.get(&id).into_iter().flatten().map(part).collect();
                machine.decode(map[id].ty, &parts, map[id].missing_state())
            };
            if shown.value.state == State::LastSeen && !agrees(machine, &shown.value, &noted()) {
                let what = format!("`{}` is shown with a value from before an assignment", shown.name);
                self.verdict.report(map, Check::Staleness, Some(map[mark].position), what);
            }
            let used = self.used_fields.of(*activation, id);
            self.verdict.variables.count(counted_state(shown.value.state, !used.is_empty()));
            count_scalars(machine, map[map[id].ty].size, &shown.value, used, self.verdict);
            if map[id].lazy {
                self.used_fields.note(map, &map[mark], *activation, id);
            }
        }
    }
}

/// Whether all that is known in `shown` is the same in `noted`, which may know more.
fn agrees(values: &dyn Values, shown: &Value, noted: &Value) -> bool {
    match (&shown.children, &noted.children) {
        _ if shown.kind.is_none() || Outline::of(values, shown).is_like(&Outline::of(values, noted)) => true,
        (Some(shown), Some(noted)) if shown.count == noted.count => {
            let page = |node| values.children(node, 0..MOST_FIELDS.min(shown.count));
            page(&shown.node)
                .iter()
                .zip(page(&noted.node))
                .all(|((_, shown), (_, noted))| agrees(values, shown, &noted))
        }
        _ => false,
    }
}

/// What the program has used is loaded, whatever the map says.
fn counted_state(shown: State, is_used: bool) -> State {
    if shown == State::NotLoaded && is_used { State::OptimizedOut } else { shown }
}

/// A value that takes one unit is one scalar, whatever it refers to. `used` has the fields that are known to be loaded.
fn count_scalars(values: &dyn Values, size: u32, value: &Value, used: &[&str], verdict: &mut Verdict) {
    match &value.children {
        Some(children) if size > 1 && children.count > 0 => {
            for (key, field) in values.children(&children.node, 0..MOST_FIELDS.min(children.count)) {
                if field.children.is_some() && Outline::of(values, &field).has_part(State::OptimizedOut) {
                    count_scalars(values, size, &field, &[], verdict);
                } else {
                    let is_used = matches!(key, Key::Name(name) if used.contains(&name.as_str()));
                    verdict.scalars.count(counted_state(field.state, is_used));
                }
            }
        }
        _ => verdict.scalars.count(counted_state(value.state, !used.is_empty())),
    }
}
