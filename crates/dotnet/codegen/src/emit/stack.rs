//! Which values stay on the wasm stack between their definition and their only use.
//!
//! No instruction moves. What lies below such a value among its user's operands is pushed before the value's own
//! computation starts, and all code in between leaves the stack as it finds it.

use std::cmp::Reverse;

use super::liveness::Liveness;
use super::lower::Lowered;
use crate::ir::{BlockId, Callee, Exit, List, Op, Program, Value};

pub struct Stacking {
    pub stacked: List<Value, bool>,
    /// What to push before the instruction with an index, or before the exit, in order.
    pub pushes: List<BlockId, Vec<(usize, Value)>>,
}

impl Stacking {
    pub fn new(program: &Program, lowered: &Lowered, liveness: &Liveness, spilled: &List<Value, bool>) -> Self {
        let body = &lowered.body;
        let mut stacked: List<Value, bool> = vec![false; body.values.len()].into();
        let mut all_pushes: List<BlockId, Vec<_>> = vec![Vec::new(); body.blocks.len()].into();
        // The values that could still be taken from the stack, each with where its computation starts.
        let mut pending: Vec<(Value, usize)> = Vec::new();
        let (mut operands, mut pushes) = (Vec::new(), Vec::new());

        for &id in lowered.flow.order() {
            let block = &body.blocks[id];
            let ready = |value: Value| match liveness.definitions[value] {
                (block, index) if block == id && lowered.is_computed(value) => index,
                _ => 0,
            };
            pending.clear();
            for index in 0..=block.instructions.len() {
                let instruction = block.instructions.get(index);
                operands.clear();
                match (instruction, &block.exit) {
                    (Some(instruction), _) => lowered.stack_operands(program, &instruction.op, &mut operands),
                    (None, &(Exit::Branch(value, _) | Exit::Return(Some(value)))) => operands.push(value),
                    (None, _) => {}
                }
                let op = instruction.map(|instruction| &instruction.op);
                // The exit is outside the `try_table`. And a stack pointer that was pushed earlier would be stale.
                if op.map_or(block.landing.is_some(), |op| matches!(op, Op::StackAllocate(_))) {
                    pending.clear();
                }
                let twice =
                    if let Some(Op::Call(Callee::Virtual(_), arguments)) = op { arguments.first() } else { None };

                let mut start = index;
                for (position, &operand) in operands.iter().enumerate().rev() {
                    let candidate = ready(operand) > 0 && lowered.uses[operand] == 1 && twice != Some(&operand);
                    let found = candidate.then(|| pending.binary_search_by_key(&ready(operand), |it| ready(it.0)));
                    match found.and_then(Result::ok) {
                        Some(depth) if operands[..position].iter().all(|&below| ready(below) <= pending[depth].1) => {
                            start = pending[depth].1;
                            pending.truncate(depth);
                            stacked[operand] = true;
                        }
                        _ => pushes.push((start, Reverse(index), position, operand)),
                    }
                }
                let result = instruction.and_then(|instruction| instruction.result);
                if let Some(result) = result.filter(|&it| lowered.uses[it] == 1 && !lowered.named[it] && !spilled[it]) {
                    pending.push((result, start));
                }
            }
            pushes.sort_unstable();
            all_pushes[id] = pushes.drain(..).map(|(start, _, _, value)| (start, value)).collect();
        }
        Self { stacked, pushes: all_pushes }
    }
}
