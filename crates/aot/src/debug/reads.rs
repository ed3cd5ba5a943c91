//! Which arguments and locals a step reads, on each way through it.

use std::ops::Range;

use stackmark_cil::{IlOffset, Instruction, Opcode, Operand};

use super::outline::local_operand;

/// The start of a step, or a branch and one way out of it.
pub type Start = (IlOffset, Option<u32>);

/// The entries of [`super::outline::Outline::reads`] for the step with this IL.
pub fn of_step(code: &[Instruction], il: &Range<IlOffset>, arguments: u32) -> Vec<(Start, Vec<u32>)> {
    let [start, end] = [il.start, il.end].map(|edge| code.partition_point(|instruction| instruction.offset < edge));
    let code = &code[start..end.max(start)];
    let mut found = vec![((il.start, None), from(code, il.start, arguments))];
    for (branch, next) in code.iter().zip(code.iter().skip(1)) {
        let targets = match &branch.operand {
            Operand::Target(target) => std::slice::from_ref(target),
            Operand::Targets(targets) => targets,
            _ => continue,
        };
        let ways = (0..).zip(targets.iter().chain([&next.offset]));
        found.extend(ways.map(|(way, &to)| ((branch.offset, Some(way)), from(code, to, arguments))));
    }
    found
}

/// What is read before it is written, up to the next branch or the end of `code`.
fn from(code: &[Instruction], start: IlOffset, arguments: u32) -> Vec<u32> {
    let find = |offset| code.binary_search_by_key(&offset, |instruction| instruction.offset).unwrap_or(code.len());
    let (mut mentions, mut at) = (Vec::new(), find(start));
    while let Some(instruction) = code.get(at) {
        mentions.extend(local_operand(instruction).map(|(slot, reads)| (arguments + u32::from(slot), reads)));
        mentions.extend(argument_operand(instruction).map(|(number, reads)| (number.into(), reads)));
        at = match (instruction.opcode, &instruction.operand) {
            (Opcode::Br | Opcode::BrS, &Operand::Target(to)) if to > instruction.offset => find(to),
            (_, Operand::Target(_) | Operand::Targets(_)) => break,
            _ => at + 1,
        };
    }
    mentions.sort_by_key(|mention| mention.0);
    mentions.dedup_by_key(|mention| mention.0);
    mentions.into_iter().filter_map(|(number, reads)| reads.then_some(number)).collect()
}

/// The argument that an instruction names, and whether it only reads it.
fn argument_operand(instruction: &Instruction) -> Option<(u16, bool)> {
    use Opcode::*;
    match (instruction.opcode, &instruction.operand) {
        (Ldarg0 | Ldarg1 | Ldarg2 | Ldarg3, _) => Some((instruction.opcode as u16 - Ldarg0 as u16, true)),
        (Ldarg | LdargS, &Operand::Variable(number)) => Some((number, true)),
        (Starg | StargS | Ldarga | LdargaS, &Operand::Variable(number)) => Some((number, false)),
        _ => None,
    }
}
