//! Source files as the page takes them, with their hits and costs.

use serde::Serialize;
use stackmark_map::target::Instruction;
use stackmark_map::{SourceFile, SourceMap};
use stackmark_tools::SourceId;
use stackmark_tools::coverage::{FileCoverage, FunctionCoverage, LineCoverage, Summary};

use super::RunPage;
use crate::coverage::{construct_name, describe_unobserved, describe_unplaced};

#[derive(Default, Serialize)]
pub(super) struct File<'r> {
    name: &'r str,
    /// What the maps call it. Two texts under one path have two names.
    path: &'r str,
    library: bool,
    /// Whether it is the instructions of code without source.
    listing: bool,
    /// Whether the page lists it. The others are there for their names, or for their steps.
    listed: bool,
    text: Option<&'r str>,
    summary: Option<Summary>,
    lines: &'r [LineCoverage],
    functions: &'r [FunctionCoverage],
    unplaced_lines: &'r [u32],
    /// All that is unplaced in it, in words.
    unplaced: Option<String>,
    unobserved_lines: &'r [u32],
    /// All that is not observed in it, in words.
    unobserved: Option<String>,
    decisions: Vec<Decision<'r>>,
    /// A line, its own cost, its overhead and its total.
    costs: Vec<(u32, u64, u64, u64)>,
}

#[derive(Serialize)]
struct Decision<'r> {
    line: u32,
    column: u32,
    construct: &'static str,
    arms: Vec<(&'r str, u64)>,
}

impl<'r> File<'r> {
    /// One for each of the counts' sources.
    pub fn of_run(page: RunPage<'r>) -> Vec<Self> {
        let mut files = Vec::new();
        for (index, source) in page.counts.sources.iter().enumerate() {
            let covered = page.coverage.files.iter().find(|file| file.source == SourceId(index));
            // A listing has no coverage, but its lines have costs.
            let is_listed = covered.is_some() || source.file().is_listing();
            let mut file = Self { name: &source.name, ..Self::new(source.file(), is_listed) };
            // Steps go through the sources of packages too, which no coverage counts.
            if page.executions.is_some() && !file.library {
                file.text = source.file().text.as_deref();
            }
            if let Some(covered) = covered {
                file.add_coverage(covered);
            }
            let costs = page.profile.lines.iter().filter(|line| line.source == SourceId(index));
            file.costs = costs.filter_map(|line| Some((line.line?, line.cost, line.overhead, line.total))).collect();
            files.push(file);
        }
        files
    }

    /// One for each of the map's files. Those that have some of the instructions are listed.
    pub fn of_program(map: &'r SourceMap, instructions: &[Instruction]) -> Vec<Self> {
        let mut has_code = vec![false; map.files.len()];
        let frames = instructions.iter().flat_map(|instruction| map.source_frames(instruction.position));
        for span in frames.filter_map(|frame| frame.span) {
            has_code[span.file.index()] = true;
        }
        map.files.iter().zip(has_code).map(|(file, is_listed)| Self::new(file, is_listed)).collect()
    }

    fn new(file: &'r SourceFile, listed: bool) -> Self {
        Self {
            name: &file.path,
            path: &file.path,
            library: file.library,
            listing: file.is_listing(),
            listed,
            text: if listed { file.text.as_deref() } else { None },
            ..Self::default()
        }
    }

    fn add_coverage(&mut self, covered: &'r FileCoverage) {
        self.summary = Some(covered.summary);
        (self.lines, self.functions) = (&covered.lines, &covered.functions);
        (self.unplaced_lines, self.unplaced) = (&covered.unplaced.lines, describe_unplaced(covered));
        (self.unobserved_lines, self.unobserved) = (&covered.unobserved.lines, describe_unobserved(covered));
        for decision in &covered.branches {
            self.decisions.push(Decision {
                line: decision.line,
                column: decision.column,
                construct: construct_name(decision.kind),
                arms: decision.arms.iter().map(|arm| (arm.name.as_str(), arm.hits)).collect(),
            });
        }
    }
}
