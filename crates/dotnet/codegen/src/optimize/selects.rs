//! If-conversion: a branch whose arms only compute a few values becomes a choice between those values.
//!
//! A processor cannot mispredict a choice. An arm with a mark is left alone, so this changes only the class library's
//! code. It comes last, because jumps can be threaded through a branch and not through a choice.

use super::edit::Cursor;
use crate::flow::Flow;
use crate::ir::{Binary, BlockId, Body, Edge, Exit, Instruction, Op, Value};

/// How many instructions both arms may have together, as all of them will run.
const MOST_COMPUTED: usize = 2;

/// How many values the arms may differ in.
const MOST_CHOICES: usize = 3;

/// One way from a branch to where its arms meet.
struct Arm {
    instructions: Vec<Instruction>,
    edge: Edge,
}

/// Says whether a branch went.
pub(super) fn convert_branches(body: &mut Body) -> bool {
    let flow = Flow::new(body);
    let mut changed = false;
    for &id in flow.order() {
        let Exit::Branch(condition, [yes, no]) = &body.blocks[id].exit else { continue };
        let (condition, yes, no) = (*condition, arm(body, &flow, yes), arm(body, &flow, no));
        if is_worth_converting(body, &yes, &no) {
            convert(body, id, condition, [yes, no]);
            changed = true;
        }
    }
    changed
}

/// Looks through the block that an edge leads to, if its code may as well run when the branch goes the other way.
fn arm(body: &Body, flow: &Flow, edge: &Edge) -> Arm {
    let block = &body.blocks[edge.to];
    let is_private = flow.predecessors(edge.to).len() == 1 && block.parameters.is_empty();
    match &block.exit {
        Exit::Jump(onward) if is_private && block.instructions.iter().all(|it| is_cheap_and_safe(body, it)) => {
            Arm { instructions: block.instructions.clone(), edge: onward.clone() }
        }
        _ => Arm { instructions: Vec::new(), edge: edge.clone() },
    }
}

/// A load or a division may trap where its branch would have guarded it.
fn is_cheap_and_safe(body: &Body, instruction: &Instruction) -> bool {
    use Binary::*;
    let is_integer = instruction.result.is_some_and(|result| !body.values[result].is_float());
    is_integer
        && matches!(instruction.op, Op::Binary(Add | Sub | And | Or | Xor | Shl | Shr | ShrU, ..) | Op::Compare(..))
}

fn is_worth_converting(body: &Body, yes: &Arm, no: &Arm) -> bool {
    if yes.edge.to != no.edge.to || yes.instructions.len() + no.instructions.len() > MOST_COMPUTED {
        return false;
    }
    let pairs = yes.edge.arguments.iter().zip(&no.edge.arguments);
    let differing: Vec<_> = pairs.filter(|(one, other)| one != other).collect();
    // Engines choose between floats with a branch.
    differing.len() <= MOST_CHOICES && differing.iter().all(|&(&value, _)| !body.values[value].is_float())
}

fn convert(body: &mut Body, id: BlockId, condition: Value, [yes, no]: [Arm; 2]) {
    let mut edge = yes.edge;
    let types: Vec<_> = body.blocks[edge.to].parameters.iter().map(|&parameter| body.values[parameter]).collect();
    let block = &mut body.blocks[id];
    block.instructions.extend(yes.instructions.into_iter().chain(no.instructions));
    let mut cursor = Cursor { values: &mut body.values, out: &mut block.instructions, origin: block.exit_origin };
    for ((argument, other), ty) in edge.arguments.iter_mut().zip(no.edge.arguments).zip(types) {
        if *argument != other {
            *argument = cursor.value(Op::Select(condition, *argument, other), ty);
        }
    }
    block.exit = Exit::Jump(edge);
}
