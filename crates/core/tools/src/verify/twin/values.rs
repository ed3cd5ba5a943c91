//! Comparing the variables that a frame shows with those that the twin has handed over.
//!
//! The twin tells values only where a statement starts. In between, a variable that the statement does not write must
//! still have that value. One that it writes once must have that value or the next.

use stackmark_map::target::{Part, Raw, State};
use stackmark_map::twin::{Declared, DeclaredId, Handed, Passage, Role};
use stackmark_map::{Extent, Position, TypeId, TypeKind, Variable, VariableId};

use super::Follower;
use super::moments::{Held, Sight};
use super::types::Layout;
use crate::verify::{Check, Evidence};
use crate::{Outline, StackFrame};

/// Parts of a variable that were shown in the middle of a statement, and are not what it had at the start.
pub(super) struct Doubt {
    variable: VariableId,
    declared: DeclaredId,
    /// All that was shown of it.
    parts: Vec<Part>,
    /// Which of those.
    changed: Vec<Extent>,
    position: Option<Position>,
}

/// Whether a variable of the map is that of the source, or one of those that a map splits that into.
fn is_declared_as(variable: &Variable, declared: &Declared) -> bool {
    let has_name =
        variable.name.strip_prefix(&declared.name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    has_name && (declared.role == Role::Captured || variable.span.is_none_or(|span| span.start == declared.span.start))
}

impl Follower<'_> {
    /// `is_innermost` tells whether the frame is the one that the sight is of, and not a caller.
    pub(super) fn check_variables(&mut self, frame: &StackFrame, held: Held, sight: Sight, is_innermost: bool) {
        let (map, probes) = (self.map, self.probes.clone());
        let Some(call) = self.call(held) else { return };
        let (probe, values) = (&probes[call.latest.probe], std::mem::take(&mut call.latest.values));
        let is_at_probe = sight.is_with_twin() && is_innermost;
        let running = probe.step.filter(|_| !is_at_probe);

        for id in map.visible_variables(&frame.source).into_iter().filter(|&id| map[id].name != "_") {
            let is_it = |declared: &DeclaredId| is_declared_as(&map[id], &probes[*declared]);
            let handed = probe.handed.iter().copied().zip(&values).find(|(declared, _)| is_it(declared));
            let withheld = probe.withheld.iter().copied().find(is_it);
            if is_at_probe {
                // An entry that the twin does not pass, as that of a bounced message, has no values.
                let declared = probe.handed.iter().copied().find(is_it).or(withheld);
                self.check_declaration(id, declared.map(|declared| &probes[declared]), handed.map(|it| it.1));
            }
            // A variable that cannot be read is a finding of its own.
            let parts = self.cursor.parts(map, frame, id).unwrap_or_default();
            if parts.is_empty() {
                continue;
            }
            let writes = probes.chain(running).flat_map(|step| &probes[step].writes).copied().filter(is_it);
            let is_compared =
                withheld.is_none() && self.check_value(id, parts, handed, &writes.collect::<Vec<_>>(), held);
            self.found.checked += u64::from(is_compared);
            if sight.is_with_twin() {
                let counts = if is_compared { &mut self.compared } else { &mut self.not_compared };
                counts.values += 1;
            }
        }
        if let Some(call) = self.call(held) {
            call.latest.values = values;
        }
    }

    /// Holds what is shown of a variable against its latest value in the twin, and tells whether that settles it.
    fn check_value(
        &mut self,
        id: VariableId,
        parts: Vec<Part>,
        latest: Option<(DeclaredId, &Handed)>,
        writes: &[DeclaredId],
        held: Held,
    ) -> bool {
        let (variable, probes, position) = (&self.map[id], self.probes.clone(), self.position());
        let changed = latest.and_then(|(declared, value)| self.differences(variable, &probes[declared], &parts, value));
        match (changed, writes) {
            (Some(changed), _) if changed.is_empty() => true,
            (Some(changed), []) => {
                self.report_value(id, &parts, &changed, latest.map(|it| it.1), position);
                true
            }
            (changed, &[declared]) => {
                let changed = changed.unwrap_or_else(|| parts.iter().map(|part| part.extent).collect());
                self.doubt(held, Doubt { variable: id, declared, parts, changed, position });
                false
            }
            _ => false,
        }
    }

    fn check_declaration(&mut self, id: VariableId, declared: Option<&Declared>, value: Option<&Handed>) {
        let (map, variable) = (self.map, &self.map[id]);
        let Some(declared) = declared else {
            return self.report(Check::Comparison, format!("`{}` is shown, and is not in scope", variable.name));
        };
        if declared.role != Role::Captured && variable.parameter != (declared.role == Role::Parameter) {
            let shown = if variable.parameter { "a parameter" } else { "a local" };
            self.report(Check::Comparison, format!("`{}` is shown as {shown}, which it is not", variable.name));
        }
        if let Some(value) = value.filter(|_| variable.name == declared.name)
            && let Layout::OtherType(truth) =
                self.types.layout(map, &self.probes, self.cursor.machine(), variable.ty, value)
        {
            let what = format!(
                "`{}` is shown with the type `{}`, and the compiler's is {truth}",
                variable.name, map[variable.ty].name
            );
            self.report(Check::Type, what);
        }
    }

    fn doubt(&mut self, held: Held, doubt: Doubt) {
        let is_known = |known: &Doubt| {
            let mut parts = known.parts.iter().zip(&doubt.parts);
            (known.variable, &known.changed, known.parts.len()) == (doubt.variable, &doubt.changed, doubt.parts.len())
                && parts.all(|(a, b)| a.extent == b.extent && self.cursor.machine().is_same(&a.raw, &b.raw))
        };
        if let Held::Open(index) = held
            && !self.calls[index].doubts.iter().rev().take(16).any(is_known)
        {
            self.calls[index].doubts.push(doubt);
        }
    }

    /// Holds what was in doubt against the next values of its call.
    pub(super) fn settle(&mut self, doubts: Vec<Doubt>, next: &Passage) {
        let probes = self.probes.clone();
        for Doubt { variable, declared, parts, changed, position } in doubts {
            let value = probes[next.probe].handed.iter().zip(&next.values).find(|it| *it.0 == declared).map(|it| it.1);
            let (id, variable) = (variable, &self.map[variable]);
            if let Some(mut wrong) =
                value.and_then(|value| self.differences(variable, &probes[declared], &parts, value))
            {
                wrong.retain(|extent| changed.contains(extent));
                self.found.checked += 1;
                self.report_value(id, &parts, &wrong, value, position);
            }
        }
    }

    /// Whether the function that is shown to start has the values of an entry of the twin.
    pub(super) fn has_arguments_of(&mut self, entry: &Passage) -> bool {
        let (map, probes) = (self.map, self.probes.clone());
        let Some(frame) = self.cursor.frames(map).next() else { return true };
        map.visible_variables(&frame.source).into_iter().all(|id| {
            let mut handed = probes[entry.probe].handed.iter().map(|&it| &probes[it]).zip(&entry.values);
            let Some((declared, value)) = handed.find(|(declared, _)| is_declared_as(&map[id], declared)) else {
                return true;
            };
            let parts = self.cursor.parts(map, &frame, id).unwrap_or_default();
            self.differences(&map[id], declared, &parts, value).is_none_or(|wrong| wrong.is_empty())
        })
    }

    /// The parts that are not those of `value`. Absent if the two cannot be compared.
    fn differences(
        &mut self,
        variable: &Variable,
        declared: &Declared,
        parts: &[Part],
        value: &Handed,
    ) -> Option<Vec<Extent>> {
        if variable.name == declared.name {
            return self.wrong_parts(variable.ty, parts, value);
        }
        // Only the compiler knows where in the whole this part is. A union's tag and padding may not be handed over.
        let is_missing = |part: &&Part| !value.units.iter().any(|unit| self.twin.are_equal(&part.raw, unit));
        let missing: Vec<_> = parts.iter().filter(is_missing).map(|part| part.extent).collect();
        let is_of_union = variable.name.contains(".USlot") || variable.name.ends_with(".UTag");
        Some(missing).filter(|missing| !missing.is_empty() && !is_of_union)
    }

    fn wrong_parts(&mut self, ty: TypeId, parts: &[Part], value: &Handed) -> Option<Vec<Extent>> {
        let layout = self.types.layout(self.map, &self.probes, self.cursor.machine(), ty, value);
        let is_wrong = |part: &&Part| {
            layout.unit(value, part.extent.offset).is_none_or(|unit| !self.twin.are_equal(&part.raw, unit))
        };
        layout.is_known().then(|| parts.iter().filter(is_wrong).map(|part| part.extent).collect())
    }

    /// Reports the `wrong` parts if they show. Padding does not, and nor does what is no value of its type.
    fn report_value(
        &mut self,
        id: VariableId,
        parts: &[Part],
        wrong: &[Extent],
        truth: Option<&Handed>,
        position: Option<Position>,
    ) {
        let Some(truth) = truth.filter(|_| !wrong.is_empty()) else { return };
        let (machine, Variable { name, ty, .. }) = (self.cursor.machine(), &self.map[id]);
        let ty = *ty;
        let decode = |parts: &[Part]| machine.decode(ty, parts, State::OptimizedOut);
        let right: Vec<Part> = parts.iter().filter(|part| !wrong.contains(&part.extent)).cloned().collect();
        if Outline::whole(machine, decode(parts)).is_like(&Outline::whole(machine, decode(&right))) {
            return;
        }
        let layout = self.types.layout(self.map, &self.probes, machine, ty, truth);
        let part = |offset| Some(whole_unit(offset, layout.unit(truth, offset)?));
        let expected: Vec<Part> = (0..self.map[ty].size).filter_map(part).collect();
        // A caller can pass a union with a tag that it does not have, which the code then takes for one that it has.
        if matches!(self.map.unaliased(ty).kind, TypeKind::Union { .. })
            && decode(&expected).kind.is_none()
            && !expected.is_empty()
        {
            return;
        }
        let what = format!("`{name}` has a wrong value");
        if let Some(problem) =
            self.found.report(self.map, Check::Comparison, position, what).filter(|_| !expected.is_empty())
        {
            let [shown, expected] = [parts, &expected].map(|parts| Outline::of(machine, &decode(parts)));
            problem.evidence = Some(Evidence::Twin { shown, expected });
        }
    }

    pub(super) fn check_globals(&mut self) {
        let (map, probes) = (self.map, self.probes.clone());
        let Some(globals) = self.calls.last().map(|call| call.latest.globals.clone()) else { return };
        for &id in map.variables_of(None) {
            let variable = &map[id];
            let is_it = |&(declared, _): &(DeclaredId, u32)| {
                variable.span.map(|it| (it.file, it.start))
                    == Some((probes[declared].span.file, probes[declared].span.start))
            };
            // A global of several units is one value in the machine.
            let shown = variable.home.as_ref().and_then(|home| self.cursor.machine().read(0, home, 1).ok()?);
            let Some((shown, truth)) = shown.zip(probes.globals.iter().position(is_it).map(|index| &globals[index]))
            else {
                self.not_compared.values += 1;
                continue;
            };
            self.compared.values += 1;
            self.found.checked += 1;
            if self.twin.are_equal(&shown, truth) {
                continue;
            }
            let (machine, what) = (self.cursor.machine(), format!("`{}` has a wrong value", variable.name));
            if let Some(problem) = self
                .found
                .report(map, Check::Comparison, machine.position(), what)
                .filter(|_| map[variable.ty].size == 1)
            {
                let outline = |raw| {
                    Outline::of(machine, &machine.decode(variable.ty, &[whole_unit(0, raw)], State::OptimizedOut))
                };
                problem.evidence = Some(Evidence::Twin { shown: outline(&shown), expected: outline(truth) });
            }
        }
    }
}

fn whole_unit(offset: u32, raw: &Raw) -> Part {
    Part { extent: Extent { offset, size: 1 }, raw: raw.clone(), state: State::Live }
}
