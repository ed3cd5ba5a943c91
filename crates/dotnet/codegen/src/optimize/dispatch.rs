//! Turns a virtual call that few classes answer into tests of the object's class, each with a direct call.
//!
//! An indirect call costs an engine a bounds check and a check of the signature, and cannot be inlined. The program is
//! whole, so the last method needs no test.

use super::edit::{Cursor, fits};
use crate::flow::{Flow, Loops};
use crate::ir::{
    Access, Block, BlockId, Body, Callee, Compare, Edge, Exit, Instruction, MethodId, Op, Program, Selector, SymbolId,
    Ty,
};

/// With more tests than this, the indirect call is as fast.
const MOST_TESTS: usize = 3;

/// How to find the method of one call.
struct Plan {
    tests: Vec<(SymbolId, MethodId)>,
    /// The method of all other classes.
    otherwise: MethodId,
}

impl Plan {
    fn new(selector: &Selector) -> Option<Self> {
        let targets = &selector.targets;
        // Whatever method most classes share is among these.
        let candidates = targets.iter().take(MOST_TESTS + 1).map(|&(_, method)| method);
        let otherwise = candidates.max_by_key(|&method| targets.iter().filter(|target| target.1 == method).count())?;
        let tests: Vec<_> = targets.iter().copied().filter(|&(_, method)| method != otherwise).collect();
        (1..=MOST_TESTS).contains(&tests.len()).then_some(Self { tests, otherwise })
    }

    fn methods(&self) -> impl Iterator<Item = MethodId> {
        self.tests.iter().map(|&(_, method)| method).chain([self.otherwise])
    }
}

/// Says whether it expanded a call. That makes code longer, so the class library has it done only in loops.
pub(super) fn expand_virtual_calls(program: &Program, is_application: bool, body: &mut Body) -> bool {
    let mut instructions = body.blocks.iter().flat_map(|block| &block.instructions);
    if !instructions.any(|instruction| matches!(instruction.op, Op::Call(Callee::Virtual(_), _))) {
        return false;
    }
    let flow = Flow::new(body);
    let loops = Loops::new(&flow, body.blocks.len());
    let mut changed = false;
    for &id in flow.order().iter().filter(|&&id| is_application || loops.header(id).is_some()) {
        // What follows a call leaves the block, so the last call is taken first.
        for at in (0..body.blocks[id].instructions.len()).rev() {
            let Instruction { result, op: Op::Call(Callee::Virtual(selector), arguments), .. } =
                &body.blocks[id].instructions[at]
            else {
                continue;
            };
            let Some(plan) = Plan::new(&program.selectors[*selector]) else { continue };
            if plan.methods().all(|method| fits(&program.methods[method], &body.values, arguments, *result)) {
                expand(body, id, at, &plan);
                changed = true;
            }
        }
    }
    changed
}

fn expand(body: &mut Body, id: BlockId, at: usize, plan: &Plan) {
    let (Instruction { result, op, origin }, rest) = body.split_at(id, at);
    let Op::Call(_, arguments) = op else { unreachable!("a call site is a call") };
    let (landing, clause) = (body.blocks[id].landing, body.blocks[id].clause);
    let empty = Block { landing, clause, exit_origin: origin, ..Block::default() };

    let mut testing = id;
    let mut cursor = Cursor { values: &mut body.values, out: &mut body.blocks[id].instructions, origin };
    let actual = cursor.value(Op::Load { access: Access::I32, address: arguments[0], offset: 0, fixed: true }, Ty::I32);
    let mut calling = Vec::new();
    for &(class, _) in &plan.tests {
        let [same, other] = [(); 2].map(|()| body.blocks.add(empty.clone()));
        let mut cursor = Cursor { values: &mut body.values, out: &mut body.blocks[testing].instructions, origin };
        let class = cursor.value(Op::Symbol(class), Ty::I32);
        let is_same = cursor.value(Op::Compare(Compare::Eq, actual, class), Ty::I32);
        body.blocks[testing].exit = Exit::Branch(is_same, [same.into(), other.into()]);
        calling.push(same);
        testing = other;
    }
    calling.push(testing);

    for (block, method) in calling.into_iter().zip(plan.methods()) {
        let result = result.map(|result| body.values.add(body.values[result]));
        let op = Op::Call(Callee::Direct(method), arguments.clone());
        body.blocks[block].instructions.push(Instruction { result, op, origin });
        body.blocks[block].exit = Exit::Jump(Edge { to: rest, arguments: result.into_iter().collect() });
    }
}
