//! The arms of switch expressions in optimized IL, where no step tells where one starts.
//!
//! Each arm ends by throwing, or by storing its value in one local and going to the *join*, which loads that. So the
//! arms are found from their ends: an arm is the longest stretch before its end that has one way in, and no way out but
//! to the join. The tests are the other branches in the shortest stretch that has one way in, and all the arms.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use stackmark_cil::{Opcode, Usage, Variable};

use super::count_ways;
use super::idioms::Idioms;
use super::patterns::stores_truth;
use super::switches::{Switch, Way};
use crate::debug::outline::{Outline, Step};

/// The start of the name of what is called if no arm matches. The IL then goes on to the join.
const UNMATCHED: &str = "Throw";

/// The instructions of one statement, by their indices in the method.
struct Graph<'g> {
    outline: &'g Outline<'g>,
    all: Range<usize>,
    /// For each instruction, those that can run just before it.
    predecessors: BTreeMap<usize, Vec<usize>>,
}

pub(super) fn find(idioms: &Idioms<'_>) -> Vec<Switch> {
    let (outline, mut switches) = (idioms.outline, Vec::new());
    if outline.steps.iter().any(|step| step.host.is_some()) {
        return switches;
    }
    let mut rest = &outline.steps[..];
    while let [statement, later @ ..] = rest {
        // Each arm has a step, within the source of the statement's.
        rest = &later[later.iter().take_while(|step| statement.span.contains(step.span)).count()..];
        if has_word(statement, "switch") {
            let end = rest.first().map_or(outline.code.len(), |next| outline.instruction_at(next.il.start));
            let graph = Graph::of(outline, outline.instruction_at(statement.il.start)..end);
            switches.extend(graph.all.clone().filter_map(|join| graph.switch_before(idioms, statement, join)));
        }
    }
    switches
}

fn has_word(step: &Step, word: &str) -> bool {
    step.text.split(|it: char| !it.is_alphanumeric() && it != '_').any(|it| it == word)
}

impl<'g> Graph<'g> {
    fn of(outline: &'g Outline<'g>, all: Range<usize>) -> Self {
        let mut graph = Self { outline, all: all.clone(), predecessors: BTreeMap::new() };
        for at in all {
            for next in graph.successors(at) {
                graph.predecessors.entry(next).or_default().push(at);
            }
        }
        graph
    }

    /// In the order of a branch's ways.
    fn successors(&self, at: usize) -> Vec<usize> {
        use Opcode::{Br, BrS, Leave, LeaveS, Ret, Throw};
        let instruction = &self.outline.code[at];
        let jumps = instruction.operand.targets().iter().map(|&target| self.outline.instruction_at(target));
        let falls = !matches!(instruction.opcode, Br | BrS | Leave | LeaveS | Ret | Throw);
        jumps.chain(falls.then_some(at + 1)).collect()
    }

    fn predecessors(&self, at: usize) -> &[usize] {
        self.predecessors.get(&at).map_or(&[], Vec::as_slice)
    }

    fn switch_before(&self, idioms: &Idioms<'_>, step: &Step, join: usize) -> Option<Switch> {
        let code = &self.outline.code;
        let Some((result @ Variable::Local(_), Usage::Load)) = code[join].variable() else { return None };
        let (mut arms, mut unmatched) = (Vec::new(), None);
        for &last in self.predecessors(join) {
            let store = if matches!(code[last].opcode, Opcode::Br | Opcode::BrS) { last.checked_sub(1)? } else { last };
            if code[store].variable() == Some((result, Usage::Store)) {
                arms.push(self.arm_through(last));
            } else if idioms.member(&code[store]).starts_with(UNMATCHED) {
                unmatched = Some(self.arm_through(last));
            } else {
                return None;
            }
        }
        let is_pattern = has_word(step, "is") && join.checked_sub(5).is_some_and(|at| stores_truth(&code[at..]));
        if arms.is_empty() || arms.len() + usize::from(unmatched.is_some()) < 2 || is_pattern {
            return None;
        }

        let whole = self.start_of_whole(arms.iter().map(|arm| arm.start).min()?, join)..join;
        for at in whole.clone().rev().filter(|&at| code[at].opcode == Opcode::Throw) {
            if !arms.iter().any(|arm| arm.contains(&at)) {
                arms.push(self.arm_through(at));
            }
        }
        arms.sort_by_key(|arm| arm.start);
        let is_in_arm = |at: &usize| arms.iter().chain(&unmatched).any(|arm| arm.contains(at));
        let tests: BTreeSet<_> = whole.filter(|at| count_ways(&code[*at]) > 1 && !is_in_arm(at)).collect();

        let mut ways: Vec<Vec<Way>> = vec![Vec::new(); arms.len()];
        for &test in &tests {
            for (way, next) in (0..).zip(self.successors(test)) {
                if let Some(index) = self.arm_reached_from(next, &arms) {
                    ways[index].push((code[test].offset, way));
                }
            }
        }
        // A switch in an arm of another has its step at its join.
        let own = self.first_step_in(&(join..join + 1)).filter(|own| has_word(own, "switch"));
        let span = own.unwrap_or(step).span;
        let spans = arms.iter().map(|arm| self.first_step_in(arm).map_or(span, |first| first.span));
        Some(Switch { span, tests, arms: spans.zip(ways).collect() })
    }

    fn first_step_in(&self, instructions: &Range<usize>) -> Option<&Step> {
        self.outline.steps.iter().find(|step| instructions.contains(&self.outline.instruction_at(step.il.start)))
    }

    /// The arm that ends with an instruction.
    fn arm_through(&self, last: usize) -> Range<usize> {
        // The first and the last instruction that lead into the stretch, other than to its start.
        let (mut start, mut earliest, mut latest) = (last, last, last);
        for at in (self.all.start..last).rev() {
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

    /// The latest instruction, up to the start of the first arm, through which every way to the join goes.
    fn start_of_whole(&self, first_arm: usize, join: usize) -> usize {
        let mut earliest = first_arm;
        for at in (self.all.start..=join).rev() {
            if at <= earliest {
                return at;
            }
            earliest = self.predecessors(at).iter().copied().fold(earliest, usize::min);
        }
        self.all.start
    }

    /// The index of the arm that some code leads to without a test.
    fn arm_reached_from(&self, mut at: usize, arms: &[Range<usize>]) -> Option<usize> {
        // Only a loop of jumps comes to an instruction twice.
        for _ in self.all.clone() {
            if let Some(index) = arms.iter().position(|arm| arm.start == at) {
                return Some(index);
            }
            let [next] = self.all.contains(&at).then(|| self.successors(at))?[..] else { return None };
            at = next;
        }
        None
    }
}
