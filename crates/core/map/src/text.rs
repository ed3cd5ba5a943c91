//! The text of a source file, and converting between its byte offsets and its lines and columns.

use std::ops::Range;

use crate::LineColumn;

/// The text of a source file, without a byte-order mark. It is UTF-8 unless that mark says UTF-16, as it may in C#.
pub fn decode_source(bytes: &[u8]) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16_lossy(&units)
    };
    match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
    }
}

/// Where the lines of a text start. Its methods take that same text.
#[derive(Clone, Debug)]
pub struct Lines {
    starts: Vec<usize>,
}

impl Lines {
    /// Indexes `text`.
    pub fn new(text: &str) -> Self {
        Self { starts: std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect() }
    }

    /// The bytes of a line, without its line ending.
    pub fn range(&self, text: &str, line: u32) -> Option<Range<usize>> {
        let start = *self.starts.get((line as usize).checked_sub(1)?)?;
        let end = self.starts.get(line as usize).map_or(text.len(), |next| next - 1);
        let content = text.get(start..end)?;
        Some(start..start + content.strip_suffix('\r').unwrap_or(content).len())
    }

    /// The byte offset of a place. A column past the end of its line is the end of that line.
    pub fn offset(&self, text: &str, place: LineColumn) -> Option<usize> {
        let line = self.range(text, place.line)?;
        let mut characters = text.get(line.clone())?.char_indices();
        Some(characters.nth((place.column as usize).checked_sub(1)?).map_or(line.end, |(at, _)| line.start + at))
    }

    /// The place of a byte offset.
    pub fn place(&self, text: &str, offset: usize) -> LineColumn {
        let line = self.starts.partition_point(|&start| start <= offset);
        let before = &text.as_bytes()[self.starts[line - 1]..offset.min(text.len())];
        let characters = before.iter().filter(|&&byte| byte & 0xC0 != 0x80).count();
        LineColumn::new(line as u32, characters as u32 + 1)
    }
}
