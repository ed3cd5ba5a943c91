//! What a report must say of the maps and the run that it rests on.

use std::collections::HashSet;
use std::io::{self, Write};

use stackmark_map::{Precision, SourceMap};
use stackmark_tools::Completeness;

use crate::printable;
use crate::style::FAILURE;

/// Writes what the figures leave out of their run, if anything.
pub(crate) fn write_gap(out: &mut impl Write, completeness: Completeness) -> io::Result<()> {
    match completeness.gap() {
        Some(gap) => writeln!(out, "{FAILURE}only a part of the run is counted:{FAILURE:#} {gap}"),
        None => Ok(()),
    }
}

/// Lines that state each precision that is coarser than expressions, and then what the maps lack. Empty if all is exact.
pub fn caveats<'m>(maps: impl IntoIterator<Item = &'m SourceMap>) -> Vec<String> {
    let maps: Vec<_> = maps.into_iter().filter(|map| !map.functions.is_empty()).collect();
    let notes = maps.iter().flat_map(|map| &map.notes).map(|note| format!("note: {note}"));
    distinct(precisions(maps.iter().copied()).into_iter().chain(notes))
}

/// A line for each precision that is coarser than expressions, and each compiler that gave it.
pub(crate) fn precisions<'m>(maps: impl IntoIterator<Item = &'m SourceMap>) -> Vec<String> {
    distinct(maps.into_iter().filter(|map| !map.functions.is_empty()).filter_map(|map| {
        let meaning = match map.precision {
            Precision::Expression => return None,
            Precision::Line => "a whole statement",
            Precision::Function => "only its function",
        };
        let compiler = format!("{} {}", map.producer.compiler, map.producer.compiler_version);
        Some(format!("precision: {} ({}), so a place is {meaning}", map.precision.name(), compiler.trim()))
    }))
}

fn distinct(lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = HashSet::new();
    lines.map(|line| printable(&line)).filter(|line| seen.insert(line.clone())).collect()
}
