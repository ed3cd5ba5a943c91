//! The variables of a frame, and the globals, in both builds.

use rustc_hash::FxHashMap;
use stackmark_map::TypeKind::{Array, Grid, Object};
use stackmark_map::target::{Kind, State, TargetError, Value, Values};
use stackmark_map::{Position, SourceMap, VariableId};

use super::build::Build;
use crate::verify::{Check, Evidence, Verdict};
use crate::{Label, Outline, StackFrame};

/// How many levels of children are compared, and how many children of one variable.
const LEVELS: u32 = 3;
const CHILDREN: usize = 24;
/// How many of the globals that hold objects are compared at one statement. They take turns.
const GLOBAL_OBJECTS: usize = 4;

/// Each global with its namesake in the plain build.
pub(super) struct Globals {
    scalars: Vec<(VariableId, VariableId)>,
    objects: Vec<(VariableId, VariableId)>,
    /// How many statements they have been compared at.
    turn: usize,
}

/// Where two values differ, and what each shows there.
struct Difference {
    /// From the inside out.
    path: Vec<Label>,
    shown: Outline,
    expected: Outline,
}

impl Globals {
    pub fn pair(verdict: &mut Verdict, map: &SourceMap, plain: &SourceMap) -> Self {
        let mut globals = Self { scalars: Vec::new(), objects: Vec::new(), turn: 0 };
        let mut namesakes: FxHashMap<&str, Vec<VariableId>> = FxHashMap::default();
        for &id in plain.variables_of(None).iter().rev() {
            namesakes.entry(&plain[id].name).or_default().push(id);
        }
        for &id in map.variables_of(None) {
            let Some(plain_id) = namesakes.get_mut(map[id].name.as_str()).and_then(Vec::pop) else {
                let what = format!("`{}` is a global, and in the plain build it is not", map[id].name);
                verdict.report(map, Check::Comparison, None, what);
                continue;
            };
            match map[map[id].ty].kind {
                Object { .. } | Array { .. } | Grid { .. } => globals.objects.push((id, plain_id)),
                _ => globals.scalars.push((id, plain_id)),
            }
        }
        globals
    }

    pub fn compare(
        &mut self,
        verdict: &mut Verdict,
        position: Position,
        build: &Build<'_>,
        plain: &Build<'_>,
    ) -> Result<(), TargetError> {
        let mut turns = self.objects.chunks(GLOBAL_OBJECTS);
        let objects = turns.nth(self.turn % turns.len().max(1)).unwrap_or_default();
        self.turn += 1;
        for &(id, plain_id) in self.scalars.iter().chain(objects) {
            let (shown, expected) = (build.cursor.global(build.map, id)?, plain.cursor.global(plain.map, plain_id)?);
            compare(verdict, position, &build.map[id].name, (build, shown), (plain, expected));
        }
        Ok(())
    }
}

/// Gives the state of each variable that has been assigned, by its id in the plain build.
pub(super) fn compare_frame(
    verdict: &mut Verdict,
    (build, frame): (&Build<'_>, &StackFrame),
    (plain, plain_frame): (&Build<'_>, &StackFrame),
) -> Result<Vec<(VariableId, State)>, TargetError> {
    let (map, position, mut states) = (build.map, frame.point.position, Vec::new());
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
        if is_assigned && expected.state.is_known() {
            states.push((plain_id, state));
        }
        if let Some(shown) = shown {
            compare(verdict, position, name, (build, shown), (plain, expected));
        }
    }
    for id in visible.into_iter().filter(|&id| own.contains_key(&map[id].name)) {
        let what = format!("`{}` is in scope, and in the plain build it is not", map[id].name);
        verdict.report(map, Check::Comparison, Some(position), what);
    }
    Ok(states)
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
    let Some(Difference { mut path, shown, expected }) = difference(machines, &shown, &expected, LEVELS, &mut room)
    else {
        return;
    };
    if !are_same_type(&shown.ty, &expected.ty) {
        let what = format!("`{name}` has a `{}` where the plain build has a `{}`", shown.ty, expected.ty);
        verdict.report(build.map, Check::Comparison, Some(position), what);
    } else if let Some(problem) =
        verdict.report(build.map, Check::Comparison, Some(position), format!("`{name}` has a wrong value"))
    {
        path.push(Label::Name(name.to_owned()));
        path.reverse();
        problem.evidence = Some(Evidence::Difference { path, shown, expected });
    }
}

/// The first place at which two values differ. What either does not know is no difference, but for its type.
fn difference(
    machines @ [own, plain]: [&dyn Values; 2],
    shown: &Value,
    expected: &Value,
    levels: u32,
    room: &mut usize,
) -> Option<Difference> {
    let here =
        || Difference { path: Vec::new(), shown: Outline::of(own, shown), expected: Outline::of(plain, expected) };
    if !are_same_type(&shown.ty, &expected.ty) {
        return Some(here());
    }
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

/// One build may keep a struct's `this` by value where the other has its address.
fn are_same_type(shown: &str, expected: &str) -> bool {
    shown.trim_start_matches("ref ") == expected.trim_start_matches("ref ")
}
