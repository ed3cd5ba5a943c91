//! What may be assigned between each mark and the next.
//!
//! A variable without a slot has a `Bind` for each assignment, even a dead one. One with a slot is assigned by a store
//! to that slot; and once its address has gone anywhere else, by any call and any store to an unknown place.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use stackmark_codegen::flow::Flow;
use stackmark_codegen::ir::{self, Binary, BlockId, Body, List, Op, SlotId, Unary, Value};
use stackmark_map::{Assignment, Extent, MarkId, ScopeId, Tables};

use super::copies::Copies;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Write {
    Part(ir::VariableId, Extent),
    Slot(SlotId),
    Anywhere,
}

/// Which slot each value points into, and which slots can be reached in other ways.
struct Addresses {
    slots: List<Value, Option<SlotId>>,
    escaped: List<SlotId, bool>,
}

impl Addresses {
    fn new(body: &Body, flow: &Flow) -> Self {
        let mut slots: List<Value, _> = vec![None; body.values.len()].into();
        let mut escaped: List<SlotId, _> = vec![false; body.slots.len()].into();
        for block in flow.order().iter().map(|&block| &body.blocks[block]) {
            for instruction in &block.instructions {
                let mut escape = |&value: &Value| {
                    if let Some(slot) = slots[value] {
                        escaped[slot] = true;
                    }
                };
                match (&instruction.op, instruction.result) {
                    (&Op::SlotAddress(slot), Some(result)) => slots[result] = Some(slot),
                    (&Op::Unary(Unary::Reinterpret, base), Some(result)) => slots[result] = slots[base],
                    (&Op::Binary(Binary::Add, base, addend), Some(result)) => {
                        escape(&addend);
                        slots[result] = slots[base];
                    }
                    (Op::Store { value, .. }, _) => escape(value),
                    (Op::Load { .. } | Op::Copy { .. } | Op::Zero(..) | Op::Keep(_) | Op::Check(..), _) => {}
                    (op, _) => op.operands(escape),
                }
            }
            block.exit.operands(|&value| {
                if let Some(slot) = slots[value] {
                    escaped[slot] = true;
                }
            });
        }
        Self { slots, escaped }
    }

    fn write(&self, op: &Op) -> Option<Write> {
        match *op {
            Op::Bind { variable, offset, access, assigns, .. } => {
                assigns.then_some(Write::Part(variable, Extent { offset, size: access.size() }))
            }
            Op::Store { address: to, .. } | Op::Copy { to, .. } | Op::Zero(to, _) => {
                Some(self.slots[to].map_or(Write::Anywhere, Write::Slot))
            }
            Op::Call(..) | Op::CopyBytes(..) | Op::FillBytes(..) => Some(Write::Anywhere),
            _ => None,
        }
    }
}

/// `kept` has the map's mark for a mark of the body, by its block and its ordinal there.
pub fn note(body: &Body, copies: &Copies<'_, '_>, kept: &FxHashMap<(BlockId, u32), MarkId>, tables: &mut Tables) {
    let flow = Flow::new(body);
    let addresses = Addresses::new(body, &flow);
    // What may be written from the start of each block up to the next mark.
    let mut ahead: List<BlockId, BTreeSet<Write>> = vec![BTreeSet::new(); body.blocks.len()].into();
    let mut after: FxHashMap<MarkId, BTreeSet<Write>> = FxHashMap::default();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &id in flow.order().iter().rev() {
            let block = &body.blocks[id];
            let mut writes: BTreeSet<_> = block.exit.edges().iter().flat_map(|edge| &ahead[edge.to]).copied().collect();
            let mut ordinal = block.instructions.iter().filter(|instruction| instruction.op.is_step()).count() as u32;
            for op in block.instructions.iter().rev().map(|instruction| &instruction.op) {
                writes.extend(addresses.write(op));
                writes.extend(block.landing.iter().filter(|_| op.may_call()).flat_map(|&landing| &ahead[landing]));
                if let Op::CallFunclet(funclet, _) = *op {
                    writes.extend(&ahead[body.funclets[funclet].entry]);
                }
                if op.is_step() {
                    ordinal -= 1;
                    after.extend(kept.get(&(id, ordinal)).map(|&mark| (mark, std::mem::take(&mut writes))));
                }
            }
            changed |= writes.len() != ahead[id].len();
            ahead[id] = writes;
        }
    }

    let mut in_slot: List<SlotId, Vec<_>> = vec![Vec::new(); body.slots.len()].into();
    let mut exposed: FxHashMap<Option<ScopeId>, Vec<_>> = FxHashMap::default();
    for (id, variable) in body.variables.entries() {
        if let Some(slot) = variable.slot {
            in_slot[slot].extend(&copies.variables[id]);
        }
        if variable.by_address || variable.slot.is_some_and(|slot| addresses.escaped[slot]) {
            copies.variables[id].iter().for_each(|&named| exposed.entry(tables[named].scope).or_default().push(named));
        }
    }
    for (mark, writes) in after {
        let mut assigns = BTreeSet::new();
        for write in writes {
            let (variables, part) = match write {
                Write::Part(id, part) => {
                    let part = if body.variables[id].by_address { None } else { Some(part) };
                    (copies.variables[id].clone(), part)
                }
                Write::Slot(slot) => (in_slot[slot].clone(), None),
                Write::Anywhere => {
                    let scopes = std::iter::successors(Some(tables[mark].scope), |&scope| tables[scope].parent());
                    (scopes.filter_map(|scope| exposed.get(&Some(scope))).flatten().copied().collect(), None)
                }
            };
            for variable in variables {
                let part = part.filter(|part| part.size < tables[tables[variable].ty].size);
                assigns.insert(Assignment::new(variable, part));
            }
        }
        tables[mark].assigns = assigns.into_iter().collect();
    }
}
