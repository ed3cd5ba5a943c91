//! What `verify` found.

use std::io::{self, Write};

use stackmark_tools::verify::{Evidence, Observations, Problem, SymbolCounts, TableCounts, Tally, TwinCounts, Verdict};

use crate::counted;
use crate::excerpt::write_place;
use crate::style::{FAILURE, FAINT, SUCCESS, printable};
use crate::value::{label_text, value_text};

/// So many of the functions that lose most values are named.
const MOST_FUNCTIONS: usize = 10;

/// Writes each finding, the counts, and how often variables had a value.
pub fn write_verdict(out: &mut impl Write, verdict: &Verdict) -> io::Result<()> {
    let withheld = verdict.withheld_values.iter().map(|problem| (FAINT, "withheld", problem));
    for (style, label, problem) in withheld.chain(verdict.findings.iter().map(|problem| (FAILURE, "wrong", problem))) {
        let times = if problem.times > 1 { format!(" ({} times)", problem.times) } else { String::new() };
        writeln!(out, "{style}{label}:{style:#} {}{times}", printable(&problem_text(problem)))?;
        if let Some(place) = &problem.place {
            write!(out, "    in ")?;
            write_place(out, place)?;
        }
        if let Some(binary) = &problem.binary {
            writeln!(out, "    of {}", printable(binary))?;
        }
    }
    if let Some(counts) = verdict.tables {
        write_tables(out, counts, verdict.wrong)?;
    } else {
        let style = if verdict.wrong == 0 { SUCCESS } else { FAILURE };
        writeln!(out, "{} checks, {style}{} wrong{style:#}", verdict.checked, verdict.wrong)?;
    }
    write_availability(out, verdict)?;
    if let Some(twin) = verdict.twin {
        write_twin(out, twin, verdict.executions)?;
    } else if verdict.compared > 0 {
        writeln!(out, "{} values were compared with those of the plain build", verdict.compared)?;
        let Tally { live, last_seen, optimized_out, .. } = verdict.needed;
        writeln!(out, "of those still to be read: {live} live, {last_seen} last-seen, {optimized_out} optimized-out")?;
    }
    if let Some(symbols) = &verdict.symbols {
        write_symbols(out, symbols, verdict.compared > 0 || verdict.twin.is_some())?;
    }
    if verdict.withheld > 0 {
        writeln!(
            out,
            "{} values were null or an unnamed number, against their type, and are not shown",
            verdict.withheld
        )?;
    }
    if verdict.skipped > 0 {
        let executions = counted(verdict.skipped as usize, "execution");
        writeln!(out, "{executions}: only compared with a twin, since the arguments do not fit the parameters' types")?;
    }
    if verdict.unmapped > 0 {
        writeln!(out, "not checked: {} of code without a map", counted(verdict.unmapped as usize, "execution"))?;
    }
    Ok(())
}

/// What is wrong, with the values that show it.
pub fn problem_text(problem: &Problem) -> String {
    let message = &problem.message;
    match &problem.evidence {
        None => message.clone(),
        Some(Evidence::Change { before, after }) => {
            format!("{message}, from {} to {}", value_text(before), value_text(after))
        }
        Some(Evidence::Difference { path, shown, expected }) => {
            let path = path.iter().map(label_text).collect::<Vec<_>>().join(".");
            let (state, shown, expected) = (shown.state.name(), value_text(shown), value_text(expected));
            format!("{message}: {path} is {shown} ({state}), and {expected} in the plain build")
        }
        Some(Evidence::Twin { shown, expected }) => {
            let (state, shown, expected) = (shown.state.name(), value_text(shown), value_text(expected));
            format!("{message}: it is {shown} ({state}), and {expected} in the twin")
        }
    }
}

fn write_twin(out: &mut impl Write, twin: TwinCounts, executions: u64) -> io::Result<()> {
    let listed = |Observations { calls, statements, arms, values }| {
        let counts = [(calls, "call"), (statements, "statement"), (arms, "arm"), (values, "value")];
        let texts: Vec<_> =
            counts.iter().filter(|it| it.0 > 0).map(|&(count, what)| counted(count as usize, what)).collect();
        (!texts.is_empty()).then(|| texts.join(", "))
    };
    if let Some(compared) = listed(twin.compared) {
        let (some, all) = (twin.whole + twin.without_values, counted(executions as usize, "execution"));
        writeln!(out, "compared with a twin in {some} of {all}: {compared}")?;
    }
    if let Some(rest) = listed(twin.not_compared) {
        writeln!(out, "not compared in those: {rest}")?;
    }
    let remarks = [
        (twin.without_values, "no values are compared, since no twin with variables runs alike"),
        (twin.out_of_gas, "out of gas, and compared up to there"),
        (twin.read_gas, "the twin is given the real readings of the gas meter"),
        (twin.read_code, "the twin is given the real code as its own"),
        (twin.unmatched, "not compared, since no twin ends alike"),
        (twin.without_twin, "not compared, since no twin can be built or run"),
    ];
    for (count, remark) in remarks.into_iter().filter(|it| it.0 > 0) {
        writeln!(out, "{}: {remark}", counted(count as usize, "execution"))?;
    }
    Ok(())
}

fn write_symbols(out: &mut impl Write, symbols: &SymbolCounts, has_run: bool) -> io::Result<()> {
    writeln!(out, "{} lines, names, types and locations were held against the compiler's symbols", symbols.checked)?;
    if let Some(first) = symbols.unchecked_files.first() {
        let others = symbols.unchecked_files.len() - 1;
        let others = if others > 0 { format!(" and {others} more files") } else { String::new() };
        writeln!(out, "not proven: the lines, names and types of {}{others}, for lack of a PDB", printable(first))?;
    }
    if !has_run {
        writeln!(out, "not proven: values, calls and branches, since no run was compared with a plain build")?;
    }
    Ok(())
}

fn write_tables(out: &mut impl Write, counts: TableCounts, wrong: u64) -> io::Result<()> {
    let TableCounts { methods, bounds, variable_records, gc_slots, declared, with_record } = counts;
    let records = format!("{bounds} bounds, {variable_records} variable records and {gc_slots} GC slots");
    writeln!(out, "checked {records} in {methods} methods: {wrong} wrong")?;
    if declared == 0 && variable_records > 0 {
        return writeln!(out, "no record was held against its variable's type: give --assemblies");
    }
    writeln!(out, "{with_record} of {declared} parameters and locals have a location")
}

fn write_availability(out: &mut impl Write, verdict: &Verdict) -> io::Result<()> {
    if let Some(share) = verdict.availability() {
        let Tally { live, last_seen, not_loaded, optimized_out } = verdict.variables;
        writeln!(
            out,
            "{:.1}% of variables have a value at statements: {live} live, {last_seen} last-seen, {optimized_out} optimized-out \
         ({not_loaded} not loaded yet)",
            share * 100.0
        )?;
    } else if let Some(share) = verdict.located.known_share() {
        writeln!(out, "{:.1}% of variables have a location at statements; nothing was run", share * 100.0)?;
    } else if verdict.tables.is_none() {
        writeln!(out, "no variable was looked at")?;
    }

    let losing = verdict.functions.iter().filter(|(_, tally)| tally.optimized_out > 0);
    let mut functions: Vec<_> = losing.filter_map(|(name, tally)| Some((tally.known_share()?, name))).collect();
    functions.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (share, name) in functions.iter().take(MOST_FUNCTIONS) {
        writeln!(out, "{:>7.1}% in {}", share * 100.0, printable(name))?;
    }
    Ok(())
}
