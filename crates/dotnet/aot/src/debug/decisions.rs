//! Which IL branches are the source's own, and which arm of which decision each way out of them is.
//!
//! A PDB knows nothing smaller than a step, so all branches of a step are one decision. Its first two arms are those of
//! the branch that settles an `if` or a loop. The arms of `&&`, `?:`, patterns and cases follow in the order of the IL.

use rustc_hash::FxHashMap;
use stackmark_cil::{IlOffset, Instruction, Opcode, Operand, Usage, Variable};
use stackmark_map::{Arm, Decision, DecisionId, DecisionKind, StatementKind, Tables};

use super::outline::Outline;

struct Branch<'i> {
    instruction: &'i Instruction,
    /// Whether it tests the step's whole condition.
    settles: bool,
}

pub fn find(outline: &Outline<'_>, code: &[Instruction], tables: &mut Tables) -> FxHashMap<(IlOffset, u32), Arm> {
    let mut arms = FxHashMap::default();
    for (index, step) in outline.steps.iter().enumerate() {
        let Some(statement) = step.statement.map(|statement| tables[statement].kind) else { continue };
        let next = outline.steps.get(index + 1).map_or(IlOffset(u32::MAX), |next| next.il.start);
        let [start, own_end, end] =
            [step.il.start, step.il.end, next].map(|il| code.partition_point(|it| it.offset < il));

        let mut branches = Vec::new();
        for at in (start..end).filter(|&at| ways(&code[at]) > 1 && !tests_cached_delegate(&code[..at])) {
            // Unoptimized IL stores a condition, and tests it in a hidden step. It finds a case in one, too.
            let stored = at == own_end + 1
                && matches!((code[start..own_end].last().and_then(Instruction::variable), code[own_end].variable()),
                    (Some((written @ Variable::Local(_), Usage::Store)), Some((read, Usage::Load))) if written == read);
            let settles =
                stored || at + 1 == own_end && matches!(statement, StatementKind::Conditional | StatementKind::Loop);
            if at < own_end || stored || statement == StatementKind::Match {
                branches.push(Branch { instruction: &code[at], settles: settles && statement != StatementKind::Match });
            }
        }
        branches.sort_by_key(|branch| !branch.settles);
        let Some(first) = branches.first() else { continue };
        let jumps_back = matches!(first.instruction.operand, Operand::Target(to) if to <= first.instruction.offset);
        let kind = match statement {
            StatementKind::Match => DecisionKind::Match,
            _ if jumps_back => DecisionKind::Loop,
            _ if first.settles => DecisionKind::Conditional,
            _ => DecisionKind::Ternary,
        };
        let decision = DecisionId::push(&mut tables.decisions, Decision { kind, span: step.span, arms: 0 });
        for Branch { instruction, settles } in branches {
            let (base, count) = (tables[decision].arms, ways(instruction));
            let jumps_if_false = matches!(instruction.opcode, Opcode::Brfalse | Opcode::BrfalseS);
            for way in 0..count {
                let index = base + (way ^ u32::from(jumps_if_false));
                arms.insert((instruction.offset, way), Arm { decision, index, may_be_swapped: !settles && count == 2 });
            }
            tables[decision].arms += count;
        }
    }
    arms
}

fn ways(instruction: &Instruction) -> u32 {
    match (&instruction.operand, instruction.opcode) {
        (_, Opcode::Br | Opcode::BrS | Opcode::Leave | Opcode::LeaveS) => 1,
        (Operand::Target(_), _) => 2,
        (Operand::Targets(cases), _) => cases.len() as u32 + 1,
        _ => 1,
    }
}

/// Whether a branch after this code asks if a lambda's delegate has been made yet.
fn tests_cached_delegate(before: &[Instruction]) -> bool {
    matches!(before, [.., load, copy] if (load.opcode, copy.opcode) == (Opcode::Ldsfld, Opcode::Dup))
}
