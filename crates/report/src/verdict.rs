//! What `verify` found.

use std::io::{self, Write};

use stackmark_tools::verify::{Tally, Verdict};

use crate::excerpt::write_place;
use crate::style::{FAILURE, SUCCESS, printable};

/// Writes each finding, the counts, and how often variables had a value.
pub fn write_verdict(out: &mut impl Write, verdict: &Verdict) -> io::Result<()> {
    for problem in &verdict.findings {
        let times = if problem.times > 1 { format!(" ({} times)", problem.times) } else { String::new() };
        writeln!(out, "{FAILURE}wrong:{FAILURE:#} {}{times}", printable(&problem.message))?;
        if let Some(place) = &problem.place {
            write!(out, "    in ")?;
            write_place(out, place)?;
        }
    }
    let style = if verdict.wrong == 0 { SUCCESS } else { FAILURE };
    writeln!(out, "{} checks, {style}{} wrong{style:#}", verdict.checked, verdict.wrong)?;

    let Tally { live, last_seen, not_loaded, optimized_out } = verdict.variables;
    writeln!(
        out,
        "{:.1}% of variables have a value at statements: {live} live, {last_seen} last-seen, {optimized_out} optimized-out \
         ({not_loaded} not loaded yet)",
        verdict.variables.availability() * 100.0
    )?;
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
