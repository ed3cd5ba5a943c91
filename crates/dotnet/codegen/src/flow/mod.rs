//! The shape of a body's control flow: order, predecessors, regions, dominators and loops.
//!
//! A block's landing counts as one of its successors. That edge may be taken from the middle of the block, so what a
//! block defines is not available in its landing even where it dominates it.

mod dominators;
mod loops;

pub use dominators::Dominators;
pub use loops::Loops;

use crate::ir::{Block, BlockId, Body, Edge, FuncletId, List};

const UNREACHED: u32 = u32::MAX;

/// Where a block may go: its edges in order, with repeats, and then its landing.
pub fn successors(block: &Block) -> impl DoubleEndedIterator<Item = BlockId> + '_ {
    block.exit.edges().iter().map(|edge| edge.to).chain(block.landing)
}

/// The reachable blocks of a body. It is stale once an edge changes.
#[derive(Debug)]
pub struct Flow {
    order: Vec<BlockId>,
    /// Where each region starts in `order`, the root's first, and then where the last ends.
    regions: Vec<usize>,
    position: List<BlockId, u32>,
    /// The predecessors of the block at position `p` are `sources[starts[p]..starts[p + 1]]`.
    starts: Vec<u32>,
    sources: Vec<BlockId>,
}

impl Flow {
    /// Walks the root and every funclet.
    pub fn new(body: &Body) -> Self {
        let mut position: List<BlockId, u32> = vec![UNREACHED; body.blocks.len()].into();
        let mut order = Vec::with_capacity(body.blocks.len());
        let mut regions = vec![0];
        let mut stack = Vec::new();
        for entry in std::iter::once(BlockId(0)).chain(body.funclets.iter().map(|funclet| funclet.entry)) {
            let start = order.len();
            position[entry] = 0;
            stack.push((entry, successors(&body.blocks[entry])));
            while let Some((block, rest)) = stack.last_mut() {
                // What is visited last comes first, and a first edge should.
                match rest.rfind(|&next| position[next] == UNREACHED) {
                    Some(next) => {
                        position[next] = 0;
                        stack.push((next, successors(&body.blocks[next])));
                    }
                    None => {
                        order.push(*block);
                        stack.pop();
                    }
                }
            }
            order[start..].reverse();
            regions.push(order.len());
        }
        order.iter().zip(0..).for_each(|(&block, at)| position[block] = at);

        let mut starts = vec![0; order.len() + 1];
        order
            .iter()
            .flat_map(|&block| successors(&body.blocks[block]))
            .for_each(|to| starts[position[to] as usize] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut sources = vec![BlockId(0); starts[order.len()] as usize];
        for &block in order.iter().rev() {
            for to in successors(&body.blocks[block]) {
                let start = &mut starts[position[to] as usize];
                *start -= 1;
                sources[*start as usize] = block;
            }
        }
        Self { order, regions, position, starts, sources }
    }

    /// Every reachable block: the root in reverse postorder, then each funclet in the same way.
    pub fn order(&self) -> &[BlockId] {
        &self.order
    }

    /// The part of [`Flow::order`] that is a funclet, or the root for `None`. Its entry comes first.
    pub fn region(&self, funclet: Option<FuncletId>) -> &[BlockId] {
        let index = funclet.map_or(0, |funclet| funclet.0 as usize + 1);
        &self.order[self.regions[index]..self.regions[index + 1]]
    }

    /// The funclet that a reachable block is in, or `None` for the root.
    pub fn funclet(&self, block: BlockId) -> Option<FuncletId> {
        let index = self.regions.partition_point(|&start| start <= self.position(block));
        index.checked_sub(2).map(|index| FuncletId(index as u32))
    }

    /// Whether an entry reaches it.
    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.position[block] != UNREACHED
    }

    /// Where a reachable block is in [`Flow::order`].
    pub fn position(&self, block: BlockId) -> usize {
        self.position[block] as usize
    }

    /// The reachable blocks that lead to a reachable one or land on it, in order, once for each edge.
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        let at = self.position(block);
        &self.sources[self.starts[at] as usize..self.starts[at + 1] as usize]
    }

    /// The edges into a reachable block, each once.
    pub fn incoming<'a>(&'a self, body: &'a Body, block: BlockId) -> impl Iterator<Item = &'a Edge> {
        let sources = self.predecessors(block).chunk_by(|a, b| a == b);
        sources.flat_map(|same| body.blocks[same[0]].exit.edges()).filter(move |edge| edge.to == block)
    }

    /// Whether an edge goes back in the order. Every cycle has one; in a reducible loop its target dominates its source.
    pub fn is_retreating(&self, from: BlockId, to: BlockId) -> bool {
        self.position[to] <= self.position[from]
    }
}
