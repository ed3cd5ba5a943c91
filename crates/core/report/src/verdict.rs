//! What `verify` found.

use std::io::{self, Write};

use stackmark_tools::verify::{Tally, Verdict};

use crate::excerpt::write_place;
use crate::style::{FAILURE, FAINT, SUCCESS, printable};

/// So many of the functions that lose most values are named.
const MOST_FUNCTIONS: usize = 10;

/// Writes each finding, the counts, and how often variables had a value.
pub fn write_verdict(out: &mut impl Write, verdict: &Verdict) -> io::Result<()> {
    let withheld = verdict.withheld_values.iter().map(|problem| (FAINT, "withheld", problem));
    for (style, label, problem) in withheld.chain(verdict.findings.iter().map(|problem| (FAILURE, "wrong", problem))) {
        let times = if problem.times > 1 { format!(" ({} times)", problem.times) } else { String::new() };
        writeln!(out, "{style}{label}:{style:#} {}{times}", printable(&problem.message))?;
        if let Some(place) = &problem.place {
            write!(out, "    in ")?;
            write_place(out, place)?;
        }
    }
    let style = if verdict.wrong == 0 { SUCCESS } else { FAILURE };
    writeln!(out, "{} checks, {style}{} wrong{style:#}", verdict.checked, verdict.wrong)?;

    let Tally { live, last_seen, not_loaded, optimized_out } = verdict.variables;
    if !verdict.variables.is_measured() {
        writeln!(out, "no variable was looked at")?;
    } else {
        writeln!(
            out,
            "{:.1}% of variables have a value at statements: {live} live, {last_seen} last-seen, {optimized_out} optimized-out \
         ({not_loaded} not loaded yet)",
            verdict.variables.availability() * 100.0
        )?;
    }
    let mut functions: Vec<_> = verdict.functions.iter().filter(|(_, tally)| tally.optimized_out > 0).collect();
    functions.sort_by(|a, b| a.1.availability().total_cmp(&b.1.availability()));
    for (name, tally) in functions.iter().take(MOST_FUNCTIONS) {
        writeln!(out, "{:>7.1}% in {}", tally.availability() * 100.0, printable(name))?;
    }
    if verdict.compared > 0 {
        writeln!(out, "{} values were compared with those of the plain build", verdict.compared)?;
        let Tally { live, last_seen, optimized_out, .. } = verdict.needed;
        writeln!(out, "of those still to be read: {live} live, {last_seen} last-seen, {optimized_out} optimized-out")?;
    }
    if verdict.withheld > 0 {
        writeln!(
            out,
            "{} values were null or an unnamed number, against their type, and are not shown",
            verdict.withheld
        )?;
    }
    if verdict.skipped > 0 {
        writeln!(
            out,
            "{} executions were not checked: their arguments do not fit the parameters' types",
            verdict.skipped
        )?;
    }
    Ok(())
}
