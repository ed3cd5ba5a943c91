//! What each arm of a `match` costs, with all that it calls.
//!
//! An arm pays for a step if any call in progress is inside its source. So an arm's cost includes that of the arms
//! within it, and the tests that choose among the arms are the cost of none.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stackmark_map::{FunctionId, LineColumn, Span};

use super::booking::frames_at;
use super::messages::mean;
use crate::spelling::arm_pattern;
use crate::{Counts, ProgramCounts, SourceId};

/// The cost of an arm of a `match`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ArmCost {
    /// The file's [name](crate::Source::name).
    pub file: String,
    /// The line on which it starts.
    pub line: u32,
    /// What stands before its `=>`.
    pub pattern: String,
    /// How often it was taken.
    pub count: u64,
    /// Its mean cost, rounded.
    pub mean: u64,
    /// What its own lines, their overhead and their calls cost.
    pub total: u64,
}

/// By where each arm starts, so that all its copies add up.
type Arms = BTreeMap<(SourceId, LineColumn), ArmCost>;

/// The arms that were taken, dearest in all first.
pub(super) fn arm_costs(counts: &Counts) -> Vec<ArmCost> {
    let mut arms = Arms::new();
    // Code of several sources may be in another arm in each.
    for program in counts.programs.iter().filter(|program| !program.same_code.is_ambiguous()) {
        let taken = add_entries(counts, program, &mut arms);
        if !taken.is_empty() {
            add_costs(program, &taken, &mut arms);
        }
    }
    let mut arms: Vec<_> = arms.into_values().map(|arm| ArmCost { mean: mean(arm.total, arm.count), ..arm }).collect();
    arms.sort_by_key(|arm| Reverse(arm.total));
    arms
}

fn key(program: &ProgramCounts, arm: Span) -> (SourceId, LineColumn) {
    (program.sources[arm.file.index()], arm.start)
}

/// Counts how often each of the user's arms was taken, and gives those that were, with their functions.
fn add_entries(counts: &Counts, program: &ProgramCounts, arms: &mut Arms) -> BTreeSet<(FunctionId, Span)> {
    let map = &*program.map;
    let mut taken = BTreeSet::new();
    for (mark, &passes) in map.marks.iter().zip(&program.passes) {
        if passes == 0 || map[mark.span.file].library {
            continue;
        }
        let Some(pattern) = arm_pattern(map, mark) else { continue };
        let (source, start) = key(program, mark.span);
        let file = counts.sources[source.0].name.clone();
        let new = ArmCost { file, line: start.line, pattern, count: 0, mean: 0, total: 0 };
        arms.entry((source, start)).or_insert(new).count += passes;
        taken.insert((map.function_around(mark.scope).1, mark.span));
    }
    taken
}

fn add_costs(program: &ProgramCounts, taken: &BTreeSet<(FunctionId, Span)>, arms: &mut Arms) {
    for (calls, spots) in &program.paths {
        for (&spot, spent) in spots {
            // Recursion can be inside one arm several times, and pays once.
            let mut paying = BTreeSet::new();
            for frame in frames_at(program, calls, spot).0 {
                let Some(span) = frame.span else { continue };
                // A lambda that an arm declares is another function, and is paid for where it is called.
                let around = taken.iter().filter(|(function, arm)| *function == frame.function && arm.contains(span));
                paying.extend(around.map(|&(_, arm)| key(program, arm)));
            }
            for arm in paying {
                arms.entry(arm).and_modify(|arm| arm.total += spent.cost());
            }
        }
    }
}
