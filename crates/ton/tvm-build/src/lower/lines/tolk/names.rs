//! Reading the variables out of a stack comment.

use std::collections::HashSet;

use stackmark_map::StatementKind;

use super::frames::Path;
use super::{Reading, copy};
use crate::lower::lines::events::Seen;
use crate::lower::lines::routine::{Routine, Target};
use crate::lower::slots::Whereabouts;

/// A stack entry that holds a part of a local.
pub(super) struct Named<'a> {
    pub local: usize,
    /// What follows the variable's name in the entry's name.
    pub suffix: &'a str,
    pub depth: usize,
}

impl Named<'_> {
    pub fn at(&self, whereabouts: Whereabouts) -> Seen {
        Seen { local: self.local, suffix: self.suffix.to_owned(), whereabouts }
    }

    pub fn in_place(&self) -> Seen {
        self.at(Whereabouts::Depth(self.depth as u32))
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

fn has_namesakes(comment: &str) -> bool {
    let mut names = HashSet::new();
    // The slots of a temporary union have the same names in every one.
    !entries(comment).filter(|(name, _)| !name.starts_with("'U")).all(|entry| names.insert(entry))
}

/// The first comment of an official procedure names its parameters and nothing else.
pub(super) fn arguments(reading: &Reading, routine: &Routine, comment: &str) -> Vec<Seen> {
    if !reading.has_plain_fields || !routine.locals.iter().all(|local| !local.is_parameter || is_plain(&local.name)) {
        return Vec::new();
    }
    let seen = |(depth, (name, suffix)): (usize, (&str, &str))| {
        let local = routine.locals.iter().position(|local| local.is_parameter && local.name == name)?;
        Some(Named { local, suffix, depth }.in_place())
    };
    let mut seen: Vec<_> = entries(comment).enumerate().filter_map(seen).collect();
    seen.reverse();
    seen
}

impl Reading {
    /// The entries of the innermost frame's locals, by a comment of the marked build at the start of `step`.
    pub(super) fn named<'a>(&self, path: &Path, step: usize, comment: Option<&'a str>) -> Vec<Named<'a>> {
        let Some(comment) = comment.filter(|_| self.has_plain_fields) else { return Vec::new() };
        let (id, routines) = (path.top().routine, &self.program.routines);
        let parameter = |routine: usize, name: &str| {
            routines[routine].locals.iter().position(|local| local.is_parameter && local.name == name)
        };
        let local = |name: &str| match copy::variable(name) {
            Some((routine, local)) => (routine == id).then_some(local),
            // These keep their names in the copy, so they count only if no caller has them too.
            None if ["self", "in"].contains(&name) => {
                let mut callers = path.frames.iter().rev().skip(1);
                parameter(id, name).filter(|_| callers.all(|caller| parameter(caller.routine, name).is_none()))
            }
            None => None,
        };

        let (source, mut hidden) = (&routines[id], Vec::from_iter(&self.details[id].retyped));
        // An expression around this step writes after it, and has no stop between.
        for outer in source.chain(step).skip(1) {
            use StatementKind::{Conditional, Loop, Match, Try};
            let is_in_condition = source.steps[outer].condition.is_some_and(|it| it.contains(source.steps[step].span));
            if is_in_condition || !matches!(source.steps[outer].kind, Conditional | Loop | Match | Try) {
                hidden.extend(source.own_writes(outer).map(|write| &write.target));
            }
        }
        let is_only = |entry| entries(comment).filter(|other| *other == entry).count() == 1;
        let named = |(depth, (name, suffix))| {
            let local = local(name).filter(|&local| !hidden.contains(&&Target::Local(local)))?;
            is_only((name, suffix)).then_some(Named { local, suffix, depth })
        };
        entries(comment).enumerate().filter_map(named).collect()
    }

    /// Whether the comments before one instruction of both builds prove that they have the same stack there.
    pub(super) fn name_the_same(&self, marked: Option<&str>, official: Option<&str>) -> bool {
        let (Some(marked), Some(official)) = (marked, official) else { return false };
        let original = |(name, suffix)| {
            let local =
                copy::variable(name).and_then(|(routine, local)| self.program.routines.get(routine)?.locals.get(local));
            (local.map_or(name, |local| local.name.as_str()), suffix)
        };
        entries(marked).map(original).eq(entries(official)) && !has_namesakes(official)
    }
}
