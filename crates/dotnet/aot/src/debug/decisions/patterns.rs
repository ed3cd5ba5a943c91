//! The tests by which Roslyn evaluates `is` with a pattern that has alternatives.
//!
//! They are as much its own choice as those of a `switch`. They end by storing true or false, so in the source the whole
//! pattern is one condition, like a comparison.

use std::collections::BTreeSet;

use stackmark_cil::{Instruction, Opcode, Operand, Usage};

use super::count_ways;
use super::expressions::Expressions;
use crate::debug::outline::Outline;

/// The indices of all such branches.
pub(super) fn tests(outline: &Outline<'_>, expressions: &Expressions) -> BTreeSet<usize> {
    let (code, mut tests) = (&outline.code, BTreeSet::new());
    for matched in (0..code.len()).filter(|&at| stores_truth(&code[at..])) {
        let (step, start) = match (expressions.part_around(matched), outline.step_around(code[matched].offset)) {
            (Some(part), _) => (&outline.steps[part.step], part.code.start),
            (None, Some(step)) => (&outline.steps[step], outline.instruction_at(outline.steps[step].il.start)),
            (None, None) => continue,
        };
        // Where each instruction leads to nothing but the two ends, from the last one back.
        let mut inside = BTreeSet::from([matched, matched + 3]);
        for at in (start..matched).rev() {
            let jumps = code[at].operand.targets().iter().map(|&target| outline.instruction_at(target));
            let falls = (!matches!(code[at].opcode, Opcode::Br | Opcode::BrS)).then_some(at + 1);
            if jumps.chain(falls).all(|next| inside.contains(&next)) {
                inside.insert(at);
            }
        }
        if step.text.split_whitespace().any(|word| word == "is") {
            tests.extend(inside.into_iter().filter(|&at| count_ways(&code[at]) > 1));
        }
    }
    tests
}

/// Whether some code starts with two ways that store true and false, and then loads that.
fn stores_truth(code: &[Instruction]) -> bool {
    let [one, first, jump, zero, second, load, ..] = code else { return false };
    let Some((local, Usage::Store)) = first.variable() else { return false };
    (one.opcode, zero.opcode) == (Opcode::LdcI41, Opcode::LdcI40)
        && jump.operand == Operand::Target(load.offset)
        && (second.variable(), load.variable()) == (Some((local, Usage::Store)), Some((local, Usage::Load)))
}
