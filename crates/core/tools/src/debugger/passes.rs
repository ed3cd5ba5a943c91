//! The marks that an execution has passed, indexed so that a step over a long call does not read all of it.

use std::ops::{Deref, Range};

use super::timeline::Pass;

/// How many passes are skipped together.
const BLOCK: usize = 256;

#[derive(Default)]
pub(super) struct Passes {
    all: Vec<Pass>,
    /// For each block, the least depth in it.
    floors: Vec<u32>,
    /// The indices of those that throw.
    throws: Vec<usize>,
}

impl Passes {
    #[inline]
    pub fn push(&mut self, pass: Pass) {
        match self.floors.get_mut(self.all.len() / BLOCK) {
            Some(floor) => *floor = pass.depth.min(*floor),
            None => self.floors.push(pass.depth),
        }
        if pass.throws {
            self.throws.push(self.all.len());
        }
        self.all.push(pass);
    }

    /// `range` in pieces, each with a depth that no pass in it is below.
    pub fn blocks(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = (u32, Range<usize>)> {
        let within = move |block: usize| (block * BLOCK).max(range.start)..((block + 1) * BLOCK).min(range.end);
        (range.start / BLOCK..range.end.div_ceil(BLOCK)).map(move |block| (self.floors[block], within(block)))
    }

    /// The indices in `range` of the passes that throw.
    pub fn throws(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = usize> {
        let first = |index| self.throws.partition_point(|&throw| throw < index);
        self.throws[first(range.start)..first(range.end.max(range.start))].iter().copied()
    }
}

impl Deref for Passes {
    type Target = [Pass];

    fn deref(&self) -> &[Pass] {
        &self.all
    }
}
