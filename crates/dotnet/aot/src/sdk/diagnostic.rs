//! Roslyn's and MSBuild's errors and warnings, shown with the source that they are about.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;
use std::process::Output;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use stackmark_r2r::source_text;

/// How many errors are shown. One missing brace can cause hundreds.
const MOST_ERRORS: usize = 20;

/// A file that a diagnostic is about.
pub(super) struct Source {
    /// Where to read it.
    pub location: PathBuf,
    /// What to call it.
    pub name: PathBuf,
}

/// A line of the form `FILE(LINE,COLUMN,LINE,COLUMN): error CODE: MESSAGE [PROJECT]`.
struct Diagnostic<'a> {
    is_error: bool,
    origin: &'a str,
    message: &'a str,
}

/// The warnings of a tool that succeeded, each without the word `warning`, or else a report of its errors. `locate`
/// finds the user's file for the name that the tool knows it by.
pub(super) fn outcome(output: &Output, locate: impl Fn(&str) -> Source) -> Result<Vec<String>, String> {
    let text = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    let failed = !output.status.success();
    let mut seen = HashSet::new();
    let diagnostics = text.lines().filter(|line| seen.insert(*line)).filter_map(Diagnostic::parse);
    let diagnostics: Vec<_> = diagnostics.filter(|diagnostic| diagnostic.is_error == failed).collect();
    let shown = diagnostics.iter().map(|diagnostic| diagnostic.render(&locate));
    if !failed {
        return Ok(shown.map(|warning| warning.trim_start_matches("warning: ").to_owned()).collect());
    }
    let mut report: Vec<_> = shown.take(MOST_ERRORS).collect();
    match diagnostics.len() {
        0 => report.push(format!("dotnet ended with {}\n{}", output.status, text.trim_end())),
        count if count > MOST_ERRORS => report.push(format!("and {} more", count - MOST_ERRORS)),
        _ => {}
    }
    Err(report.join("\n"))
}

impl<'a> Diagnostic<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let line = line.trim();
        let line = line.strip_suffix("proj]").and_then(|line| line.rsplit_once(" [")).map_or(line, |(line, _)| line);
        let kinds = [(true, "error "), (false, "warning ")].into_iter().filter_map(|(is_error, word)| {
            let unplaced = line.strip_prefix(word).map(|message| ("", message));
            let (origin, message) = unplaced.or_else(|| line.split_once(&format!(": {word}")))?;
            Some(Self { is_error, origin: origin.trim_end(), message: message.trim_start_matches([':', ' ']) })
        });
        kinds.min_by_key(|diagnostic| diagnostic.origin.len())
    }

    /// The file, and the two or four numbers after it.
    fn place(&self) -> Option<(&'a str, Vec<usize>)> {
        let (file, numbers) = self.origin.strip_suffix(')')?.rsplit_once('(')?;
        Some((file, numbers.split(',').map(|number| number.parse().ok()).collect::<Option<_>>()?))
    }

    fn render(&self, locate: impl Fn(&str) -> Source) -> String {
        let level = if self.is_error { Level::ERROR } else { Level::WARNING };
        let excerpt = self.place().and_then(|(file, numbers)| excerpt(&locate(file), &numbers));
        let group = match excerpt {
            Some(excerpt) => Group::with_title(level.primary_title(self.message)).element(excerpt),
            None if matches!(self.origin, "" | "CSC" | "MSBUILD") => {
                Group::with_title(level.primary_title(self.message))
            }
            None => Group::with_title(level.primary_title(format!("{}: {}", self.origin, self.message))),
        };
        Renderer::plain().render(&[group])
    }
}

/// The first line of a place, underlined. Roslyn's columns count UTF-16 units from 1.
fn excerpt(file: &Source, numbers: &[usize]) -> Option<Snippet<'static, annotate_snippets::Annotation<'static>>> {
    let (line, start, end) = match *numbers {
        [line, start, last, end] => (line, start, if last == line { end } else { usize::MAX }),
        [line, start] => (line, start, start),
        _ => return None,
    };
    let source = source_text(&fs::read(&file.location).ok()?);
    let text = source.split('\n').nth(line.checked_sub(1)?)?.trim_end_matches('\r');
    let offset = |column: usize| {
        let units = text.char_indices().flat_map(|(at, character)| std::iter::repeat_n(at, character.len_utf16()));
        units.into_iter().nth(column.saturating_sub(1)).unwrap_or(text.len())
    };
    // Without the line end, an error on an empty last line would be shown with no line at all.
    let snippet = Snippet::source(format!("{text}\n")).path(file.name.to_string_lossy().into_owned()).line_start(line);
    Some(snippet.annotation(AnnotationKind::Primary.span(offset(start)..offset(end.max(start)))))
}

/// Whether Roslyn could not open a source. When it embeds sources, it wants each file that a `#line` names, and those
/// are often of the machine that generated the code.
pub(super) fn lacks_source(output: &Output) -> bool {
    let text = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    !output.status.success() && text.contains("error CS1504")
}
