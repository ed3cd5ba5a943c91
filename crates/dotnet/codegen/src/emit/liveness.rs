//! Where computed values are live. What a landing needs is live to the end of each block that lands on it.

use super::lower::Lowered;
use crate::flow::successors;
use crate::ir::{BlockId, List, Value};

pub struct Liveness {
    /// What is live at the start of each block, its parameters aside, in ascending order.
    pub live_in: List<BlockId, Vec<Value>>,
    /// The values that an instruction uses for the last time, by ascending index of the instruction.
    pub deaths: List<BlockId, Vec<(usize, Value)>>,
    /// The block that defines each value, and the index of the first instruction that can use it.
    pub definitions: List<Value, (BlockId, usize)>,
}

impl Liveness {
    pub fn new(lowered: &Lowered) -> Self {
        let (body, flow) = (&lowered.body, &lowered.flow);
        let mut definitions: List<Value, _> = vec![(BlockId(0), 0); body.values.len()].into();
        let mut distant_uses = Vec::new();
        for &id in flow.order() {
            let block = &body.blocks[id];
            block.parameters.iter().for_each(|&parameter| definitions[parameter] = (id, 0));
            for (index, instruction) in block.instructions.iter().enumerate() {
                if let Some(result) = instruction.result {
                    definitions[result] = (id, index + 1);
                }
            }
            let mut note = |&value: &Value| {
                if lowered.is_computed(value) && definitions[value].0 != id {
                    distant_uses.push((value, id));
                }
            };
            block.instructions.iter().for_each(|instruction| instruction.op.operands(&mut note));
            block.exit.operands(note);
        }
        distant_uses.sort_unstable();

        let mut live_in: List<BlockId, Vec<Value>> = vec![Vec::new(); body.blocks.len()].into();
        let mut pending = Vec::new();
        for (value, user) in distant_uses {
            pending.push(user);
            while let Some(block) = pending.pop() {
                if block != definitions[value].0 && live_in[block].last() != Some(&value) {
                    live_in[block].push(value);
                    pending.extend(flow.predecessors(block));
                }
            }
        }

        let mut deaths: List<BlockId, Vec<_>> = vec![Vec::new(); body.blocks.len()].into();
        let mut live_later: List<Value, Option<BlockId>> = vec![None; body.values.len()].into();
        for &id in flow.order() {
            let block = &body.blocks[id];
            successors(block).flat_map(|next| &live_in[next]).for_each(|&value| live_later[value] = Some(id));
            block.exit.operands(|&value| live_later[value] = Some(id));
            for (index, instruction) in block.instructions.iter().enumerate().rev() {
                instruction.op.operands(|&value| {
                    if lowered.is_computed(value) && live_later[value].replace(id) != Some(id) {
                        deaths[id].push((index, value));
                    }
                });
            }
            deaths[id].reverse();
        }
        Self { live_in, deaths, definitions }
    }
}

/// Takes the entries with this index off the front of a list that is sorted by index.
pub fn take_at<'a, T>(rest: &mut &'a [(usize, T)], index: usize) -> &'a [(usize, T)] {
    let (taken, later) = rest.split_at(rest.iter().take_while(|entry| entry.0 == index).count());
    *rest = later;
    taken
}
