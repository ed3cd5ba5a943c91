//! Jump threading: an edge that decides the branch of the block that it leads to gets a copy of that block.
//!
//! This is what `a && b` and an inlined `MoveNext` need. The copy has the block's marks, so every path passes the same
//! steps as before.

use rustc_hash::FxHashMap;

use crate::flow::Flow;
use crate::ir::{Block, BlockId, Body, Exit, List, Op, Value};

/// How many instructions that write code may be copied.
const MOST_COPIED: usize = 3;

/// Says whether it copied a block. The simplifier then folds the branch in the copy.
pub(super) fn thread_jumps(body: &mut Body) -> bool {
    if body.blocks.iter().all(|block| deciding_parameter(block).is_none()) {
        return false;
    }
    let flow = Flow::new(body);
    let mut home: List<Value, BlockId> = vec![BlockId(0); body.values.len()].into();
    let mut is_constant: List<Value, bool> = vec![false; body.values.len()].into();
    // A block whose values are mentioned in another cannot be bypassed.
    let mut exports: List<BlockId, bool> = vec![false; body.blocks.len()].into();
    for &id in flow.order() {
        let block = &body.blocks[id];
        block.parameters.iter().for_each(|&parameter| home[parameter] = id);
        for instruction in &block.instructions {
            instruction.op.mentions(|&value| exports[home[value]] |= home[value] != id);
            if let Some(result) = instruction.result {
                (home[result], is_constant[result]) = (id, instruction.op.is_leaf());
            }
        }
        block.exit.operands(|&value| exports[home[value]] |= home[value] != id);
    }

    let count = body.blocks.len();
    // Going backward, the predecessors of a block are still those of `flow` when it is reached.
    for &id in flow.order().iter().rev().filter(|&&id| !exports[id]) {
        let sources = flow.predecessors(id);
        // Bypassing the head of a loop would give the loop a second entry.
        let heads_loop = sources.iter().any(|&from| flow.is_retreating(from, id));
        let Some(at) = deciding_parameter(&body.blocks[id]).filter(|_| !heads_loop) else { continue };
        let mut copies = FxHashMap::default();
        for &from in sources {
            for index in 0..body.blocks[from].exit.edges().len() {
                let edge = &body.blocks[from].exit.edges()[index];
                if edge.to == id && is_constant[edge.arguments[at]] {
                    let to = *copies.entry(edge.arguments[at]).or_insert_with(|| copy(body, id));
                    body.blocks[from].exit.edges_mut()[index].to = to;
                }
            }
        }
    }
    body.blocks.len() > count
}

/// The parameter that the exit of a small block tests.
fn deciding_parameter(block: &Block) -> Option<usize> {
    if block.parameters.is_empty() {
        return None;
    }
    let (Exit::Branch(mut tested, _) | Exit::Switch(mut tested, _)) = block.exit else {
        return None;
    };
    let mut code = block.instructions.iter().filter(|instruction| !instruction.op.is_note());
    if code.clone().count() > MOST_COPIED || block.may_call() {
        return None;
    }
    if let Some(&Op::Compare(_, left, right)) = code.find(|step| step.result == Some(tested)).map(|step| &step.op) {
        if block.parameters.contains(&right) {
            return None;
        }
        tested = left;
    }
    block.parameters.iter().position(|&parameter| parameter == tested)
}

fn copy(body: &mut Body, id: BlockId) -> BlockId {
    let mut block = body.blocks[id].clone();
    let defined = block.parameters.iter().copied().chain(block.instructions.iter().filter_map(|step| step.result));
    let fresh: FxHashMap<Value, Value> = defined.map(|value| (value, body.values.add(body.values[value]))).collect();
    block.map_values(|value| fresh.get(&value).copied().unwrap_or(value));
    body.blocks.add(block)
}
