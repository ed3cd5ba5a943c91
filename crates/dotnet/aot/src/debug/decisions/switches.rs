//! The arms of `switch` statements.
//!
//! Roslyn finds the arm in hidden code, by whatever tests it likes: ranges, jump tables, a string's length or its hash.
//! Those tests form a graph with the `when` clauses, and each way out of that graph leads into one arm of the source.

use std::collections::{BTreeMap, BTreeSet};

use stackmark_cil::{IlOffset, Opcode, Operand};
use stackmark_map::{MarkKind, Span, StatementKind};

use super::count_ways;
use super::idioms::Idioms;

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
    /// A `when` clause throws.
    Nowhere,
}

pub(super) fn find(idioms: &Idioms<'_>) -> Vec<Switch> {
    let steps = &idioms.outline.steps;
    let guards: Vec<_> = steps.iter().filter(|step| step.is_guard()).map(|step| step.span).collect();
    let mut switches = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        if step.host.is_none() && step.construct == StatementKind::Match {
            switches.push(explore(idioms, &guards, step.span, after_subject(idioms, index)));
        }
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

fn explore(idioms: &Idioms<'_>, guards: &[Span], span: Span, start: usize) -> Switch {
    let (outline, code) = (idioms.outline, &idioms.outline.code);
    let (mut tests, mut arms) = (BTreeSet::new(), BTreeMap::<usize, Vec<Way>>::new());
    let mut pending = vec![(None, start)];
    while let Some((way, from)) = pending.pop() {
        match follow(idioms, guards, from, way.is_none()) {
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

/// `is_start` if no test has been passed yet.
fn follow(idioms: &Idioms<'_>, guards: &[Span], mut at: usize, is_start: bool) -> Destination {
    let outline = idioms.outline;
    // Only a loop of jumps, as in `for (;;);`, comes to an instruction twice.
    for _ in 0..outline.code.len() {
        let Some(instruction) = outline.code.get(at) else { break };
        let step = outline.step_before(instruction.offset).map(|index| &outline.steps[index]);
        // A clause may have an `await`, or a switch expression with steps of its own.
        let is_guard = step.is_some_and(|step| guards.iter().any(|it| it.contains(step.span)));
        // The step of a switch may have no code but its hidden tests.
        let starts_step = !is_start && step.is_some_and(|step| step.il.start == instruction.offset);
        if !is_guard && (starts_step || step.is_some_and(|step| step.il.contains(&instruction.offset))) {
            break;
        }
        at = match (instruction.opcode, &instruction.operand) {
            (Opcode::Br | Opcode::BrS, &Operand::Target(to)) => outline.instruction_at(to),
            (Opcode::Throw, _) if is_guard => return Destination::Nowhere,
            _ if is_guard && let Some(end) = idioms.end_of_detour(at) => end,
            (Opcode::Leave | Opcode::LeaveS | Opcode::Ret | Opcode::Throw | Opcode::Endfinally, _) => break,
            _ if count_ways(instruction) == 1 => at + 1,
            _ if idioms.is_scaffolding(at) => break,
            _ => return Destination::Test(at),
        };
    }
    Destination::Arm(at)
}
