//! The branches that become choices, and the virtual calls that become branches.

use stackmark_codegen::flow::{Flow, Loops};
use stackmark_codegen::ir::*;

use crate::builder::*;

/// `condition ? arm(a, b) : b`, optimized.
fn conditional(arm: impl FnOnce(&mut Builder, Value, Value) -> Value) -> Body {
    let (mut program, mut b) = (program(), Builder::new(&[Ty::I32; 3]));
    let ([yes, no, join], result) = (b.blocks(), b.temporary(INT));
    let [condition, first, second] = [0, 1, 2].map(|index| b.parameters[index]);
    b.branch(condition, yes, no);
    let computed = arm(&mut b, first, second);
    b.set(result, computed);
    b.jump(join, no);
    b.set(result, second);
    b.jump(join, join);
    let result = b.get(result);
    let method = b.finish(&mut program, Some(result));
    optimized(program, method)
}

fn branches(body: &Body) -> usize {
    body.blocks.iter().filter(|block| matches!(block.exit, Exit::Branch(..))).count()
}

#[test]
fn a_branch_between_cheap_values_becomes_a_choice() {
    let body = conditional(|b, first, second| b.binary(Binary::Add, first, second));
    let entry = &body.blocks[BlockId(0)];
    let [condition, first, second] = entry.parameters[..] else { panic!("{body}") };
    let Exit::Return(Some(result)) = entry.exit else { panic!("{body}") };
    let Some(&Op::Select(tested, yes, no)) = definition(&body, result) else { panic!("{body}") };
    assert_eq!((tested, no), (condition, second));
    assert_eq!(definition(&body, yes), Some(&Op::Binary(Binary::Add, first, second)));
}

#[test]
fn an_arm_that_may_trap_is_long_or_has_a_mark_keeps_its_branch() {
    assert_eq!(branches(&conditional(|b, first, _| b.load(first, 0))), 1);
    assert_eq!(branches(&conditional(|b, first, second| b.binary(Binary::DivU, first, second))), 1);
    let long = conditional(|b, first, second| {
        [Binary::Add, Binary::Xor, Binary::Sub].into_iter().fold(first, |so_far, op| b.binary(op, so_far, second))
    });
    assert_eq!(branches(&long), 1);
    let marked = conditional(|b, first, _| {
        b.mark();
        first
    });
    assert_eq!(branches(&marked), 1);
}

/// A virtual call in a program whose class N has the method that returns `answers[N]`. The classes are 64 bytes apart.
fn virtual_call(answers: &[i32], is_application: bool, in_loop: bool) -> Body {
    let mut program = program();
    program.symbols = (0..answers.len() as u32).map(|class| STACK_TOP + 64 * class).collect();
    let mut methods = std::collections::BTreeMap::new();
    let mut targets = Vec::new();
    for (class, &answer) in (0..).zip(answers) {
        let method = *methods.entry(answer).or_insert_with(|| {
            let mut b = Builder::new(&[Ty::Ref]);
            b.mark();
            let answer = b.int(answer);
            b.finish(&mut program, Some(answer))
        });
        targets.push((SymbolId(class), method));
    }
    let selector = program.selectors.add(Selector { offset: 32, targets });

    let mut b = Builder::new(&[Ty::Ref]);
    let [round, end] = b.blocks();
    b.jump(round, round);
    let result = b.value(Op::Call(Callee::Virtual(selector), vec![b.parameters[0]]), Ty::I32);
    if in_loop {
        b.branch(result, end, round);
    }
    let method = b.finish(&mut program, Some(result));
    program.methods[method].application = is_application;
    optimized(program, method)
}

fn is_virtual(body: &Body) -> bool {
    ops(body).any(|op| matches!(op, Op::Call(Callee::Virtual(_), _)))
}

/// What a body of tests and constants returns for an object of a class.
fn answer(body: &Body, class: u32) -> Option<&Op> {
    let (mut block, mut passed) = (&body.blocks[BlockId(0)], None);
    loop {
        let edge = match &block.exit {
            Exit::Jump(edge) => edge,
            Exit::Branch(condition, [same, other]) => {
                let &Op::Compare(Compare::Eq, _, tested) = definition(body, *condition)? else { return None };
                if definition(body, tested)? == &Op::Symbol(SymbolId(class)) { same } else { other }
            }
            _ => return definition(body, passed?),
        };
        (block, passed) = (&body.blocks[edge.to], edge.arguments.first().copied().or(passed));
    }
}

#[test]
fn each_class_reaches_its_own_method_and_the_most_common_takes_no_test() {
    let answers = [7, 5, 9, 5, 5, 8, 5];
    let body = virtual_call(&answers, true, false);
    assert_eq!(branches(&body), 3);
    for (class, expected) in (0..).zip(answers) {
        assert_eq!(answer(&body, class), Some(&Op::Const(expected as u64)), "class {class} in {body}");
    }
}

#[test]
fn a_call_stays_virtual_with_many_methods_and_outside_the_librarys_loops() {
    assert!(!is_virtual(&virtual_call(&[1, 2, 3, 4], true, false)));
    assert!(is_virtual(&virtual_call(&[1, 2, 3, 4, 5], true, false)));
    assert!(!is_virtual(&virtual_call(&[1, 2], false, true)));
    assert!(is_virtual(&virtual_call(&[1, 2], false, false)));
}

#[test]
fn an_edge_leaves_only_its_innermost_loop() {
    let mut b = Builder::new(&[Ty::I32]);
    let ([outer, inner, repeat, after_inner, end], condition) = (b.blocks(), b.parameters[0]);
    b.jump(outer, outer);
    b.branch(condition, inner, end);
    b.branch(condition, repeat, after_inner);
    b.jump(inner, after_inner);
    b.jump(outer, end);

    let loops = Loops::new(&Flow::new(&b.body), b.body.blocks.len());
    assert_eq!([repeat, after_inner, end].map(|block| loops.header(block)), [Some(inner), Some(outer), None]);
    assert!(loops.is_left(inner, after_inner) && loops.is_left(outer, end));
    assert!(!loops.is_left(outer, inner) && !loops.is_left(inner, repeat) && !loops.is_left(after_inner, outer));
}
