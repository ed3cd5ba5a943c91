//! Renumbers blocks, values and slots, leaving out those that are gone.

use crate::flow::Flow;
use crate::ir::{BlockId, Body, Id, List, Op, Value};

/// Keeps the items that are `used`, and gives the new id of each of those.
pub(super) fn retain<I: Id, T>(list: &mut List<I, T>, used: &[bool]) -> List<I, I> {
    let items = std::mem::take(list).into_vec().into_iter().zip(used);
    items.map(|(item, &used)| if used { list.add(item) } else { I::new(u32::MAX as usize) }).collect()
}

pub(super) fn compact(body: &mut Body) {
    let flow = Flow::new(body);
    let moved = |block: BlockId| BlockId::new(flow.position(block));
    body.blocks = flow.order().iter().map(|&id| std::mem::take(&mut body.blocks[id])).collect();
    body.funclets.iter_mut().for_each(|funclet| funclet.entry = moved(funclet.entry));

    let types = std::mem::take(&mut body.values);
    let mut values: List<Value, Option<Value>> = vec![None; types.len()].into();
    let mut used = vec![false; body.slots.len()];
    for block in body.blocks.iter_mut() {
        block.map_values(|value| *values[value].get_or_insert_with(|| body.values.add(types[value])));
        block.landing = block.landing.map(moved);
        block.exit.edges_mut().iter_mut().for_each(|edge| edge.to = moved(edge.to));
        for instruction in &block.instructions {
            if let Op::SlotAddress(slot) | Op::Read(slot) = instruction.op {
                used[slot.index()] = true;
            }
        }
    }

    let named = body.variables.iter().filter_map(|variable| variable.slot);
    named.chain(body.clauses.iter().map(|clause| clause.slot)).for_each(|slot| used[slot.index()] = true);
    let slots = retain(&mut body.slots, &used);
    body.variables.iter_mut().for_each(|variable| variable.slot = variable.slot.map(|slot| slots[slot]));
    body.clauses.iter_mut().for_each(|clause| clause.slot = slots[clause.slot]);
    for instruction in body.blocks.iter_mut().flat_map(|block| &mut block.instructions) {
        if let Op::SlotAddress(slot) | Op::Read(slot) = &mut instruction.op {
            *slot = slots[*slot];
        }
    }
}
