//! Puts a copy of a body in the place of a call.

use crate::ir::{
    Block, BlockId, Body, Edge, Exit, Instance, InstanceId, Instruction, Op, Origin, Program, Slot, SlotId, Start, Ty,
    Value, Variable, VariableId,
};
use crate::optimize::edit::Cursor;

/// Inlines `callee`, which has no handlers, at instruction `at` of a block. What comes before that stays where it is.
pub(super) fn splice(program: &Program, body: &mut Body, id: BlockId, at: usize, callee: &Body) {
    let (Instruction { op, origin: call, .. }, rest) = body.split_at(id, at);
    let Op::Call(_, arguments) = op else { unreachable!("a call site is a call") };
    let (landing, clause) = (body.blocks[id].landing, body.blocks[id].clause);

    let [values, blocks, slots, instances, variables] =
        [body.values.len(), body.blocks.len(), body.slots.len(), body.instances.len(), body.variables.len()]
            .map(|count| count as u32);
    let moved = |origin: Origin| Origin { instance: InstanceId(origin.instance.0 + instances), ..origin };
    body.blocks[id].exit = Exit::Jump(Edge { to: BlockId(blocks), arguments });
    for &ty in callee.values.iter() {
        body.values.add(ty);
    }
    for instance in callee.instances.iter() {
        body.instances.add(Instance { method: instance.method, call: Some(instance.call.map_or(call, moved)) });
    }
    for variable in callee.variables.iter() {
        let (instance, slot) =
            (InstanceId(variable.instance.0 + instances), variable.slot.map(|slot| SlotId(slot.0 + slots)));
        body.variables.add(Variable { instance, slot, ..variable.clone() });
    }
    for block in callee.blocks.iter() {
        let mut block = Block { landing, clause, exit_origin: moved(block.exit_origin), ..block.clone() };
        block.map_values(|value| Value(value.0 + values));
        for instruction in &mut block.instructions {
            instruction.origin = moved(instruction.origin);
            match &mut instruction.op {
                Op::SlotAddress(slot) | Op::Read(slot) => slot.0 += slots,
                Op::Bind { variable, .. } => *variable = VariableId(variable.0 + variables),
                _ => {}
            }
        }
        block.exit.edges_mut().iter_mut().for_each(|edge| edge.to.0 += blocks);
        if let Exit::Return(value) = block.exit {
            block.exit = Exit::Jump(Edge { to: rest, arguments: value.into_iter().collect() });
        }
        body.blocks.add(block);
    }

    // What the callee's prolog did happens at each entry.
    let entry = &mut body.blocks[BlockId(blocks)];
    let mut prolog = Vec::new();
    let mut cursor = Cursor { values: &mut body.values, out: &mut prolog, origin: moved(Origin::default()) };
    for slot in callee.slots.iter() {
        let id = body.slots.add(Slot { start: Start::Undefined, ..*slot });
        let mut address = || cursor.value(Op::SlotAddress(id), Ty::I32);
        let op = match slot.start {
            Start::Undefined => continue,
            Start::Zero => Op::Zero(address(), slot.shape),
            Start::Parameter(index) => {
                let (offset, access) = program.shapes[slot.shape].fields[0];
                Op::Store { access, address: address(), offset, value: entry.parameters[index as usize] }
            }
        };
        cursor.effect(op);
    }
    entry.instructions.splice(0..0, prolog);
}
