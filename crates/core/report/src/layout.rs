//! Tables and sentences, for a terminal or as GitHub's Markdown.
//!
//! In Markdown, a program's text is always a code span, and so can be no markup, link or mention of a user.

use std::io::{self, Write};

use anstyle::Style;

use crate::style::{FAILURE, FAINT, NAME, PATH, printable};
use crate::table::{Align, Cell, plain, write_table};

/// How a report of coverage or cost is written.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// Whether it is Markdown, and not text for a terminal.
    pub markdown: bool,
    /// How many rows a list may have.
    pub top: usize,
}

impl Default for Layout {
    fn default() -> Self {
        Self { markdown: false, top: 15 }
    }
}

impl Layout {
    /// Writes a remark that may have a program's text anywhere in it.
    pub fn write_remark(self, out: &mut impl Write, remark: &str) -> io::Result<()> {
        self.sentence(out, &[(if self.markdown { PATH } else { Style::new() }, remark.to_owned())])
    }

    /// Writes why a check has failed.
    pub fn write_failure(self, out: &mut impl Write, reason: &str) -> io::Result<()> {
        self.sentence(out, &[(FAILURE, "failed:".into()), plain(" "), (PATH, reason.to_owned())])
    }

    /// Writes a line of its own. Only its parts in the style of a path may be a program's text.
    pub(crate) fn sentence(self, out: &mut impl Write, parts: &[Cell]) -> io::Result<()> {
        for (style, text) in parts {
            let text = printable(text);
            match *style {
                _ if !self.markdown => write!(out, "{style}{text}{style:#}")?,
                PATH => write!(out, "{}", code_span(&text))?,
                NAME | FAILURE => write!(out, "**{text}**")?,
                _ => write!(out, "{text}")?,
            }
        }
        // Markdown would join a line to the next one.
        writeln!(out, "{}", if self.markdown { "\n" } else { "" })
    }

    /// Writes a table after something else, unless it has no rows.
    pub(crate) fn next_table(
        self,
        out: &mut impl Write,
        columns: &[(Align, &str)],
        rows: Vec<Vec<Cell>>,
    ) -> io::Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        if !self.markdown {
            writeln!(out)?;
        }
        self.table(out, columns, rows)
    }

    /// Figures keep to the right, and a program's text to the left, where only faint cells are our own words.
    pub(crate) fn table(self, out: &mut impl Write, columns: &[(Align, &str)], rows: Vec<Vec<Cell>>) -> io::Result<()> {
        if !self.markdown {
            return write_table(out, columns, rows);
        }
        write_row(out, columns.iter().map(|(_, heading)| (*heading).to_owned()))?;
        write_row(out, columns.iter().map(|(align, _)| if *align == Align::Right { "--:" } else { ":--" }.to_owned()))?;
        for mut row in rows {
            row.resize(columns.len(), plain(""));
            write_row(
                out,
                row.iter().zip(columns).map(|((style, text), (align, _))| markdown_cell(*style, text, *align)),
            )?;
        }
        writeln!(out)
    }
}

fn write_row(out: &mut impl Write, cells: impl Iterator<Item = String>) -> io::Result<()> {
    writeln!(out, "| {} |", cells.collect::<Vec<_>>().join(" | "))
}

fn markdown_cell(style: Style, text: &str, align: Align) -> String {
    if text.is_empty() || align == Align::Right || style == FAINT {
        return text.to_owned();
    }
    // A table is cut into cells before anything else is read, so a bar needs its backslash even in a code span.
    code_span(&printable(text)).replace('|', "\\|")
}

fn code_span(text: &str) -> String {
    let longest_run = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let (fence, padding) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{padding}{text}{padding}{fence}")
}
