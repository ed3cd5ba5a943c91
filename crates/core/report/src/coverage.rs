//! Coverage in the terminal.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use stackmark_map::DecisionKind;
use stackmark_tools::coverage::{
    ArmCoverage, Coverage, DecisionCoverage, FileCoverage, LineCoverage, Ratio, Summary, Unplaced,
};

use crate::precision::write_gap;
use crate::style::{FAILURE, FAINT, NAME, PATH, printable};
use crate::table::{Align, Cell, counted, grouped, share, write_table};

/// The table names so many stretches of a file's uncovered lines.
const MOST_GAPS: usize = 6;

/// Writes a row for each file and one for their sum, and then what the figures leave out.
pub fn write_coverage(out: &mut impl Write, coverage: &Coverage) -> io::Result<()> {
    let row = |name: Cell, summary: Summary| -> Vec<Cell> {
        let ratios = [summary.lines, summary.branches, Some(summary.functions)];
        std::iter::once(name).chain(ratios.into_iter().flat_map(cells)).collect()
    };
    let file_row =
        |file: &FileCoverage| [row((PATH, file.file.clone()), file.summary), vec![(FAINT, gaps(file))]].concat();
    let rows = coverage.files.iter().map(file_row).chain([row((NAME, "all files".into()), coverage.summary)]);
    let figures = ["lines", "", "branches", "", "functions", ""].map(|heading| (Align::Right, heading));
    let columns = [&[(Align::Left, "file")], figures.as_slice(), &[(Align::Left, "lines not run")]].concat();
    write_table(out, &columns, rows.collect())?;

    for file in &coverage.files {
        let name = printable(&file.file);
        match file.summary {
            Summary { lines: None, .. } => writeln!(out, "no lines or branches in the map of {PATH}{name}{PATH:#}")?,
            Summary { branches: None, .. } => writeln!(out, "no branches in the map of {PATH}{name}{PATH:#}")?,
            _ => {}
        }
        if let Some(unplaced) = describe_unplaced(file) {
            writeln!(out, "unplaced in {PATH}{name}{PATH:#}, and in no figure: {}", printable(&unplaced))?;
        }
    }
    write_gap(out, coverage.completeness)
}

/// Writes that a line is unplaced.
pub fn write_unplaced_line(out: &mut impl Write, file: &FileCoverage, line: u32, text: &str) -> io::Result<()> {
    write_line_heading(out, file, line, text)?;
    writeln!(out, "unplaced: how often it ran is not known")
}

/// Writes how often a line ran, how its decisions went, and which tests reached it.
pub fn write_line_coverage(
    out: &mut impl Write,
    coverage: &Coverage,
    file: &FileCoverage,
    line: &LineCoverage,
    text: &str,
) -> io::Result<()> {
    write_line_heading(out, file, line.line, text)?;
    match (line.hits, line.tests.len()) {
        (0, _) => writeln!(out, "{FAILURE}never ran{FAILURE:#}")?,
        (hits, 0) => writeln!(out, "ran {}", times(hits))?,
        (hits, tests) => writeln!(out, "ran {}, in {}:", times(hits), counted(tests, "test"))?,
    }
    line.tests.iter().try_for_each(|test| writeln!(out, "  {}", printable(&coverage.tests[test.0])))?;
    for decision in file.branches.iter().filter(|decision| decision.line == line.line) {
        let arms = decision.arms.iter().map(|arm| {
            let style = if arm.hits == 0 { FAILURE } else { Style::new() };
            format!("{style}{} {}{style:#}", arm_name(decision, arm), grouped(arm.hits))
        });
        let (construct, arms) = (construct_name(decision.kind), arms.collect::<Vec<_>>().join(", "));
        writeln!(out, "{construct} at column {}: {arms}", decision.column)?;
    }
    for decision in file.unplaced.branches.iter().filter(|decision| decision.line == line.line) {
        writeln!(out, "{} at column {}: unplaced", construct_name(decision.kind), decision.column)?;
    }
    write_gap(out, coverage.completeness)
}

fn write_line_heading(out: &mut impl Write, file: &FileCoverage, line: u32, text: &str) -> io::Result<()> {
    writeln!(out, "{PATH}{}:{line}{PATH:#}  {}", printable(&file.file), printable(text.trim()))
}

fn times(hits: u64) -> String {
    if hits == 1 { "once".to_owned() } else { format!("{} times", grouped(hits)) }
}

pub(crate) fn construct_name(kind: DecisionKind) -> &'static str {
    match kind {
        DecisionKind::Conditional => "if",
        DecisionKind::Loop => "loop",
        DecisionKind::Assert => "assert",
        DecisionKind::Match => "match",
        DecisionKind::Ternary => "ternary",
        DecisionKind::ShortCircuit => "short circuit",
    }
}

pub(crate) fn arm_name(decision: &DecisionCoverage, arm: &ArmCoverage) -> String {
    let names = match decision.kind {
        DecisionKind::Match => return format!("arm {} (line {})", arm.arm + 1, arm.line),
        _ if decision.arms.len() > 2 => return format!("way {}", arm.arm + 1),
        _ if decision.may_be_swapped => ["one way", "the other way"],
        DecisionKind::Conditional | DecisionKind::Ternary => ["true", "false"],
        DecisionKind::Loop => ["body", "exit"],
        DecisionKind::Assert => ["holds", "throws"],
        DecisionKind::ShortCircuit => ["right side", "skipped"],
    };
    names[usize::from(arm.arm > 0)].to_owned()
}

fn cells(ratio: Option<Ratio>) -> [Cell; 2] {
    let ratio = ratio.unwrap_or_default();
    let style = match ratio.percent() {
        None => FAINT,
        Some(90.0..) => AnsiColor::Green.on_default(),
        Some(70.0..) => AnsiColor::Yellow.on_default(),
        Some(_) => AnsiColor::Red.on_default(),
    };
    let fraction = if ratio.total == 0 { String::new() } else { format!("{}/{}", ratio.covered, ratio.total) };
    [(style, share(ratio.covered as u64, ratio.total as u64)), (FAINT, fraction)]
}

/// `12, 30-34`: each stretch in which no line ran.
fn gaps(file: &FileCoverage) -> String {
    let mut gaps = stretches(file, Some(0));
    if gaps.len() > MOST_GAPS {
        let more = gaps.drain(MOST_GAPS..).count();
        gaps.push(format!("and {more} more"));
    }
    gaps.join(", ")
}

/// The stretches whose lines with code all have these hits, or with none are all unplaced.
fn stretches(file: &FileCoverage, hits: Option<u64>) -> Vec<String> {
    let placed = file.lines.iter().map(|line| (line.line, hits == Some(line.hits)));
    let unplaced = file.unplaced.lines.iter().map(|&line| (line, hits.is_none()));
    let mut lines: Vec<_> = placed.chain(unplaced).collect();
    lines.sort_unstable();
    let wanted = lines.chunk_by(|a, b| a.1 == b.1).filter(|lines| lines[0].1);
    let name = |lines: &[(u32, bool)]| match lines {
        [first, .., last] => format!("{}-{}", first.0, last.0),
        _ => lines[0].0.to_string(),
    };
    wanted.map(name).collect()
}

/// `lines 3-5, 9; 2 arms on line 4; function f`. Absent if nothing in the file is unplaced.
pub(crate) fn describe_unplaced(file: &FileCoverage) -> Option<String> {
    let Unplaced { lines, branches, functions } = &file.unplaced;
    let plural = |count: usize| if count == 1 { "" } else { "s" };
    let mut parts = Vec::new();
    if !lines.is_empty() {
        parts.push(format!("line{} {}", plural(lines.len()), stretches(file, None).join(", ")));
    }
    if !branches.is_empty() {
        let mut lines: Vec<_> = branches.iter().map(|decision| decision.line.to_string()).collect();
        lines.dedup();
        let arms = counted(branches.iter().map(|decision| decision.arms).sum(), "arm");
        parts.push(format!("{arms} on line{} {}", plural(lines.len()), lines.join(", ")));
    }
    if !functions.is_empty() {
        let names: Vec<_> = functions.iter().map(|function| function.name.as_str()).collect();
        parts.push(format!("function{} {}", plural(names.len()), names.join(", ")));
    }
    (!parts.is_empty()).then(|| parts.join("; "))
}
