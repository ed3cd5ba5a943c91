//! What a report must say of the maps and the run that it rests on.

use std::collections::HashSet;
use std::io::{self, Write};
use std::sync::Arc;

use stackmark_map::{Precision, SourceMap, Target};
use stackmark_tools::Completeness;

use crate::json::WithPrecision;
use crate::style::FAILURE;
use crate::table::plain;
use crate::{Layout, printable};

/// How precise the maps behind a report are, which the report must state.
pub struct MapQuality(Vec<Arc<SourceMap>>);

impl MapQuality {
    /// Of these maps. Those of .NET's targets always have one precision, which goes without saying.
    pub fn of<'m>(maps: impl IntoIterator<Item = &'m Arc<SourceMap>>) -> Self {
        let varies = |map: &&Arc<SourceMap>| !matches!(map.target, Target::Wasm | Target::Native);
        let has_source = |map: &&Arc<SourceMap>| !map.functions.is_empty() && !map.is_listing();
        Self(maps.into_iter().filter(varies).filter(has_source).cloned().collect())
    }

    /// Each precision that is coarser than expressions, and what the maps lack.
    pub fn caveats(&self) -> Vec<String> {
        caveats(self.0.iter().map(|map| &**map))
    }

    /// Writes the [caveats](Self::caveats).
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        self.caveats().iter().try_for_each(|line| writeln!(out, "{line}"))
    }

    /// A result in JSON, with the coarsest precision.
    pub fn with<T>(&self, result: T) -> WithPrecision<T> {
        let wrapper = self.0.iter().any(|map| map.has_wrapper());
        WithPrecision { result, precision: self.0.iter().map(|map| map.precision).max(), wrapper }
    }
}

/// Writes what the figures leave out of their run, if anything.
pub(crate) fn write_gap(out: &mut impl Write, completeness: Completeness, layout: Layout) -> io::Result<()> {
    match completeness.gap() {
        Some(gap) => {
            layout.sentence(out, &[(FAILURE, "only a part of the run is counted:".into()), plain(format!(" {gap}"))])
        }
        None => Ok(()),
    }
}

/// Lines that state each precision that is coarser than expressions, and then what the maps lack. Empty if all is exact.
pub(crate) fn caveats<'m>(maps: impl IntoIterator<Item = &'m SourceMap>) -> Vec<String> {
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
