//! An execution's result, or its failure with the backtrace.

use std::io::{self, Write};

use stackmark_map::SourceMap;
use stackmark_map::target::Outcome;
use stackmark_tools::{Backtrace, RunReport, ShownValue};

use crate::excerpt::{write_excerpt, write_place};
use crate::style::{FAILURE, FAINT, NAME, SUCCESS, printable, variable};

/// Of a longer backtrace, this many frames are shown at each end.
const FRAMES_AT_EACH_END: usize = 12;
/// A value that is longer than this is shown field by field.
const LONGEST_VALUE: usize = 72;

/// Writes what an execution printed and how it ended, with its backtrace if it failed.
pub fn write_run(out: &mut impl Write, map: &SourceMap, report: &RunReport) -> io::Result<()> {
    write_outcome(out, map, &report.outcome, report.cost)?;
    write_backtrace(out, map, &report.backtrace)
}

/// Writes each frame of a backtrace with its line and its variables.
pub fn write_backtrace(out: &mut impl Write, map: &SourceMap, backtrace: &Backtrace) -> io::Result<()> {
    if let Some(condition) = backtrace.failed_condition.and_then(|span| map.expression_text(span)) {
        writeln!(out, "assertion failed: {NAME}{}{NAME:#}", printable(&condition))?;
    }

    let hidden = FRAMES_AT_EACH_END..backtrace.frames.len().saturating_sub(FRAMES_AT_EACH_END);
    for (index, frame) in backtrace.frames.iter().enumerate() {
        if hidden.len() > 1 && hidden.contains(&index) {
            if index == hidden.start {
                writeln!(out, "\n{FAINT}… {} more calls (--json lists them all){FAINT:#}", hidden.len())?;
            }
            continue;
        }
        if frame.rethrows {
            write!(out, "\n{FAINT}thrown again:{FAINT:#}")?;
        }
        write!(out, "\n#{index} ")?;
        write_place(out, &frame.place)?;
        frame.place.span.map_or(Ok(()), |span| write_excerpt(out, map, span))?;
        frame.variables.iter().try_for_each(|shown| write_variable(out, shown, 10))?;
    }
    Ok(())
}

/// Writes what an execution printed, its results, its exit code with any standard meaning, and its cost.
pub fn write_outcome(out: &mut impl Write, map: &SourceMap, outcome: &Outcome, cost: u64) -> io::Result<()> {
    outcome.stdout.lines().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
    let style = if outcome.failure.is_some() { FAILURE } else { SUCCESS };
    if outcome.failure.is_none() && !outcome.results.is_empty() {
        writeln!(out, "result: {NAME}{}{NAME:#}", printable(&outcome.results.join(", ")))?;
    }
    write!(out, "{style}exit code {}{style:#}", outcome.exit_code)?;
    if let Some(meaning) = outcome.failure.as_ref().and_then(|failure| failure.meaning.as_ref()) {
        write!(out, " ({})", printable(meaning))?;
    }
    writeln!(out, " after {cost} {}", map.target.cost_unit())
}

fn write_variable(out: &mut impl Write, shown: &ShownValue, indent: usize) -> io::Result<()> {
    let is_record = shown.fields.first().is_some_and(|first| first.name != "0");
    let Some(value) = shown.value.as_ref().filter(|value| is_record && value.len() > LONGEST_VALUE) else {
        return writeln!(out, "{:indent$}{}", "", variable(shown));
    };
    let heading = value.split(" {").next().map(str::to_owned);
    writeln!(
        out,
        "{:indent$}{} {{",
        "",
        variable(&ShownValue { value: heading, fields: Vec::new(), ..shown.clone() })
    )?;
    shown.fields.iter().try_for_each(|field| write_variable(out, field, indent + 2))?;
    writeln!(out, "{:indent$}}}", "")
}
