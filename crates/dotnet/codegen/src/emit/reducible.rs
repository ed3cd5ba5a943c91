//! Reshapes control flow so that wasm's blocks and loops can express it. Values have their locals by now, so the result
//! need not be in static single assignment.
//!
//! Afterwards each loop has one entry, and a landing is reached only by exceptions and only from earlier blocks.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lower::{Form, Lowered};
use crate::flow::{Dominators, Flow, successors};
use crate::ir::{Block, BlockId, Body, Edge, Exit, Ty, Value};

/// What giving a loop one entry leaves behind.
#[derive(Default)]
pub struct Dispatch {
    /// Numbers the entry that is meant. It is the parameter of each block that picks one.
    pub label: Option<Value>,
    /// For each block that sets the label, the entry that control is bound for.
    pub destinations: FxHashMap<BlockId, BlockId>,
}

/// Brings `dominators` and the flow up to date if anything changes.
pub fn reshape(lowered: &mut Lowered, dominators: &mut Dominators) -> Dispatch {
    let (body, flow) = (&mut lowered.body, &lowered.flow);
    let irreducible = flow.order().iter().any(|&from| {
        successors(&body.blocks[from]).any(|to| flow.is_retreating(from, to) && !dominators.dominates(to, from))
    });
    let mut mixed = FxHashSet::default();
    for &id in flow.order().iter().filter(|&&id| flow.predecessors(id).iter().any(|&from| lands(body, from, id))) {
        let other = |&from: &BlockId| {
            flow.is_retreating(from, id) || body.blocks[from].exit.edges().iter().any(|edge| edge.to == id)
        };
        mixed.extend((irreducible || flow.predecessors(id).iter().any(other)).then_some(id));
    }
    let mut dispatch = Dispatch::default();
    if mixed.is_empty() && !irreducible {
        return dispatch;
    }
    for &id in flow.order() {
        if let Some(landing) = body.blocks[id].landing.filter(|landing| mixed.contains(landing)) {
            let own = body.blocks.add(Block { exit: Exit::Jump(landing.into()), ..Block::default() });
            body.blocks[id].landing = Some(own);
        }
    }
    if irreducible {
        merge_entries(lowered, &mut dispatch);
    }
    lowered.flow = Flow::new(&lowered.body);
    *dominators = Dominators::new(&lowered.flow);
    dispatch
}

fn lands(body: &Body, from: BlockId, to: BlockId) -> bool {
    body.blocks[from].landing == Some(to)
}

/// Goes from outer cycles to inner ones: those that remain of a cycle without its entries.
fn merge_entries(lowered: &mut Lowered, dispatch: &mut Dispatch) {
    let flow = Flow::new(&lowered.body);
    let mut pending = vec![flow.order().to_vec()];
    while let Some(blocks) = pending.pop() {
        for cycle in cycles(&lowered.body, &flow, &blocks) {
            let members: FxHashSet<_> = cycle.iter().copied().collect();
            let (entries, inner): (Vec<_>, Vec<_>) =
                cycle.iter().partition(|&&id| flow.predecessors(id).iter().any(|from| !members.contains(from)));
            pending.push(inner);
            if entries.len() < 2 {
                continue;
            }
            let label = *dispatch.label.get_or_insert_with(|| add_value(lowered, Form::Computed));
            let exit = Exit::Switch(label, entries.iter().map(|&entry| entry.into()).collect());
            let header = lowered.body.blocks.add(Block { parameters: vec![label], exit, ..Block::default() });
            for (number, &entry) in (0..).zip(&entries) {
                let exit = Exit::Jump(Edge { to: header, arguments: vec![add_value(lowered, Form::Constant(number))] });
                let blocks = &mut lowered.body.blocks;
                let setter =
                    Block { parameters: std::mem::take(&mut blocks[entry].parameters), exit, ..Block::default() };
                // One block for both sides would be a second entry again.
                let setters = [blocks.add(setter.clone()), blocks.add(setter)];
                dispatch.destinations.extend(setters.map(|setter| (setter, entry)));
                for from in flow.predecessors(entry) {
                    for edge in blocks[*from].exit.edges_mut().iter_mut().filter(|edge| edge.to == entry) {
                        edge.to = setters[usize::from(members.contains(from))];
                    }
                }
            }
        }
    }
}

fn add_value(lowered: &mut Lowered, form: Form) -> Value {
    lowered.forms.add(form);
    lowered.body.values.add(Ty::I32)
}

/// The strongly connected components of more than one block among `blocks`, by Kosaraju's two walks.
fn cycles(body: &Body, flow: &Flow, blocks: &[BlockId]) -> Vec<Vec<BlockId>> {
    let mut unseen: FxHashSet<_> = blocks.iter().copied().collect();
    let mut unplaced = unseen.clone();
    let (mut postorder, mut stack) = (Vec::new(), Vec::new());
    for &start in blocks {
        stack.extend(unseen.remove(&start).then(|| (start, successors(&body.blocks[start]))));
        while let Some((block, rest)) = stack.last_mut() {
            match rest.find(|next| unseen.remove(next)) {
                Some(next) => stack.push((next, successors(&body.blocks[next]))),
                None => {
                    postorder.push(*block);
                    stack.pop();
                }
            }
        }
    }
    let component = |start: BlockId| {
        let mut members = Vec::from_iter(unplaced.take(&start));
        let mut next = 0;
        while let Some(&member) = members.get(next) {
            members.extend(flow.predecessors(member).iter().filter_map(|from| unplaced.take(from)));
            next += 1;
        }
        members
    };
    postorder.into_iter().rev().map(component).filter(|members| members.len() > 1).collect()
}
