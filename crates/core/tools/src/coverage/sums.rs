//! Adding up the marks of all programs, file by file.
//!
//! A count is given only where it is exact. A line, decision or function is unplaced if any program that ran may have
//! run it unseen, even where another copy of it was seen to run: counting it only then would flatter the figure. What
//! starts on an unplaced line is unplaced with it.

use std::collections::{BTreeMap, BTreeSet};

use stackmark_map::{
    Counted, Decision, DecisionKind, Function, LineColumn, Mark, MarkKind, Precision, ScopeId, SourceMap, Span,
    StatementKind,
};

use super::evidence::{Evidence, Reading};
use super::unobserved::Reach;
use super::untaken::Throwing;
use super::{
    ArmCoverage, DecisionCoverage, FileCoverage, FunctionCoverage, LineCoverage, Ratio, Summary, UnfiredThrow,
    Unplaced, UnplacedDecision, UnplacedFunction,
};
use crate::spelling::arm_pattern;
use crate::{Source, SourceId, TestId};

/// What is known of how often one piece of source ran.
#[derive(Clone, Copy, Default)]
struct Runs {
    passes: u64,
    /// Whether it is known to be there to cover.
    is_marked: bool,
    /// Whether it may have run at other times than its marks were passed.
    is_doubtful: bool,
}

impl Runs {
    fn add(&mut self, evidence: Evidence) {
        match evidence {
            Evidence::Counted(passes, _) => {
                self.passes += passes;
                self.is_marked = true;
            }
            Evidence::Doubtful { .. } => self.is_doubtful = true,
        }
    }

    /// Absent if it is unplaced.
    fn hits(self) -> Option<u64> {
        (self.is_marked && !self.is_doubtful).then_some(self.passes)
    }
}

#[derive(Default)]
struct LineSums {
    /// The passes of each statement or function that starts here, by its start and end.
    statements: BTreeMap<(LineColumn, LineColumn), u64>,
    /// For each copy of the line, the most passes of any other mark. One expression can have several marks in a row,
    /// so they are not added up.
    expressions: BTreeMap<(usize, ScopeId), u64>,
    is_marked: bool,
    is_doubtful: bool,
    /// This matters only if the hits are those of the expressions.
    has_doubtful_expression: bool,
    tests: BTreeSet<TestId>,
}

impl LineSums {
    /// Absent if it is unplaced.
    fn hits(&self) -> Option<u64> {
        if !self.is_marked || self.is_doubtful {
            return None;
        }
        match self.statements.values().max() {
            Some(&busiest) if busiest > 0 => Some(busiest),
            _ if self.has_doubtful_expression => None,
            _ => Some(self.expressions.values().sum()),
        }
    }
}

struct DecisionSums {
    kind: DecisionKind,
    may_be_swapped: bool,
    /// By number, each with the line on which it starts.
    arms: BTreeMap<u32, (u32, Runs)>,
    /// Of the arms of a `match`, by number.
    patterns: BTreeMap<u32, String>,
}

/// Where a function's name is, and that name, which may tell the instances of a generic one apart.
type FunctionKey<'c> = (LineColumn, &'c str);

fn function_key(name: Span, function: &Function) -> FunctionKey<'_> {
    (name.start, function.generic_name.as_ref().unwrap_or(&function.name))
}

#[derive(Default)]
struct FileSums<'c> {
    /// Whether it is part of a program whose map has no lines. Other programs would give only a part of its figure.
    lacks_lines: bool,
    /// The same for branches.
    lacks_branches: bool,
    lines: BTreeMap<u32, LineSums>,
    /// By start and end.
    decisions: BTreeMap<(LineColumn, LineColumn), DecisionSums>,
    functions: BTreeMap<FunctionKey<'c>, Runs>,
    /// The assertions and the `throw`s, by their start.
    throwing: BTreeMap<LineColumn, (Throwing<'c>, Runs)>,
    /// For each program that ran with a map without lines, the functions that it knows here. It may have inlined others.
    known_without_lines: Vec<BTreeSet<FunctionKey<'c>>>,
    unobserved: Reach,
}

/// The sums of every source of a run.
pub(super) struct Sums<'c> {
    files: Vec<FileSums<'c>>,
    readings: usize,
}

impl<'c> Sums<'c> {
    pub fn new(sources: usize) -> Self {
        Self { files: (0..sources).map(|_| FileSums::default()).collect(), readings: 0 }
    }

    pub fn add(&mut self, reading: &Reading<'c>) {
        self.readings += 1;
        let (has_lines, has_branches) = (reading.map.precision != Precision::Function, tells_branches(reading.map));
        for source in reading.sources {
            self.files[source.0].lacks_lines |= !has_lines;
            self.files[source.0].lacks_branches |= !has_lines || !has_branches;
        }
        for &(mark, evidence) in &reading.marks {
            self.add_mark(reading, mark, evidence);
        }
        self.add_unplaced(reading);
        let program = reading.program;
        for mark in program.unobserved.iter().map(|&mark| &program.map[mark]) {
            self.files[program.sources[mark.span.file.index()].0].unobserved.add(&program.map, mark);
        }
        if !has_lines && reading.ran() {
            self.add_known_functions(reading);
        }
        if reading.map.whole_source {
            self.add_source_without_code(reading);
        }
    }

    /// The coverage of each source, in order, with its throws that never fired.
    pub fn finish(self, sources: &[Source]) -> impl Iterator<Item = (FileCoverage, Vec<UnfiredThrow>)> {
        self.files.into_iter().zip(sources).enumerate().map(|(id, (sums, source))| sums.finish(SourceId(id), source))
    }

    fn file(&mut self, reading: &Reading, span: Span) -> &mut FileSums<'c> {
        &mut self.files[reading.sources[span.file.index()].0]
    }

    fn add_mark(&mut self, reading: &Reading<'c>, mark: &Mark, evidence: Evidence) {
        let map = reading.map;
        let (scope, function) = map.function_around(mark.scope);
        let function = &map[function];
        if function.counted == Counted::Nothing {
            return;
        }
        if function.counted == Counted::Whole && map.begins_call(mark) {
            // The first source of a function that resumes stands in for its entry.
            let name = function.start.and(function.span).unwrap_or(mark.span);
            self.file(reading, name).functions.entry(function_key(name, function)).or_default().add(evidence);
            self.add_to_line(reading, &Mark::new(mark.position, MarkKind::Entry, name, scope), evidence);
        }
        // An exit is at a `return`, which is a statement already, or at a closing brace, which is not code.
        let is_unlisted = map.whole_source && mark.kind == MarkKind::Expression && mark.statement.is_none();
        if matches!(mark.kind, MarkKind::Entry | MarkKind::Exit) || is_unlisted {
            return;
        }
        self.add_to_line(reading, mark, evidence);
        if let Some(arm) = mark.arm {
            let decision = self.file(reading, mark.span).decision(&map[arm.decision]);
            decision.may_be_swapped |= arm.may_be_swapped;
            decision.arm(arm.index, mark.span).add(evidence);
            decision.patterns.extend(arm_pattern(map, mark).map(|pattern| (arm.index, pattern)));
        }
        if let Some(statement) = mark.statement
            && let Some(runs) = self.file(reading, mark.span).throwing(Throwing { map, statement: &map[statement] })
        {
            runs.add(evidence);
        }
    }

    fn add_to_line(&mut self, reading: &Reading<'c>, mark: &Mark, evidence: Evidence) {
        let (scope, _) = reading.map.function_around(mark.scope);
        let copy = (self.readings, scope);
        let line = self.file(reading, mark.span).lines.entry(mark.span.start.line).or_default();
        let is_statement = matches!(mark.kind, MarkKind::Statement | MarkKind::Entry);
        match evidence {
            Evidence::Counted(passes, counted) => {
                line.is_marked = true;
                if let Some(counted) = counted {
                    line.tests.extend(reading.tests_at(counted));
                }
                if is_statement {
                    *line.statements.entry((mark.span.start, mark.span.end)).or_default() += passes;
                } else {
                    let most = line.expressions.entry(copy).or_default();
                    *most = passes.max(*most);
                }
            }
            Evidence::Doubtful { .. } if is_statement => line.is_doubtful = true,
            Evidence::Doubtful { is_passed } => line.has_doubtful_expression |= is_passed,
        }
    }

    /// What the map cannot place: single decisions, and lines with the decisions and functions that start on them.
    fn add_unplaced(&mut self, reading: &Reading<'c>) {
        let map = reading.map;
        let mut lines = BTreeSet::new();
        for &span in map.unplaced.iter().filter(|&&span| !is_only_a_decision(map, span)) {
            self.file(reading, span).lines.entry(span.start.line).or_default().is_doubtful |= reading.ran();
            lines.insert((span.file, span.start.line));
        }
        let is_unplaced = |span: Span| lines.contains(&(span.file, span.start.line));
        // A program that never ran must not add an arm that the code of the others cannot take.
        for decision in map.decisions.iter().filter(|_| reading.ran()) {
            if is_unplaced(decision.span) || map.unplaced.contains(&decision.span) {
                let sums = self.file(reading, decision.span).decision(decision);
                for arm in 0..decision.arms {
                    sums.arm(arm, decision.span).is_doubtful = true;
                }
            }
        }
        for function in &map.functions {
            if let Some(span) = function.span.filter(|&span| is_unplaced(span)) {
                self.file(reading, span).functions.entry(function_key(span, function)).or_default();
            }
        }
    }

    fn add_known_functions(&mut self, reading: &Reading<'c>) {
        let mut known = vec![BTreeSet::new(); reading.sources.len()];
        for mark in reading.map.marks.iter().filter(|mark| mark.kind == MarkKind::Entry) {
            let function = &reading.map[reading.map.function_around(mark.scope).1];
            known[mark.span.file.index()].insert(function_key(mark.span, function));
        }
        for (source, known) in reading.sources.iter().zip(known) {
            self.files[source.0].known_without_lines.push(known);
        }
    }

    fn add_source_without_code(&mut self, reading: &Reading<'c>) {
        let map = reading.map;
        for statement in &map.statements {
            let file = self.file(reading, statement.span);
            file.lines.entry(statement.span.start.line).or_default().is_marked = true;
            if let Some(runs) = file.throwing(Throwing { map, statement }) {
                runs.is_marked = true;
            }
        }
        for decision in &map.decisions {
            let sums = self.file(reading, decision.span).decision(decision);
            for arm in 0..decision.arms {
                sums.arm(arm, decision.span).is_marked = true;
            }
        }
        for function in &map.functions {
            let Some(span) = function.span.filter(|_| function.counted == Counted::Whole) else { continue };
            let file = self.file(reading, span);
            file.lines.entry(span.start.line).or_default().is_marked = true;
            file.functions.entry(function_key(span, function)).or_default().is_marked = true;
        }
    }
}

fn is_only_a_decision(map: &SourceMap, span: Span) -> bool {
    map.decisions.iter().any(|decision| decision.span == span)
        && !map.statements.iter().any(|statement| statement.span == span)
}

/// A map without an arm is either of a program that decides nothing, or of a kind that marks no arms. Of those kinds,
/// another tool's map lists no statements, and one that is made from the compiler's table lists decisions.
fn tells_branches(map: &SourceMap) -> bool {
    let decides_nothing = map.decisions.is_empty() && !map.statements.is_empty();
    map.precision == Precision::Expression
        || map.whole_source
        || decides_nothing
        || map.marks.iter().any(|mark| mark.arm.is_some())
}

impl DecisionSums {
    fn arm(&mut self, number: u32, span: Span) -> &mut Runs {
        &mut self.arms.entry(number).or_insert((span.start.line, Runs::default())).1
    }

    fn name_of_arm(&self, number: u32, line: u32) -> String {
        let names = match self.kind {
            DecisionKind::Match => {
                let pattern = self.patterns.get(&number).cloned();
                return pattern.unwrap_or_else(|| format!("arm {} (line {line})", number + 1));
            }
            _ if self.arms.len() > 2 => return format!("way {}", number + 1),
            _ if self.may_be_swapped => ["one way", "the other way"],
            DecisionKind::Conditional | DecisionKind::Ternary => ["true", "false"],
            DecisionKind::Loop => ["body", "exit"],
            DecisionKind::Assert => ["holds", "throws"],
            DecisionKind::ShortCircuit => ["right side", "skipped"],
        };
        names[usize::from(number > 0)].to_owned()
    }

    /// Absent if any of them is unplaced.
    fn list_arms(&self) -> Option<Vec<ArmCoverage>> {
        let mut arms = Vec::new();
        for (&arm, &(line, runs)) in &self.arms {
            arms.push(ArmCoverage { arm, name: self.name_of_arm(arm, line), line, hits: runs.hits()? });
        }
        Some(arms)
    }
}

impl<'c> FileSums<'c> {
    /// Nothing if the statement is of another kind.
    fn throwing(&mut self, throwing: Throwing<'c>) -> Option<&mut Runs> {
        if !matches!(throwing.statement.kind, StatementKind::Assert | StatementKind::Throw) {
            return None;
        }
        Some(&mut self.throwing.entry(throwing.statement.span.start).or_insert((throwing, Runs::default())).1)
    }

    fn decision(&mut self, &Decision { kind, span, .. }: &Decision) -> &mut DecisionSums {
        let new = DecisionSums { kind, may_be_swapped: false, arms: BTreeMap::new(), patterns: BTreeMap::new() };
        self.decisions.entry((span.start, span.end)).or_insert(new)
    }

    fn finish(self, id: SourceId, source: &Source) -> (FileCoverage, Vec<UnfiredThrow>) {
        let mut unplaced = Unplaced::default();
        let mut lines = if self.lacks_lines { Vec::new() } else { self.list_lines(&mut unplaced.lines) };
        let mut branches = if self.lacks_branches { Vec::new() } else { self.list_decisions(&mut unplaced.branches) };
        let mut functions = self.list_functions(&mut unplaced.functions);
        let unobserved = self.unobserved.take_missed(&mut lines, &mut branches, &mut functions);

        let line_ratio = Ratio::of(lines.iter().map(|line| line.hits), unplaced.lines.len(), unobserved.lines.len());
        let arms = branches.iter().flat_map(|decision| &decision.arms);
        let branch_ratio = Ratio::of(arms.map(|arm| arm.hits), unplaced.arms(), unobserved.arms());
        let entries = functions.iter().map(|function| function.hits);
        let summary = Summary {
            lines: (!self.lacks_lines).then_some(line_ratio),
            branches: (!self.lacks_branches).then_some(branch_ratio),
            functions: Ratio::of(entries, unplaced.functions.len(), unobserved.functions.len()),
        };
        let throws = if self.lacks_lines { Vec::new() } else { self.list_unfired_throws(&branches, source) };
        let file = source.name.clone();
        (FileCoverage { source: id, file, summary, lines, branches, functions, unplaced, unobserved }, throws)
    }

    fn list_unfired_throws(&self, decisions: &[DecisionCoverage], source: &Source) -> Vec<UnfiredThrow> {
        let mut unfired = Vec::new();
        for (&start, &(throwing, runs)) in &self.throwing {
            if throwing.statement.kind == StatementKind::Assert {
                let own = decisions.iter().filter(|it| LineColumn::new(it.line, it.column) == start);
                if let Some(held) = own.filter_map(DecisionCoverage::held_without_failing).next() {
                    unfired.push(throwing.unfired(source, Some(held)));
                }
            } else if runs.hits() == Some(0) && !self.is_unplaced(start.line) && !self.unobserved.has_line(start.line) {
                unfired.push(throwing.unfired(source, None));
            }
        }
        unfired
    }

    fn is_unplaced(&self, line: u32) -> bool {
        self.lines.get(&line).is_some_and(|sums| sums.hits().is_none())
    }

    fn list_lines(&self, unplaced: &mut Vec<u32>) -> Vec<LineCoverage> {
        let mut lines = Vec::new();
        for (&line, sums) in &self.lines {
            match sums.hits() {
                Some(hits) => lines.push(LineCoverage { line, hits, tests: sums.tests.iter().copied().collect() }),
                None => unplaced.push(line),
            }
        }
        lines
    }

    fn list_decisions(&self, unplaced: &mut Vec<UnplacedDecision>) -> Vec<DecisionCoverage> {
        let mut decisions = Vec::new();
        for (&(LineColumn { line, column }, _), sums) in &self.decisions {
            let &DecisionSums { kind, may_be_swapped, ref arms, .. } = sums;
            match sums.list_arms() {
                Some(arms) if !self.is_unplaced(line) => {
                    decisions.push(DecisionCoverage { line, column, kind, arms, may_be_swapped });
                }
                _ => unplaced.push(UnplacedDecision { line, column, kind, arms: arms.len() }),
            }
        }
        decisions
    }

    fn list_functions(&self, unplaced: &mut Vec<UnplacedFunction>) -> Vec<FunctionCoverage> {
        let mut functions = Vec::new();
        for (key @ &(LineColumn { line, .. }, name), runs) in &self.functions {
            let is_seen_by_all = self.known_without_lines.iter().all(|known| known.contains(key));
            let name = name.to_owned();
            match runs.hits() {
                Some(hits) if is_seen_by_all && !self.is_unplaced(line) => {
                    functions.push(FunctionCoverage { name, line, hits });
                }
                _ => unplaced.push(UnplacedFunction { name, line }),
            }
        }
        functions
    }
}
