//! What a report must say of the maps that it rests on.

use stackmark_map::{Precision, SourceMap};

use crate::printable;

/// Lines that state each precision that is coarser than expressions, and what the maps lack. Empty if all is exact.
pub fn precision_lines<'m>(maps: impl IntoIterator<Item = &'m SourceMap>) -> Vec<String> {
    let (mut lines, mut notes) = (Vec::new(), Vec::new());
    for map in maps.into_iter().filter(|map| !map.functions.is_empty()) {
        let meaning = match map.precision {
            Precision::Expression => None,
            Precision::Line => Some("a place is a whole statement"),
            Precision::Function => Some("a place is only its function"),
        };
        let (precision, compiler) =
            (map.precision.name(), format!("{} {}", map.producer.compiler, map.producer.compiler_version));
        lines.extend(meaning.map(|meaning| format!("precision: {precision} ({}), so {meaning}", compiler.trim())));
        notes.extend(map.notes.iter().map(|note| format!("note: {note}")));
    }
    let mut seen = std::collections::HashSet::new();
    lines.into_iter().chain(notes).map(|line| printable(&line)).filter(|line| seen.insert(line.clone())).collect()
}
