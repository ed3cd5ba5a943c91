//! The call graph: which methods are in use, and an order that has callees before their callers.

use crate::ir::{Body, Callee, Exit, List, MethodId, Op, Program};

/// Whether a call of this body can come back. A funclet's return counts, which errs on the safe side.
pub(super) fn returns(body: &Body) -> bool {
    body.blocks.iter().any(|block| matches!(block.exit, Exit::Return(_)))
}

pub(super) struct CallGraph {
    /// The methods in use. Apart from recursion, each calls only those of earlier levels.
    pub levels: Vec<Vec<MethodId>>,
    /// In how many places each is named.
    pub mentions: List<MethodId, u32>,
}

impl CallGraph {
    pub fn new(program: &Program, bodies: &List<MethodId, Option<Body>>) -> Self {
        let named = |method: MethodId| {
            let instructions =
                bodies[method].iter().flat_map(|body| body.blocks.iter()).flat_map(|block| &block.instructions);
            instructions.filter_map(|instruction| match instruction.op {
                Op::Call(Callee::Direct(method), _) | Op::MethodAddress(method) | Op::Initialize(_, method) => {
                    Some(method)
                }
                _ => None,
            })
        };
        let mut graph = Self { levels: Vec::new(), mentions: vec![0; bodies.len()].into() };
        // 0 until the walk leaves a method, so that a call back to one on the stack counts for nothing.
        let mut heights: List<MethodId, usize> = vec![0; bodies.len()].into();
        let virtuals = program.selectors.iter().flat_map(|selector| &selector.targets).map(|&(_, method)| method);
        let relocated = program.relocations.iter().map(|&(_, method)| method);
        let exported = program.exports.iter().map(|&(_, method)| method);
        let mut stack = Vec::new();
        for root in [program.runtime.start]
            .into_iter()
            .chain(program.runtime.throwers)
            .chain(relocated)
            .chain(virtuals)
            .chain(exported)
        {
            let mut next = Some(root);
            loop {
                if let Some(method) = next {
                    graph.mentions[method] += 1;
                    if graph.mentions[method] == 1 {
                        stack.push((method, named(method)));
                    }
                } else if let Some((method, _)) = stack.pop() {
                    let level = named(method).map(|callee| heights[callee]).max().unwrap_or(0);
                    heights[method] = level + 1;
                    graph.levels.resize(graph.levels.len().max(level + 1), Vec::new());
                    graph.levels[level].push(method);
                }
                let Some((_, rest)) = stack.last_mut() else { break };
                next = rest.next();
            }
        }
        graph
    }
}
