//! The lines of each pane.

use std::ops::Range;

use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use stackmark_map::target::State;
use stackmark_map::{FileId, MarkKind, file_name};
use stackmark_report::{printable, split_line};
use stackmark_tools::StackFrame;

use super::tree::{Content, Row};
use super::{Pane, Screen, Tone};

impl Screen<'_> {
    pub(super) fn lines(&self, pane: Pane, rows: Range<usize>) -> Vec<Line<'static>> {
        match pane {
            Pane::Source => self.file.map(|file| self.source_lines(file, rows)).unwrap_or_default(),
            Pane::Variables => self.variables.rows[rows].iter().map(|row| value_line(row, true)).collect(),
            Pane::Stack => self.stack.rows[rows].iter().map(|row| value_line(row, false)).collect(),
            Pane::Instructions => self.instruction_lines(rows),
            Pane::Frames => {
                let frames = self.debugger.frames().enumerate().take(rows.end).skip(rows.start);
                frames.map(|(index, frame)| self.frame_line(&frame, index == self.selected(Pane::Frames))).collect()
            }
            Pane::Output => self.output.range(rows).map(|(tone, text)| output_line(*tone, text)).collect(),
        }
    }

    fn source_lines(&self, file: FileId, rows: Range<usize>) -> Vec<Line<'static>> {
        let map = self.debugger.map();
        let running = self.frame().and_then(|frame| frame.source.span).filter(|span| span.file == file);
        let digits = self.length(Pane::Source).to_string().len();
        let line = |row: usize| {
            let number = row as u32 + 1;
            let here = self.debugger.breakpoints().find(|(.., landing)| {
                landing.is_some_and(|landing| landing.span.start.line == number && landing.path == map[file].path)
            });
            let dot = here.map_or(" ", |(_, it, _)| if it.log_message.is_some() { "◆" } else { "●" });
            let mut label = Span::from(format!("{number:digits$}"));
            if map.marks_on_line(file, number).is_empty() {
                label = label.dim();
            }
            if row == self.selected(Pane::Source) {
                label = label.reversed();
            }

            // Of a statement with a body, only the first line is marked.
            let running = running.filter(|span| span.start.line == number);
            let whole = || [printable(map.line_text(file, number).unwrap_or_default()), String::new(), String::new()];
            let [before, marked, after] = running.and_then(|span| split_line(map, span)).unwrap_or_else(whole);
            let marked = marked.yellow().bold().underlined();
            Line::from_iter([dot.red(), label, pointer(running.is_some()), before.into(), marked, after.into()])
        };
        rows.map(line).collect()
    }

    /// The instructions of the selected source line stand out from the rest. A function's first has its name.
    fn instruction_lines(&self, rows: Range<usize>) -> Vec<Line<'static>> {
        let (map, next) = (self.debugger.map(), self.instruction());
        let selected = self.file.map(|file| (file, self.selected(Pane::Source) as u32 + 1));
        let line = |row: usize| {
            let instruction = &self.listing.instructions[row];
            let spans = map.source_frames(instruction.position).into_iter().filter_map(|frame| frame.span);
            let is_own = spans.map(|span| (span.file, span.start.line)).any(|line| Some(line) == selected);
            let text = Span::from(" ".repeat(instruction.depth as usize) + &printable(&instruction.text));
            let text = match next == Some(row) {
                true => text.yellow().bold(),
                false if is_own || selected.is_none() => text,
                false => text.dim(),
            };
            let entries = map.marks_at(instruction.position).filter(|&mark| map[mark].kind == MarkKind::Entry);
            let entered =
                entries.filter_map(|mark| Some(map.source_frames_in(map[mark].scope, None).first()?.function));
            let names = entered.map(|function| format!("  {}", printable(&map[function].name)).cyan());
            Line::from_iter([pointer(next == Some(row)), text].into_iter().chain(names))
        };
        rows.map(line).collect()
    }

    fn frame_line(&self, frame: &StackFrame, is_selected: bool) -> Line<'static> {
        let place = self.debugger.place(frame);
        let file = place.file.as_deref().map_or("?", file_name);
        let line = place.line.map(|line| format!(":{}{line}", if place.exact { "" } else { "~" }));
        let at = format!(" {}{}", printable(file), line.unwrap_or_default());
        let inlined = if place.inlined { " inlined" } else { "" };
        Line::from(vec![pointer(is_selected), printable(&place.function).into(), at.cyan(), inlined.dim()])
    }
}

fn pointer(points: bool) -> Span<'static> {
    if points { "▶ ".yellow() } else { "  ".into() }
}

fn output_line(tone: Tone, text: &str) -> Line<'static> {
    let style = match tone {
        Tone::Plain => Style::new(),
        Tone::Note => Style::new().dim(),
        Tone::Problem => Style::new().red(),
    };
    Line::styled(printable(text), style)
}

/// The state comes before the value, where a narrow pane cannot cut it off.
fn value_line(row: &Row, with_type: bool) -> Line<'static> {
    let indent = "  ".repeat(row.depth);
    let (name, ty, state, text, is_open, changed) = match &row.content {
        Content::More(count) => return format!("{indent}  … {count} more").dim().into(),
        Content::Value { name, ty, state, text, is_open, changed } => (name, ty, *state, text, *is_open, *changed),
    };
    let arrow = is_open.map_or("  ", |is_open| if is_open { "▾ " } else { "▸ " });
    let mut line = Line::from(vec![format!("{indent}{arrow}").into(), printable(name).bold()]);
    match text.as_deref().map(printable) {
        Some(text) => {
            line.extend((state != State::Live).then(|| format!(" ({})", state.name()).dim()));
            line.push_span(" = ");
            line.push_span(if changed { text.green().bold() } else { text.into() });
        }
        None => line.push_span(format!(" <{}>", state.name()).dim()),
    }
    if with_type {
        line.push_span(format!("  {}", printable(ty)).dim());
    }
    line
}
