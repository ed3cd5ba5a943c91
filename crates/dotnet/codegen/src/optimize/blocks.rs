//! Tidies control flow: needless parameters, empty blocks, and chains of blocks that can be one.

use super::edit::{Renames, can_replace, retain_arguments};
use crate::flow::Flow;
use crate::ir::{Block, BlockId, Body, Exit, Instruction, List, Op, Origin, Unary, Value};

/// Says whether a parameter went, after which the simplifier may find more.
pub(super) fn tidy_blocks(body: &mut Body) -> bool {
    for block in body.blocks.iter_mut().filter(|block| block.landing.is_some() || block.clause.is_some()) {
        if !block.may_call() {
            (block.landing, block.clause) = (None, None);
        }
    }
    skip_empty(body);
    let flow = Flow::new(body);
    body.blocks.ids().filter(|&id| !flow.is_reachable(id)).for_each(|id| body.blocks[id] = Block::default());
    let changed = remove_parameters(body, &flow);
    merge(body, &flow);
    changed
}

fn skip_empty(body: &mut Body) {
    for id in body.blocks.ids() {
        let mut exit = std::mem::take(&mut body.blocks[id].exit);
        for edge in exit.edges_mut() {
            // Empty blocks may form a loop.
            for _ in 0..8 {
                match &body.blocks[edge.to] {
                    Block { parameters, instructions, exit: Exit::Jump(next), .. }
                        if parameters.is_empty() && instructions.is_empty() =>
                    {
                        *edge = next.clone()
                    }
                    _ => break,
                }
            }
        }
        body.blocks[id].exit = exit;
    }
}

/// Replaces each parameter that only ever gets one value by that value.
fn remove_parameters(body: &mut Body, flow: &Flow) -> bool {
    let mut renames = Renames::new(&body.values);
    // Those that must stay as a copy, because the value is not traced and they are.
    let mut copies: List<Value, Option<Value>> = vec![None; body.values.len()].into();
    let (mut again, mut changed) = (true, false);
    while std::mem::take(&mut again) {
        for &id in flow.order() {
            for (at, &parameter) in body.blocks[id].parameters.iter().enumerate() {
                if renames.get(parameter) != parameter || copies[parameter].is_some() {
                    continue;
                }
                let given = flow.incoming(body, id).map(|edge| renames.get(edge.arguments[at]));
                let mut others = given.filter(|&value| value != parameter);
                let first = others.next();
                if let Some(only) = first.filter(|&first| others.all(|value| value == first)) {
                    if can_replace(body.values[parameter], body.values[only]) {
                        renames.set(parameter, only);
                    } else {
                        copies[parameter] = Some(only);
                    }
                    (again, changed) = (true, true);
                }
            }
        }
    }
    if !changed {
        return false;
    }

    let stays = |parameter: &Value| renames.get(*parameter) == *parameter && copies[*parameter].is_none();
    retain_arguments(body, flow.order(), stays);
    for &id in flow.order() {
        let block = &mut body.blocks[id];
        let origin = Origin { il: None, ..block.instructions.first().map_or(block.exit_origin, |first| first.origin) };
        let copy = |&parameter: &Value| {
            Some(Instruction { result: Some(parameter), op: Op::Unary(Unary::Reinterpret, copies[parameter]?), origin })
        };
        block.instructions.splice(0..0, block.parameters.iter().filter_map(copy));
        block.parameters.retain(stays);
        block.map_values(|value| renames.get(value));
    }
    true
}

fn merge(body: &mut Body, flow: &Flow) {
    for &id in flow.order() {
        let mut calls = body.blocks[id].may_call();
        while let Exit::Jump(edge) = &body.blocks[id].exit
            && flow.predecessors(edge.to).len() == 1
            && can_follow(&body.blocks[id], calls, &body.blocks[edge.to])
        {
            let to: BlockId = edge.to;
            let next = std::mem::take(&mut body.blocks[to]);
            let block = &mut body.blocks[id];
            if !calls {
                (block.landing, block.clause, calls) = (next.landing, next.clause, next.may_call());
            }
            block.instructions.extend(next.instructions);
            (block.exit, block.exit_origin) = (next.exit, next.exit_origin);
        }
    }
}

fn can_follow(block: &Block, calls: bool, next: &Block) -> bool {
    let alike = (block.landing, block.clause) == (next.landing, next.clause);
    let quiet = || !next.may_call() && !matches!(next.exit, Exit::Raise | Exit::Resume);
    next.parameters.is_empty() && (!calls || alike || quiet())
}
