//! Where each kind of step ends.

use std::sync::atomic::{AtomicBool, Ordering};

use stackmark_map::target::Kind;
use stackmark_tools::debugger::Direction::{Backward, Forward};
use stackmark_tools::debugger::Granularity::{Expression, Instruction, Line};
use stackmark_tools::debugger::Motion::{Continue, StepIn, StepOut, StepOver};
use stackmark_tools::debugger::{Breakpoint, Stop};

use crate::rig::{CONTROL, build, debug};

#[test]
fn stepping_in_visits_every_line_of_calls_loops_and_handlers() {
    let mut rig = debug(&CONTROL, &[3]);
    assert_eq!(rig.here(), "main");
    let expected = "point total double doubling double doubling call shift shifting counting shifted counter \
        while body next while body next while body next while \
        recursion factorial base recurse factorial base recurse factorial base one product product \
        guard guarded code try risky check assert checked handled \
        jump forward tail factorial base recurse factorial base one product repeat repeat repeat five result";
    assert_eq!(rig.walk(StepIn(Line), Forward), expected);
    assert_eq!(rig.0.machine().outcome().unwrap().results, [Kind::integer(49)]);
}

#[test]
fn stepping_over_stays_in_the_function_both_ways() {
    let mut rig = debug(&CONTROL, &[1]);
    let lines = "point total call counter while body next while recursion guard jump repeat repeat repeat five result";
    assert_eq!(rig.walk(StepOver(Line), Forward), lines);
    let reversed: Vec<_> = lines.split(' ').rev().chain(["main"]).collect();
    assert_eq!(rig.walk(StepOver(Line), Backward), reversed.join(" "));
    assert_eq!(rig.here(), "main");
}

#[test]
fn stepping_over_the_end_of_an_inlined_call_does_not_enter_the_next() {
    let mut rig = debug(&CONTROL, &[3]);
    rig.run_to("doubling");
    assert_eq!(rig.stack(), ["doubling", "total"]);
    assert!(rig.0.frame(0).unwrap().source.inlined);
    assert_eq!([rig.value("a"), rig.value_in(1, "p.y")], ["3", "4"]);
    rig.forward(StepOver(Line));
    assert_eq!(rig.stack(), ["call"]);
}

#[test]
fn steps_in_a_recursion_keep_to_their_own_call() {
    let mut rig = debug(&CONTROL, &[4]);
    rig.run_to("recurse");
    rig.run_to("recurse");
    assert_eq!((rig.stack(), rig.0.frame_count()), (vec!["recurse".into(), "recurse".into(), "recursion".into()], 3));
    rig.forward(StepOver(Line));
    assert_eq!([rig.here(), rig.value("n"), rig.value("rest"), rig.value_in(1, "n")], ["product", "3", "2", "4"]);
    rig.back(StepOver(Line));
    assert_eq!([rig.here(), rig.value("n")], ["recurse", "3"]);

    rig.back(StepOut(Line));
    assert_eq!([rig.here(), rig.value("n")], ["recurse", "4"]);
    let before = rig.0.machine().steps();
    rig.forward(StepIn(Line));
    rig.forward(StepOut(Line));
    assert_eq!((rig.0.frame_count(), rig.value("n")), (2, "4".into()));
    assert!(rig.0.machine().steps() > before + 10);
}

#[test]
fn stepping_over_a_throw_lands_in_the_handler() {
    let mut rig = debug(&CONTROL, &[4]);
    rig.run_to("assert");
    assert_eq!(rig.stack(), ["assert", "risky", "guard"]);
    rig.forward(StepOver(Line));
    assert_eq!(rig.stack(), ["handler", "guard"]);
    rig.forward(StepOver(Line));
    assert_eq!(rig.value("code"), "77");
    rig.back(StepIn(Line));
    rig.back(StepIn(Line));
    assert_eq!((rig.stack().len(), rig.here(), rig.value("value")), (3, "assert".into(), "24".into()));
}

#[test]
fn a_tail_jump_leaves_the_stack_right() {
    let mut rig = debug(&build("tests/debugger/tail.tolk"), &[3]);
    rig.run_to("target");
    assert_eq!(rig.stack(), ["target", "call"]);
    rig.forward(StepOut(Line));
    assert_eq!(rig.0.frame_count(), 1);

    rig.0.restart().unwrap();
    rig.run_to("jump");
    rig.forward(StepOver(Line));
    assert_eq!((rig.stack(), rig.value("result")), (vec!["after".into()], "104".into()));
}

#[test]
fn several_marks_on_one_instruction_are_steps_of_their_own() {
    let mut rig = debug(&CONTROL, &[3]);
    rig.run_to("total");
    let steps = rig.0.machine().steps();
    let mut sources = Vec::new();
    while rig.0.machine().steps() == steps {
        sources.push(rig.0.map().span_text(rig.0.frame(0).unwrap().source.span.unwrap()).unwrap().to_owned());
        rig.forward(StepIn(Expression));
    }
    assert_eq!(sources, ["var total = double(n) + double(p.y)", "double(n)", "double", "return a * 2", "a * 2"]);
}

#[test]
fn instruction_steps_take_one_instruction_or_one_call() {
    let mut rig = debug(&CONTROL, &[3]);
    rig.run_to("recursion");
    while rig.0.machine().frames().len() == 1 {
        let steps = rig.0.machine().steps();
        rig.forward(StepIn(Instruction));
        assert_eq!(rig.0.machine().steps(), steps + 1);
    }
    rig.back(StepOut(Instruction));
    let call = rig.0.machine().steps();
    assert_eq!(rig.stack(), ["recursion"]);

    rig.forward(StepOver(Instruction));
    let after = rig.0.machine().steps();
    assert!(after > call + 10 && rig.0.machine().frames().len() == 1);
    rig.back(StepOver(Instruction));
    assert_eq!(rig.0.machine().steps(), call);
    rig.forward(StepIn(Instruction));
    rig.forward(StepOut(Instruction));
    assert_eq!(rig.0.machine().steps(), after);
}

#[test]
fn a_caller_whose_stack_is_hidden_shows_its_variables() {
    let mut rig = debug(&build("../../../examples/cases/hidden-caller.tolk"), &[-2, 7]);
    let mut stops = 0;
    while rig.forward(StepIn(Expression)) == Stop::Step {
        if rig.0.frame_count() == 2 {
            assert_eq!(["a", "b", "keep"].map(|name| rig.value_in(1, name)), ["-2", "7", "-14"]);
            stops += 1;
        }
    }
    assert!(stops > 5, "{stops}");
}

#[test]
fn a_folded_assignment_never_shows_the_old_value_going_back() {
    let mut rig = debug(&build("../../../examples/cases/folded.tolk"), &[1, 2]);
    rig.forward(Continue);
    let mut seen = Vec::new();
    while rig.back(StepOver(Line)) == Stop::Step {
        seen.push((rig.0.frame(0).unwrap().source.span.unwrap().start.line, rig.value("x")));
    }
    for (line, x) in &seen {
        match line {
            5 | 6 => assert_eq!(x, "3"),
            7.. => assert!(x == "5" || x == "<optimized-out>", "{x} on line {line}"),
            _ => assert!(x.starts_with("error"), "{x} on line {line}"),
        }
    }
    assert_eq!(seen.len(), 11);
}

#[test]
fn an_interrupt_stops_a_run_and_loses_no_hit() {
    let mut rig = debug(&CONTROL, &[20_000]);
    rig.set(Breakpoint { log_message: Some("{i}".into()), ..rig.on("body") });
    rig.set(rig.on("recursion"));
    let (interrupt, done, mut pauses) = (AtomicBool::new(true), AtomicBool::new(false), 0);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                interrupt.store(true, Ordering::Relaxed);
                std::thread::sleep(std::time::Duration::from_millis(5));
            }
        });
        while rig.0.go(Continue, Forward, &interrupt).is_ok_and(|stop| stop == Stop::Interrupted) {
            interrupt.store(false, Ordering::Relaxed);
            pauses += 1;
        }
        done.store(true, Ordering::Relaxed);
    });
    assert!(pauses > 1);
    assert_eq!(rig.here(), "recursion");
    assert!(rig.printed().into_iter().eq((0..20_000).map(|i| i.to_string())));
}
