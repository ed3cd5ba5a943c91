//! Removes instructions and block parameters whose values nothing needs.

use super::edit::retain_arguments;
use crate::flow::Flow;
use crate::ir::{BlockId, Body, Exit, List, Op, Value};

#[derive(Clone, Copy)]
enum Source {
    None,
    Parameter(BlockId, usize),
    Instruction(BlockId, usize),
}

/// A dead assignment keeps its [`Op::Bind`], without a value.
pub(super) fn remove_dead_code(body: &mut Body) {
    let flow = Flow::new(body);
    let needed = needed(body, &flow);
    retain_arguments(body, flow.order(), |&parameter| needed[parameter]);
    for &id in flow.order() {
        let block = &mut body.blocks[id];
        if !flow.predecessors(id).is_empty() {
            block.parameters.retain(|&parameter| needed[parameter]);
        }
        block.instructions.retain_mut(|instruction| match &mut instruction.op {
            Op::Bind { value, assigns, .. } => {
                *value = value.filter(|&value| needed[value]);
                *assigns || value.is_some()
            }
            op => !op.is_removable() || instruction.result.is_some_and(|result| needed[result]),
        });
    }
}

fn needed(body: &Body, flow: &Flow) -> List<Value, bool> {
    let mut sources: List<Value, Source> = vec![Source::None; body.values.len()].into();
    let mut work = Vec::new();
    for &id in flow.order() {
        let block = &body.blocks[id];
        block.parameters.iter().enumerate().for_each(|(at, &value)| sources[value] = Source::Parameter(id, at));
        if flow.predecessors(id).is_empty() {
            work.extend(&block.parameters);
        }
        for (at, instruction) in block.instructions.iter().enumerate() {
            instruction.result.iter().for_each(|&result| sources[result] = Source::Instruction(id, at));
            match instruction.op {
                // A constant costs nothing, and is a location.
                Op::Bind { value: Some(value), .. } => {
                    let leaf = matches!(sources[value], Source::Instruction(block, at) if body.blocks[block].instructions[at].op.is_leaf());
                    work.extend(leaf.then_some(value));
                }
                ref op if op.is_removable() => {}
                _ if instruction.result.is_some() => work.extend(instruction.result),
                ref op => op.operands(|&value| work.push(value)),
            }
        }
        if let Exit::Branch(value, _) | Exit::Switch(value, _) | Exit::Return(Some(value)) = block.exit {
            work.push(value);
        }
    }

    let mut needed: List<Value, bool> = vec![false; body.values.len()].into();
    while let Some(value) = work.pop() {
        match sources[value] {
            _ if std::mem::replace(&mut needed[value], true) => {}
            Source::Instruction(block, at) => {
                body.blocks[block].instructions[at].op.operands(|&value| work.push(value))
            }
            Source::Parameter(block, at) => work.extend(flow.incoming(body, block).map(|edge| edge.arguments[at])),
            Source::None => {}
        }
    }
    needed
}
