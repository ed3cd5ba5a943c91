//! The tests that a suite lacks: throws that never fired, and other branches that were never taken.

use schemars::JsonSchema;
use serde::Serialize;
use stackmark_map::{DecisionKind, SourceMap, Statement};

use super::{DecisionCoverage, FileCoverage};
use crate::Source;
use crate::spelling::{exit_code_of, on_one_line, thrown_error};

/// An assertion that never failed, or a `throw` that never ran.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct UnfiredThrow {
    /// The file's [name](Source::name).
    pub file: String,
    /// The line on which it starts.
    pub line: u32,
    /// The column at which it starts.
    pub column: u32,
    /// What it would throw, as the source writes that: a constant, a number, an expression or a class.
    pub error: Option<String>,
    /// The value of that, if it is a number or a known constant.
    pub exit_code: Option<i64>,
    /// How often an assertion held. Absent for a `throw`.
    pub held: Option<u64>,
    /// The text of its line.
    pub text: String,
}

/// A decision with arms that were never taken.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct UntakenBranch {
    /// The file's [name](Source::name).
    pub file: String,
    /// The line on which it starts.
    pub line: u32,
    /// The column at which it starts.
    pub column: u32,
    /// The construct.
    pub kind: DecisionKind,
    /// The names of those arms.
    pub arms: Vec<String>,
    /// How often its other arms were taken.
    pub others: u64,
    /// The text of its line.
    pub text: String,
}

/// A statement that can throw.
#[derive(Clone, Copy)]
pub(super) struct Throwing<'c> {
    pub map: &'c SourceMap,
    pub statement: &'c Statement,
}

impl Throwing<'_> {
    pub fn unfired(self, source: &Source, held: Option<u64>) -> UnfiredThrow {
        let start = self.statement.span.start;
        let error = thrown_error(self.map, self.statement);
        UnfiredThrow {
            file: source.name.clone(),
            line: start.line,
            column: start.column,
            exit_code: error.as_ref().and_then(|error| exit_code_of(self.map, error)),
            error,
            held,
            text: on_one_line(source.line(start.line).unwrap_or_default()),
        }
    }
}

impl DecisionCoverage {
    /// How often it held, if it is an assertion that can fail and never did.
    pub(super) fn held_without_failing(&self) -> Option<u64> {
        let hits = |number| self.arms.iter().find(|arm| arm.arm == number).map(|arm| arm.hits);
        let held = hits(0).unwrap_or(0);
        let is_known_which = !self.may_be_swapped || held == 0;
        (self.kind == DecisionKind::Assert && hits(1) == Some(0) && is_known_which).then_some(held)
    }
}

/// The decisions of a file that have an arm without hits, but for those among its `throws`.
pub(super) fn untaken_branches(file: &FileCoverage, throws: &[UnfiredThrow], source: &Source) -> Vec<UntakenBranch> {
    let mut untaken = Vec::new();
    for decision in &file.branches {
        let &DecisionCoverage { line, column, kind, .. } = decision;
        let arms: Vec<_> = decision.arms.iter().filter(|arm| arm.hits == 0).map(|arm| arm.name.clone()).collect();
        let is_listed = kind == DecisionKind::Assert && throws.iter().any(|it| (it.line, it.column) == (line, column));
        if arms.is_empty() || is_listed {
            continue;
        }
        let others = decision.arms.iter().map(|arm| arm.hits).sum();
        let text = on_one_line(source.line(line).unwrap_or_default());
        untaken.push(UntakenBranch { file: file.file.clone(), line, column, kind, arms, others, text });
    }
    untaken
}
