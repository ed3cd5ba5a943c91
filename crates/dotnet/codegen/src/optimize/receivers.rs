//! Makes the `this` of a struct's inlined method a second name for the struct that it was called on.
//!
//! As an address, `this` would hold the struct in the frame, where a debugger must be able to follow it. As one more
//! variable of the struct's slot, it is wherever the struct goes.

use rustc_hash::FxHashMap;

use crate::ir::{Body, List, Op, Receiver, SlotId, Value, VariableId};

/// Each assignment to a slot is recorded once for each of its variables.
const MOST_RECEIVERS: usize = 8;

/// What a variable is bound to throughout a body.
#[derive(Clone, Copy, PartialEq)]
enum Bound {
    Nothing,
    AddressOf(SlotId),
    Other,
}

pub(super) fn merge_receivers(body: &mut Body) {
    if !body.variables.iter().any(|variable| matches!(variable.receiver, Receiver::Address(_))) {
        return;
    }
    let mut slots: List<Value, Option<SlotId>> = vec![None; body.values.len()].into();
    for instruction in body.blocks.iter().flat_map(|block| &block.instructions) {
        if let (&Op::SlotAddress(slot), Some(address)) = (&instruction.op, instruction.result) {
            slots[address] = Some(slot);
        }
    }
    let merged = mergeable(body, &slots);
    for (&slot, variables) in &merged {
        for &id in variables {
            let variable = &mut body.variables[id];
            (variable.slot, variable.shape, variable.receiver) = (Some(slot), body.slots[slot].shape, Receiver::Value);
        }
    }
    for instruction in body.blocks.iter_mut().flat_map(|block| &mut block.instructions) {
        if let Op::Bind { value: Some(address), .. } | Op::Keep(address) = instruction.op
            && let Some(slot) = slots[address].filter(|slot| merged.contains_key(slot))
        {
            instruction.op = Op::Read(slot);
        }
    }
}

/// The slots that variables point to, if each of those is a `this` that is the whole slot and never anything else.
fn mergeable(body: &Body, slots: &List<Value, Option<SlotId>>) -> FxHashMap<SlotId, Vec<VariableId>> {
    let mut bound: List<VariableId, Bound> = vec![Bound::Nothing; body.variables.len()].into();
    let mut pointers: FxHashMap<SlotId, Vec<VariableId>> = FxHashMap::default();
    for instruction in body.blocks.iter().flat_map(|block| &block.instructions) {
        let Op::Bind { variable, value, .. } = instruction.op else { continue };
        let slot = value.and_then(|value| slots[value]);
        let now = slot.map_or(Bound::Other, Bound::AddressOf);
        let before = std::mem::replace(&mut bound[variable], now);
        if before != now && before != Bound::Nothing {
            bound[variable] = Bound::Other;
        }
        if let Some(slot) = slot.filter(|_| before != now) {
            pointers.entry(slot).or_default().push(variable);
        }
    }
    pointers.retain(|&slot, variables| {
        let is_whole = |&id: &VariableId| {
            bound[id] == Bound::AddressOf(slot)
                && body.variables[id].receiver == Receiver::Address(body.slots[slot].shape)
        };
        variables.len() <= MOST_RECEIVERS && variables.iter().all(is_whole)
    });
    pointers
}
