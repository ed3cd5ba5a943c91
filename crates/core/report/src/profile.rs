//! A profile, and its changes since a baseline, in the terminal.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use stackmark_tools::profile::{Change, Comparison, FrameKind, LineCost, Profile};

use crate::precision::write_gap;
use crate::stacks::frame_name;
use crate::style::{FAINT, NAME, PATH, printable};
use crate::table::Align::{Left, Right};
use crate::table::{Cell, counted, grouped, plain, share, write_table};

/// A line's text is cut after so many characters.
const LONGEST_TEXT: usize = 64;

/// Writes the `top` dearest functions and lines, a row for the rest of each, and the overhead: so each adds up.
pub fn write_profile(out: &mut impl Write, profile: &Profile, top: usize) -> io::Result<()> {
    write_total(out, profile)?;
    let figures = |cost: u64| vec![plain(grouped(cost)), (FAINT, share(cost, profile.total))];
    let rest = |costs: Vec<u64>, blanks: usize, noun: &str| {
        let name = (FAINT, counted(costs.len(), &format!("other {noun}")));
        (!costs.is_empty()).then(|| [figures(costs.iter().sum()), vec![plain(""); blanks], vec![name]].concat())
    };

    let functions = profile.functions.iter().take(top).map(|it| {
        let (total, calls) = (plain(grouped(it.total)), plain(it.calls.map(grouped).unwrap_or_default()));
        let name = (if it.library { Style::new() } else { NAME }, it.name.clone());
        [figures(it.own), vec![total, calls, name, place(it.file.as_deref(), it.line)]].concat()
    });
    let others = rest(profile.functions.iter().skip(top).map(|it| it.own).collect(), 2, "function");
    writeln!(out)?;
    let columns = [(Right, "self"), (Right, ""), (Right, "total"), (Right, "calls"), (Left, "function"), (Left, "")];
    write_table(out, &columns, functions.chain(others).collect())?;

    let lines = profile
        .lines
        .iter()
        .take(top)
        .map(|it| [figures(it.cost), vec![plain(grouped(it.total))], describe_line(it)].concat());
    let others = rest(profile.lines.iter().skip(top).map(|it| it.cost).collect(), 1, "line");
    writeln!(out)?;
    let columns = [(Right, "self"), (Right, ""), (Right, "total"), (Left, "line"), (Left, "")];
    write_table(out, &columns, lines.chain(others).collect())?;

    if profile.overhead.is_empty() {
        return Ok(());
    }
    let rows = profile.overhead.iter().map(|it| [figures(it.cost), vec![plain(&it.name)]].concat());
    writeln!(out)?;
    write_table(out, &[(Right, "self"), (Right, ""), (Left, "overhead")], rows.collect())
}

/// Writes the tree of call paths.
pub fn write_call_paths(out: &mut impl Write, profile: &Profile) -> io::Result<()> {
    write_total(out, profile)?;
    let rows = profile.calls.iter().map(|call| {
        let style = match call.kind {
            FrameKind::Program => PATH,
            FrameKind::Function | FrameKind::Inlined => NAME,
            FrameKind::Library => Style::new(),
            FrameKind::Overhead => FAINT,
        };
        let name = (style, "  ".repeat(call.depth) + &frame_name(call));
        vec![plain(grouped(call.total)), (FAINT, share(call.total, profile.total)), plain(grouped(call.own)), name]
    });
    writeln!(out)?;
    write_table(out, &[(Right, "total"), (Right, ""), (Right, "self"), (Left, "call path")], rows.collect())
}

/// Writes the change in the total, and the `top` largest changes of functions, of lines and of overhead.
pub fn write_comparison(out: &mut impl Write, comparison: &Comparison, unit: &str, top: usize) -> io::Result<()> {
    let Comparison { before, after, functions, lines, overhead } = comparison;
    let (style, change) = signed(i128::from(*after) - i128::from(*before));
    write!(
        out,
        "{NAME}{} {}{NAME:#}, against {} in the baseline: ",
        grouped(*after),
        printable(unit),
        grouped(*before)
    )?;
    match (before, after) {
        _ if before == after => writeln!(out, "no change")?,
        (0, _) => writeln!(out, "{style}{change}{style:#}")?,
        _ => writeln!(out, "{style}{change} ({:+.2}%){style:#}", (*after as f64 / *before as f64 - 1.0) * 100.0)?,
    }

    write_changes(
        out,
        "function",
        functions,
        top,
        |it| it.total,
        |change| {
            let own = |side: Option<&stackmark_tools::profile::FunctionCost>| i128::from(side.map_or(0, |it| it.own));
            let (own, it) = (signed(own(change.after) - own(change.before)), change.latest());
            vec![(NAME, it.name.clone()), place(it.file.as_deref(), it.line), (FAINT, format!("self {}", own.1))]
        },
    )?;
    write_changes(out, "line", lines, top, |it| it.cost, |change| describe_line(change.latest()))?;
    write_changes(out, "overhead", overhead, top, |it| it.cost, |change| vec![plain(&change.latest().name)])
}

fn write_changes<T>(
    out: &mut impl Write,
    heading: &str,
    changes: &[Change<T>],
    top: usize,
    cost: fn(&T) -> u64,
    describe: impl Fn(&Change<T>) -> Vec<Cell>,
) -> io::Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let side = |side: Option<&T>, absent: &str| side.map_or((FAINT, absent.to_owned()), |it| plain(grouped(cost(it))));
    let row = |it: &Change<T>| {
        [vec![signed(it.change), side(it.before, "new"), side(it.after, "gone")], describe(it)].concat()
    };
    let more = changes.len().saturating_sub(top);
    let rest = (more > 0).then(|| [vec![plain(""); 3], vec![(FAINT, format!("and {more} more"))]].concat());
    writeln!(out)?;
    let columns = [(Right, "change"), (Right, "before"), (Right, "after"), (Left, heading), (Left, ""), (Left, "")];
    write_table(out, &columns, changes.iter().take(top).map(row).chain(rest).collect())
}

fn write_total(out: &mut impl Write, profile: &Profile) -> io::Result<()> {
    let (steps, executions) = (counted(profile.steps as usize, "step"), counted(profile.executions, "execution"));
    writeln!(out, "{NAME}{} {}{NAME:#} in {steps} of {executions}", grouped(profile.total), printable(&profile.unit))?;
    write_gap(out, profile.completeness)
}

fn signed(change: i128) -> Cell {
    match change {
        0 => (FAINT, "0".to_owned()),
        1.. => (AnsiColor::Red.on_default(), format!("+{}", grouped(change.unsigned_abs()))),
        _ => (AnsiColor::Green.on_default(), format!("-{}", grouped(change.unsigned_abs()))),
    }
}

fn place(file: Option<&str>, line: Option<u32>) -> Cell {
    (PATH, file.zip(line).map(|(file, line)| format!("{file}:{line}")).unwrap_or_default())
}

fn describe_line(it: &LineCost) -> Vec<Cell> {
    match it.line {
        Some(_) => vec![place(Some(&it.file), it.line), text(&it.text)],
        None => vec![(PATH, it.file.clone()), (FAINT, format!("all of {}, whose map has no lines", it.function))],
    }
}

fn text(line: &str) -> Cell {
    plain(line.char_indices().nth(LONGEST_TEXT).map_or(line.to_owned(), |(end, _)| format!("{}…", &line[..end])))
}
