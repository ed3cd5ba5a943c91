//! Locating variables at stops, from the names in stack comments.
//!
//! The comment before a step's first shuffle may be of any earlier moment, since shuffles are merged across statements.
//! The one before the next other instruction is of a known moment. So names are read there, and their values are traced
//! back through the shuffles to each stop since the last such instruction. A name counts only if one variable can have
//! it, and nothing between the stop and the comment may have assigned that variable.

use stackmark_map::StatementKind;

use super::follower::{Follower, Frame, Path};
use super::steps::Passing;
use crate::lower::lines::events::Seen;
use crate::lower::lines::routine::{Routine, Target};
use crate::lower::lines::shuffle::Stack;
use crate::lower::slots::Whereabouts;

/// A stop whose variables are yet to be located.
pub(super) struct Pending<'a> {
    pub event: usize,
    frame: usize,
    routine: usize,
    step: usize,
    stack: Stack<'a>,
}

/// The compiler's names for the temporaries of its serializers.
const TEMPORARIES: [&str; 4] = ["b", "s", "refb", "lazyS"];

/// Each entry's variable name and suffix, top first. A constant's value follows a `=`.
fn names(comment: &str) -> impl Iterator<Item = (&str, &str)> {
    let entries = comment.split_ascii_whitespace().rev().map(|entry| entry.split('=').next().unwrap_or(entry));
    entries.map(|entry| entry.split_at(entry.find('.').unwrap_or(entry.len())))
}

/// A procedure's first comment names its parameters and nothing else.
pub(super) fn arguments(routine: &Routine, comment: &str) -> Vec<Seen> {
    let seen = |((name, suffix), depth): ((&str, &str), u32)| {
        let local = routine.locals.iter().position(|local| local.is_parameter && local.name == name)?;
        Some(Seen { local, suffix: suffix.to_owned(), whereabouts: Whereabouts::Depth(depth) })
    };
    let comment = if has_plain_names(routine) { comment } else { "" };
    let mut seen: Vec<_> = names(comment).zip(0..).filter_map(seen).collect();
    seen.reverse();
    seen
}

/// A name in backticks can look like several, or like a field's.
pub(super) fn has_plain_names(routine: &Routine) -> bool {
    routine.locals.iter().all(|local| !local.name.contains([' ', '\t', '.', '=', '\'']))
}

impl<'a> Follower<'a> {
    pub(super) fn await_names(&mut self, path: &Path, event: usize, step: usize) {
        let (frame, routine) = (path.top().id, path.top().routine);
        self.pending.push(Pending { event, frame, routine, step, stack: self.stack.clone() });
    }

    /// Ends a run of shuffles at an instruction of the open step, or at the end of a block, where that step `is_done`.
    pub(super) fn name_variables(&mut self, path: &Path, comment: Option<&str>, is_done: bool) {
        let (stops, stack) = (std::mem::take(&mut self.pending), std::mem::take(&mut self.stack));
        let is_plain = |frame: &Frame| self.graph.has_plain_names[frame.routine];
        let Some(comment) =
            comment.filter(|_| !stops.is_empty() && path.aside.is_none() && path.frames.iter().all(is_plain))
        else {
            return;
        };
        let owned = |(depth, (name, suffix))| Some((self.owner(path, &stops, name)?, suffix, stack.at(depth)));
        let entries: Vec<_> = names(comment).enumerate().filter_map(owned).collect();

        for (index, stop) in stops.iter().enumerate() {
            let Some(frame) = path.frames.iter().find(|frame| frame.id == stop.frame && !frame.approximate) else {
                continue;
            };
            let source = self.source(frame);
            let mut changed: Vec<&Target> = Vec::new();
            for later in stops[index..].iter().filter(|later| later.frame == stop.frame) {
                let is_open = frame.step.is_some_and(|open| source.is_within(open, later.step));
                match is_open && !is_done {
                    // What an open step writes last is still ahead, but its condition is behind if a nested one is open.
                    true => {
                        let is_innermost = frame.step == Some(later.step);
                        changed.extend(
                            source
                                .own_writes(later.step)
                                .filter(|it| it.is_early || !is_innermost)
                                .map(|it| &it.target),
                        );
                    }
                    false => changed.extend(source.writes_within(later.step).map(|write| &write.target)),
                }
            }
            // A step around this one may write after it, and has no stop between.
            for outer in source.chain(stop.step).skip(1) {
                use StatementKind::{Conditional, Loop, Match, Try};
                let is_control = matches!(source.steps[outer].kind, Conditional | Loop | Match | Try);
                changed.extend(source.own_writes(outer).filter(|it| it.is_early || !is_control).map(|it| &it.target));
            }

            let own = entries.iter().filter(|((owner, _), ..)| *owner == stop.frame);
            let seen = own.filter_map(|&((_, local), suffix, value)| {
                let is_kept = !changed.contains(&&Target::Local(local));
                let is_declared = source.locals[local].visible_from <= source.steps[stop.step].span.start;
                let whereabouts = stop.stack.find(value).filter(|_| is_kept && is_declared)?;
                Some(Seen { local, suffix: suffix.to_owned(), whereabouts })
            });
            self.events.set_seen(stop.event, seen.collect());
        }
    }

    /// The frame and the local that an entry of this name belongs to, if only one can have the name now.
    fn owner(&self, path: &Path, stops: &[Pending], name: &str) -> Option<(usize, usize)> {
        let graph = self.graph;
        let mut claimants = path.frames.iter().enumerate().flat_map(|(depth, frame)| {
            let source = self.source(frame);
            let passing = move |local: usize| graph.passing[frame.routine].get(local).filter(|_| depth > 0).copied();
            let now = frame.step.map_or(source.span, |step| source.steps[step].span);
            let claimants = source.claimants(name, now).filter(move |&local| passing(local) != Some(Passing::Shared));
            claimants.map(move |local| (passing(local) != Some(Passing::Unknown)).then_some((frame.id, local)))
        });
        let only = claimants.next()?.filter(|_| claimants.next().is_none())?;

        // A function that is inlined here may have named an entry, and have no instruction yet or none left.
        let declares = |routine: &usize| {
            let is_own = |local: usize| graph.passing[*routine].get(local) != Some(&Passing::Shared);
            graph.routines[*routine].locals.iter().enumerate().any(|(index, local)| local.name == name && is_own(index))
        };
        let top = path.top();
        let steps = stops.iter().filter(|stop| stop.frame == top.id).map(|stop| (stop.routine, stop.step));
        let is_contested = steps.chain(top.step.map(|step| (top.routine, step))).any(|(routine, step)| {
            graph.routines[routine].own_calls(step).any(|(index, call)| {
                let is_simple = ["Int", "Uint", "Bits", "Bool", "Coins"].iter().any(|unit| call.name.ends_with(unit));
                let mut callees = graph.callees[routine][index].iter();
                TEMPORARIES.contains(&name)
                    && !is_simple
                    && (graph.built_in.contains(call.name.as_str()) || callees.len() > 0)
                    || callees.any(|callee| declares(callee) || graph.within[*callee].iter().any(declares))
            })
        });
        (!is_contested).then_some(only)
    }
}
