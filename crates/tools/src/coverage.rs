//! Which lines, functions and branches ran.
//!
//! What there is to cover is whatever the maps have marks for, so code that never ran counts. Source that got no code
//! counts if its map lists it. All copies of a piece of source, in all programs, count as that one piece.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::Sum;

use serde::Serialize;
use stackmark_map::{Decision, DecisionKind, LineColumn, MarkKind, ScopeId, Span};

use crate::{Counts, ProgramCounts, Source, SourceId, TestId};

/// The coverage of a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Coverage {
    /// The sums over all files.
    pub summary: Summary,
    /// The files that have code, by name.
    pub files: Vec<FileCoverage>,
    /// The names that [`LineCoverage::tests`] index.
    pub tests: Vec<String>,
}

/// How much of some source ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Summary {
    /// Lines.
    pub lines: Ratio,
    /// Arms of decisions.
    pub branches: Ratio,
    /// Functions.
    pub functions: Ratio,
}

/// How many of some things ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Ratio {
    /// How many ran.
    pub covered: usize,
    /// How many there are.
    pub total: usize,
}

/// The coverage of one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FileCoverage {
    /// The file.
    #[serde(skip)]
    pub source: SourceId,
    /// Its [name](Source::name).
    pub file: String,
    /// Its sums.
    pub summary: Summary,
    /// The lines on which code starts, in order.
    pub lines: Vec<LineCoverage>,
    /// The decisions, in order.
    pub branches: Vec<DecisionCoverage>,
    /// The functions, in order.
    pub functions: Vec<FunctionCoverage>,
}

/// A line that has code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct LineCoverage {
    /// Its number.
    pub line: u32,
    /// How often its busiest statement ran; without one that ran, its busiest expression.
    pub hits: u64,
    /// The tests that reached it.
    pub tests: Vec<TestId>,
}

/// A construct that chooses.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct DecisionCoverage {
    /// The line on which it starts.
    pub line: u32,
    /// The column at which it starts.
    pub column: u32,
    /// The construct.
    pub kind: DecisionKind,
    /// Those of its arms that the code can take.
    pub arms: Vec<ArmCoverage>,
    /// Whether the code does not tell which of the two arms is which.
    pub may_be_swapped: bool,
}

/// One way out of a decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct ArmCoverage {
    /// Its number, as [`DecisionKind`] gives them.
    pub arm: u32,
    /// The line on which its own source starts, or else the decision.
    pub line: u32,
    /// How often it was taken.
    pub hits: u64,
}

/// A function that has code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FunctionCoverage {
    /// Its name.
    pub name: String,
    /// The line of its declaration.
    pub line: u32,
    /// How often it was entered.
    pub hits: u64,
}

impl Ratio {
    fn of(hits: impl Iterator<Item = u64>) -> Self {
        hits.map(|hits| Self { covered: usize::from(hits > 0), total: 1 }).sum()
    }

    /// From 0 to 100. Absent if there is nothing to cover.
    pub fn percent(self) -> Option<f64> {
        (self.total > 0).then(|| (100 * self.covered) as f64 / self.total as f64)
    }
}

impl Sum for Ratio {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |a, b| Self { covered: a.covered + b.covered, total: a.total + b.total })
    }
}

impl Coverage {
    /// The coverage of the sources that `wanted` accepts.
    pub fn of(counts: &Counts, wanted: impl Fn(&Source) -> bool) -> Self {
        let mut sums: Vec<Option<FileSums>> =
            counts.sources.iter().map(|source| wanted(source).then(FileSums::default)).collect();
        for (index, program) in counts.programs.iter().enumerate() {
            add_program(&mut sums, index, program);
            if program.map.whole_source {
                add_source_without_code(&mut sums, program);
            }
        }
        let files = sums.into_iter().zip(&counts.sources).enumerate().filter_map(|(id, (sums, source))| {
            Some(sums?.finish(SourceId(id), source)).filter(|file| !file.lines.is_empty())
        });
        let files: Vec<_> = files.collect();
        let sum = |part: fn(&Summary) -> Ratio| files.iter().map(|file| part(&file.summary)).sum();
        let summary =
            Summary { lines: sum(|it| it.lines), branches: sum(|it| it.branches), functions: sum(|it| it.functions) };
        Self { summary, files, tests: counts.tests.clone() }
    }
}

#[derive(Default)]
struct FileSums<'m> {
    lines: BTreeMap<u32, LineSums>,
    /// By start and end.
    decisions: BTreeMap<(LineColumn, LineColumn), DecisionCoverage>,
    functions: BTreeMap<(LineColumn, &'m str), u64>,
}

#[derive(Default)]
struct LineSums {
    /// The passes of each statement or function that starts here, by its start and end.
    statements: BTreeMap<(LineColumn, LineColumn), u64>,
    /// For each copy of the line, the most passes of any other mark. One expression can have several marks in a row,
    /// so they are not added up.
    expressions: BTreeMap<(usize, ScopeId), u64>,
    tests: BTreeSet<TestId>,
}

fn add_program<'m>(sums: &mut [Option<FileSums<'m>>], index: usize, program: &'m ProgramCounts) {
    let map = &*program.map;
    for (id, (mark, &passes)) in map.marks.iter().zip(&program.passes).enumerate() {
        // An exit is at a `return`, which is a statement already, or at a closing brace, which is not code.
        let is_unlisted = map.whole_source && mark.kind == MarkKind::Expression && mark.statement.is_none();
        let file = &mut sums[program.sources[mark.span.file.index()].0];
        let Some(file) = file.as_mut().filter(|_| mark.kind != MarkKind::Exit && !is_unlisted) else { continue };
        let (copy, function) = map.function_around(mark.scope);
        let line = file.lines.entry(mark.span.start.line).or_default();
        line.tests.extend(program.reached.iter().filter(|(_, reached)| reached[id]).map(|(test, _)| test));
        if matches!(mark.kind, MarkKind::Statement | MarkKind::Entry) {
            *line.statements.entry((mark.span.start, mark.span.end)).or_default() += passes;
        } else {
            let most = line.expressions.entry((index, copy)).or_default();
            *most = passes.max(*most);
        }

        if mark.kind == MarkKind::Entry {
            *file.functions.entry((mark.span.start, &map[function].name)).or_default() += passes;
        }
        if let Some(arm) = mark.arm {
            let taken = ArmCoverage { arm: arm.index, line: mark.span.start.line, hits: passes };
            file.add_arm(&map[arm.decision], taken).may_be_swapped |= arm.may_be_swapped;
        }
    }
}

fn add_source_without_code<'m>(sums: &mut [Option<FileSums<'m>>], program: &'m ProgramCounts) {
    let (map, source) = (&*program.map, |span: Span| program.sources[span.file.index()].0);
    for statement in &map.statements {
        if let Some(file) = &mut sums[source(statement.span)] {
            file.lines.entry(statement.span.start.line).or_default();
        }
    }
    for decision in &map.decisions {
        if let Some(file) = &mut sums[source(decision.span)] {
            for arm in 0..decision.arms {
                file.add_arm(decision, ArmCoverage { arm, line: decision.span.start.line, hits: 0 });
            }
        }
    }
    for (span, name) in map.functions.iter().filter_map(|function| Some((function.span?, &function.name))) {
        if let Some(file) = &mut sums[source(span)] {
            file.lines.entry(span.start.line).or_default();
            file.functions.entry((span.start, name)).or_default();
        }
    }
}

impl FileSums<'_> {
    fn add_arm(&mut self, &Decision { kind, span, .. }: &Decision, arm: ArmCoverage) -> &mut DecisionCoverage {
        let decision = self.decisions.entry((span.start, span.end)).or_insert_with(|| {
            let LineColumn { line, column } = span.start;
            DecisionCoverage { line, column, kind, arms: Vec::new(), may_be_swapped: false }
        });
        match decision.arms.binary_search_by_key(&arm.arm, |known| known.arm) {
            Ok(at) => decision.arms[at].hits += arm.hits,
            Err(at) => decision.arms.insert(at, arm),
        }
        decision
    }

    fn finish(self, id: SourceId, source: &Source) -> FileCoverage {
        let lines = self.lines.into_iter().map(|(line, sums)| {
            let busiest = sums.statements.into_values().max().filter(|&hits| hits > 0);
            let hits = busiest.unwrap_or_else(|| sums.expressions.into_values().sum());
            LineCoverage { line, hits, tests: sums.tests.into_iter().collect() }
        });
        let functions = (self.functions.into_iter()).map(|((start, name), hits)| FunctionCoverage {
            name: name.to_owned(),
            line: start.line,
            hits,
        });
        let (lines, functions): (Vec<_>, Vec<_>) = (lines.collect(), functions.collect());
        let branches: Vec<_> = self.decisions.into_values().collect();
        let summary = Summary {
            lines: Ratio::of(lines.iter().map(|line| line.hits)),
            branches: Ratio::of(branches.iter().flat_map(|decision| &decision.arms).map(|arm| arm.hits)),
            functions: Ratio::of(functions.iter().map(|function| function.hits)),
        };
        FileCoverage { source: id, file: source.name.clone(), summary, lines, branches, functions }
    }
}
