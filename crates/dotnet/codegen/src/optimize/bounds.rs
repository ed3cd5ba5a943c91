//! Removes the bounds checks of counting loops: an index that is below the length as a signed number, and is never
//! negative, is in bounds.

use rustc_hash::{FxHashMap, FxHashSet};

use super::relation::Relation;
use crate::flow::{Dominators, Flow};
use crate::ir::{Binary, BlockId, Body, Compare, Exit, List, Op, Ty, Value};

/// Says whether a check went.
pub(super) fn remove_bounds_checks(body: &mut Body) -> bool {
    let flow = Flow::new(body);
    if !flow.order().iter().any(|&to| flow.predecessors(to).iter().any(|&from| flow.is_retreating(from, to))) {
        return false;
    }
    let ranges = Ranges::new(body, &flow);
    let (mut checks, mut branches) = (Vec::new(), Vec::new());
    for &id in flow.order() {
        for (at, instruction) in body.blocks[id].instructions.iter().enumerate() {
            if matches!(instruction.op, Op::Check(_, condition) if ranges.outcome(condition, id) == Some(true)) {
                checks.push((id, at));
            }
        }
        // A span or a list checks its index with a branch.
        if let Exit::Branch(condition, edges) = &body.blocks[id].exit {
            branches.extend(ranges.outcome(*condition, id).map(|truth| (id, edges[usize::from(!truth)].clone())));
        }
    }
    let changed = !checks.is_empty() || !branches.is_empty();
    checks.into_iter().rev().for_each(|(id, at)| drop(body.blocks[id].instructions.remove(at)));
    for (id, edge) in branches {
        body.blocks[id].exit = Exit::Jump(edge);
    }
    changed
}

struct Ranges<'a> {
    body: &'a Body,
    flow: &'a Flow,
    dominators: Dominators,
    /// The block of each value, and its operation unless it is a parameter.
    definitions: List<Value, (BlockId, Option<&'a Op>)>,
    /// For a value, each block that is entered only when it is less than another value as a signed number.
    guards: FxHashMap<Value, Vec<(BlockId, Value)>>,
}

impl<'a> Ranges<'a> {
    fn new(body: &'a Body, flow: &'a Flow) -> Self {
        let definitions = vec![(BlockId(0), None); body.values.len()].into();
        let mut ranges =
            Self { body, flow, dominators: Dominators::new(flow), definitions, guards: FxHashMap::default() };
        for &id in flow.order() {
            let block = &body.blocks[id];
            block.parameters.iter().for_each(|&parameter| ranges.definitions[parameter] = (id, None));
            for instruction in &block.instructions {
                instruction.result.iter().for_each(|&result| ranges.definitions[result] = (id, Some(&instruction.op)));
            }
            if let Exit::Branch(condition, edges) = &block.exit
                && let Some((Relation(Compare::Lt, less, more), sense)) = ranges.relation(*condition)
                && let guarded = edges[usize::from(!sense)].to
                && flow.predecessors(guarded).len() == 1
            {
                ranges.guards.entry(less).or_default().push((guarded, more));
            }
        }
        ranges
    }

    fn relation(&self, condition: Value) -> Option<(Relation, bool)> {
        let &Op::Compare(op, a, b) = self.definitions[condition].1? else { return None };
        (self.body.values[a] == Ty::I32).then(|| Relation::of(op, a, b, Ty::I32))
    }

    /// The values that `value` is less than throughout a block.
    fn above(&self, value: Value, block: BlockId) -> impl Iterator<Item = Value> {
        let guards = self.guards.get(&value).into_iter().flatten();
        guards.filter(move |(guarded, _)| self.dominators.dominates(*guarded, block)).map(|&(_, more)| more)
    }

    fn constant(&self, value: Value) -> Option<i32> {
        if let &Op::Const(bits) = self.definitions[value].1? { Some(bits as i32) } else { None }
    }

    fn outcome(&self, condition: Value, block: BlockId) -> Option<bool> {
        let (Relation(Compare::LtU, index, length), sense) = self.relation(condition)? else { return None };
        let below = self.above(index, block).any(|more| more == length);
        (below && self.is_natural(index, &mut FxHashSet::default())).then_some(sense)
    }

    /// Whether a value is never negative, by induction: the values in `assumed` are not, on earlier rounds of their loops.
    fn is_natural(&self, value: Value, assumed: &mut FxHashSet<Value>) -> bool {
        if assumed.len() > 64 {
            return false;
        }
        if !assumed.insert(value) {
            return true;
        }
        match self.definitions[value] {
            (_, Some(&Op::Const(bits))) => bits as i32 >= 0,
            // Adding 1 to what is less than something cannot overflow.
            (block, Some(&Op::Binary(Binary::Add, counter, step))) => {
                self.constant(step) == Some(1)
                    && self.above(counter, block).next().is_some()
                    && self.is_natural(counter, assumed)
            }
            (_, Some(&Op::Binary(Binary::And, _, mask))) => self.constant(mask).is_some_and(|mask| mask >= 0),
            (_, Some(_)) => false,
            (block, None) => {
                let at = self.body.blocks[block].parameters.iter().position(|&parameter| parameter == value);
                at.filter(|_| !self.flow.predecessors(block).is_empty()).is_some_and(|at| {
                    self.flow.incoming(self.body, block).all(|edge| self.is_natural(edge.arguments[at], assumed))
                })
            }
        }
    }
}
