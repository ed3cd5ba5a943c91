//! A profile as tables.

use std::io::{self, Write};

use anstyle::Style;
use stackmark_tools::profile::{FrameKind, LineCost, MessageCost, Profile};

use crate::Layout;
use crate::amount::all_digits;
use crate::precision::write_gap;
use crate::stacks::frame_name;
use crate::style::{FAINT, NAME, PATH, printable};
use crate::table::Align::{Left, Right};
use crate::table::{Cell, counted, grouped, plain, share, write_table};

/// A line's text is cut after so many characters.
const LONGEST_TEXT: usize = 64;

/// Writes the dearest messages, arms, functions and lines, and the overhead. Each table but that of the arms has a row
/// for the rest, and so adds up.
pub fn write_profile(out: &mut impl Write, profile: &Profile, layout: Layout) -> io::Result<()> {
    write_total(out, profile, layout)?;
    write_messages(out, profile, layout)?;
    write_arms(out, profile, layout)?;
    let top = layout.top;

    let functions = profile.functions.iter().take(top).map(|it| {
        let (total, calls) = (plain(grouped(it.total)), plain(it.calls.map(grouped).unwrap_or_default()));
        let name = (if it.library { Style::new() } else { NAME }, it.name.clone());
        [figures(profile, it.own), vec![total, calls, name, place(it.file.as_deref(), it.line)]].concat()
    });
    let others = rest(profile, profile.functions.iter().skip(top).map(|it| it.own).collect(), 2, "function");
    let columns = [(Right, "self"), (Right, ""), (Right, "total"), (Right, "calls"), (Left, "function"), (Left, "")];
    layout.next_table(out, &columns, functions.chain(others).collect())?;

    let line_row =
        |it: &LineCost| [figures(profile, it.cost), vec![plain(grouped(it.total))], describe_line(it)].concat();
    let others = rest(profile, profile.lines.iter().skip(top).map(|it| it.cost).collect(), 1, "line");
    let columns = [(Right, "self"), (Right, ""), (Right, "total"), (Left, "line"), (Left, "")];
    layout.next_table(out, &columns, profile.lines.iter().take(top).map(line_row).chain(others).collect())?;

    let rows = profile.overhead.iter().map(|it| [figures(profile, it.cost), vec![plain(&it.name)]].concat());
    layout.next_table(out, &[(Right, "self"), (Right, ""), (Left, "overhead")], rows.collect())
}

fn write_messages(out: &mut impl Write, profile: &Profile, layout: Layout) -> io::Result<()> {
    let row = |it: &MessageCost| {
        let mut row = figures(profile, it.total);
        let failed = if it.failed == 0 { String::new() } else { grouped(it.failed as u64) };
        row.extend([grouped(it.count as u64), failed, grouped(it.min), grouped(it.mean), grouped(it.max)].map(plain));
        let fees = it
            .fees
            .zip(profile.currency)
            .map(|(fees, currency)| format!("{} {}", all_digits(fees.mean, currency), currency.symbol));
        row.extend([plain(fees.unwrap_or_default()), (NAME, format!("{}: {}", it.contract, it.message))]);
        row
    };
    let others = rest(profile, profile.messages.iter().skip(layout.top).map(|it| it.total).collect(), 6, "message");
    let fees = if profile.currency.is_some() { "mean fees" } else { "" };
    let mut columns = ["total", "", "count", "failed", "min", "mean", "max", fees].map(|it| (Right, it)).to_vec();
    columns.push((Left, "message"));
    layout.next_table(out, &columns, profile.messages.iter().take(layout.top).map(row).chain(others).collect())
}

fn write_arms(out: &mut impl Write, profile: &Profile, layout: Layout) -> io::Result<()> {
    let mut rows = Vec::new();
    for arm in profile.arms.iter().take(layout.top) {
        let (count, mean) = (plain(grouped(arm.count)), plain(grouped(arm.mean)));
        let (pattern, place) = ((NAME, source_line(&arm.pattern).1), place(Some(&arm.file), Some(arm.line)));
        rows.push([figures(profile, arm.total), vec![count, mean, pattern, place]].concat());
    }
    // One arm may be within another, so the rest has no sum.
    if profile.arms.len() > layout.top {
        rows.push([vec![plain(""); 4], vec![(FAINT, counted(profile.arms.len() - layout.top, "other arm"))]].concat());
    }
    let columns = [(Right, "total"), (Right, ""), (Right, "count"), (Right, "mean"), (Left, "match arm"), (Left, "")];
    layout.next_table(out, &columns, rows)
}

/// A cost, and its share of the run's.
fn figures(profile: &Profile, cost: u64) -> Vec<Cell> {
    vec![plain(grouped(cost)), (FAINT, share(cost, profile.total))]
}

/// The row for what a table has no room for, with so many blank cells between its figures and its name.
fn rest(profile: &Profile, costs: Vec<u64>, blanks: usize, noun: &str) -> Option<Vec<Cell>> {
    let name = (FAINT, counted(costs.len(), &format!("other {noun}")));
    (!costs.is_empty()).then(|| [figures(profile, costs.iter().sum()), vec![plain(""); blanks], vec![name]].concat())
}

/// Writes the tree of call paths.
pub fn write_call_paths(out: &mut impl Write, profile: &Profile) -> io::Result<()> {
    write_total(out, profile, Layout::default())?;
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

fn write_total(out: &mut impl Write, profile: &Profile, layout: Layout) -> io::Result<()> {
    let (steps, executions) = (counted(profile.steps as usize, "step"), counted(profile.executions, "execution"));
    let total = (NAME, format!("{} {}", grouped(profile.total), printable(&profile.unit)));
    layout.sentence(out, &[total, plain(format!(" in {steps} of {executions}"))])?;
    write_gap(out, profile.completeness, layout)
}

pub(crate) fn place(file: Option<&str>, line: Option<u32>) -> Cell {
    (PATH, file.zip(line).map(|(file, line)| format!("{file}:{line}")).unwrap_or_default())
}

pub(crate) fn describe_line(it: &LineCost) -> Vec<Cell> {
    match it.line {
        Some(_) => vec![place(Some(&it.file), it.line), source_line(&it.text)],
        None => vec![(PATH, it.file.clone()), plain(format!("all of {}, whose map has no lines", it.function))],
    }
}

/// A piece of source, cut if it is long.
pub(crate) fn source_line(line: &str) -> Cell {
    plain(line.char_indices().nth(LONGEST_TEXT).map_or(line.to_owned(), |(end, _)| format!("{}…", &line[..end])))
}
