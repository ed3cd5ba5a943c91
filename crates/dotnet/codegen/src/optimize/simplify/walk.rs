//! The order in which the simplifier takes blocks, and what it may assume at the start of each.

use rustc_hash::FxHashMap;

use super::Simplifier;
use super::memory::{Memory, Writes};
use crate::flow::{Dominators, Flow};
use crate::ir::{Block, BlockId, Body, Exit, List, MethodId, Op, Origin, Program};
use crate::optimize::edit::Renames;

pub(in crate::optimize) fn simplify(program: &Program, returns: &List<MethodId, bool>, body: &mut Body) {
    let flow = Flow::new(body);
    let dominators = Dominators::new(&flow);
    let count = body.blocks.len();
    let mut paths = Paths::new(body, &flow);
    let Body { values, blocks, .. } = body;
    let mut simplifier = Simplifier {
        program,
        returns,
        definitions: vec![None; values.len()].into(),
        limits: vec![u64::MAX; values.len()].into(),
        renames: Renames::new(values),
        values,
        active: vec![false; count].into(),
        numbered: FxHashMap::default(),
        facts: FxHashMap::default(),
        memory: Memory::default(),
        leaves: FxHashMap::default(),
        prelude: Vec::new(),
        block: BlockId(0),
        origin: Origin::default(),
        out: Vec::new(),
    };
    for region in dominators.preorder().chunk_by(|_, &next| dominators.parent(next).is_some()) {
        // The dominators of the block in hand, each with what memory holds at its end.
        let mut open: Vec<(BlockId, Memory)> = Vec::new();
        for &id in region {
            while let Some((block, _)) = open.pop_if(|(block, _)| Some(*block) != dominators.parent(id)) {
                simplifier.active[block] = false;
            }
            simplifier.block = id;
            simplifier.active[id] = true;
            if let Some((parent, memory)) = open.last() {
                let (writes, unwinds) = paths.between(blocks, *parent, id, memory.is_empty());
                simplifier.active[*parent] = !unwinds;
                simplifier.memory = memory.clone();
                simplifier.memory.forget(writes);
                simplifier.enter(blocks, &flow, id);
            }
            simplifier.run(&mut blocks[id]);
            open.push((id, std::mem::take(&mut simplifier.memory)));
        }
        open.iter().for_each(|&(block, _)| simplifier.active[block] = false);
        simplifier.leaves.clear();
        blocks[region[0]].instructions.splice(0..0, simplifier.prelude.drain(..));
    }
}

impl Simplifier<'_> {
    /// Learns from the edges into a block.
    fn enter(&mut self, blocks: &List<BlockId, Block>, flow: &Flow, id: BlockId) {
        let sources = flow.predecessors(id);
        if let &[from] = sources
            && let Exit::Branch(condition, [taken, other]) = &blocks[from].exit
            && (taken.to == id) != (other.to == id)
        {
            self.learn(*condition, taken.to == id);
        }
        // An argument that comes around a loop has not been seen yet, and so has no limit.
        for (index, &parameter) in blocks[id].parameters.iter().enumerate() {
            let edges = sources.iter().flat_map(|&from| blocks[from].exit.edges()).filter(|edge| edge.to == id);
            let limits = edges.map(|edge| self.most(self.renames.get(edge.arguments[index])));
            self.limits[parameter] = limits.max().unwrap_or(u64::MAX);
        }
    }

    fn run(&mut self, block: &mut Block) {
        self.out.reserve(block.instructions.len());
        let mut rest = std::mem::take(&mut block.instructions).into_iter();
        if rest.by_ref().all(|instruction| self.instruction(instruction)) {
            self.exit(&mut block.exit);
        } else {
            // The variables of a frame that throws can still be shown.
            for instruction in rest.take_while(|instruction| matches!(instruction.op, Op::Keep(_))) {
                self.instruction(instruction);
            }
            block.exit = Exit::Unreachable;
        }
        block.instructions = std::mem::take(&mut self.out);
    }
}

/// Finds what may happen between a block and one that it immediately dominates.
struct Paths<'a> {
    flow: &'a Flow,
    writes: List<BlockId, Writes>,
    /// The block for which each was last visited.
    visited: List<BlockId, Option<BlockId>>,
}

impl<'a> Paths<'a> {
    fn new(body: &Body, flow: &'a Flow) -> Self {
        let of = |block: &Block| {
            block.instructions.iter().fold(Writes::default(), |all, step| all.and(Writes::of(&step.op)))
        };
        let mut writes: List<BlockId, Writes> = body.blocks.iter().map(of).collect();
        body.blocks.iter().filter_map(|block| block.landing).for_each(|landing| writes[landing] = Writes::ALL);
        Self { flow, writes, visited: vec![None; body.blocks.len()].into() }
    }

    /// What may be written on the way, and whether an exception can take `parent` there before it has run to its end.
    fn between(
        &mut self,
        blocks: &List<BlockId, Block>,
        parent: BlockId,
        block: BlockId,
        nothing_known: bool,
    ) -> (Writes, bool) {
        let landing = blocks[parent].landing;
        let is_landing = self.flow.predecessors(block).iter().any(|&from| blocks[from].landing == Some(block));
        let mut writes = if is_landing || nothing_known { Writes::ALL } else { Writes::default() };
        let mut work = vec![block];
        while let Some(next) = work.pop().filter(|_| writes != Writes::ALL || landing.is_some()) {
            if Some(next) == landing {
                return (Writes::ALL, true);
            }
            for &from in self.flow.predecessors(next).iter().filter(|&&from| from != parent) {
                if self.visited[from].replace(block) != Some(block) {
                    writes = writes.and(self.writes[from]);
                    work.push(from);
                }
            }
        }
        (writes, false)
    }
}
