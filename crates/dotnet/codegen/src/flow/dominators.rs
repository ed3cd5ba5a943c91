//! Dominator trees, one for the root and one for each funclet, by Cooper, Harvey and Kennedy's iteration.

use std::ops::Range;

use super::Flow;
use crate::ir::{BlockId, List};

/// Which blocks lie on every path to which. Only reachable blocks may be asked about.
#[derive(Debug)]
pub struct Dominators {
    parent: List<BlockId, Option<BlockId>>,
    /// The part of `preorder` that each block dominates.
    subtree: List<BlockId, Range<u32>>,
    preorder: Vec<BlockId>,
}

impl Dominators {
    /// Builds the trees.
    pub fn new(flow: &Flow) -> Self {
        let count = flow.position.len();
        let mut parent: List<BlockId, Option<BlockId>> = vec![None; count].into();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in flow.order() {
                let sources = flow.predecessors(block).iter().copied();
                let known = sources.filter(|&from| parent[from].is_some() || flow.predecessors(from).is_empty());
                let common = known.reduce(|mut a, mut b| {
                    while a != b {
                        let later = if flow.position(a) > flow.position(b) { &mut a } else { &mut b };
                        *later = parent[*later].expect("both blocks have one entry");
                    }
                    a
                });
                changed |= std::mem::replace(&mut parent[block], common) != common;
            }
        }

        let mut size: List<BlockId, u32> = vec![1; count].into();
        for &block in flow.order().iter().rev() {
            if let Some(parent) = parent[block] {
                size[parent] += size[block];
            }
        }
        let mut subtree: List<BlockId, Range<u32>> = vec![0..0; count].into();
        let mut preorder = flow.order().to_vec();
        let mut next_root = 0;
        for &block in flow.order() {
            // A range grows to its full size as the children, which all come later, take their parts of it.
            let next = parent[block].map_or(&mut next_root, |parent| &mut subtree[parent].end);
            let start = *next;
            *next += size[block];
            subtree[block] = start..start + 1;
            preorder[start as usize] = block;
        }
        Self { parent, subtree, preorder }
    }

    /// The immediate dominator; `None` for an entry.
    pub fn parent(&self, block: BlockId) -> Option<BlockId> {
        self.parent[block]
    }

    /// Whether every path to `b` goes through `a`. A block dominates itself.
    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        self.subtree[a].contains(&self.subtree[b].start)
    }

    /// The blocks that it immediately dominates, in the order of [`Flow::order`].
    pub fn children(&self, block: BlockId) -> impl Iterator<Item = BlockId> + '_ {
        let Range { start, end } = self.subtree[block];
        let at = move |index: u32| (index < end).then(|| self.preorder[index as usize]);
        std::iter::successors(at(start + 1), move |&child| at(self.subtree[child].end))
    }

    /// Every reachable block, each followed by all that it dominates.
    pub fn preorder(&self) -> &[BlockId] {
        &self.preorder
    }
}
