//! Aligned columns, and figures as people read them.

use std::io::{self, Write};

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use crate::style::{FAINT, printable};

/// A table's text with its colour.
pub(crate) type Cell = (Style, String);

/// Which edge of its column a text keeps to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Align {
    Left,
    Right,
}

pub(crate) fn plain(text: impl Into<String>) -> Cell {
    (Style::new(), text.into())
}

/// Writes rows under their headings. A row may stop short.
pub(crate) fn write_table(out: &mut impl Write, columns: &[(Align, &str)], rows: Vec<Vec<Cell>>) -> io::Result<()> {
    let headings = columns.iter().map(|(_, heading)| (FAINT, (*heading).to_owned())).collect();
    let mut rows: Vec<Vec<Cell>> = std::iter::once(headings).chain(rows).collect();
    for row in &mut rows {
        row.iter_mut().for_each(|(_, text)| *text = printable(text));
        while row.pop_if(|(_, text)| text.is_empty()).is_some() {}
    }
    let widest = |column: usize| rows.iter().filter_map(|row| Some(row.get(column)?.1.width())).max().unwrap_or(0);
    let widths: Vec<_> = (0..columns.len()).map(widest).collect();
    for row in &rows {
        for (index, ((style, text), ((align, _), width))) in row.iter().zip(columns.iter().zip(&widths)).enumerate() {
            let (gap, padding) = (if index == 0 { "" } else { "  " }, " ".repeat(width - text.width()));
            match align {
                Align::Right => write!(out, "{gap}{padding}{style}{text}{style:#}")?,
                Align::Left if index + 1 == row.len() => write!(out, "{gap}{style}{text}{style:#}")?,
                Align::Left => write!(out, "{gap}{style}{text}{style:#}{padding}")?,
            }
        }
        writeln!(out)?;
    }
    Ok(())
}

/// `1,234,567`.
pub(crate) fn grouped(number: impl Into<u128>) -> String {
    let digits = number.into().to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// `1 test`, `1,200 tests`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count as u64), if count == 1 { "" } else { "s" })
}

/// A share, rounded down to a tenth, so that `100.0%` is never shown for less.
pub(crate) fn share(part: u64, whole: u64) -> String {
    let tenths = (u128::from(part) * 1000).checked_div(whole.into());
    tenths.map_or_else(|| "-".to_owned(), |tenths| format!("{}.{}%", tenths / 10, tenths % 10))
}
