//! Source that calls which were not recorded may have run.
//!
//! What recorded calls ran is covered, whatever else ran it. What they missed is not known to be missed.

use std::collections::BTreeSet;

use stackmark_map::{LineColumn, Mark, SourceMap};

use super::{DecisionCoverage, FunctionCoverage, LineCoverage, Unplaced, UnplacedDecision, UnplacedFunction};

/// The part of one file that is within reach of such calls.
#[derive(Default)]
pub(super) struct Reach {
    lines: BTreeSet<u32>,
    /// By their starts.
    decisions: BTreeSet<LineColumn>,
}

impl Reach {
    pub fn add(&mut self, map: &SourceMap, mark: &Mark) {
        self.lines.insert(mark.span.start.line);
        self.decisions.extend(mark.arm.map(|arm| map[arm.decision].span.start));
    }

    pub fn has_line(&self, line: u32) -> bool {
        self.lines.contains(&line)
    }

    /// Takes out of a file's lists whatever is within reach and was not seen to run.
    pub fn take_missed(
        &self,
        lines: &mut Vec<LineCoverage>,
        decisions: &mut Vec<DecisionCoverage>,
        functions: &mut Vec<FunctionCoverage>,
    ) -> Unplaced {
        let lines = lines.extract_if(.., |it| it.hits == 0 && self.has_line(it.line));
        let functions = functions.extract_if(.., |it| it.hits == 0 && self.has_line(it.line));
        let decisions = decisions.extract_if(.., |it| {
            self.decisions.contains(&LineColumn::new(it.line, it.column)) && it.arms.iter().any(|arm| arm.hits == 0)
        });
        Unplaced {
            lines: lines.map(|it| it.line).collect(),
            branches: decisions
                .map(|it| UnplacedDecision { line: it.line, column: it.column, kind: it.kind, arms: it.arms.len() })
                .collect(),
            functions: functions.map(|it| UnplacedFunction { name: it.name, line: it.line }).collect(),
        }
    }
}
