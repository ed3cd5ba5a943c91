//! Coverage as tables.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use stackmark_map::DecisionKind;
use stackmark_tools::coverage::{
    Coverage, FileCoverage, LineCoverage, Ratio, Summary, UnfiredThrow, Unplaced, UntakenBranch,
};

use crate::Layout;
use crate::precision::write_gap;
use crate::profile::source_line;
use crate::style::{FAILURE, FAINT, NAME, PATH, printable};
use crate::table::{Align, Cell, counted, grouped, plain, share};

/// The table names so many stretches of a file's uncovered lines.
const MOST_GAPS: usize = 6;

const WHY_UNOBSERVED: &str = "a get method may have run what is not observed: Acton saves no calls of those";

/// Writes for a terminal a row for each file and one for their sum, what the figures leave out, and then the first of
/// the throws that never fired and of the branches that were never taken.
pub fn write_coverage(out: &mut impl Write, coverage: &Coverage) -> io::Result<()> {
    write_coverage_as(out, coverage, Layout::default())
}

/// As [`write_coverage`], in any layout.
pub fn write_coverage_as(out: &mut impl Write, coverage: &Coverage, layout: Layout) -> io::Result<()> {
    let row = |name: Cell, summary: Summary| -> Vec<Cell> {
        let ratios = [summary.lines, summary.branches, Some(summary.functions)];
        std::iter::once(name).chain(ratios.into_iter().flat_map(cells)).collect()
    };
    let file_row =
        |file: &FileCoverage| [row((PATH, file.file.clone()), file.summary), vec![(FAINT, gaps(file))]].concat();
    let rows = coverage
        .files
        .iter()
        .map(file_row)
        .chain([row((if layout.markdown { FAINT } else { NAME }, "all files".into()), coverage.summary)]);
    let figures = ["lines", "", "branches", "", "functions", ""].map(|heading| (Align::Right, heading));
    let columns = [&[(Align::Left, "file")], figures.as_slice(), &[(Align::Left, "lines not run")]].concat();
    layout.table(out, &columns, rows.collect())?;

    for file in &coverage.files {
        let name = || (PATH, file.file.clone());
        match file.summary {
            Summary { lines: None, .. } => {
                layout.sentence(out, &[plain("no lines or branches in the map of "), name()])?
            }
            Summary { branches: None, .. } => layout.sentence(out, &[plain("no branches in the map of "), name()])?,
            _ => {}
        }
        if let Some(unplaced) = describe_unplaced(file) {
            layout.sentence(out, &[plain("unplaced in "), name(), plain(", and in no figure: "), (PATH, unplaced)])?;
        }
        if let Some(unseen) = describe_unobserved(file) {
            layout
                .sentence(out, &[plain("not observed in "), name(), plain(", and in no figure: "), (PATH, unseen)])?;
        }
    }
    if coverage.files.iter().any(|file| !file.unobserved.is_empty()) {
        layout.sentence(out, &[plain(WHY_UNOBSERVED)])?;
    }
    write_gap(out, coverage.completeness, layout)?;

    let columns =
        [(Align::Left, "throw that never fired"), (Align::Left, "error"), (Align::Right, "held"), (Align::Left, "")];
    layout.next_table(out, &columns, first_rows(&coverage.unfired_throws, layout.top, throw_row))?;
    let columns =
        [(Align::Left, "branch never taken"), (Align::Left, "arms"), (Align::Right, "others"), (Align::Left, "")];
    layout.next_table(out, &columns, first_rows(&coverage.untaken_branches, layout.top, branch_row))
}

/// The rows of the first `top` items, and one that counts the others. Nothing if `top` is 0.
fn first_rows<T>(items: &[T], top: usize, row: fn(&T) -> Vec<Cell>) -> Vec<Vec<Cell>> {
    let mut rows: Vec<_> = items.iter().take(top).map(row).collect();
    if top > 0 && items.len() > top {
        rows.push(vec![(FAINT, format!("and {} more", grouped((items.len() - top) as u64)))]);
    }
    rows
}

fn throw_row(throw: &UnfiredThrow) -> Vec<Cell> {
    let error = throw.error.clone().unwrap_or_default();
    let error = match throw.exit_code.map(|code| code.to_string()) {
        Some(code) if code != error => format!("{error} ({code})"),
        _ => source_line(&error).1,
    };
    let held = plain(throw.held.map(grouped).unwrap_or_default());
    vec![(PATH, format!("{}:{}", throw.file, throw.line)), (NAME, error), held, source_line(&throw.text)]
}

fn branch_row(branch: &UntakenBranch) -> Vec<Cell> {
    let arms = format!("{}: {}", construct_name(branch.kind), branch.arms.join(", "));
    let place = (PATH, format!("{}:{}", branch.file, branch.line));
    vec![place, (NAME, source_line(&arms).1), plain(grouped(branch.others)), source_line(&branch.text)]
}

/// Writes that a line is unplaced or not observed.
pub fn write_unplaced_line(out: &mut impl Write, file: &FileCoverage, line: u32, text: &str) -> io::Result<()> {
    write_line_heading(out, file, line, text)?;
    if file.unobserved.lines.contains(&line) {
        return writeln!(out, "not observed; {WHY_UNOBSERVED}");
    }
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
            format!("{style}{} {}{style:#}", printable(&arm.name), grouped(arm.hits))
        });
        let (construct, arms) = (construct_name(decision.kind), arms.collect::<Vec<_>>().join(", "));
        writeln!(out, "{construct} at column {}: {arms}", decision.column)?;
    }
    for (unknown, why) in [(&file.unplaced, "unplaced"), (&file.unobserved, "not observed")] {
        for decision in unknown.branches.iter().filter(|decision| decision.line == line.line) {
            writeln!(out, "{} at column {}: {why}", construct_name(decision.kind), decision.column)?;
        }
    }
    write_gap(out, coverage.completeness, Layout::default())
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
    let mut gaps = stretches(file, file.lines.iter().filter(|line| line.hits == 0).map(|line| line.line).collect());
    if gaps.len() > MOST_GAPS {
        let more = gaps.drain(MOST_GAPS..).count();
        gaps.push(format!("and {more} more"));
    }
    gaps.join(", ")
}

/// The stretches whose lines with code are all among `chosen`, which are in order.
fn stretches(file: &FileCoverage, chosen: Vec<u32>) -> Vec<String> {
    let mut lines: Vec<_> = file.lines_with_code().map(|line| (line, chosen.binary_search(&line).is_ok())).collect();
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
    describe(file, &file.unplaced)
}

/// The same for what is not observed.
pub(crate) fn describe_unobserved(file: &FileCoverage) -> Option<String> {
    describe(file, &file.unobserved)
}

fn describe(file: &FileCoverage, Unplaced { lines, branches, functions }: &Unplaced) -> Option<String> {
    let plural = |count: usize| if count == 1 { "" } else { "s" };
    let mut parts = Vec::new();
    if !lines.is_empty() {
        parts.push(format!("line{} {}", plural(lines.len()), stretches(file, lines.clone()).join(", ")));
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
