//! Analysis the variables out of a stack comment.

use std::collections::HashSet;

use stackmark_map::StatementKind;

use super::analysis::Analysis;
use super::copy;
use super::state::CallStack;
use crate::producers::guided::events::LocatedEntry;
use crate::producers::ranges::StackLocation;
use crate::syntax::routine::{LocalId, Routine, StepId, Target};

/// A stack entry that holds a part of a local.
pub(super) struct Named<'a> {
    pub local: LocalId,
    /// What follows the variable's name in the entry's name.
    pub suffix: &'a str,
    pub depth: usize,
}

impl Named<'_> {
    pub fn at(&self, location: StackLocation) -> LocatedEntry {
        LocatedEntry { local: self.local, suffix: self.suffix.to_owned(), location }
    }

    pub fn in_place(&self) -> LocatedEntry {
        self.at(StackLocation::Depth(self.depth as u32))
    }
}

/// A name in backticks can look like several, or like a field's.
pub(super) fn is_plain(name: &str) -> bool {
    !name.contains([' ', '\t', '.', '=', '\''])
}

/// Each entry's variable name and suffix, top first. A constant's value follows a `=`.
fn entries(comment: &str) -> impl Iterator<Item = (&str, &str)> {
    let entries = comment.split_ascii_whitespace().rev().map(|entry| entry.split('=').next().unwrap_or(entry));
    entries.map(|entry| entry.split_at(entry.find('.').unwrap_or(entry.len())))
}

fn has_repeated_name(comment: &str) -> bool {
    let mut names = HashSet::new();
    // The slots of a temporary union have the same names in every one.
    !entries(comment).filter(|(name, _)| !name.starts_with("'U")).all(|entry| names.insert(entry))
}

impl Analysis {
    /// Where a routine's arguments are, bottom first. The first comment of an official procedure names nothing else.
    pub fn arguments(&self, routine: &Routine, comment: &str) -> Vec<LocatedEntry> {
        if !self.has_plain_fields || !routine.parameters().all(|(_, parameter)| is_plain(&parameter.name)) {
            return Vec::new();
        }
        let mut arguments = Vec::new();
        for (depth, (name, suffix)) in entries(comment).enumerate() {
            if let Some(local) = routine.parameter_named(name) {
                arguments.push(Named { local, suffix, depth }.in_place());
            }
        }
        arguments.reverse();
        arguments
    }

    /// The entries of the innermost function's locals, by a comment of the marked build at the start of `step`.
    pub fn named<'a>(&self, calls: &CallStack, step: StepId, comment: &'a str) -> Vec<Named<'a>> {
        if !self.has_plain_fields {
            return Vec::new();
        }
        let untrusted = self.untrusted(calls, step);
        let mut named = Vec::new();
        for (depth, (name, suffix)) in entries(comment).enumerate() {
            let Some(local) = self.local_named(calls, name) else { continue };
            // Of two entries with one name, either may be an outdated copy.
            let is_unique = entries(comment).filter(|&other| other == (name, suffix)).count() == 1;
            if is_unique && !untrusted.contains(&&Target::Local(local)) {
                named.push(Named { local, suffix, depth });
            }
        }
        named
    }

    /// The local of the innermost function that has this name in the marked copy.
    fn local_named(&self, calls: &CallStack, name: &str) -> Option<LocalId> {
        let id = calls.top().routine;
        if let Some((routine, local)) = copy::variable(name) {
            return (routine == id).then_some(local);
        }
        if !["self", "in"].contains(&name) {
            return None;
        }
        // These keep their names in the copy, so they count only if no caller has them too.
        let routines = &self.program.routines;
        let mut callers = calls.outwards().skip(1);
        if callers.any(|(_, caller)| routines[caller.routine].parameter_named(name).is_some()) {
            return None;
        }
        routines[id].parameter_named(name)
    }

    /// The variables of the innermost function that must have no value at the start of `step`.
    fn untrusted(&self, calls: &CallStack, step: StepId) -> Vec<&Target> {
        use StatementKind::{Conditional, Loop, Match, Try};
        let id = calls.top().routine;
        let routine = &self.program.routines[id];
        let mut untrusted = Vec::from_iter(&self.details[id].retyped);
        // An expression around this step writes after it, and has no stop between.
        for outer in routine.chain(step).skip(1) {
            let is_in_condition =
                routine.steps[outer].condition.is_some_and(|it| it.contains(routine.steps[step].span));
            if is_in_condition || !matches!(routine.steps[outer].kind, Conditional | Loop | Match | Try) {
                untrusted.extend(routine.own_writes(outer).map(|write| &write.target));
            }
        }
        untrusted
    }

    /// Whether the comments before one instruction of both builds prove that they have the same stack there.
    pub fn name_the_same(&self, marked: Option<&str>, official: Option<&str>) -> bool {
        let (Some(marked), Some(official)) = (marked, official) else { return false };
        let original = |(name, suffix)| {
            let local =
                copy::variable(name).and_then(|(routine, local)| self.program.routines.get(routine)?.locals.get(local));
            (local.map_or(name, |local| local.name.as_str()), suffix)
        };
        entries(marked).map(original).eq(entries(official)) && !has_repeated_name(official)
    }
}
