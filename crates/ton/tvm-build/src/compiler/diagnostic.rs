//! The compiler's errors and warnings, placed in the source as an editor shows it.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

use super::{Language, Source};
use crate::syntax::tolk::{self, Kind};

/// Whether a diagnostic stops the build.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub enum Severity {
    /// It does.
    Error,
    /// It does not.
    Warning,
}

/// One error or warning. Displays as `error: …` or `warning: …` above the place and the underlined source.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct Diagnostic {
    /// Error or warning.
    pub severity: Severity,
    /// The compiler's words; lines after the first are hints.
    pub message: String,
    /// Where, if the compiler said.
    pub excerpt: Option<Excerpt>,
}

/// The source lines that a diagnostic is about.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct Excerpt {
    /// The file's [`Source::name`], made relative if it lies inside [`Options::folder`](super::Options::folder).
    pub file: String,
    /// The first line, from 1.
    pub line: usize,
    /// The column of the first underlined character, from 1, in Unicode characters.
    pub column: usize,
    /// The whole lines, joined by LF.
    pub text: String,
    /// The underlined bytes of [`Self::text`].
    pub underlined: Range<usize>,
}

impl Excerpt {
    /// The lines of `source` around `range`, which is widened to whole characters.
    pub(super) fn new(source: &Source, range: Range<usize>) -> Self {
        let text = source.text.as_str();
        let start = (0..=range.start.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
        let end = (range.end.max(start)..text.len()).find(|&at| text.is_char_boundary(at)).unwrap_or(text.len());
        let with_lf = |part: &str| part.replace("\r\n", "\n");

        let before = with_lf(&text[..start]);
        let indent = before.rsplit('\n').next().unwrap_or_default();
        let inside = with_lf(&text[start..end]);
        let rest = text[end..].split(['\r', '\n']).next().unwrap_or_default();
        Self {
            file: source.name.clone(),
            line: before.matches('\n').count() + 1,
            column: indent.chars().count() + 1,
            text: format!("{indent}{inside}{rest}"),
            underlined: indent.len()..indent.len() + inside.len(),
        }
    }
}

/// Names each file that lies inside the absolute `folder` by its path from there.
pub(super) fn make_relative(diagnostics: &mut [Diagnostic], folder: &Path) {
    for excerpt in diagnostics.iter_mut().filter_map(|diagnostic| diagnostic.excerpt.as_mut()) {
        if let Ok(inside) = Path::new(&excerpt.file).strip_prefix(folder) {
            excerpt.file = inside.to_string_lossy().into_owned();
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let (title, hints) = self.message.split_once('\n').unwrap_or((&self.message, ""));
        let mut group = Group::with_title(level.primary_title(title));
        if let Some(excerpt) = &self.excerpt {
            // Without the line end, an error on an empty last line would be shown with no line at all.
            group = group.element(
                Snippet::source(format!("{}\n", excerpt.text))
                    .path(excerpt.file.as_str())
                    .line_start(excerpt.line)
                    .annotation(AnnotationKind::Primary.span(excerpt.underlined.clone())),
            );
        }
        if !hints.trim().is_empty() {
            group = group.element(Level::NOTE.no_name().message(hints.trim_end()));
        }
        f.write_str(&Renderer::plain().render(&[group]))
    }
}

/// An entry of the compiler's `errors`.
#[derive(Deserialize)]
pub(super) struct Reported {
    message: String,
    #[serde(default)]
    is_warning: bool,
    range: Option<ReportedRange>,
}

#[derive(Deserialize)]
struct ReportedRange {
    file_name: String,
    start_line_no: u32,
    start_char_no: u32,
    end_line_no: u32,
    end_char_no: u32,
}

impl Reported {
    pub(super) fn place(self, sources: &[Source]) -> Diagnostic {
        let excerpt = self.range.and_then(|range| {
            let source = sources.iter().find(|source| source.name == range.file_name)?;
            let start = source.offset(range.start_line_no, range.start_char_no)?;
            let end = source.offset(range.end_line_no, range.end_char_no)?;
            Some(match self.message.as_str() {
                // The lexer's errors start at the fault but have the length of the token before it.
                "failed to parse" => Excerpt::new(source, start..start + 1),
                _ => Excerpt::new(source, start..end),
            })
        });
        let severity = if self.is_warning { Severity::Warning } else { Severity::Error };
        Diagnostic { severity, message: self.message, excerpt }
    }
}

/// The warnings and errors in what a compiler printed. Only Tolk 1.4's errors come in another form.
///
/// Each is `file:line[:column]: warning: message`, indented hints, then the source line above a row of carets.
pub(super) fn printed_diagnostics(printed: &str, sources: &[Source]) -> Vec<Diagnostic> {
    let lines: Vec<&str> = printed.split('\n').collect();
    let diagnostic_at = |at: usize| {
        let (source, (severity, start, title)) = sources.iter().find_map(|it| Some((it, header(lines[at], it)?)))?;
        let after = &lines[at + 1..];
        let is_hint = |line: &&&str| {
            line.starts_with(' ') && !is_source_row(line) && Language::of(source.name.as_ref()) != Some(Language::Func)
        };
        let message = after
            .iter()
            .take_while(is_hint)
            .fold(title.to_owned(), |message, hint| format!("{message}\n{}", hint.trim()));
        let carets = after.iter().find_map(|line| line.strip_prefix("     | ")).unwrap_or("^");
        let excerpt = Excerpt::new(source, start..start + carets.matches('^').count());
        Some(Diagnostic { severity, message, excerpt: Some(excerpt) })
    };
    (0..lines.len()).filter_map(diagnostic_at).collect()
}

fn header<'a>(line: &'a str, source: &Source) -> Option<(Severity, usize, &'a str)> {
    let (place, rest) = line.strip_prefix(&source.name)?.strip_prefix(':')?.split_once(": ")?;
    let (severity, title) = match rest.split_once(": ")? {
        ("warning", title) => (Severity::Warning, title),
        ("error", title) => (Severity::Error, title),
        _ => return None,
    };
    let (line, column) = place.split_once(':').unwrap_or((place, "1"));
    Some((severity, source.offset(line.parse().ok()?, column.parse().ok()?)?, title))
}

fn is_source_row(line: &str) -> bool {
    line.split_once(" | ").is_some_and(|(number, _)| number.trim().parse::<u32>().is_ok())
}

/// Fift's `main.fif:line: word:reason`, placed in the `asm` body that the line came from.
pub(super) fn fift_error(printed: &str, fift: &str, sources: &[Source]) -> Diagnostic {
    let (line, reason) =
        printed.strip_prefix("main.fif:").and_then(|rest| rest.split_once(':')).unwrap_or(("", printed));
    let line = line.parse::<usize>().ok().and_then(|line| fift.lines().nth(line.checked_sub(1)?));
    let code = line.and_then(|line| line.split("//").next()).map(str::trim).filter(|code| !code.is_empty());
    let reason = reason.trim();
    let reason = reason.strip_suffix(":-?").map_or(reason.to_owned(), |word| format!("unknown word `{word}`"));
    let what = code.map_or("the program".to_owned(), |code| format!("`{code}`"));
    Diagnostic {
        severity: Severity::Error,
        message: format!("Fift cannot assemble {what}: {reason}"),
        excerpt: code
            .and_then(|code| sources.iter().filter(|source| !source.is_stdlib()).find_map(|s| asm_line(s, code))),
    }
}

/// The first line of an `asm` body that is `code`.
fn asm_line(source: &Source, code: &str) -> Option<Excerpt> {
    let tree = tolk::parse(&source.text).ok()?;
    let mut strings = tree.descendants().filter(|node| node.kind == Kind::Asm).flat_map(|body| &body.children);
    strings.find_map(|string| {
        let mut start = string.range.start;
        for line in string.text(&source.text).split_inclusive('\n') {
            if line.split("//").next()?.trim_matches(|c: char| c == '"' || c.is_whitespace()) == code {
                start += line.find(code)?;
                return Some(Excerpt::new(source, start..start + code.len()));
            }
            start += line.len();
        }
        None
    })
}
