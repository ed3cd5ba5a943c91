//! The `this` of a struct's inlined method.

use stackmark_codegen::ir::*;

use crate::builder::*;

/// A method that returns the second field of `this`.
fn getter(program: &mut Program, receiver: Receiver) -> MethodId {
    let mut b = Builder::new(&[Ty::ByRef]);
    let pointer = program.shapes.add(Shape::scalar(Access::ByRef));
    let slot = b.variable(pointer, Start::Parameter(0));
    b.body.variables[VariableId(0)].receiver = receiver;
    b.mark();
    let address = b.address(slot);
    let this = b.value(Op::Load { access: Access::ByRef, address, offset: 0, fixed: false }, Ty::ByRef);
    let second = b.load(this, 4);
    b.finish(program, Some(second))
}

/// Calls the getter on a temporary, whose second field is the caller's parameter unless it is left `unassigned`.
fn caller(receiver: Receiver, shape: ShapeId, unassigned: bool) -> Body {
    let (mut program, mut b) = (program(), Builder::new(&[Ty::I32]));
    let getter = getter(&mut program, receiver);
    let slot = b.body.slots.add(Slot { shape, start: Start::Zero, kept: false });
    let address = b.address(slot);
    if !unassigned {
        b.store(address, 4, b.parameters[0]);
    }
    let result = b.value(Op::Call(Callee::Direct(getter), vec![address]), Ty::I32);
    let method = b.finish(&mut program, Some(result));
    optimized(program, method)
}

/// What the second field of `this` is bound to when the getter's statement starts.
fn second_field_at_mark(body: &Body) -> Option<Value> {
    let before = ops(body).take_while(|&op| *op != Op::Mark);
    let binds = before.filter_map(|op| match *op {
        Op::Bind { variable: VariableId(0), offset: 4, value, .. } => Some(value),
        _ => None,
    });
    binds.last()?
}

fn stores(body: &Body) -> usize {
    ops(body).filter(|op| matches!(op, Op::Store { .. })).count()
}

#[test]
fn this_follows_its_struct_out_of_the_frame() {
    let body = caller(Receiver::Address(PAIR), PAIR, false);
    assert_eq!((stores(&body), body.slots.len()), (0, 0));
    assert_eq!(body.variables[VariableId(0)].receiver, Receiver::Value);
    assert_eq!(second_field_at_mark(&body), Some(body.blocks[BlockId(0)].parameters[0]));
}

#[test]
fn this_has_the_zeros_of_a_struct_that_was_never_assigned() {
    let body = caller(Receiver::Address(PAIR), PAIR, true);
    assert_eq!(definition(&body, second_field_at_mark(&body).unwrap()), Some(&Op::Const(0)));
}

#[test]
fn another_pointer_or_a_this_that_is_only_a_part_holds_the_struct_in_the_frame() {
    for (receiver, shape) in [(Receiver::No, PAIR), (Receiver::Address(PAIR), BUFFER)] {
        let body = caller(receiver, shape, false);
        assert_eq!((stores(&body), body.variables[VariableId(0)].receiver), (1, receiver));
    }
}
