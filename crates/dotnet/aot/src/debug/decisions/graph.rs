//! The flow of control within one statement, as the source has it.
//!
//! An `await` is straight code here, and so is the jump over a step that never runs. Instructions go by their indices in
//! the method.

use std::collections::BTreeMap;
use std::ops::Range;

use stackmark_cil::Opcode;

use super::idioms::Idioms;

pub(super) struct Graph {
    pub all: Range<usize>,
    /// For each instruction of `all`, in the order of a branch's ways.
    successors: Vec<Vec<usize>>,
    predecessors: BTreeMap<usize, Vec<usize>>,
}

impl Graph {
    pub fn of(idioms: &Idioms<'_>, all: Range<usize>) -> Self {
        use Opcode::{Br, BrS, Leave, LeaveS, Ret, Throw};
        let mut graph = Self { all: all.clone(), successors: Vec::new(), predecessors: BTreeMap::new() };
        let mut straight_until = 0;
        for at in all {
            straight_until = idioms.end_of_detour(at).unwrap_or(straight_until);
            let instruction = &idioms.outline.code[at];
            let mut successors = Vec::new();
            if at >= straight_until {
                successors.extend(instruction.operand.targets().iter().map(|&to| idioms.outline.instruction_at(to)));
            }
            if at < straight_until || !matches!(instruction.opcode, Br | BrS | Leave | LeaveS | Ret | Throw) {
                successors.push(at + 1);
            }
            for &next in &successors {
                graph.predecessors.entry(next).or_default().push(at);
            }
            graph.successors.push(successors);
        }
        graph
    }

    /// An instruction outside the statement has none.
    pub fn successors(&self, at: usize) -> &[usize] {
        if self.all.contains(&at) { &self.successors[at - self.all.start] } else { &[] }
    }

    fn predecessors(&self, at: usize) -> &[usize] {
        self.predecessors.get(&at).map_or(&[], Vec::as_slice)
    }

    /// The first instruction of a stretch that does not go on to the next, and that no jump within the stretch passes.
    /// Without one, it is the last.
    pub fn first_exit(&self, stretch: Range<usize>) -> usize {
        let mut furthest = stretch.start;
        for at in stretch.clone() {
            let successors = self.successors(at);
            if furthest <= at && !successors.contains(&(at + 1)) {
                return at;
            }
            furthest = successors.iter().copied().fold(furthest, usize::max);
        }
        stretch.end - 1
    }

    /// The longest stretch from `floor` on that has one way in, and no way out but through `last`.
    pub fn stretch_through(&self, last: usize, floor: usize) -> Range<usize> {
        // The first and the last instruction that lead into the stretch, other than to its start.
        let (mut start, mut earliest, mut latest) = (last, last, last);
        for at in (floor..last).rev() {
            let stays = |&next: &usize| at < next && next <= last;
            if !self.successors(at).iter().all(stays) {
                break;
            }
            for &from in self.predecessors(at + 1) {
                (earliest, latest) = (earliest.min(from), latest.max(from));
            }
            if earliest >= at && latest <= last {
                start = at;
            }
        }
        start..last + 1
    }

    /// The latest instruction, up to the start of a stretch, through which every way into the stretch goes.
    pub fn gate_of(&self, stretch: Range<usize>) -> usize {
        let mut earliest = stretch.start;
        for at in (self.all.start..stretch.end).rev() {
            if at <= earliest {
                return at;
            }
            earliest = self.predecessors(at).iter().copied().fold(earliest, usize::min);
        }
        self.all.start
    }

    /// The index of the first of some `goals` that the code at `at` leads to without a test.
    pub fn goal_reached_from(&self, mut at: usize, goals: &[usize]) -> Option<usize> {
        // Only a loop of jumps comes to an instruction twice.
        for _ in self.all.clone() {
            if let Some(index) = goals.iter().position(|&goal| goal == at) {
                return Some(index);
            }
            let &[next] = self.successors(at) else { return None };
            at = next;
        }
        None
    }
}
