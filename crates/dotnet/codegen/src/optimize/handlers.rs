//! Removes exception handlers that do nothing or that nothing can reach.

use super::compact::retain;
use crate::flow::Flow;
use crate::ir::{Block, Body, ClauseId, Exit, FuncletId, FuncletKind, Id, Instruction, List, Op, Takes};

/// Replaces the call of a `finally` that has only marks left, as that of most `foreach` loops, by those marks.
pub(super) fn remove_handlers(body: &mut Body) {
    if body.funclets.is_empty() {
        return;
    }
    for (id, funclet) in body.funclets.entries() {
        let entry = &body.blocks[funclet.entry];
        let moves = |step: &Instruction| step.op.is_step() || matches!(step.op, Op::Read(_));
        let empty = entry.exit == Exit::Return(None) && entry.instructions.iter().all(moves);
        if funclet.kind == FuncletKind::Finally && empty {
            let steps = entry.instructions.clone();
            let calls = |instruction: &Instruction| instruction.op == Op::CallFunclet(id, None);
            for block in body.blocks.iter_mut() {
                while let Some(at) = block.instructions.iter().position(calls) {
                    block.instructions.splice(at..=at, steps.iter().cloned());
                }
            }
        }
    }
    let only_resumes = |block: &Block| block.exit == Exit::Resume && block.instructions.is_empty();
    for id in body.blocks.ids() {
        body.blocks[id].landing = body.blocks[id].landing.filter(|&landing| !only_resumes(&body.blocks[landing]));
    }
    remove_unused(body);
}

fn remove_unused(body: &mut Body) {
    let flow = Flow::new(body);
    let (mut funclets, mut clauses) = (vec![false; body.funclets.len()], vec![false; body.clauses.len()]);
    let mut work = vec![None];
    while let Some(region) = work.pop() {
        let mut reach = |funclet: FuncletId| {
            work.extend((!std::mem::replace(&mut funclets[funclet.index()], true)).then_some(Some(funclet)));
        };
        for block in flow.region(region).iter().map(|&id| &body.blocks[id]) {
            for instruction in &block.instructions {
                if let Op::CallFunclet(funclet, _) = instruction.op {
                    reach(funclet);
                }
            }
            for clause in std::iter::successors(block.clause, |&clause| body.clauses[clause].next) {
                clauses[clause.index()] = true;
                if let Takes::Filter(funclet) = body.clauses[clause].takes {
                    reach(funclet);
                }
            }
        }
    }

    let funclets: List<FuncletId, FuncletId> = retain(&mut body.funclets, &funclets);
    let clauses: List<ClauseId, ClauseId> = retain(&mut body.clauses, &clauses);
    for clause in body.clauses.iter_mut() {
        clause.next = clause.next.map(|next| clauses[next]);
        if let Takes::Filter(funclet) = &mut clause.takes {
            *funclet = funclets[*funclet];
        }
    }
    let flow = Flow::new(body);
    for (id, block) in body.blocks.ids().zip(body.blocks.iter_mut()) {
        if !flow.is_reachable(id) {
            *block = Block::default();
        }
        block.clause = block.clause.map(|clause| clauses[clause]);
        for instruction in &mut block.instructions {
            if let Op::CallFunclet(funclet, _) = &mut instruction.op {
                *funclet = funclets[*funclet];
            }
        }
    }
}
