//! The other end: how it counts lines and columns, and what is yet to be said to it.

use serde::Deserialize;
use serde_json::{Value, json};
use stackmark_map::{FileId, LineColumn, SourceMap, Span};

/// What `initialize` says of the client.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Units {
    lines_start_at1: bool,
    columns_start_at1: bool,
    pub path_format: String,
}

impl Default for Units {
    fn default() -> Self {
        Self { lines_start_at1: true, columns_start_at1: true, path_format: "path".into() }
    }
}

/// A map counts characters from 1. A client counts UTF-16 code units, from 0 or 1.
impl Units {
    pub fn line_in(&self, line: u32) -> u32 {
        line.saturating_add(u32::from(!self.lines_start_at1))
    }

    pub fn line_out(&self, line: u32) -> u32 {
        line.saturating_sub(u32::from(!self.lines_start_at1))
    }

    /// A column in the middle of a character is that character's.
    pub fn column_in(&self, line_text: Option<&str>, column: u32) -> u32 {
        let mut units = column.saturating_sub(u32::from(self.columns_start_at1));
        let Some(text) = line_text else { return units.saturating_add(1) };
        let fits = |c: &char| units.checked_sub(c.len_utf16() as u32).map(|rest| units = rest).is_some();
        text.chars().take_while(fits).count() as u32 + 1
    }

    /// Adds `line`, `column`, `endLine` and `endColumn` to an object.
    pub fn locate(&self, object: &mut Value, map: &SourceMap, span: Span) {
        for (line, column, place) in [("line", "column", span.start), ("endLine", "endColumn", span.end)] {
            object[line] = self.line_out(place.line).into();
            object[column] = self.column_out(map, span.file, place).into();
        }
    }

    fn column_out(&self, map: &SourceMap, file: FileId, place: LineColumn) -> usize {
        let before = place.column.saturating_sub(1) as usize;
        let text = map.line_text(file, place.line);
        text.map_or(before, |text| text.chars().take(before).map(char::len_utf16).sum())
            + usize::from(self.columns_start_at1)
    }
}

#[derive(Default)]
pub(crate) struct Client {
    pub units: Units,
    /// Events that follow the response in hand.
    pub events: Vec<Value>,
}

impl Client {
    pub fn event(&mut self, event: &str, body: Value) {
        self.events.push(json!({ "type": "event", "event": event, "body": body }));
    }

    /// Prints a line in the debug console.
    pub fn print(&mut self, category: &str, line: impl std::fmt::Display) {
        self.event("output", json!({ "category": category, "output": format!("{line}\n") }));
    }
}

/// Drops the members that are null: in this protocol, what is optional is left out.
pub(crate) fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|members| members.retain(|_, member| !member.is_null()));
    object
}
