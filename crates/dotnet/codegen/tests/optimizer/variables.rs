//! What becomes of variables and marks.

use stackmark_codegen::ir::*;

use crate::builder::*;

/// The value of each assignment to a variable.
fn assignments(body: &Body, which: u32) -> Vec<Option<Value>> {
    let assigned = |op: &Op| match *op {
        Op::Bind { variable, value, assigns: true, .. } if variable.0 == which => Some(value),
        _ => None,
    };
    ops(body).filter_map(assigned).collect()
}

#[test]
fn a_folded_assignment_binds_a_constant_and_a_dead_one_binds_nothing() {
    let (mut program, mut b) = (program(), Builder::new(&[Ty::I32]));
    let [folded, dead] = [(); 2].map(|()| b.variable(INT, Start::Zero));
    let [six, seven] = [6, 7].map(|number| b.int(number));
    for (slot, factor) in [(folded, six), (dead, b.parameters[0])] {
        b.mark();
        let product = b.binary(Binary::Mul, factor, seven);
        b.set(slot, product);
    }
    let method = b.finish(&mut program, None);

    let body = optimized(program, method);
    assert_eq!(definition(&body, assignments(&body, 0)[0].unwrap()), Some(&Op::Const(42)));
    assert_eq!(assignments(&body, 1), [None]);
    assert_eq!(ops(&body).filter(|op| **op == Op::Mark).count(), 2);
    assert!(body.slots.is_empty() && body.variables.iter().all(|variable| variable.slot.is_none()));
}

#[test]
fn a_variable_lasts_until_the_source_reads_it_though_the_read_is_folded() {
    let (mut program, mut b) = (program(), Builder::new(&[Ty::I32]));
    let (next, one) = (b.variable(INT, Start::Zero), b.int(1));
    let sum = b.binary(Binary::Add, b.parameters[0], one);
    b.set(next, sum);
    b.mark();
    let read = b.get(next);
    let back = b.binary(Binary::Sub, read, one);
    let method = b.finish(&mut program, Some(back));

    let body = optimized(program, method);
    let block = &body.blocks[BlockId(0)];
    assert_eq!(block.exit, Exit::Return(Some(block.parameters[0])));
    let after_mark: Vec<_> = ops(&body).skip_while(|op| **op != Op::Mark).collect();
    assert_eq!(after_mark, [&Op::Mark, &Op::Keep(assignments(&body, 0)[0].unwrap())]);
}

#[test]
fn a_reference_that_is_never_read_is_held_to_the_end() {
    let (mut program, mut b) = (program(), Builder::new(&[Ty::Ref]));
    b.variable(OBJECT, Start::Parameter(0));
    let zero = b.int(0);
    b.mark();
    b.call(OPAQUE, &[zero]);
    let method = b.finish(&mut program, None);

    let body = optimized(program, method);
    assert_eq!(ops(&body).last(), Some(&Op::Keep(body.blocks[BlockId(0)].parameters[0])));
}

#[test]
fn a_slot_that_a_variable_points_to_keeps_its_stores() {
    let (mut program, mut b) = (program(), Builder::new(&[]));
    let (target, pointer) = (b.temporary(INT), b.variable(OBJECT, Start::Zero));
    let (address, five) = (b.address(target), b.int(5));
    b.set(pointer, address);
    b.set(target, five);
    b.mark();
    let read = b.get(target);
    let method = b.finish(&mut program, Some(read));

    let body = optimized(program, method);
    assert_eq!(ops(&body).filter(|op| matches!(op, Op::Store { .. })).count(), 1);
    assert!(!ops(&body).any(|op| matches!(op, Op::Load { .. })));
}

#[test]
fn a_variable_that_is_read_after_a_landing_stays_in_the_frame() {
    let (mut program, mut b) = (program(), Builder::new(&[]));
    let (progress, [guarded, landing, end]) = (b.variable(INT, Start::Zero), b.blocks());
    b.jump(guarded, guarded);
    b.body.blocks[guarded].landing = Some(landing);
    for step in [1, 2] {
        let step = b.int(step);
        b.set(progress, step);
        b.call(OPAQUE, &[step]);
    }
    b.jump(end, landing);
    b.jump(end, end);
    let read = b.get(progress);
    let method = b.finish(&mut program, Some(read));

    let body = optimized(program, method);
    assert!(body.variables[VariableId(0)].slot.is_some());
    assert_eq!(ops(&body).filter(|op| matches!(op, Op::Store { .. })).count(), 2);
    let landing = body.blocks.iter().find_map(|block| block.landing).unwrap();
    assert!(body.blocks[landing].instructions.iter().any(|instruction| matches!(instruction.op, Op::Load { .. })));
}

#[test]
fn each_inlined_copy_has_its_own_instance_variables_and_cleared_slots() {
    let (mut program, mut callee) = (program(), Builder::new(&[]));
    let local = callee.variable(INT, Start::Zero);
    callee.mark();
    let address = callee.address(local);
    callee.call(OPAQUE, &[address]);
    let callee = callee.finish(&mut program, None);
    let mut b = Builder::new(&[]);
    for _ in 0..2 {
        b.mark();
        b.call(callee, &[]);
    }
    let method = b.finish(&mut program, None);

    let body = optimized(program, method);
    let marks = body.blocks[BlockId(0)].instructions.iter().filter(|instruction| instruction.op == Op::Mark);
    let calls: Vec<_> =
        marks.map(|mark| body.instances[mark.origin.instance].call.map(|call| call.il.unwrap().0)).collect();
    assert_eq!(calls, [None, Some(1), None, Some(2)]);
    assert_eq!(body.variables.iter().map(|variable| variable.instance.0).collect::<Vec<_>>(), [1, 2]);
    assert_eq!(ops(&body).filter(|op| matches!(op, Op::Zero(..))).count(), 2);
}

#[test]
fn a_threaded_jump_passes_the_mark_that_it_bypasses() {
    let (mut program, mut b) = (program(), Builder::new(&[Ty::I32, Ty::I32]));
    let (both, [second, short, test, yes, end]) = (b.temporary(INT), b.blocks());
    let zero = b.int(0);
    b.branch(b.parameters[0], second, short);
    b.set(both, b.parameters[1]);
    b.jump(test, short);
    b.set(both, zero);
    b.jump(test, test);
    b.mark();
    let condition = b.get(both);
    b.branch(condition, yes, end);
    b.call(OPAQUE, &[zero]);
    b.jump(end, end);
    let method = b.finish(&mut program, None);

    let body = optimized(program, method);
    assert!(body.blocks.iter().skip(1).all(|block| block.parameters.is_empty()));
    for edge in body.blocks[BlockId(0)].exit.edges() {
        assert_eq!(body.blocks[edge.to].instructions[0].op, Op::Mark);
    }
}

#[test]
fn a_variable_stays_in_the_frame_only_if_it_is_read_after_a_funclet_that_can_stop() {
    for is_read in [false, true] {
        let (mut program, mut b) = (program(), Builder::new(&[Ty::I32]));
        let (variable, [entry, end]) = (b.variable(INT, Start::Zero), b.blocks());
        let funclet = b.body.funclets.add(Funclet { kind: FuncletKind::Finally, entry });
        b.set(variable, b.parameters[0]);
        b.effect(Op::CallFunclet(funclet, None));
        if is_read {
            b.effect(Op::Read(variable));
        }
        b.jump(end, entry);
        let zero = b.int(0);
        b.call(OPAQUE, &[zero]);
        b.exit(Exit::Return(None));
        b.at = end;
        let method = b.finish(&mut program, None);
        assert_eq!(optimized(program, method).variables[VariableId(0)].slot.is_some(), is_read);
    }
}

#[test]
fn a_read_keeps_a_variable_that_leaves_its_slot_only_after_inlining() {
    let mut program = program();
    let callee = Builder::new(&[Ty::ByRef]).finish(&mut program, None);
    let mut b = Builder::new(&[Ty::I32]);
    let (variable, square) = (b.variable(INT, Start::Zero), b.binary(Binary::Mul, b.parameters[0], b.parameters[0]));
    b.set(variable, square);
    let address = b.address(variable);
    b.call(callee, &[address]);
    b.mark();
    b.effect(Op::Read(variable));
    let method = b.finish(&mut program, None);

    let body = optimized(program, method);
    assert_eq!(ops(&body).last(), Some(&Op::Keep(assignments(&body, 0)[0].unwrap())));
}
