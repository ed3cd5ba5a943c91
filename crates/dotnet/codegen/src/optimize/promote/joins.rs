//! Works out where each piece is live, and so which blocks take it as a parameter.

use std::ops::Range;

use super::pieces::Pieces;
use crate::flow::{Dominators, Flow};
use crate::ir::{BlockId, Body, Exit, InstanceId, List, Op, SlotId};

/// Every held variable is live at every call, which in a very long method would take quadratic time and room.
const MOST_HELD: usize = 64;

impl Pieces {
    /// The pieces that a load of `piece` needs. A variable is shown whole, so it is kept whole.
    pub fn read_with(&self, piece: usize) -> Range<usize> {
        let usage = &self.slots[self.all[piece].slot];
        if usage.variables.is_empty() { piece..piece + 1 } else { usage.pieces.clone() }
    }

    /// The slots of variables that hold references. They count as read wherever the method ends, because the address of
    /// a dead object is given to another, and so a reference can be shown as last seen only until the next collection.
    pub fn held(&self, body: &Body) -> Vec<SlotId> {
        let held = self.slots.entries().filter(|(_, usage)| {
            usage.variables.iter().any(|&variable| body.variables[variable].instance == InstanceId(0))
                && self.all[usage.pieces.clone()].iter().any(|piece| piece.access.ty().is_traced())
        });
        held.map(|(slot, _)| slot).take(MOST_HELD).collect()
    }
}

/// Whether the variables of [`Pieces::held`] are read here.
pub(super) fn ends_method(exit: &Exit) -> bool {
    matches!(exit, Exit::Return(_) | Exit::Unreachable)
}

/// Where the values of pieces come from, other than from stores.
pub(super) struct Joins {
    /// The pieces that each block gets a new parameter for. For block 0, those whose first content is read.
    pub parameters: List<BlockId, Vec<usize>>,
    pub is_landing: List<BlockId, bool>,
    /// The slots that must keep their stores because of an exception handler.
    pub handled: Vec<SlotId>,
}

/// The blocks that read a piece before they write it, and those that write it.
#[derive(Clone, Default)]
struct Sites {
    reads: Vec<BlockId>,
    writes: Vec<BlockId>,
    /// How many calls of funclets came before the last write.
    calls: u32,
    /// Whether a funclet runs between a write and a read in one block.
    spans_funclet: bool,
}

impl Joins {
    pub fn new(body: &Body, flow: &Flow, dominators: &Dominators, pieces: &Pieces) -> Self {
        let count = body.blocks.len();
        let mut joins = Self {
            parameters: vec![Vec::new(); count].into(),
            is_landing: vec![false; count].into(),
            handled: Vec::new(),
        };
        let mut runs_funclet: List<BlockId, bool> = vec![false; count].into();
        for &id in flow.order() {
            body.blocks[id].landing.iter().for_each(|&landing| joins.is_landing[landing] = true);
            runs_funclet[id] = body.blocks[id].instructions.iter().any(|step| matches!(step.op, Op::CallFunclet(..)));
        }
        let frontiers = frontiers(body, flow, dominators);
        // Each holds the index of the last piece of which it was true.
        let [mut live, mut written, mut joined]: [List<BlockId, usize>; 3] =
            [(); 3].map(|()| vec![usize::MAX; count].into());
        for (piece, Sites { reads: mut work, mut writes, spans_funclet, .. }) in
            sites(body, flow, pieces).into_iter().enumerate()
        {
            let slot = pieces.all[piece].slot;
            let is_variable = !pieces.slots[slot].variables.is_empty();
            let mut handled = pieces.slots[slot].shared || is_variable && spans_funclet;
            writes.iter().for_each(|&block| written[block] = piece);
            work.iter().for_each(|&block| live[block] = piece);
            while let Some(block) = work.pop() {
                // A stop in a funclet sees only the frame of its parent.
                handled |= is_variable && runs_funclet[block];
                if block == BlockId(0) {
                    joins.parameters[block].push(piece);
                } else if joins.is_landing[block] || flow.predecessors(block).is_empty() {
                    handled = true;
                    writes.push(block);
                    continue;
                }
                for &from in flow.predecessors(block) {
                    handled |= is_variable && runs_funclet[from];
                    if written[from] != piece && std::mem::replace(&mut live[from], piece) != piece {
                        work.push(from);
                    }
                }
            }
            joins.handled.extend(handled.then_some(slot));
            while let Some(block) = writes.pop() {
                for &join in &frontiers[block] {
                    if live[join] == piece
                        && !joins.is_landing[join]
                        && std::mem::replace(&mut joined[join], piece) != piece
                    {
                        joins.parameters[join].push(piece);
                        writes.push(join);
                    }
                }
            }
        }
        joins
    }
}

fn sites(body: &Body, flow: &Flow, pieces: &Pieces) -> Vec<Sites> {
    let mut sites = vec![Sites::default(); pieces.all.len()];
    let held = pieces.held(body);
    let note = |blocks: &mut Vec<BlockId>, id| blocks.extend((blocks.last() != Some(&id)).then_some(id));
    let mut calls = 0;
    for &id in flow.order() {
        let read = |sites: &mut [Sites], calls: u32| {
            for site in sites {
                match site.writes.last() == Some(&id) {
                    true => site.spans_funclet |= site.calls != calls,
                    false => note(&mut site.reads, id),
                }
            }
        };
        for instruction in &body.blocks[id].instructions {
            match (&instruction.op, pieces.touched(&instruction.op)) {
                (Op::Load { .. }, Some(piece)) => read(&mut sites[pieces.read_with(piece)], calls),
                (_, Some(piece)) => {
                    sites[piece].calls = calls;
                    note(&mut sites[piece].writes, id);
                }
                (&Op::Read(slot), _) => read(&mut sites[pieces.slots[slot].pieces.clone()], calls),
                (Op::CallFunclet(..), _) => {
                    calls += 1;
                    let shared = pieces.slots.iter().filter(|usage| usage.shared);
                    shared.flat_map(|usage| usage.pieces.clone()).for_each(|piece| note(&mut sites[piece].writes, id));
                }
                _ => {}
            }
        }
        if ends_method(&body.blocks[id].exit) {
            let usages = held.iter().map(|&slot| &pieces.slots[slot]);
            usages
                .filter(|usage| usage.region == Some(flow.funclet(id)))
                .for_each(|usage| read(&mut sites[usage.pieces.clone()], calls));
        }
    }
    sites
}

fn frontiers(body: &Body, flow: &Flow, dominators: &Dominators) -> List<BlockId, Vec<BlockId>> {
    let mut frontiers: List<BlockId, Vec<BlockId>> = vec![Vec::new(); body.blocks.len()].into();
    for &join in flow.order() {
        for &from in flow.predecessors(join) {
            let mut runner = Some(from);
            while let Some(block) = runner.filter(|_| runner != dominators.parent(join)) {
                if frontiers[block].last() == Some(&join) {
                    break;
                }
                frontiers[block].push(join);
                runner = dominators.parent(block);
            }
        }
    }
    frontiers
}
