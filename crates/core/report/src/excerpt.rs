//! A place in the source, and its line.

use std::io::{self, Write};

use stackmark_map::{SourceMap, Span};
use stackmark_tools::{Located, SourcePlace};
use unicode_width::UnicodeWidthStr;

use crate::style::{FAILURE, FAINT, NAME, PATH, printable};

/// Writes `function at file:line:column` and a line break.
pub fn write_place(out: &mut impl Write, place: &SourcePlace) -> io::Result<()> {
    let inlined = if place.inlined { " (inlined)" } else { "" };
    write!(out, "{NAME}{}{NAME:#}{inlined}", printable(&place.function))?;
    match (&place.file, place.line.zip(place.column)) {
        (Some(file), Some((line, column))) => {
            let doubt = if place.exact { "" } else { " (approximate)" };
            writeln!(out, " at {PATH}{}:{line}:{column}{PATH:#}{doubt}", printable(file))
        }
        (Some(file), None) => writeln!(out, " in {PATH}{}{PATH:#} (line unknown)", printable(file)),
        (None, _) => writeln!(out, " (line unknown)"),
    }
}

/// Writes the first line of `span` with carets under it, if the map has the text.
pub fn write_excerpt(out: &mut impl Write, map: &SourceMap, span: Span) -> io::Result<()> {
    let Some([before, within, after]) = split_line(map, span) else { return Ok(()) };
    let before = before.trim_start();
    writeln!(out, "{FAINT}{:>7} |{FAINT:#} {before}{within}{}", span.start.line, after.trim_end())?;
    let (gap, carets) = (" ".repeat(before.width()), "^".repeat(within.trim_end().width().max(1)));
    writeln!(out, "{FAINT}{:>7} |{FAINT:#} {gap}{FAILURE}{carets}{FAILURE:#}", "")
}

/// The line that `span` starts on, ready to print: what is before the span, in it, and after it.
pub fn split_line(map: &SourceMap, span: Span) -> Option<[String; 3]> {
    let line = map.line_text(span.file, span.start.line)?;
    let offset =
        |column: u32| line.char_indices().nth(column.saturating_sub(1) as usize).map_or(line.len(), |(at, _)| at);
    let start = offset(span.start.column);
    let end = if span.end.line == span.start.line { offset(span.end.column) } else { line.len() };
    Some([&line[..start], &line[start..end], &line[end..]].map(printable))
}

/// Writes an instruction with the functions that it is in, and the line of the innermost.
pub fn write_located(out: &mut impl Write, map: &SourceMap, located: &Located) -> io::Result<()> {
    writeln!(out, "{}  {}", located.address, printable(&located.instruction))?;
    if located.frames.is_empty() {
        writeln!(out, "    in no function of the source")?;
    }
    for (index, frame) in located.frames.iter().enumerate() {
        write!(out, "    ")?;
        write_place(out, frame)?;
        if let (0, Some(span)) = (index, frame.span) {
            write_excerpt(out, map, span)?;
        }
    }
    Ok(())
}
