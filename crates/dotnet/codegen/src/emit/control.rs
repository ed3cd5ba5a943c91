//! Blocks, loops and branches from the dominator tree, after Ramsey's "Beyond Relooper".
//!
//! A block with one way in is written where that edge is. Any other follows the `end` of a wasm block that its
//! immediate dominator opens; a landing's has the exception as its result. The work list stands in for recursion, which
//! a long method would take too deep.

use std::cmp::Reverse;

use wasm_encoder::{BlockType, ValType};

use super::Stretch;
use super::code::TAG;
use super::function::Writer;
use super::ranges::Event;
use crate::flow::Loops;
use crate::ir::{BlockId, Edge, Exit, List};

/// The block that control gets to by running off the end of what is being written.
type Next = Option<BlockId>;

enum Task<'a> {
    /// A block and all that it dominates.
    Tree(BlockId, Next),
    Block(BlockId, Next),
    Edge(BlockId, &'a Edge, Next),
    Close,
    /// Closes the wasm block that a landing follows.
    Catch(BlockId),
}

/// Where a branch to a block goes, as [`super::code::Code::relative`] takes it.
#[derive(Clone, Copy, Default)]
struct Labels {
    forward: Option<u32>,
    backward: u32,
}

pub struct Structure<'w, 'a> {
    writer: &'w mut Writer<'a>,
    labels: List<BlockId, Labels>,
    loops: Loops,
    tasks: Vec<Task<'a>>,
}

impl<'w, 'a> Structure<'w, 'a> {
    pub fn write(writer: &'w mut Writer<'a>, entry: BlockId) {
        let lowered = &writer.plan.lowered;
        let labels = vec![Labels::default(); lowered.body.blocks.len()].into();
        let loops = Loops::new(&lowered.flow, lowered.body.blocks.len());
        let mut structure = Self { writer, labels, loops, tasks: vec![Task::Tree(entry, None)] };
        while let Some(task) = structure.tasks.pop() {
            match task {
                Task::Tree(block, next) => structure.tree(block, next),
                Task::Block(block, next) => structure.block(block, next),
                Task::Edge(from, edge, next) => structure.edge(from, edge, next),
                Task::Close => structure.writer.code.close(),
                Task::Catch(landing) => structure.catch(landing),
            }
        }
    }

    fn is_landing(&self, block: BlockId) -> bool {
        let lowered = &self.writer.plan.lowered;
        lowered.flow.predecessors(block).iter().any(|&from| lowered.body.blocks[from].landing == Some(block))
    }

    fn tree(&mut self, block: BlockId, mut next: Next) {
        let plan = self.writer.plan;
        let flow = &plan.lowered.flow;
        self.writer.enter(block);
        if flow.predecessors(block).iter().any(|&from| flow.is_retreating(from, block)) {
            self.labels[block].backward = self.writer.code.open_loop();
            self.tasks.push(Task::Close);
        }
        let ways_in = |to| flow.predecessors(to).iter().filter(|&&from| !flow.is_retreating(from, to)).count();
        let mut joins: Vec<_> =
            plan.dominators.children(block).filter(|&child| ways_in(child) > 1 || self.is_landing(child)).collect();
        joins.sort_unstable_by_key(|&join| Reverse(flow.position(join)));
        for join in joins {
            let landing = self.is_landing(join);
            let ty = if landing { BlockType::Result(ValType::EXNREF) } else { BlockType::Empty };
            self.labels[join].forward = Some(self.writer.code.open_block(ty));
            self.tasks.extend([Task::Tree(join, next), if landing { Task::Catch(join) } else { Task::Close }]);
            next = if landing { None } else { Some(join) };
        }
        self.tasks.push(Task::Block(block, next));
    }

    fn catch(&mut self, landing: BlockId) {
        if !self.writer.code.dead {
            self.writer.code.op().unreachable();
        }
        self.writer.code.close();
        self.writer.enter(landing);
        let exception = self.writer.exception();
        self.writer.code.op().local_set(exception);
    }

    /// The label of an edge's target, unless that is written in place.
    fn label(&self, from: BlockId, edge: &Edge) -> Option<u32> {
        let labels = self.labels[edge.to];
        if self.writer.plan.lowered.flow.is_retreating(from, edge.to) { Some(labels.backward) } else { labels.forward }
    }

    /// The label of an edge that takes no code of its own.
    fn bare_label(&self, from: BlockId, edge: &Edge) -> Option<u32> {
        self.label(from, edge).filter(|_| self.writer.moves(edge).next().is_none())
    }

    fn block(&mut self, id: BlockId, next: Next) {
        let block = &self.writer.plan.lowered.body.blocks[id];
        let landing = block.landing.map(|landing| self.labels[landing].forward.expect("a landing has a label"));
        self.writer.instructions(id, landing);
        match &block.exit {
            Exit::Jump(edge) => return self.edge(id, edge, next),
            Exit::Branch(_, edges) => return self.branch(id, edges, next),
            Exit::Switch(value, edges) => {
                let (mut labels, mut next) = (Vec::new(), next);
                for edge in edges.iter().rev() {
                    labels.push(self.bare_label(id, edge).unwrap_or_else(|| {
                        self.tasks.extend([Task::Edge(id, edge, next.take()), Task::Close]);
                        self.writer.code.open_block(BlockType::Empty)
                    }));
                }
                self.writer.push(*value);
                let code = &mut self.writer.code;
                let cases: Vec<_> = labels[1..].iter().rev().map(|&label| code.relative(label)).collect();
                let default = code.relative(labels[0]);
                code.op().br_table(cases, default);
                for edge in edges {
                    if self.bare_label(id, edge).is_some() {
                        self.writer.take_edge(id, edge);
                    }
                }
            }
            // The function's own `end` returns.
            Exit::Return(_) if self.tasks.is_empty() => self.writer.code.stretch(Stretch::Epilog),
            Exit::Return(_) => _ = self.writer.code.op().return_(),
            Exit::Raise => _ = self.writer.code.op().throw(TAG),
            Exit::Resume => {
                let exception = self.writer.exception();
                self.writer.code.op().local_get(exception).throw_ref();
            }
            Exit::Unreachable => _ = self.writer.code.op().unreachable(),
        }
        self.writer.code.dead = true;
    }

    fn branch(&mut self, id: BlockId, edges: &'a [Edge; 2], next: Next) {
        let lowered = &self.writer.plan.lowered;
        // The edge that is tested for should need no code, or else be the shorter way.
        let rank = |edge: &Edge| {
            let falls = Some(edge.to) == next && !lowered.flow.is_retreating(id, edge.to);
            let throws = lowered.body.blocks[edge.to].exit == Exit::Unreachable;
            (falls, self.bare_label(id, edge).is_none(), self.label(id, edge).is_none(), !throws, edge.to)
        };
        let [mut tested, mut other] = edges.each_ref();
        let bare_fall = |a: &Edge, b: &Edge| self.bare_label(id, a).is_some() && self.label(id, b).is_none();
        // Cranelift puts the tested way last. Code that follows a loop would otherwise come in the middle of it, which costs
        // each round a jump, and competes with the loop for registers.
        let leaves = |way: &Edge, staying: &Edge| {
            let is_bare_repeat = lowered.flow.is_retreating(id, staying.to) && self.bare_label(id, staying).is_some();
            self.loops.is_left(id, way.to) && !self.loops.is_left(id, staying.to) && !is_bare_repeat
        };
        let is_shorter = bare_fall(other, tested) || !bare_fall(tested, other) && rank(other) < rank(tested);
        if leaves(other, tested) || is_shorter && !leaves(tested, other) {
            (tested, other) = (other, tested);
            self.writer.code.negate();
        }
        self.tasks.push(Task::Edge(id, other, next));
        match self.bare_label(id, tested) {
            Some(label) => {
                let label = self.writer.code.relative(label);
                self.writer.code.op().br_if(label);
                self.writer.take_edge(id, tested);
            }
            None => {
                self.writer.code.open_if();
                self.tasks.extend([Task::Close, Task::Edge(id, tested, None)]);
            }
        }
    }

    fn edge(&mut self, from: BlockId, edge: &Edge, next: Next) {
        self.writer.take_edge(from, edge);
        let code = &mut self.writer.code;
        if Some(edge.to) == next && !self.writer.plan.lowered.flow.is_retreating(from, edge.to) {
            return;
        }
        let depth = code.depth;
        match self.label(from, edge) {
            Some(label) => {
                self.writer.code.op().br(depth - label);
                self.writer.code.dead = true;
            }
            None => self.tasks.push(Task::Tree(edge.to, next)),
        }
    }
}

impl Writer<'_> {
    fn enter(&mut self, id: BlockId) {
        let block = &self.plan.lowered.body.blocks[id];
        self.code.note(Event::Enter(id));
        self.origin(block.instructions.first().map_or(block.exit_origin, |first| first.origin));
    }

    /// The parameters that an edge must set, as their locals, with their arguments.
    fn moves<'e>(&'e self, edge: &'e Edge) -> impl DoubleEndedIterator<Item = (u32, crate::ir::Value)> + 'e {
        let pairs = self.plan.lowered.body.blocks[edge.to].parameters.iter().zip(&edge.arguments);
        let moves = pairs.filter_map(|(&parameter, &argument)| Some((self.local(parameter)?, argument)));
        moves.filter(|&(local, argument)| self.local(argument) != Some(local))
    }

    /// All arguments go on the stack before any parameter is set, so that they may swap places.
    fn take_edge(&mut self, from: BlockId, edge: &Edge) {
        let blocks = &self.plan.lowered.body.blocks;
        let moves: Vec<_> = self.moves(edge).collect();
        self.code.note(Event::Leave(from));
        self.origin(blocks[from].exit_origin);
        moves.iter().for_each(|&(_, argument)| self.push(argument));
        for &(local, argument) in moves.iter().rev() {
            self.code.set(local);
            self.code.note(Event::Set(local, argument));
        }
        for &parameter in &blocks[edge.to].parameters {
            if let Some(local) = self.local(parameter) {
                self.code.note(Event::Rename(local, parameter));
            }
        }
        self.code.note(Event::Reach(self.plan.dispatch.destinations.get(&from).copied().unwrap_or(edge.to)));
    }
}
