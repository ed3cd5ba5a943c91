//! Which loops each block is in.

use super::Flow;
use crate::ir::{BlockId, List};

/// A loop is named by its *header*, to which a retreating edge leads. One with several entries is only approximated,
/// so this is for estimates of speed, and never decides what is right.
#[derive(Debug)]
pub struct Loops {
    innermost: List<BlockId, Option<BlockId>>,
    /// For a header, that of the loop around its own.
    outer: List<BlockId, Option<BlockId>>,
}

impl Loops {
    /// Finds the loops of a body with so many blocks.
    pub fn new(flow: &Flow, blocks: usize) -> Self {
        let mut loops = Self { innermost: vec![None; blocks].into(), outer: vec![None; blocks].into() };
        // An outer loop comes first, and the inner ones then take their blocks from it.
        for &header in flow.order() {
            let sources = flow.predecessors(header).iter().copied();
            let mut pending: Vec<_> = sources.filter(|&from| flow.is_retreating(from, header)).collect();
            if !pending.is_empty() {
                loops.outer[header] = loops.innermost[header].replace(header);
            }
            while let Some(block) = pending.pop() {
                if flow.position(block) > flow.position(header)
                    && loops.innermost[block].replace(header) != Some(header)
                {
                    pending.extend(flow.predecessors(block));
                }
            }
        }
        loops
    }

    /// The header of the innermost loop around a block.
    pub fn header(&self, block: BlockId) -> Option<BlockId> {
        self.innermost[block]
    }

    /// Whether an edge leaves the innermost loop around its source.
    pub fn is_left(&self, from: BlockId, to: BlockId) -> bool {
        let Some(own) = self.innermost[from] else { return false };
        !std::iter::successors(self.innermost[to], |&header| self.outer[header]).any(|header| header == own)
    }
}
