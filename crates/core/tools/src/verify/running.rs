//! The checks on a running machine.
//!
//! The idea: a variable is one value from one assignment to the next, wherever the code keeps it. So note what each
//! piece holds whenever the map says where it is, and cross the note out only at a mark that assigns the piece. If a
//! later reading differs from a note, then a location is wrong, or an assignment has no mark and a tool would have
//! shown the old value past it. These notes are kept apart from the stepper's memory, which they check in turn.

use rustc_hash::FxHashMap;
use stackmark_map::target::{ActivationId, Machine, Part, State, TargetError, Value, Values};
use stackmark_map::{Extent, MarkId, MarkKind, Point, ScopeId, SourceMap, StatementKind, VariableId};

use super::layout::{Misfit, misfits};
use super::lazy::UsedFields;
use super::{Check, Verdict};
use crate::Stepper;
use crate::calls::drop_ended;

/// Bounds the count of a value's scalars, which may be a large array's.
const MOST_FIELDS: usize = 64;

type Notes<Raw> = FxHashMap<VariableId, FxHashMap<Extent, Raw>>;

struct Checker<'a, M: Values> {
    verdict: &'a mut Verdict,
    map: &'a SourceMap,
    stepper: Stepper<'a, M>,
    /// For each frame of the machine.
    notes: Vec<(ActivationId, Notes<M::Raw>)>,
    /// The statement marks of assignments that have not assigned yet, by frame and copy of a function.
    unfinished: FxHashMap<(ActivationId, ScopeId), MarkId>,
    /// Whether the caller passed arguments that do not fit their types, so that the run proves nothing.
    ill_called: bool,
    /// What the latest mark assigns.
    in_transit: Vec<VariableId>,
    used_fields: UsedFields<'a>,
}

pub(super) fn check<M: Machine + Values>(
    verdict: &mut Verdict,
    map: &SourceMap,
    machine: M,
) -> Result<(), TargetError> {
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
        step += 1;
    }
    Ok(())
}

impl<M: Machine + Values> Checker<'_, M> {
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
                self.verdict.report(map, Check::Staleness, Some(map[start].position), what, String::new());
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
            let mut report = |check, what, detail| self.verdict.report(map, check, Some(point.position), what, detail);
            let (mut parts, mut is_new, mut withheld) = (Vec::new(), false, Vec::new());
            for piece in &variable.pieces {
                let (extent, Some(location)) = (piece.extent, piece.location_at(point)) else { continue };
                let Some(raw) = machine.read(frames.len() - 1, location, extent.size) else {
                    report(
                        Check::Readable,
                        format!("`{}` cannot be read at {location:?}", variable.name),
                        String::new(),
                    );
                    continue;
                };
                let pieces = notes.entry(id).or_default();
                let is_in_transit = self.in_transit.contains(&id);
                // An assignment takes effect at some moment before the next mark, so only a mark starts a note, or checks the
                // new value.
                let at_mark = point != Point::last(point.position);
                match if at_mark {
                    pieces.insert(extent, raw.clone())
                } else {
                    pieces.get(&extent).filter(|_| !is_in_transit).cloned()
                } {
                    Some(noted) if machine.is_same(&noted, &raw) => {}
                    Some(noted) => {
                        let text = |raw| {
                            let value = machine.decode(
                                variable.ty,
                                &[Part { extent, raw, state: State::Live }],
                                State::OptimizedOut,
                            );
                            value.text.unwrap_or("something else".into())
                        };
                        let what = format!("`{}` changes with no assignment", variable.name);
                        report(Check::Continuity, what, format!(", from {} to {}", text(noted), text(raw.clone())));
                    }
                    None => is_new |= at_mark,
                }
                parts.push(Part { extent, raw, state: State::Live });
            }
            if is_new {
                let mut found = Vec::new();
                misfits(map, machine, &parts, (variable.name.clone(), variable.ty, 0), &mut found);
                for Misfit { path, ty, is_programs_doing } in found {
                    let what = format!("`{path}` holds no `{}`", map[ty].name);
                    if is_first_mark && variable.parameter {
                        self.ill_called = true;
                    } else if is_programs_doing {
                        withheld.push(what);
                    } else {
                        report(Check::Type, what, String::new());
                    }
                }
            }
            withheld.into_iter().for_each(|what| self.verdict.withhold(map, id, point.position, what));
            self.verdict.checked += parts.len() as u64;
        }
    }

    /// Looks at the variables as a tool would show them.
    fn look(&mut self, mark: MarkId) {
        let (Some(frame), Some((activation, notes))) = (self.stepper.frames().next(), self.notes.last()) else {
            return;
        };
        let (map, machine) = (self.map, self.stepper.machine());
        for (id, shown) in map.visible_variables(&frame.source).into_iter().zip(self.stepper.variables(&frame)) {
            let noted = || {
                let part = |(&extent, raw): (_, &M::Raw)| Part { extent, raw: raw.clone(), state: State::LastSeen };
                let parts: Vec<_> = notes.get(&id).into_iter().flatten().map(part).collect();
                machine.decode(map[id].ty, &parts, map[id].missing_state())
            };
            if shown.value.state == State::LastSeen && !agrees(machine, &shown.value, &noted()) {
                let what = format!("`{}` is shown with a value from before an assignment", shown.name);
                self.verdict.report(map, Check::Staleness, Some(map[mark].position), what, String::new());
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
fn agrees<V: Values>(values: &V, shown: &Value<V::Node>, noted: &Value<V::Node>) -> bool {
    match (&shown.children, &noted.children) {
        _ if shown.text.is_none() || shown.text == noted.text => true,
        (Some((count, shown)), Some((noted_count, noted))) if count == noted_count => {
            let page = |node| values.children(node, 0..MOST_FIELDS.min(*count));
            page(shown).iter().zip(page(noted)).all(|((_, shown), (_, noted))| agrees(values, shown, &noted))
        }
        _ => false,
    }
}

/// What the program has used is loaded, whatever the map says.
fn counted_state(shown: State, is_used: bool) -> State {
    if shown == State::NotLoaded && is_used { State::OptimizedOut } else { shown }
}

/// A value that takes one unit is one scalar, whatever it refers to. `used` has the fields that are known to be loaded.
fn count_scalars<V: Values>(values: &V, size: u32, value: &Value<V::Node>, used: &[&str], verdict: &mut Verdict) {
    match &value.children {
        Some((count, node)) if size > 1 && *count > 0 => {
            for (name, field) in values.children(node, 0..MOST_FIELDS.min(*count)) {
                if field.text.as_ref().is_some_and(|text| text.contains("<optimized-out>")) {
                    count_scalars(values, size, &field, &[], verdict);
                } else {
                    verdict.scalars.count(counted_state(field.state, used.contains(&name.as_str())));
                }
            }
        }
        _ => verdict.scalars.count(counted_state(value.state, !used.is_empty())),
    }
}
