//! What code goes, and the near misses that must stay.

use stackmark_codegen::ir::*;

use crate::builder::*;

fn count(body: &Body, which: impl Fn(&Op) -> bool) -> usize {
    ops(body).filter(|op| which(op)).count()
}

/// How many bounds checks are left of `for (i = first; i TEST length; i += step) check(i)`.
fn checks_in_loop(first: i32, test: Compare, step: i32) -> usize {
    let (mut program, mut b) = (program(), Builder::new(&[Ty::I32]));
    let (counter, length, [head, round, end]) = (b.temporary(INT), b.parameters[0], b.blocks());
    let [first, step] = [first, step].map(|number| b.int(number));
    b.set(counter, first);
    b.jump(head, head);
    let index = b.get(counter);
    let more = b.value(Op::Compare(test, index, length), Ty::I32);
    b.branch(more, round, end);
    let inside = b.value(Op::Compare(Compare::LtU, index, length), Ty::I32);
    b.effect(Op::Check(Fault::Bounds, inside));
    let next = b.binary(Binary::Add, index, step);
    b.set(counter, next);
    b.jump(head, end);
    let method = b.finish(&mut program, None);
    count(&optimized(program, method), |op| matches!(op, Op::Check(..)))
}

#[test]
fn only_a_loop_that_stays_in_bounds_loses_its_check() {
    assert_eq!(checks_in_loop(0, Compare::Lt, 1), 0);
    assert_eq!(checks_in_loop(-1, Compare::Lt, 1), 1);
    assert_eq!(checks_in_loop(0, Compare::Le, 1), 1);
    assert_eq!(checks_in_loop(0, Compare::Lt, 2), 1, "the counter may overflow");
}

#[test]
fn a_check_or_an_initialization_goes_only_after_one_on_every_path() {
    let (mut program, mut b) = (program(), Builder::new(&[Ty::Ref, Ty::I32]));
    let initializer = Builder::new(&[]).finish(&mut program, None);
    let ([arm, join], object) = (b.blocks(), b.parameters[0]);
    let twice = |b: &mut Builder| {
        for _ in 0..2 {
            b.effect(Op::Check(Fault::Null, object));
            b.effect(Op::Initialize(SymbolId(0), initializer));
        }
    };
    b.branch(b.parameters[1], arm, join);
    twice(&mut b);
    b.jump(join, join);
    twice(&mut b);
    let method = b.finish(&mut program, None);

    let body = optimized(program, method);
    assert_eq!(count(&body, |op| matches!(op, Op::Check(..))), 2);
    assert_eq!(count(&body, |op| matches!(op, Op::Initialize(..))), 2);
}

#[test]
fn a_check_that_may_have_thrown_proves_nothing_past_its_landing() {
    let (mut program, mut b) = (program(), Builder::new(&[Ty::Ref]));
    let ([guarded, landing, end], check) = (b.blocks(), Op::Check(Fault::Null, b.parameters[0]));
    b.jump(guarded, guarded);
    b.body.blocks[guarded].landing = Some(landing);
    b.effect(check.clone());
    b.jump(end, landing);
    b.jump(end, end);
    b.effect(check);
    let method = b.finish(&mut program, None);
    assert_eq!(count(&optimized(program, method), |op| matches!(op, Op::Check(..))), 2);
}

/// How many loads are left of two of one field, with a store through a value of this type between them.
fn loads_around_store(through: Ty, offset: u32) -> usize {
    let (mut program, mut b) = (program(), Builder::new(&[Ty::Ref, through]));
    let first = b.load(b.parameters[0], 8);
    b.store(b.parameters[1], offset, first);
    let second = b.load(b.parameters[0], 8);
    let method = b.finish(&mut program, Some(second));
    count(&optimized(program, method), |op| matches!(op, Op::Load { .. }))
}

#[test]
fn a_load_is_reused_unless_a_store_may_alias_it() {
    assert_eq!(loads_around_store(Ty::Ref, 12), 1);
    assert_eq!(loads_around_store(Ty::Ref, 8), 2);
    assert_eq!(loads_around_store(Ty::ByRef, 12), 2);
}

#[test]
fn a_struct_passed_to_an_inlined_method_becomes_values() {
    let (mut program, mut callee) = (program(), Builder::new(&[Ty::ByRef]));
    let second = callee.load(callee.parameters[0], 4);
    let callee = callee.finish(&mut program, Some(second));
    let mut b = Builder::new(&[Ty::I32]);
    let [from, to] = [(); 2].map(|()| {
        let slot = b.temporary(PAIR);
        b.address(slot)
    });
    b.effect(Op::Zero(from, PAIR));
    b.store(from, 4, b.parameters[0]);
    b.effect(Op::Copy { to, from, shape: PAIR });
    let result = b.value(Op::Call(Callee::Direct(callee), vec![to]), Ty::I32);
    let method = b.finish(&mut program, Some(result));

    let body = optimized(program, method);
    let block = &body.blocks[BlockId(0)];
    assert_eq!((ops(&body).count(), &block.exit), (0, &Exit::Return(Some(block.parameters[0]))));
}

#[test]
fn a_large_struct_skips_its_temporary_unless_the_source_may_change() {
    for (overwritten, copies) in [(false, 1), (true, 2)] {
        let (mut program, mut b) = (program(), Builder::new(&[Ty::ByRef, Ty::ByRef]));
        let (slot, from, to) = (b.temporary(BUFFER), b.parameters[0], b.parameters[1]);
        let temporary = b.address(slot);
        b.effect(Op::Copy { to: temporary, from, shape: BUFFER });
        if overwritten {
            b.effect(Op::Zero(from, BUFFER));
        }
        b.effect(Op::Copy { to, from: temporary, shape: BUFFER });
        let method = b.finish(&mut program, None);
        assert_eq!(count(&optimized(program, method), |op| matches!(op, Op::Copy { .. })), copies);
    }
}

#[test]
fn a_virtual_call_on_a_new_object_runs_the_method_of_its_class() {
    let mut program = program();
    let targets = [(SymbolId(0), 17), (SymbolId(1), 29)].map(|(class, answer)| {
        let mut b = Builder::new(&[Ty::Ref]);
        let answer = b.int(answer);
        (class, b.finish(&mut program, Some(answer)))
    });
    let selector = program.selectors.add(Selector { offset: 32, targets: targets.to_vec() });
    let mut b = Builder::new(&[Ty::Ref]);
    let object = b.value(Op::Exact(b.parameters[0], SymbolId(1)), Ty::Ref);
    let result = b.value(Op::Call(Callee::Virtual(selector), vec![object]), Ty::I32);
    let method = b.finish(&mut program, Some(result));
    assert_eq!(ops(&optimized(program, method)).collect::<Vec<_>>(), [&Op::Const(29)]);
}

#[test]
fn a_method_that_only_throws_stays_out_of_line_and_ends_its_callers_block() {
    let (mut program, mut thrower) = (program(), Builder::new(&[]));
    let [unreached] = thrower.blocks();
    thrower.exit(Exit::Unreachable);
    thrower.at = unreached;
    let thrower = thrower.finish(&mut program, None);
    let mut b = Builder::new(&[Ty::I32]);
    b.call(thrower, &[]);
    b.call(OPAQUE, &[b.parameters[0]]);
    let method = b.finish(&mut program, None);

    let body = optimized(program, method);
    assert_eq!(ops(&body).collect::<Vec<_>>(), [&Op::Call(Callee::Direct(thrower), Vec::new())]);
    assert_eq!(body.blocks[BlockId(0)].exit, Exit::Unreachable);
}
