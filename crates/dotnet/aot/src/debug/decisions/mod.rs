//! Which IL branches are the source's own, and which arm of which decision each way out of them is.
//!
//! A `switch` is a decision with the arms that the source has, however Roslyn finds the right one. Otherwise a PDB
//! knows nothing smaller than a step, so all branches of a step are one decision. Its first two arms are those of the
//! branch that settles an `if` or a loop. The arms of `&&`, `?:` and the like follow in the order of the IL.

mod expressions;
mod graph;
mod idioms;
mod patterns;
mod switches;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use stackmark_cil::{IlOffset, Instruction, Metadata, Opcode, Operand};
use stackmark_map::{Arm, Decision, DecisionId, DecisionKind, MarkKind, Span, StatementKind, Tables};

use self::expressions::{Expressions, Part};
use self::idioms::Idioms;
pub use self::idioms::skips_step;
use super::outline::{Outline, Step};

/// For a branch and a way out of it, the arm that this proves taken and where that is in the source.
pub type Ways = FxHashMap<(IlOffset, u32), (Arm, Span)>;

struct Branch<'i> {
    instruction: &'i Instruction,
    /// Whether it tests the step's whole condition.
    settles: bool,
}

pub fn find(outline: &Outline<'_>, metadata: &Metadata<'_>, tables: &mut Tables) -> Ways {
    let idioms = Idioms::new(outline, metadata);
    let mut expressions = Expressions::of(&idioms);
    let (mut ways, mut taken) = (Ways::default(), patterns::tests(outline, &expressions));
    let mut all_switches = switches::find(&idioms);
    all_switches.append(&mut expressions.switches);
    for switch in all_switches {
        taken.extend(switch.tests);
        if switch.arms.len() < 2 {
            continue;
        }
        let decision = Decision { kind: DecisionKind::Match, span: switch.span, arms: switch.arms.len() as u32 };
        let decision = DecisionId::push(&mut tables.decisions, decision);
        for (index, (span, entries)) in (0..).zip(switch.arms) {
            ways.extend(entries.into_iter().map(|way| (way, (Arm { decision, index, may_be_swapped: false }, span))));
        }
    }

    let mut by_step: BTreeMap<usize, Vec<Branch<'_>>> = BTreeMap::new();
    for (at, instruction) in outline.code.iter().enumerate() {
        if count_ways(instruction) == 1 || taken.contains(&at) {
            continue;
        }
        let part = expressions.part_around(at);
        if let Some(step) = part.map(|part| part.step).or(outline.step_around(instruction.offset))
            && let Some(settles) = classify(&idioms, step, part, at)
        {
            by_step.entry(step).or_default().push(Branch { instruction, settles });
        }
    }
    for (step, branches) in by_step {
        add_decision(&outline.steps[step], branches, tables, &mut ways);
    }
    ways
}

/// Whether a branch settles its step's condition. Absent if it is not the source's at all.
fn classify(idioms: &Idioms<'_>, step: usize, part: Option<&Part>, at: usize) -> Option<bool> {
    let (outline, offset) = (idioms.outline, idioms.outline.code[at].offset);
    let step = &outline.steps[step];
    if step.kind != Some(MarkKind::Statement) || idioms.is_plumbing(at, &step.text) {
        return None;
    }
    if idioms.tests_stored_condition(at) {
        return Some(true);
    }
    let is_in_part = part.is_some_and(|part| at < part.join || idioms.hidden_start(at) == Some(part.join));
    let is_own = step.il.contains(&offset);
    if !is_own && !is_in_part && !idioms.continues_step(at) {
        return None;
    }
    // In optimized IL, the `leave` at the end of a `try` has no step of its own.
    let leaves = outline.code.get(at + 1).is_some_and(|next| matches!(next.opcode, Opcode::Leave | Opcode::LeaveS));
    let mut following = outline.code[at + 1..].iter().take(1 + usize::from(leaves));
    let is_at_point = following.any(|next| outline.has_point_at(next.offset));
    let ends_step = is_at_point && is_own;
    if step.is_foreach_test()
        || is_at_point && matches!(step.construct, StatementKind::Conditional | StatementKind::Loop)
    {
        return Some(true);
    }
    (ends_step || step.text.is_empty() || has_choice(&step.text)).then_some(false)
}

/// Whether some source may have an operator that branches. Roslyn's code for much that has none branches all the same:
/// `fixed`, operators on `T?`, a comparison of tuples, or `throw;` after an `await`.
fn has_choice(source: &str) -> bool {
    let source = source.replace("?[]", "");
    let mut words = source.split(|it: char| !it.is_alphanumeric() && it != '_');
    ["&&", "||", "??", "?.", "?["].iter().any(|operator| source.contains(operator))
        || source.split_once('?').is_some_and(|(_, arms)| arms.contains(':'))
        || words.any(|word| word == "is" || word == "switch")
}

fn add_decision(
    &Step { span, construct, .. }: &Step,
    mut branches: Vec<Branch<'_>>,
    tables: &mut Tables,
    ways: &mut Ways,
) {
    branches.sort_by_key(|branch| !branch.settles);
    let Some(first) = branches.first() else { return };
    let kind = match first.instruction.operand {
        Operand::Target(to) if to <= first.instruction.offset => DecisionKind::Loop,
        _ if first.settles && construct == StatementKind::Loop => DecisionKind::Loop,
        _ if first.settles => DecisionKind::Conditional,
        _ => DecisionKind::Ternary,
    };
    let decision = DecisionId::push(&mut tables.decisions, Decision { kind, span, arms: 0 });
    for Branch { instruction, settles } in branches {
        let (base, count) = (tables[decision].arms, count_ways(instruction));
        let jumps_if_false = matches!(instruction.opcode, Opcode::Brfalse | Opcode::BrfalseS);
        for way in 0..count {
            let index = base + (way ^ u32::from(jumps_if_false));
            ways.insert(
                (instruction.offset, way),
                (Arm { decision, index, may_be_swapped: !settles && count == 2 }, span),
            );
        }
        tables[decision].arms += count;
    }
}

pub fn count_ways(instruction: &Instruction) -> u32 {
    match (&instruction.operand, instruction.opcode) {
        (_, Opcode::Br | Opcode::BrS | Opcode::Leave | Opcode::LeaveS) => 1,
        (Operand::Target(_), _) => 2,
        (Operand::Targets(cases), _) => cases.len() as u32 + 1,
        _ => 1,
    }
}
