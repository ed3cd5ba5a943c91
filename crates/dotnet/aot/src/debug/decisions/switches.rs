//! The arms of `switch` statements and expressions.
//!
//! Roslyn finds the arm in hidden code, by whatever tests it likes: ranges, jump tables, a string's length or its hash.
//! Those tests form a graph with the `when` clauses, and each way out of that graph leads into one arm of the source.

use std::collections::{BTreeMap, BTreeSet};

use stackmark_cil::{IlOffset, Opcode, Operand};
use stackmark_map::{MarkKind, Span, StatementKind};

use super::count_ways;
use super::idioms::{Idioms, skips_step};

/// A branch, and one way out of it.
pub(super) type Way = (IlOffset, u32);

pub(super) struct Switch {
    pub span: Span,
    /// The indices of the branches that find the arm.
    pub tests: BTreeSet<usize>,
    /// In the order of the source, each with where it starts and the ways into it.
    pub arms: Vec<(Span, Vec<Way>)>,
}

/// Where some code leads that has no branch. Each is the index of an instruction.
enum Destination {
    Test(usize),
    Arm(usize),
    /// No arm of an expression matches, so it throws.
    Nowhere,
}

pub(super) fn find(idioms: &Idioms<'_>) -> Vec<Switch> {
    let (steps, mut switches) = (&idioms.outline.steps, Vec::new());
    for (index, step) in steps.iter().enumerate() {
        let start = match step.host {
            // The other steps that never run repeat the source of a statement, or of a switch that has started.
            Some(_)
                if steps
                    .iter()
                    .enumerate()
                    .all(|(at, it)| it.span != step.span || at >= index && it.host.is_some()) =>
            {
                idioms.outline.instruction_at(step.il.end)
            }
            None if step.construct == StatementKind::Match => after_subject(idioms, index),
            _ => continue,
        };
        switches.push(explore(idioms, step.span, start));
    }
    switches
}

/// Where a statement has computed the value to switch on, which may take an `await` or a switch expression.
fn after_subject(idioms: &Idioms<'_>, index: usize) -> usize {
    let outline = idioms.outline;
    let span = outline.steps[index].span;
    let within = outline.steps[index..].iter().take_while(|step| span.contains(step.span)).count();
    let start = outline.instruction_at(outline.steps[index + within - 1].il.end);
    let end = outline.steps.get(index + within).map_or(start, |next| outline.instruction_at(next.il.start));
    if !outline.steps[index].text.contains("await") {
        return start;
    }
    match (start..end).rfind(|&at| idioms.awaits(at)).map(|at| &outline.code[at].operand) {
        Some(&Operand::Target(completed)) => outline.instruction_at(completed),
        _ => start,
    }
}

fn explore(idioms: &Idioms<'_>, span: Span, start: usize) -> Switch {
    let (outline, code) = (idioms.outline, &idioms.outline.code);
    let (mut tests, mut arms) = (BTreeSet::new(), BTreeMap::<usize, Vec<Way>>::new());
    let mut pending = vec![(None, start)];
    while let Some((way, from)) = pending.pop() {
        match follow(idioms, span, from) {
            Destination::Test(at) if tests.insert(at) => {
                let targets = code[at].operand.targets().iter().map(|&target| outline.instruction_at(target));
                let ways = (0..).map(|way| Some((code[at].offset, way)));
                pending.extend(ways.zip(targets.chain([at + 1])));
            }
            Destination::Arm(at) => arms.entry(at).or_default().extend(way),
            Destination::Test(_) | Destination::Nowhere => {}
        }
    }
    // An arm may start with a brace, or with hidden code.
    let source_of = |at: usize| {
        let mut later = outline.steps.iter().skip_while(|step| code.get(at).is_none_or(|it| step.il.start < it.offset));
        let first = later.find(|step| step.kind.is_some()).filter(|step| step.kind == Some(MarkKind::Statement));
        first.map(|step| step.span).filter(|first| first.file == span.file).unwrap_or(span)
    };
    Switch { span, tests, arms: arms.into_iter().map(|(at, ways)| (source_of(at), ways)).collect() }
}

fn follow(idioms: &Idioms<'_>, switch: Span, mut at: usize) -> Destination {
    let outline = idioms.outline;
    // Only a loop of jumps, as in `for (;;);`, comes to an instruction twice.
    for _ in 0..outline.code.len() {
        let Some(instruction) = outline.code.get(at) else { break };
        let step_at = |at: usize| outline.step_before(outline.code[at].offset).map(|index| &outline.steps[index]);
        // The code that throws has the switch itself for its line.
        if skips_step(&outline.code[at..]) && step_at(at + 2).is_some_and(|skipped| skipped.span == switch) {
            return Destination::Nowhere;
        }
        if step_at(at).is_some_and(|step| step.il.contains(&instruction.offset) && !is_guard(&step.text)) {
            break;
        }
        at = match (instruction.opcode, &instruction.operand) {
            (Opcode::Br | Opcode::BrS, &Operand::Target(to)) => outline.instruction_at(to),
            (Opcode::Leave | Opcode::LeaveS | Opcode::Ret | Opcode::Throw | Opcode::Endfinally, _) => break,
            _ if count_ways(instruction) == 1 => at + 1,
            _ if idioms.is_scaffolding(at) => break,
            _ => return Destination::Test(at),
        };
    }
    Destination::Arm(at)
}

fn is_guard(source: &str) -> bool {
    source
        .strip_prefix("when")
        .is_some_and(|rest| rest.starts_with(|it: char| it.is_whitespace() || it == '(' || it == '!'))
}
