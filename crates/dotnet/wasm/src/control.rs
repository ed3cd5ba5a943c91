//! A function's instructions, with what its nested blocks mean for the flow of control.
//!
//! An instruction *runs* when control reaches it from the one before, or lands on it. A branch to a block lands after
//! its `end` and a branch to a loop after its `loop`, so those two run only when control falls into them.

use wasmparser::{Catch, FunctionBody, Operator};

use crate::error::Result;

pub(crate) struct Instruction<'a> {
    /// Its offset into the module's file.
    pub address: u32,
    pub operator: Operator<'a>,
    /// How many blocks it is in.
    pub depth: u32,
    /// Whether it can run.
    pub is_reachable: bool,
}

struct Block {
    is_loop: bool,
    /// Whether control can get past its `end` other than through it.
    is_left: bool,
    /// For an `if` whose `else` has not come: whether it can run.
    is_undecided: bool,
}

pub(crate) fn instructions<'a>(body: &FunctionBody<'a>) -> Result<Vec<Instruction<'a>>> {
    let (mut all, mut blocks, mut reachable) = (Vec::new(), Vec::<Block>::new(), true);
    for read in body.get_operators_reader()?.into_iter_with_offsets() {
        let ((operator, address), is_reachable) = (read?, reachable);
        for label in labels(&operator)?.into_iter().filter(|_| reachable) {
            if let Some(block) = blocks.iter_mut().nth_back(label as usize) {
                block.is_left |= !block.is_loop;
            }
        }
        let mut depth = blocks.len();
        match operator {
            Operator::Block { .. } | Operator::Loop { .. } | Operator::If { .. } | Operator::TryTable { .. } => {
                let (is_loop, is_if) =
                    (matches!(operator, Operator::Loop { .. }), matches!(operator, Operator::If { .. }));
                blocks.push(Block { is_loop, is_left: false, is_undecided: is_if && reachable });
            }
            Operator::Else => {
                if let Some(block) = blocks.last_mut() {
                    block.is_left |= reachable;
                    (reachable, depth) = (std::mem::take(&mut block.is_undecided), depth - 1);
                }
            }
            Operator::End => {
                reachable |= blocks.pop().is_some_and(|block| block.is_left || block.is_undecided);
                depth = blocks.len();
            }
            _ => reachable &= falls_through(&operator),
        }
        all.push(Instruction { address: address as u32, operator, depth: depth as u32, is_reachable });
    }
    Ok(all)
}

/// The labels that an instruction, or an exception that it catches, may branch to, as seen from outside it.
pub(crate) fn labels(operator: &Operator<'_>) -> Result<Vec<u32>> {
    let label = |catch: &Catch| match *catch {
        Catch::One { label, .. } | Catch::OneRef { label, .. } | Catch::All { label } | Catch::AllRef { label } => {
            label
        }
    };
    Ok(match operator {
        Operator::Br { relative_depth } | Operator::BrIf { relative_depth } => vec![*relative_depth],
        Operator::BrTable { targets } => targets.targets().chain([Ok(targets.default())]).collect::<Result<_, _>>()?,
        Operator::TryTable { try_table } => try_table.catches.iter().map(label).collect(),
        _ => Vec::new(),
    })
}

pub(crate) fn is_call(operator: &Operator<'_>) -> bool {
    matches!(operator, Operator::Call { .. } | Operator::CallIndirect { .. })
}

pub(crate) fn falls_through(operator: &Operator<'_>) -> bool {
    use Operator::{Br, BrTable, Return, Throw, ThrowRef, Unreachable};
    !matches!(operator, Br { .. } | BrTable { .. } | Return | Throw { .. } | ThrowRef | Unreachable)
}
