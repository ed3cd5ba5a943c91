//! Writes methods as a front end does, with everything in slots.

use stackmark_cil::IlOffset;
use stackmark_codegen::ir::*;
use stackmark_codegen::{optimize, validate};

pub const INT: ShapeId = ShapeId(0);
pub const OBJECT: ShapeId = ShapeId(1);
pub const PAIR: ShapeId = ShapeId(2);
pub const BUFFER: ShapeId = ShapeId(3);
/// An import that takes an `I32`, and so may do anything with it.
pub const OPAQUE: MethodId = MethodId(0);

pub fn program() -> Program {
    let shape = |size, fields: &[_]| Shape { size, align: 4, fields: fields.to_vec(), complete: !fields.is_empty() };
    let shapes = vec![
        shape(4, &[(0, Access::I32)]),
        shape(8, &[(0, Access::Ref)]),
        shape(8, &[(0, Access::I32), (4, Access::I32)]),
        shape(64, &[]),
    ];
    let opaque = Method { parameters: vec![Ty::I32], import: Some("proc_exit".into()), ..Method::default() };
    let symbols = vec![STACK_TOP, STACK_TOP + 64].into();
    Program { methods: vec![opaque].into(), shapes: shapes.into(), symbols, ..Program::default() }
}

/// The body of `method` after optimizing a program that starts there.
pub fn optimized(mut program: Program, method: MethodId) -> Body {
    program.runtime.start = method;
    validate(&program).unwrap();
    optimize(&mut program);
    validate(&program).unwrap();
    program.methods[method].body.take().unwrap()
}

/// The operations of a body, block by block.
pub fn ops(body: &Body) -> impl Iterator<Item = &Op> {
    body.blocks.iter().flat_map(|block| &block.instructions).map(|instruction| &instruction.op)
}

pub fn definition(body: &Body, value: Value) -> Option<&Op> {
    let mut instructions = body.blocks.iter().flat_map(|block| &block.instructions);
    instructions.find(|instruction| instruction.result == Some(value)).map(|instruction| &instruction.op)
}

pub struct Builder {
    pub body: Body,
    pub at: BlockId,
    pub parameters: Vec<Value>,
    il: u32,
}

impl Builder {
    pub fn new(parameters: &[Ty]) -> Self {
        let mut body = Body::default();
        let parameters: Vec<_> = parameters.iter().map(|&ty| body.values.add(ty)).collect();
        let at = body.blocks.add(Block { parameters: parameters.clone(), ..Block::default() });
        Self { body, at, parameters, il: 0 }
    }

    pub fn finish(mut self, program: &mut Program, result: Option<Value>) -> MethodId {
        self.exit(Exit::Return(result));
        self.body.instances.add(Instance { method: MethodId::new(program.methods.len()), call: None });
        program.methods.add(Method {
            parameters: self.parameters.iter().map(|&value| self.body.values[value]).collect(),
            result: result.map(|value| self.body.values[value]),
            body: Some(self.body),
            optimize: true,
            application: true,
            ..Method::default()
        })
    }

    fn push(&mut self, result: Option<Value>, op: Op) {
        let origin = Origin { instance: InstanceId(0), il: Some(IlOffset(self.il)) };
        self.body.blocks[self.at].instructions.push(Instruction { result, op, origin });
    }

    pub fn effect(&mut self, op: Op) {
        self.push(None, op);
    }

    pub fn value(&mut self, op: Op, ty: Ty) -> Value {
        let value = self.body.values.add(ty);
        self.push(Some(value), op);
        value
    }

    /// Starts a statement at the next IL offset.
    pub fn mark(&mut self) {
        self.il += 1;
        self.effect(Op::Mark);
    }

    pub fn int(&mut self, number: i32) -> Value {
        self.value(Op::Const((number as u32).into()), Ty::I32)
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.value(Op::Binary(op, a, b), Ty::I32)
    }

    pub fn call(&mut self, method: MethodId, arguments: &[Value]) {
        self.effect(Op::Call(Callee::Direct(method), arguments.to_vec()));
    }

    pub fn temporary(&mut self, shape: ShapeId) -> SlotId {
        self.body.slots.add(Slot { shape, start: Start::Undefined, kept: false })
    }

    pub fn variable(&mut self, shape: ShapeId, start: Start) -> SlotId {
        let slot = self.body.slots.add(Slot { shape, start, kept: false });
        self.body.variables.add(Variable {
            instance: InstanceId(0),
            number: self.body.variables.len() as u32,
            parameter: matches!(start, Start::Parameter(_)),
            scope: None,
            shape,
            slot: Some(slot),
            by_address: false,
            receiver: Receiver::No,
        });
        slot
    }

    pub fn address(&mut self, slot: SlotId) -> Value {
        self.value(Op::SlotAddress(slot), Ty::ByRef)
    }

    pub fn load(&mut self, address: Value, offset: u32) -> Value {
        self.value(Op::Load { access: Access::I32, address, offset, fixed: false }, Ty::I32)
    }

    pub fn store(&mut self, address: Value, offset: u32, value: Value) {
        let access = if self.body.values[value].is_traced() { Access::ByRef } else { Access::I32 };
        self.effect(Op::Store { access, address, offset, value });
    }

    pub fn get(&mut self, slot: SlotId) -> Value {
        let address = self.address(slot);
        self.load(address, 0)
    }

    pub fn set(&mut self, slot: SlotId, value: Value) {
        let address = self.address(slot);
        self.store(address, 0, value);
    }

    pub fn blocks<const N: usize>(&mut self) -> [BlockId; N] {
        [(); N].map(|()| self.body.blocks.add(Block::default()))
    }

    pub fn exit(&mut self, exit: Exit) {
        self.body.blocks[self.at].exit = exit;
    }

    /// Ends this block with a jump, and goes on in `next`.
    pub fn jump(&mut self, to: BlockId, next: BlockId) {
        self.exit(Exit::Jump(to.into()));
        self.at = next;
    }

    /// Ends this block with a branch, and goes on where the condition holds.
    pub fn branch(&mut self, condition: Value, taken: BlockId, other: BlockId) {
        self.exit(Exit::Branch(condition, [taken.into(), other.into()]));
        self.at = taken;
    }
}
