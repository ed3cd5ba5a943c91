//! Checks the rules of the intermediate form: types, dominance, and that funclets share no block or value.

mod types;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::flow::{Dominators, Flow, successors};
use crate::ir::{BlockId, Body, Exit, FuncletKind, List, Method, Op, Program, Start, Ty, Value};

/// A method that breaks a rule of the intermediate form. That is a fault of the compiler, or comes from invalid IL.
#[derive(Debug, thiserror::Error)]
#[error("{method}: {block:?}: {reason}")]
pub struct Invalid {
    /// The method's name.
    pub method: String,
    /// Where in it.
    pub block: BlockId,
    /// What is wrong.
    pub reason: String,
}

/// Checks the reachable code of every method.
pub fn validate(program: &Program) -> Result<(), Invalid> {
    program.methods.iter().try_for_each(|method| method.body.iter().try_for_each(|body| check(program, method, body)))
}

/// Checks `body` as the code of `method`.
pub(crate) fn check(program: &Program, method: &Method, body: &Body) -> Result<(), Invalid> {
    let invalid = |block, reason| Invalid { method: method.name.clone(), block, reason };
    let flow = Flow::new(body);
    flow.order().iter().try_for_each(|&id| structure(body, &flow, id).map_err(|reason| invalid(id, reason)))?;
    signature(method, body).map_err(|reason| invalid(BlockId(0), reason))?;

    let mut uses = Uses::new(body, &flow).map_err(|(block, reason)| invalid(block, reason))?;
    for &id in flow.order() {
        let block = &body.blocks[id];
        for (instruction, at) in block.instructions.iter().zip(1..) {
            let mut outcome = match instruction.op {
                Op::Bind { value: Some(value), .. } => uses.check(value, id, at),
                _ => Ok(()),
            };
            instruction.op.operands(|&value| outcome = outcome.clone().and_then(|()| uses.check(value, id, at)));
            outcome.and_then(|()| types::instruction(program, body, instruction).map_err(String::from)).map_err(
                |reason| invalid(id, format!("{reason}, in {:?} = {:?}", instruction.result, instruction.op)),
            )?;
        }
        let result = flow
            .funclet(id)
            .map_or(method.result, |funclet| (body.funclets[funclet].kind != FuncletKind::Finally).then_some(Ty::I32));
        let mut outcome = Ok(());
        block.exit.operands(|&value| outcome = outcome.clone().and_then(|()| uses.check(value, id, usize::MAX)));
        outcome
            .and_then(|()| types::exit(body, &block.exit, result).map_err(String::from))
            .map_err(|reason| invalid(id, format!("{reason}, in {:?}", block.exit)))?;
    }
    Ok(())
}

fn signature(method: &Method, body: &Body) -> Result<(), String> {
    if !types::agree(body, &body.blocks[BlockId(0)].parameters, &method.parameters) {
        return Err("the entry's parameters are not the method's".into());
    }
    for (id, funclet) in body.funclets.entries() {
        let expected = if funclet.kind == FuncletKind::Finally { &[][..] } else { &[Ty::Ref] };
        if !types::agree(body, &body.blocks[funclet.entry].parameters, expected) {
            return Err(format!("{id:?} has the wrong parameters"));
        }
    }
    let stray = |start| matches!(start, Start::Parameter(index) if index as usize >= method.parameters.len());
    match body.slots.entries().find(|(_, slot)| stray(slot.start)) {
        Some((id, _)) => Err(format!("{id:?} starts as a parameter that there is not")),
        None => Ok(()),
    }
}

fn structure(body: &Body, flow: &Flow, id: BlockId) -> Result<(), String> {
    let block = &body.blocks[id];
    let region = flow.funclet(id);
    for next in successors(block) {
        if flow.funclet(next) != region {
            return Err(format!("{next:?} is in another root or funclet"));
        }
        if flow.region(region)[0] == next {
            return Err(format!("{next:?} is an entry"));
        }
    }
    if block.landing.is_some_and(|landing| !body.blocks[landing].parameters.is_empty()) {
        return Err("its landing has parameters".into());
    }
    if block.landing.is_some() && matches!(block.exit, Exit::Raise | Exit::Resume) {
        return Err(format!("{:?} with a landing", block.exit));
    }
    if region.is_some() && block.instructions.iter().any(|instruction| matches!(instruction.op, Op::StackAllocate(_))) {
        return Err("a funclet allocates stack".into());
    }
    Ok(())
}

/// Knows where each value may be used.
struct Uses<'a> {
    body: &'a Body,
    dominators: Dominators,
    /// The block of each definition, and 0 for a parameter or else the instruction's number from 1.
    definitions: List<Value, Option<(BlockId, usize)>>,
    /// For a block, what its landing reaches without going through the block again.
    unwound: FxHashMap<BlockId, FxHashSet<BlockId>>,
}

impl<'a> Uses<'a> {
    fn new(body: &'a Body, flow: &Flow) -> Result<Self, (BlockId, String)> {
        let mut definitions: List<Value, _> = vec![None; body.values.len()].into();
        for &id in flow.order() {
            let block = &body.blocks[id];
            let results = block.instructions.iter().zip(1..).filter_map(|(step, at)| Some((step.result?, at)));
            for (value, at) in block.parameters.iter().map(|&value| (value, 0)).chain(results) {
                if definitions[value].replace((id, at)).is_some() {
                    return Err((id, format!("{value:?} is defined twice")));
                }
            }
        }
        Ok(Self { body, dominators: Dominators::new(flow), definitions, unwound: FxHashMap::default() })
    }

    fn check(&mut self, value: Value, block: BlockId, at: usize) -> Result<(), String> {
        let Some((home, defined)) = self.definitions[value] else {
            return Err(format!("{value:?} is not defined"));
        };
        let available = if home == block {
            defined < at
        } else {
            self.dominators.dominates(home, block) && !self.is_skipped(home, defined, block)
        };
        available.then_some(()).ok_or_else(|| format!("{value:?} of {home:?} is not defined on every path"))
    }

    /// Whether an exception can lead to `block` from before the end of instruction `defined` of `home`.
    fn is_skipped(&mut self, home: BlockId, defined: usize, block: BlockId) -> bool {
        let blocks = &self.body.blocks;
        let Some(landing) = blocks[home].landing else { return false };
        let unwound = || {
            let (mut seen, mut work) = (FxHashSet::default(), vec![landing]);
            while let Some(next) = work.pop() {
                if next != home && seen.insert(next) {
                    work.extend(successors(&blocks[next]));
                }
            }
            seen
        };
        blocks[home].instructions[..defined].iter().any(|instruction| instruction.op.may_call())
            && self.unwound.entry(home).or_insert_with(unwound).contains(&block)
    }
}
