//! Takes out what only the optimizer needed, once no body will be inlined again.

use super::edit::{Renames, can_replace};
use crate::ir::{Body, List, Op, Value};

pub(super) fn finish(body: &mut Body) {
    let mut renames = Renames::new(&body.values);
    for block in body.blocks.iter_mut() {
        block.instructions.retain(|instruction| match (&instruction.op, instruction.result) {
            (&Op::Exact(object, _), Some(result)) if can_replace(body.values[result], body.values[object]) => {
                renames.set(result, object);
                false
            }
            _ => true,
        });
    }
    // The last block in which each value was seen to be used, going backward.
    let mut used: List<Value, Option<usize>> = vec![None; body.values.len()].into();
    for (id, block) in body.blocks.iter_mut().enumerate() {
        block.map_values(|value| renames.get(value));
        block.exit.operands(|&value| used[value] = Some(id));
        block.instructions.reverse();
        block.instructions.retain(|instruction| {
            let needless = matches!(instruction.op, Op::Keep(value) if used[value] == Some(id));
            instruction.op.operands(|&value| used[value] = Some(id));
            !needless
        });
        block.instructions.reverse();
    }
}
