//! A trace: one line a step, under the variables that have changed.

use std::io::{self, Write};

use stackmark_map::{MarkKind, SourceMap, Span};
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
    /// The span and the depth of a `foreach`, if nothing has been written since.
    loop_head: Option<(Span, usize)>,
}

impl<'m> TraceWriter<'m> {
    /// A writer that has written nothing.
    pub fn new(map: &'m SourceMap) -> Self {
        Self { map, frames: Vec::new(), globals: Vec::new(), loop_head: None }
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
                let [before, within, after] = split_line(self.map, span).unwrap_or_default();
                // C# has a step for the word `foreach`, one for the collection, and one for each test, at `in`.
                let continues = |&(head, depth): &(Span, usize)| {
                    (head.file, head.start.line, depth) == (span.file, span.start.line, step.depth)
                };
                if let Some(head) = loop_head.filter(continues) {
                    self.loop_head = (within != "in").then_some(head);
                    return Ok(());
                }
                self.loop_head = matches!(&*within, "foreach" | "await foreach").then_some((span, step.depth));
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
