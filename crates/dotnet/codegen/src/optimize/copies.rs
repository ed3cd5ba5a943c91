//! Copy elision, for structs too large to become values: a temporary that is filled once and copied once is skipped.

use crate::ir::{Block, Body, Instruction, List, Op, ShapeId, SlotId, Start, Value};

pub(super) fn elide_copies(body: &mut Body) {
    let instructions = || body.blocks.iter().flat_map(|block| &block.instructions);
    if !instructions().any(|instruction| matches!(instruction.op, Op::Copy { .. })) {
        return;
    }
    let mut slots: List<Value, Option<SlotId>> = vec![None; body.values.len()].into();
    for instruction in instructions() {
        if let (&Op::SlotAddress(slot), Some(address)) = (&instruction.op, instruction.result) {
            slots[address] = Some(slot);
        }
    }
    let mut mentions: List<SlotId, u32> = vec![0; body.slots.len()].into();
    let mut count = |&value: &Value| slots[value].iter().for_each(|&slot| mentions[slot] += 1);
    instructions().for_each(|instruction| instruction.op.mentions(&mut count));
    body.blocks.iter().for_each(|block| block.exit.operands(&mut count));
    body.variables.iter().filter_map(|variable| variable.slot).for_each(|slot| mentions[slot] = u32::MAX);

    let shape = |slot: SlotId| {
        let private = mentions[slot] == 2 && !body.slots[slot].kept && body.slots[slot].start == Start::Undefined;
        private.then_some(body.slots[slot].shape)
    };
    let temporaries: List<Value, Option<ShapeId>> = slots.iter().map(|slot| slot.and_then(shape)).collect();
    for block in body.blocks.iter_mut() {
        for at in (0..block.instructions.len()).rev() {
            elide(block, at, &temporaries);
        }
    }
}

/// `temporaries` has the shape of each slot that is no variable's and is mentioned just twice.
fn elide(block: &mut Block, at: usize, temporaries: &List<Value, Option<ShapeId>>) -> Option<()> {
    let Op::Copy { to, from, shape } = block.instructions[at].op else { return None };
    let mentions = |instruction: &Instruction, address: Value| {
        let mut found = false;
        instruction.op.operands(|&value| found |= value == address);
        found
    };
    temporaries[from].filter(|&whole| whole == shape)?;
    let filled = block.instructions[..at].iter().rposition(|instruction| mentions(instruction, from))?;
    let quiet = block.instructions[filled + 1..at].iter().all(|step| step.op.is_note() || step.op.is_removable());
    let passed_on =
        block.instructions[at + 1..].iter().any(|step| mentions(step, to) && matches!(step.op, Op::Call(..)));
    match block.instructions[filled] {
        Instruction { op: Op::Copy { to: first, from: source, shape: same }, .. }
            if quiet && (first, same) == (from, shape) =>
        {
            block.instructions[at].op = Op::Copy { to, from: source, shape };
            block.instructions.remove(filled);
        }
        // A result goes straight to where the next call takes it as an argument.
        Instruction { op: Op::Call(..), result: None, .. } if passed_on && temporaries[to] == Some(shape) => {
            block.instructions[filled].op.operands_mut(|value| *value = if *value == from { to } else { *value });
            block.instructions.remove(at);
        }
        _ => {}
    }
    Some(())
}
