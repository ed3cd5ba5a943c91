//! Values as the text that a user reads.

use std::ops::Range;

use stackmark_map::target::{Value, Values};
use stackmark_report::{known_text, label_text};
use stackmark_tools::{Label, Outline};

/// Absent if the value is not known.
pub fn text(machine: &dyn Values, value: &Value) -> Option<String> {
    known_text(&Outline::of(machine, value))
}

/// Some children of a value, with their names.
pub fn children(machine: &dyn Values, value: &Value, places: Range<usize>) -> Vec<(String, Value)> {
    let children = machine.children(&value.children.as_ref().unwrap().node, places);
    children.into_iter().map(|(key, child)| (label_text(&Label::of(machine, key)), child)).collect()
}

/// The name and the text of each of them.
pub fn page(machine: &dyn Values, value: &Value, places: Range<usize>) -> Vec<(String, String)> {
    children(machine, value, places).into_iter().map(|(name, child)| (name, text(machine, &child).unwrap())).collect()
}
