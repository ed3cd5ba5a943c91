//! Coverage as an LCOV tracefile.

use std::collections::HashSet;
use std::io::{self, Write};

use stackmark_tools::coverage::FileCoverage;

use crate::coverage::{describe_unobserved, describe_unplaced};
use crate::printable;

/// Writes a record for each file. The format has no escapes, so a line break in a name is replaced.
pub fn write_lcov<'c>(out: &mut impl Write, files: impl IntoIterator<Item = &'c FileCoverage>) -> io::Result<()> {
    files.into_iter().try_for_each(|file| write_record(out, file))
}

/// What the format has no way to say of a file.
pub fn lcov_caveat(file: &FileCoverage) -> Option<String> {
    let caveat = match file.summary.lines {
        None => format!("LCOV has only the functions of {}, whose map has no lines", file.file),
        Some(_) => {
            let kinds = [("unplaced", describe_unplaced(file)), ("not observed", describe_unobserved(file))];
            let left_out =
                kinds.into_iter().filter_map(|(kind, what)| Some(format!("{kind} in {}: {}", file.file, what?)));
            format!("LCOV leaves out what is {}", left_out.reduce(|first, second| format!("{first}; and {second}"))?)
        }
    };
    Some(printable(&caveat))
}

fn write_record(out: &mut impl Write, file: &FileCoverage) -> io::Result<()> {
    writeln!(out, "TN:\nSF:{}", on_one_line(&file.file))?;

    // A name ends at a comma, and is all that tells a file's functions apart.
    let mut taken = HashSet::new();
    let names = file.functions.iter().enumerate().map(|(index, function)| {
        let name = on_one_line(&function.name).replace(',', ";");
        if taken.insert(name.clone()) { name } else { format!("{name} #{index}") }
    });
    let functions: Vec<_> = file.functions.iter().zip(names).collect();
    functions.iter().try_for_each(|(function, name)| writeln!(out, "FN:{},{name}", function.line))?;
    functions.iter().try_for_each(|(function, name)| writeln!(out, "FNDA:{},{name}", function.hits))?;
    writeln!(out, "FNF:{}\nFNH:{}", file.summary.functions.total, file.summary.functions.covered)?;

    for on_line in file.branches.chunk_by(|a, b| a.line == b.line) {
        for (block, decision) in on_line.iter().enumerate() {
            let reached = decision.arms.iter().any(|arm| arm.hits > 0);
            for (branch, arm) in decision.arms.iter().enumerate() {
                let taken = if reached { arm.hits.to_string() } else { "-".to_owned() };
                writeln!(out, "BRDA:{},{block},{branch},{taken}", decision.line)?;
            }
        }
    }
    if let Some(branches) = file.summary.branches {
        writeln!(out, "BRF:{}\nBRH:{}", branches.total, branches.covered)?;
    }

    file.lines.iter().try_for_each(|line| writeln!(out, "DA:{},{}", line.line, line.hits))?;
    if let Some(lines) = file.summary.lines {
        writeln!(out, "LF:{}\nLH:{}", lines.total, lines.covered)?;
    }
    writeln!(out, "end_of_record")
}

fn on_one_line(name: &str) -> String {
    name.replace(['\r', '\n'], "\u{fffd}")
}
