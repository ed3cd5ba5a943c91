//! Coverage in the terminal.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use stackmark_map::DecisionKind;
use stackmark_tools::coverage::{ArmCoverage, Coverage, DecisionCoverage, FileCoverage, LineCoverage, Ratio, Summary};

use crate::style::{FAILURE, FAINT, NAME, PATH, printable};
use crate::table::{Align, Cell, counted, grouped, share, write_table};

/// The table names so many stretches of a file's uncovered lines.
const MOST_GAPS: usize = 6;

/// Writes a row for each file and one for their sum.
pub fn write_coverage(out: &mut impl Write, coverage: &Coverage) -> io::Result<()> {
    let row = |name: Cell, summary: Summary| -> Vec<Cell> {
        std::iter::once(name)
            .chain([summary.lines, summary.branches, summary.functions].into_iter().flat_map(cells))
            .collect()
    };
    let file_row =
        |file: &FileCoverage| [row((PATH, file.file.clone()), file.summary), vec![(FAINT, gaps(file))]].concat();
    let rows = coverage.files.iter().map(file_row).chain([row((NAME, "all files".into()), coverage.summary)]);
    let figures = ["lines", "", "branches", "", "functions", ""].map(|heading| (Align::Right, heading));
    let columns = [&[(Align::Left, "file")], figures.as_slice(), &[(Align::Left, "lines not run")]].concat();
    write_table(out, &columns, rows.collect())
}

/// Writes how often a line ran, how its decisions went, and which tests reached it.
pub fn write_line_coverage(
    out: &mut impl Write,
    coverage: &Coverage,
    file: &FileCoverage,
    line: &LineCoverage,
    text: &str,
) -> io::Result<()> {
    writeln!(out, "{PATH}{}:{}{PATH:#}  {}", printable(&file.file), line.line, printable(text.trim()))?;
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
    Ok(())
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
        _ if decision.may_be_swapped => ["one way", "the other way"],
        DecisionKind::Conditional | DecisionKind::Ternary => ["true", "false"],
        DecisionKind::Loop => ["body", "exit"],
        DecisionKind::Assert => ["holds", "throws"],
        DecisionKind::ShortCircuit => ["right side", "skipped"],
    };
    names[usize::from(arm.arm > 0)].to_owned()
}

fn cells(ratio: Ratio) -> [Cell; 2] {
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
    let stretches = file.lines.chunk_by(|a, b| (a.hits == 0) == (b.hits == 0)).filter(|lines| lines[0].hits == 0);
    let mut gaps: Vec<_> = stretches
        .map(|lines| match lines {
            [first, .., last] => format!("{}-{}", first.line, last.line),
            _ => lines[0].line.to_string(),
        })
        .collect();
    if gaps.len() > MOST_GAPS {
        let more = gaps.drain(MOST_GAPS..).count();
        gaps.push(format!("and {more} more"));
    }
    gaps.join(", ")
}
