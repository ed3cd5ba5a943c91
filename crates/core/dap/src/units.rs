//! Lines and columns. A map counts characters from 1. A client counts UTF-16 code units, from 0 or 1.

use stackmark_map::{FileId, LineColumn, SourceMap, Span};

use crate::protocol::{InitializeArguments, Range};

/// How a client counts.
#[derive(Clone, Copy)]
pub(crate) struct Units {
    first_line: u32,
    first_column: u32,
}

impl Default for Units {
    fn default() -> Self {
        Self { first_line: 1, first_column: 1 }
    }
}

impl Units {
    pub fn of(client: &InitializeArguments) -> Self {
        Self {
            first_line: client.lines_start_at1.unwrap_or(true).into(),
            first_column: client.columns_start_at1.unwrap_or(true).into(),
        }
    }

    pub fn line_in_map(self, line: u32) -> u32 {
        line.saturating_add(1 - self.first_line)
    }

    pub fn line_for_client(self, line: u32) -> u32 {
        line.saturating_sub(1 - self.first_line)
    }

    /// A column in the middle of a character is that character's.
    pub fn column_in_map(self, line_text: Option<&str>, column: u32) -> u32 {
        let units_before = column.saturating_sub(self.first_column);
        let Some(text) = line_text else { return units_before.saturating_add(1) };
        let (mut units, mut column) = (0, 1);
        for character in text.chars() {
            units += character.len_utf16() as u32;
            if units > units_before {
                break;
            }
            column += 1;
        }
        column
    }

    pub fn range_for_client(self, map: &SourceMap, span: Span) -> Range {
        Range {
            line: self.line_for_client(span.start.line),
            column: Some(self.column_for_client(map, span.file, span.start)),
            end_line: Some(self.line_for_client(span.end.line)),
            end_column: Some(self.column_for_client(map, span.file, span.end)),
        }
    }

    fn column_for_client(self, map: &SourceMap, file: FileId, place: LineColumn) -> u32 {
        let characters_before = place.column.saturating_sub(1);
        let units_before = match map.line_text(file, place.line) {
            Some(text) => text.chars().take(characters_before as usize).map(|it| it.len_utf16() as u32).sum(),
            None => characters_before,
        };
        units_before + self.first_column
    }
}
