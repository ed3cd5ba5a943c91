//! A trace: one line a step, under the variables that have changed.

use std::collections::HashMap;
use std::io::{self, Write};

use stackmark_map::{MarkKind, SourceMap, Span, StatementKind};
use stackmark_tools::{Executed, ShownValue, StackTop, TraceStep};

use crate::excerpt::split_line;
use crate::style::{FAINT, NAME, PATH, printable, variable};
use crate::value::value_text;

/// Deeper calls are not indented further.
const DEEPEST_INDENT: usize = 16;
/// Beside an instruction, the stack takes about so many characters, and one entry at most so many.
const STACK_WIDTH: usize = 100;
const ENTRY_WIDTH: usize = 40;

/// Writes the steps of one trace, in order.
pub struct TraceWriter<'m> {
    map: &'m SourceMap,
    /// What was last written of the variables, by depth.
    frames: Vec<Vec<ShownValue>>,
    globals: Vec<ShownValue>,
    /// For each loop whose statement ends before its test, as that of C#'s `foreach` does: the test.
    loop_tests: HashMap<Span, Span>,
    /// The test and the depth of such a loop, if nothing has been written since its start.
    loop_head: Option<(Span, usize)>,
}

impl<'m> TraceWriter<'m> {
    /// A writer that has written nothing.
    pub fn new(map: &'m SourceMap) -> Self {
        let loops = map.statements.iter().filter(|statement| statement.kind == StatementKind::Loop);
        let mut loop_tests: HashMap<_, _> = loops.filter_map(|it| Some((it.span, it.condition?))).collect();
        loop_tests.retain(|head, test| head.end <= test.start);
        Self { map, frames: Vec::new(), globals: Vec::new(), loop_tests, loop_head: None }
    }

    /// Writes the next step.
    pub fn write(&mut self, out: &mut impl Write, step: TraceStep) -> io::Result<()> {
        let indent = "  ".repeat(step.depth.min(DEEPEST_INDENT));
        let mut loop_head = self.loop_head.take();
        if step.kind == MarkKind::Entry {
            self.frames.truncate(step.depth);
            let inlined = if step.place.inlined { " (inlined)" } else { "" };
            let file = printable(step.place.file.as_deref().unwrap_or_default());
            writeln!(
                out,
                "{indent}→ {NAME}{}{NAME:#}{inlined} in {PATH}{file}{PATH:#}",
                printable(&step.place.function)
            )?;
        }
        self.frames.resize(step.depth + 1, Vec::new());
        for (known, now) in [(&mut self.frames[step.depth], step.variables), (&mut self.globals, step.globals)] {
            let is_known = |shown: &ShownValue| {
                // A value that only went from live to last-seen is no news.
                known.iter().any(|it| it.label == shown.label && it.value.is_like(&shown.value))
            };
            for shown in now.iter().filter(|shown| !is_known(shown)) {
                writeln!(out, "{indent}{FAINT}{:>6} ·{FAINT:#}   {}", "", variable(shown))?;
                loop_head = None;
            }
            *known = now;
        }

        match (step.kind, step.place.span) {
            (MarkKind::Entry, _) | (_, None) => Ok(()),
            (MarkKind::Exit, _) => writeln!(out, "{indent}← {}", printable(&step.place.function)),
            (_, Some(span)) => {
                // The steps of such a loop up to its first test would all show the same line.
                let continues = |&(test, depth): &(Span, usize)| {
                    (test.file, test.start.line, depth) == (span.file, span.start.line, step.depth)
                };
                if let Some((test, depth)) = loop_head.filter(continues) {
                    self.loop_head = (span != test).then_some((test, depth));
                    return Ok(());
                }
                let test = self.loop_tests.get(&span).filter(|test| test.start.line == span.start.line);
                self.loop_head = test.map(|&test| (test, step.depth));
                let [before, within, after] = split_line(self.map, span).unwrap_or_default();
                let (before, after) = (before.trim_start(), after.trim_end());
                writeln!(out, "{indent}{FAINT}{:>6} |{FAINT:#} {before}{NAME}{within}{NAME:#}{after}", span.start.line)
            }
        }
    }
}

/// Writes an instruction that ran, with its cost in `unit` and the stack that it found.
pub fn write_executed(out: &mut impl Write, executed: &Executed, unit: &str, indent: usize) -> io::Result<()> {
    let address = executed.address.as_deref().and_then(|address| address.split_once(':'));
    let (code, offset) = address.unwrap_or(("?", "?"));
    let instruction = printable(executed.instruction.as_deref().unwrap_or("(outside the listed code)"));
    let (cost, stack) = (executed.cost, stack_text(&executed.stack));
    writeln!(out, "{:indent$}{code:>8.8}:{offset:<4} {cost:>5} {unit}  {instruction:<28} {FAINT}{stack}{FAINT:#}", "")
}

/// As much of the top of a stack as suits the end of a line. The top comes last, so operands are in their order.
pub(crate) fn stack_text(stack: &StackTop) -> String {
    let (mut from_top, mut width) = (Vec::new(), 0);
    for entry in stack.entries.iter().rev() {
        let text = without_middle(printable(&value_text(entry)));
        width += text.len() + 1;
        if width > STACK_WIDTH {
            break;
        }
        from_top.push(text);
    }
    if from_top.len() < stack.depth {
        from_top.push(format!("({} more)", stack.depth - from_top.len()));
    }
    from_top.reverse();
    format!("│ {}", from_top.join(" ")).trim_end().to_owned()
}

/// Both ends of a long number or cell tell it from others.
fn without_middle(text: String) -> String {
    let characters: Vec<char> = text.chars().collect();
    if characters.len() <= ENTRY_WIDTH {
        return text;
    }
    let (start, end) = (&characters[..ENTRY_WIDTH / 3], &characters[characters.len() - ENTRY_WIDTH / 5..]);
    start.iter().chain(&['…']).chain(end).collect()
}
