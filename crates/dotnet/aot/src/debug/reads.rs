//! Which arguments and locals a step reads, on each way through it.

use std::ops::Range;

use stackmark_cil::{IlOffset, Instruction, Opcode, Operand, Usage};

/// The start of a step, or a branch and one way out of it.
pub type Start = (IlOffset, Option<u32>);

/// The entries of [`super::outline::Outline::reads`] for the step with this IL.
pub fn of_step(code: &[Instruction], il: &Range<IlOffset>, arguments: usize) -> Vec<(Start, Vec<u32>)> {
    let [start, end] = [il.start, il.end].map(|edge| code.partition_point(|instruction| instruction.offset < edge));
    let code = &code[start..end.max(start)];
    let mut found = vec![((il.start, None), from(code, il.start, arguments))];
    for (branch, next) in code.iter().zip(code.iter().skip(1)).filter(|(branch, _)| is_branch(branch)) {
        let ways = (0..).zip(branch.operand.targets().iter().chain([&next.offset]));
        found.extend(ways.map(|(way, &to)| ((branch.offset, Some(way)), from(code, to, arguments))));
    }
    found
}

fn is_branch(instruction: &Instruction) -> bool {
    matches!(instruction.operand, Operand::Target(_) | Operand::Targets(_))
}

/// What is read before it is written, up to the next branch or the end of `code`.
fn from(code: &[Instruction], start: IlOffset, arguments: usize) -> Vec<u32> {
    let find = |offset| code.binary_search_by_key(&offset, |instruction| instruction.offset).unwrap_or(code.len());
    let (mut mentions, mut at) = (Vec::new(), find(start));
    while let Some(instruction) = code.get(at) {
        mentions.extend(instruction.variable().map(|(variable, usage)| (variable.number(arguments) as u32, usage)));
        at = match (instruction.opcode, &instruction.operand) {
            (Opcode::Br | Opcode::BrS, &Operand::Target(to)) if to > instruction.offset => find(to),
            _ if is_branch(instruction) => break,
            _ => at + 1,
        };
    }
    mentions.sort_by_key(|mention| mention.0);
    mentions.dedup_by_key(|mention| mention.0);
    mentions.into_iter().filter_map(|(number, usage)| (usage == Usage::Load).then_some(number)).collect()
}
