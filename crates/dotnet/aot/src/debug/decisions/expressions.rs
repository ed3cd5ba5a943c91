//! The arms of switch expressions.
//!
//! Each arm has a step, whose source is within that of its statement. But the step need not be where the arm starts:
//! whatever in the arm needs statements, such as an `await` or another switch, comes before it as hidden code. So an arm
//! is found from its end, where it throws or goes on to the *join*. It is the longest stretch up to there that has one
//! way in and no other way out. The tests are the other branches in the shortest stretch that has one way in, and all
//! the arms.
//!
//! ```text
//! [n switch { … }]   if n == 1 goto A; goto B     the tests
//! [hidden]        A: t = await F()                the first arm
//! [await F() + 1]    result = t + 1; goto J
//! [0]             B: result = 0                   the second
//! [hidden]        J: return result                the join, and the rest of the statement
//! ```

use std::collections::BTreeSet;
use std::ops::Range;

use stackmark_cil::Opcode;
use stackmark_map::{LineColumn, Lines, Span};

use super::graph::Graph;
use super::idioms::Idioms;
use super::switches::{Switch, Way};
use crate::debug::outline::{Outline, Step};

const KEYWORD: &str = "switch";

/// The switch expressions of a method.
#[derive(Default)]
pub(super) struct Expressions {
    pub switches: Vec<Switch>,
    /// Each comes before those around it.
    parts: Vec<Part>,
}

/// The code of an arm, or of a statement that has arms. The sequence points do not tell whose code it is.
pub(super) struct Part {
    pub step: usize,
    pub code: Range<usize>,
    /// Up to here, all of it is the step's. In a statement, other hidden code may come after the last join.
    pub join: usize,
}

/// The arms of one expression so far.
struct Arms {
    /// The step whose source is next around theirs.
    parent: usize,
    /// Each with its step.
    found: Vec<(usize, Range<usize>)>,
    /// Absent until an arm has gone there.
    join: Option<usize>,
}

impl Expressions {
    pub fn of(idioms: &Idioms<'_>) -> Self {
        let (outline, mut expressions) = (idioms.outline, Self::default());
        let running: Vec<_> = (0..outline.steps.len()).filter(|&step| outline.steps[step].host.is_none()).collect();
        let mut rest = &running[..];
        while let &[statement, ref later @ ..] = rest {
            let span = outline.steps[statement].span;
            let is_within = |step: &&usize| span.contains(outline.steps[**step].span);
            let within;
            (within, rest) = later.split_at(later.iter().take_while(is_within).count());
            // Without its source, a statement tells of a switch only by the step that unoptimized IL has for that.
            let has_switch = outline.steps[statement].text.contains(KEYWORD)
                || outline.steps.get(statement + 1).is_some_and(|next| next.host.is_some());
            if has_switch && !within.is_empty() {
                let start_of = |step: usize| outline.instruction_at(outline.steps[step].il.start);
                let end = rest.first().map_or(outline.code.len(), |&next| start_of(next));
                expressions.add_statement(outline, &Graph::of(idioms, start_of(statement)..end), statement, within);
            }
        }
        expressions
    }

    /// The innermost part that has an instruction.
    pub fn part_around(&self, at: usize) -> Option<&Part> {
        self.parts.iter().find(|part| part.code.contains(&at))
    }

    fn add_statement(&mut self, outline: &Outline<'_>, graph: &Graph, statement: usize, within: &[usize]) {
        let span_of = |step: usize| outline.steps[step].span;
        let (mut all, first_part) = (Vec::<Arms>::new(), self.parts.len());
        for &step in within {
            let il = &outline.steps[step].il;
            let own = outline.instruction_at(il.start)..outline.instruction_at(il.end);
            if own.is_empty() {
                continue;
            }
            let last = graph.first_exit(own);
            if !is_arm(&outline.steps[step], outline.code[last].opcode) {
                continue;
            }
            // An earlier arm that throws has no way out, and would otherwise pass for a part of this one.
            let mut earlier = self.parts[first_part..].iter().rev();
            let previous = earlier.find(|part| !span_of(step).contains(span_of(part.step)));
            let code = graph.stretch_through(last, previous.map_or(graph.all.start, |part| part.code.end));
            self.parts.push(Part { step, code: code.clone(), join: code.end });

            let around = within.iter().copied().filter(|&it| it != step && span_of(it).contains(span_of(step)));
            let parent = around.max_by_key(|&it| span_of(it).start).unwrap_or(statement);
            let is_open = |arms: &Arms| arms.parent == parent && arms.join.is_none_or(|join| code.start < join);
            let index = all.iter().rposition(is_open).unwrap_or_else(|| {
                all.push(Arms { parent, found: Vec::new(), join: None });
                all.len() - 1
            });
            all[index].join = all[index].join.or(graph.successors(last).iter().copied().find(|&next| next > last));
            all[index].found.push((step, code));
        }

        let join = all.iter().map(Arms::end).max().unwrap_or(graph.all.start);
        self.parts.push(Part { step: statement, code: graph.all.clone(), join });
        self.switches.extend(all.iter().map(|arms| arms.to_switch(outline, graph, statement)));
    }
}

/// Whether a step within a statement is an arm's, and not that of a `when` clause. `last` ends its code.
fn is_arm(step: &Step, last: Opcode) -> bool {
    if step.text.is_empty() { matches!(last, Opcode::Br | Opcode::BrS | Opcode::Throw) } else { !step.is_guard() }
}

impl Arms {
    /// Where the code after the expression starts.
    fn end(&self) -> usize {
        let ends = self.found.iter().map(|(_, code)| code.end);
        ends.chain(self.join).max().unwrap_or_default()
    }

    fn to_switch(&self, outline: &Outline<'_>, graph: &Graph, statement: usize) -> Switch {
        let starts: Vec<_> = self.found.iter().map(|(_, code)| code.start).collect();
        let end = self.end().min(graph.all.end);
        let is_in_arm = |at: &usize| self.found.iter().any(|(_, code)| code.contains(at));
        let whole = graph.gate_of(starts[0]..end)..end;
        let tests: BTreeSet<_> = whole.filter(|at| graph.successors(*at).len() > 1 && !is_in_arm(at)).collect();

        let mut ways: Vec<Vec<Way>> = vec![Vec::new(); starts.len()];
        for &test in &tests {
            for (way, &next) in (0..).zip(graph.successors(test)) {
                // If no arm matches, the IL calls what throws, and seems to go on to the join.
                if let Some(index) = graph.goal_reached_from(next, &starts) {
                    ways[index].push((outline.code[test].offset, way));
                }
            }
        }
        let spans = self.found.iter().map(|&(step, _)| outline.steps[step].span);
        Switch { span: self.span(outline, &outline.steps[statement]), tests, arms: spans.zip(ways).collect() }
    }

    /// From the keyword on. Coverage adds up the decisions that have one span, so no other may have it.
    fn span(&self, outline: &Outline<'_>, statement: &Step) -> Span {
        let [first, last] = [0, self.found.len() - 1].map(|arm| outline.steps[self.found[arm].0].span);
        let never_run = outline.steps.iter().filter(|step| step.host.is_some()).map(|step| step.span);
        let own = never_run.filter(|&span| span.contains(first) && span != first).max_by_key(|span| span.start);
        own.unwrap_or_else(|| {
            let start = keyword_before(statement, first.start).unwrap_or(first.start);
            Span::new(first.file, start, last.end)
        })
    }
}

/// Where the last `switch` before a place in a statement is.
fn keyword_before(statement: &Step, place: LineColumn) -> Option<LineColumn> {
    let LineColumn { line: first_line, column: first_column } = statement.span.start;
    // With its indent, the text has the columns of the file.
    let text = " ".repeat(first_column.saturating_sub(1) as usize) + &statement.text;
    let lines = Lines::new(&text);
    let end = lines.offset(&text, LineColumn::new(place.line - first_line + 1, place.column))?;
    let found = lines.place(&text, text[..end].rfind(KEYWORD)?);
    Some(LineColumn::new(found.line + first_line - 1, found.column))
}
