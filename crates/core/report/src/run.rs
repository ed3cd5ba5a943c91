//! An execution's result, or its failure with the backtrace.

use std::io::{self, Write};

use stackmark_map::SourceMap;
use stackmark_map::target::Outcome;
use stackmark_tools::{Backtrace, Label, RunDetail, RunReport, ShownValue};

use crate::excerpt::{write_excerpt, write_place};
use crate::stops::result_text;
use crate::style::{FAILURE, FAINT, NAME, SUCCESS, printable, variable, variable_as};
use crate::value::{heading, value_text};

/// Of a longer backtrace, this many frames are shown at each end.
const FRAMES_AT_EACH_END: usize = 12;
/// A value that is longer than this is shown field by field.
const LONGEST_VALUE: usize = 72;

/// Writes how an execution ended, with its backtrace if it failed. Costs are in `unit`.
///
/// A program that ran at full speed has had the terminal to itself, so only what it has not said is added.
pub fn write_run(out: &mut impl Write, map: &SourceMap, report: &RunReport, unit: &str) -> io::Result<()> {
    let outcome = &report.outcome;
    match &report.detail {
        RunDetail::Stepped { cost } => {
            write_ending(out, (outcome, report.returned.as_ref()), &remark(report), *cost, unit)?
        }
        RunDetail::FullSpeed { has_reported_failure: false, .. } if !outcome.is_success => {
            writeln!(out, "exit code {}{}", outcome.exit_code, meaning(outcome))?;
        }
        RunDetail::FullSpeed { .. } => {}
    }
    write_backtrace(out, map, &report.backtrace)?;
    if let RunDetail::FullSpeed { causes, .. } = &report.detail {
        for cause in causes.iter().filter(|cause| !cause.frames.is_empty()) {
            writeln!(out, "\nThe inner exception:")?;
            write_backtrace(out, map, cause)?;
        }
    }
    Ok(())
}

/// Writes each frame of a backtrace with its line and its variables.
pub fn write_backtrace(out: &mut impl Write, map: &SourceMap, backtrace: &Backtrace) -> io::Result<()> {
    if let Some(condition) = &backtrace.failed_condition {
        writeln!(out, "assertion failed: {NAME}{}{NAME:#}", printable(condition))?;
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
pub fn write_outcome(
    out: &mut impl Write,
    outcome: &Outcome,
    returned: Option<&ShownValue>,
    cost: u64,
    unit: &str,
) -> io::Result<()> {
    write_ending(out, (outcome, returned), &meaning(outcome), cost, unit)
}

fn write_ending(
    out: &mut impl Write,
    (outcome, returned): (&Outcome, Option<&ShownValue>),
    remark: &str,
    cost: u64,
    unit: &str,
) -> io::Result<()> {
    outcome.stdout.lines().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
    let style = if outcome.failure.is_some() { FAILURE } else { SUCCESS };
    if outcome.failure.is_none() && !outcome.results.is_empty() {
        writeln!(out, "result: {NAME}{}{NAME:#}", printable(&result_text(outcome, returned)))?;
    }
    writeln!(out, "{style}exit code {}{style:#}{remark} after {cost} {unit}", outcome.exit_code)
}

/// What follows a failure's exit code: its name in the source, or else its [`meaning`].
pub(crate) fn remark(report: &RunReport) -> String {
    match &report.exit_name {
        Some(name) => format!(" ({})", printable(name)),
        None => meaning(&report.outcome),
    }
}

/// What a failure's exit code means, in parentheses after a space, if that is known.
fn meaning(outcome: &Outcome) -> String {
    let meaning = outcome.failure.as_ref().and_then(|failure| failure.meaning.as_ref());
    meaning
        .map(|meaning| format!(" ({})", printable(&meaning.split_whitespace().collect::<Vec<_>>().join(" "))))
        .unwrap_or_default()
}

pub(crate) fn write_variable(out: &mut impl Write, shown: &ShownValue, indent: usize) -> io::Result<()> {
    let has_names = shown.fields.first().is_some_and(|first| first.label != Label::Name("0".into()));
    // A wrapper lists the fields of what it holds.
    let titled = match shown.value.children.as_slice() {
        [(Label::Content, content)] => content,
        _ => &shown.value,
    };
    let heading = match heading(titled) {
        Some(heading) if has_names && value_text(&shown.value).len() > LONGEST_VALUE => heading,
        _ => return writeln!(out, "{:indent$}{}", "", variable(shown)),
    };
    writeln!(out, "{:indent$}{} {{", "", variable_as(shown, Some(heading)))?;
    shown.fields.iter().try_for_each(|field| write_variable(out, field, indent + 2))?;
    writeln!(out, "{:indent$}}}", "")
}
