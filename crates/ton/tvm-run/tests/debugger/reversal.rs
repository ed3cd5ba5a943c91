//! Going back restores every frame and every value.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use stackmark_map::target::{Group, State};
use stackmark_tools::debugger::Direction::{Backward, Forward};
use stackmark_tools::debugger::Granularity::{Expression, Instruction, Line};
use stackmark_tools::debugger::Motion::{Continue, StepIn, StepOut, StepOver};
use stackmark_tools::debugger::{Breakpoint, ExitCodes, Stop};
use stackmark_tools::{ShownValue, StackFrame, Stepper};

use crate::rig::{CONTROL, Calls, ROUNDS, Rig, VALUES, build, debug};

type Frames = Vec<(StackFrame, Vec<ShownValue>)>;

fn frames(Rig(debugger): &Rig) -> Frames {
    debugger
        .frames()
        .map(|frame| (frame, ShownValue::all(debugger.machine(), debugger.variables(&frame).unwrap())))
        .collect()
}

/// All that a user can see.
fn sight(rig: &Rig) -> impl PartialEq + std::fmt::Debug + use<> {
    let (debugger, machine) = (&rig.0, rig.0.machine());
    let globals = ShownValue::all(machine, debugger.globals().unwrap());
    let stack = machine.group(Group::STACK.name).unwrap().children;
    let entries = stack.map_or(Vec::new(), |stack| machine.children(&stack.node, 0..stack.count));
    let stack: Vec<_> = entries.iter().map(|(_, entry)| rig.text(entry)).collect();
    (debugger.execution(), debugger.mark(), machine.cost(), stack, frames(rig), globals)
}

fn runner(cases: u32) -> TestRunner {
    let config = Config { cases, failure_persistence: None, max_shrink_iters: 64, ..Config::default() };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
}

#[test]
fn n_steps_forward_and_n_back_restore_every_frame_and_value() {
    let [folded, hidden] =
        ["folded", "hidden-caller"].map(|name| build(&format!("../../../examples/cases/{name}.tolk")));
    let granularities = prop::sample::select(vec![Line, Expression, Instruction]);
    let property = |(granularity, size, skipped, n): (_, i64, usize, usize)| {
        let calls = Calls::default().with(&CONTROL, &[size / 2 % 8], None).with(&hidden, &[size % 3, 7], Some(0));
        let calls = calls.with(&folded, &[size, 2], Some(1)).with(&VALUES, &[size], Some(0));
        // Half the cases start deep in a long run; the others at the start of a chain of short ones.
        let mut rig = if size % 2 == 0 { calls.debug() } else { debug(&ROUNDS, &[10]) };
        if size % 2 == 1 {
            let id = rig.set(Breakpoint { hit_condition: Some(size.to_string()), ..rig.on("turn") });
            rig.forward(Continue);
            rig.0.remove_breakpoint(id);
        }
        rig.0.exceptions.uncaught.clear();
        for _ in 0..=skipped {
            rig.forward(StepIn(granularity));
        }
        let mut sights = Vec::new();
        while sights.len() < n && rig.0.machine().outcome().is_none() {
            sights.push(sight(&rig));
            rig.forward(StepIn(granularity));
        }
        while let Some(expected) = sights.pop() {
            rig.back(StepIn(granularity));
            prop_assert_eq!(sight(&rig), expected);
        }
        Ok(())
    };
    runner(48).run(&(granularities, 0..80_i64, 0..60_usize, 1..300_usize), property).unwrap();
}

#[test]
fn a_value_that_only_memory_holds_is_right_again_after_going_back_past_bookmarks() {
    let mut rig = debug(&ROUNDS, &[100]);
    let seeded = rig.set(rig.on("seeded"));
    let mut seeds = Vec::new();
    while let Stop::Breakpoint(_) = rig.forward(Continue) {
        seeds.push(rig.value("seed"));
    }
    assert!(seeds.len() == 8 && rig.0.machine().steps() > 10_000);
    rig.0.remove_breakpoint(seeded);
    rig.set(Breakpoint { hit_condition: Some("% 100".into()), ..rig.on("turn") });
    for expected in seeds.into_iter().rev() {
        rig.back(Continue);
        let seed = rig.0.evaluate("seed", rig.0.frame(0).as_ref()).unwrap();
        assert_eq!((seed.state, rig.text(&seed)), (State::LastSeen, expected));
    }
}

#[test]
fn any_way_to_a_mark_shows_what_a_plain_forward_run_shows_there() {
    // Both outlast the machine's checkpoints and the debugger's bookmarks. The first overflows deep in a recursion.
    let mut rig = debug(&CONTROL, &[450]);
    rig.0.exceptions.caught = vec![ExitCodes::ALL];
    rig.set(Breakpoint { hit_condition: Some("% 37".into()), ..rig.on("next") });
    rig.set(Breakpoint { hit_condition: Some("% 97".into()), ..rig.on("recurse") });
    wander(rig);

    let mut rig = debug(&ROUNDS, &[100]);
    rig.set(Breakpoint { hit_condition: Some("% 23".into()), ..rig.on("turn") });
    wander(rig);
}

fn wander(mut rig: Rig) {
    let granularities = || prop::sample::select(vec![Line, Expression, Instruction]);
    let motions = prop_oneof![
        granularities().prop_map(StepIn),
        granularities().prop_map(StepOver),
        granularities().prop_map(StepOut),
        Just(Continue)
    ];
    let walk = prop::collection::vec((motions, prop::sample::select(vec![Forward, Forward, Backward])), 600);
    let mut seen = std::collections::BTreeMap::new();
    for (motion, direction) in prop::strategy::ValueTree::current(&walk.new_tree(&mut runner(1)).unwrap()) {
        let before = rig.0.machine().steps();
        let stop = rig.go(motion, direction);
        let steps = rig.0.machine().steps();
        assert!(stop == Stop::Start || if direction == Forward { steps >= before } else { steps <= before });
        if let Some(mark) = rig.0.mark() {
            let now = frames(&rig);
            assert_eq!(*seen.entry((steps, mark)).or_insert_with(|| now.clone()), now);
        }
    }
    assert!(seen.len() > 50 && seen.keys().any(|&(steps, _)| steps > 4096), "{}", seen.len());

    let mut stepper = Stepper::new(rig.0.map(), rig.0.session().start(rig.0.execution()).unwrap());
    while let Some(mark) = stepper.next_mark().unwrap() {
        if let Some(expected) = seen.remove(&(stepper.machine().steps(), mark)) {
            let shown = |frame| (frame, ShownValue::all(stepper.machine(), stepper.variables(&frame).unwrap()));
            assert_eq!(stepper.frames().map(shown).collect::<Frames>(), expected);
        }
    }
    assert!(seen.is_empty());
}
