//! Going back, and getting out of endless loops.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use stackmark_map::target::{Console, Machine, Skipper, State};
use stackmark_testbed::{Trial, trial};
use stackmark_tools::ShownValue;
use stackmark_tools::debugger::{Breakpoint, Debugger, Direction, Granularity, Motion, Output, Stop};
use stackmark_wasm::{Compiling, Pacing, WasmMachine};

use crate::travels::{self, OVER, on, run_to};
use crate::{OPTIMIZED, PLAIN, break_at, go, line, session, value};

/// A checkpoint at every slice, and room for only some of them.
const CRAMPED: Pacing = Pacing {
    checkpoint_interval: Duration::ZERO,
    checkpoint_bytes: 4 << 20,
    slice: 20_000,
    compiling: Compiling::AtOnce,
};

pub fn trials() -> Vec<Trial> {
    vec![
        trial("rewinding::any_step_has_one_state", any_step_has_one_state),
        trial("rewinding::checkpoints_have_every_write", checkpoints_have_every_write),
        trial("rewinding::steps_back_undo_steps", steps_back_undo_steps),
        trial("rewinding::steps_back_undo_steps_across_checkpoints_and_collections", long_walks_are_undone),
        trial("rewinding::hits_are_the_same_both_ways", hits_are_the_same_both_ways),
        trial("rewinding::a_value_is_seen_last_before_a_skipped_loop", last_seen_survives_skipping),
        trial("rewinding::checkpoints_keep_to_their_budget", checkpoints_keep_to_their_budget),
        trial("rewinding::the_gap_behind_is_filled", the_gap_behind_is_filled),
        trial("rewinding::endless_output_is_cut", endless_output_is_cut),
        trial("rewinding::host_calls_are_replayed", host_calls_are_replayed),
        trial("rewinding::own_loop_is_paused", || pause("spin", "spins")),
        trial("rewinding::library_loop_is_paused", || pause("wait", "waits")),
    ]
}

/// The second run is long enough to have checkpoints.
fn any_step_has_one_state() {
    for arguments in [&[][..], &["long"]] {
        let mut machine = session(&PLAIN, arguments).machine().unwrap();
        let mut states = Vec::new();
        while machine.outcome().is_none() {
            states.push((machine.steps(), machine.cost(), machine.position(), machine.frames().to_vec()));
            machine.go_to(machine.steps() + 997).unwrap();
        }
        let (end, mut random) =
            ((machine.steps(), machine.cost(), machine.outcome().cloned()), fastrand::Rng::with_seed(1));
        for _ in 0..8 {
            let state = &states[random.usize(..states.len())];
            machine.go_to(state.0).unwrap();
            assert_eq!(&(machine.steps(), machine.cost(), machine.position(), machine.frames().to_vec()), state);
        }
        machine.go_to(u64::MAX).unwrap();
        assert_eq!((machine.steps(), machine.cost(), machine.outcome().cloned()), end);
    }
}

/// A checkpoint looks only at the memory that is said to be written. The interpreter's run never restores one.
fn checkpoints_have_every_write() {
    let machine = |pacing| session(&travels::OPTIMIZED, &["scatter"]).with_pacing(pacing).machine().unwrap();
    let mut exact = machine(Pacing { compiling: Compiling::Never, ..Pacing::default() });
    let mut fast = machine(Pacing { checkpoint_bytes: 1 << 30, slice: 3000, ..CRAMPED });
    fast.go_to(u64::MAX).unwrap();
    let end = fast.steps();
    for step in (1..16).map(|part| end * part / 16) {
        exact.go_to(step).unwrap();
        fast.go_to(step).unwrap();
        assert!(fast.memory() == exact.memory(), "after {step} instructions");
        fast.go_to(end).unwrap();
    }
}

fn steps_back_undo_steps() {
    let view = |debugger: &Debugger| {
        let frame = debugger.frame(0).unwrap();
        let variables = ShownValue::all(debugger.machine(), debugger.variables(&frame).unwrap());
        (debugger.place(&frame), variables)
    };
    let mut debugger = Debugger::new(session(&OPTIMIZED, &[]), None).unwrap();
    break_at(&mut debugger, line("loop"));
    go(&mut debugger, Motion::Continue, Direction::Forward);
    let mut views = Vec::new();
    for _ in 0..10 {
        views.push(view(&debugger));
        go(&mut debugger, Motion::StepIn(Granularity::Line), Direction::Forward);
    }
    for earlier in views.into_iter().rev() {
        go(&mut debugger, Motion::StepIn(Granularity::Line), Direction::Backward);
        assert_eq!(view(&debugger), earlier);
    }
}

fn churning(pacing: Pacing) -> Debugger<'static> {
    Debugger::new(session(&travels::OPTIMIZED, &["churn", "70"]).with_pacing(pacing), None).unwrap()
}

/// All that the user sees, with the states of the values.
fn sight(debugger: &Debugger) -> String {
    let mut sight = format!("{} {:?}", debugger.machine().steps(), debugger.mark());
    for frame in debugger.frames() {
        let variables = ShownValue::outlines(debugger.machine(), debugger.variables(&frame).unwrap());
        sight += &format!("\n{:?} {variables:?}", debugger.place(&frame).span);
    }
    sight
}

/// The steps forwards are taken on the interpreter alone, and those back with the copy and thinned checkpoints.
fn long_walks_are_undone() {
    let mut random = fastrand::Rng::with_seed(19);
    let mut exact = churning(Pacing { compiling: Compiling::Never, ..Pacing::default() });
    let mut fast = churning(CRAMPED);
    let collections = |debugger: &Debugger| {
        let (machine, address) = (debugger.machine(), debugger.map().heap.collections.unwrap());
        machine.as_integer(&machine.read(0, &stackmark_map::Location::Memory(address), 4).unwrap().unwrap())
    };
    let motions = [
        (OVER, 260),
        (Motion::StepIn(Granularity::Line), 150),
        (Motion::StepIn(Granularity::Instruction), 100),
        (Motion::StepOver(Granularity::Instruction), 100),
    ];
    let mut has_crossed_collection = false;
    for (motion, count) in motions {
        let condition = format!("round == {}", random.u32(17..20));
        for debugger in [&mut exact, &mut fast] {
            debugger.restart().unwrap();
            run_to(debugger, "sums", Some(&condition));
            go(debugger, motion, Direction::Forward);
        }
        let (mut sights, before) = (Vec::new(), collections(&exact));
        for _ in 0..count {
            sights.push(sight(&exact));
            for debugger in [&mut exact, &mut fast] {
                assert_eq!(go(debugger, motion, Direction::Forward), Stop::Step);
            }
            assert_eq!(sight(&fast), sight(&exact));
        }
        has_crossed_collection |= collections(&exact) != before;
        for earlier in sights.into_iter().rev() {
            go(&mut fast, motion, Direction::Backward);
            assert_eq!(sight(&fast), earlier, "{motion:?}");
        }
    }
    assert!(has_crossed_collection);
}

fn hits_are_the_same_both_ways() {
    let rules = [
        (Some("round % 20 == 19"), None, ["19", "39", "59"]),
        (Some("list.Key == (19 ^ round) && round > 66"), None, ["67", "68", "69"]),
        (Some("round >= 10"), Some("% 20"), ["29", "49", "69"]),
    ];
    for (condition, hits, expected) in rules {
        let mut debugger = churning(CRAMPED);
        let (condition, hit_condition) = (condition.map(Into::into), hits.map(Into::into));
        let breakpoint = Breakpoint { condition, hit_condition, ..on("sums") };
        // It is set at the end, so that it is first looked for backwards.
        go(&mut debugger, Motion::Continue, Direction::Forward);
        debugger.add_breakpoint(breakpoint).unwrap();
        for direction in [Direction::Backward, Direction::Forward, Direction::Backward] {
            let mut rounds = Vec::new();
            while let Stop::Breakpoint(_) = go(&mut debugger, Motion::Continue, direction) {
                rounds.push(value(&debugger, "round"));
            }
            if direction == Direction::Backward {
                rounds.reverse();
            }
            assert_eq!(rounds, expected);
        }
    }
}

fn last_seen_survives_skipping() {
    let mut debugger = churning(CRAMPED);
    run_to(&mut debugger, "churned", None);
    let seed = debugger.evaluate("seed", debugger.frame(0).as_ref()).unwrap();
    assert_eq!((value(&debugger, "seed").as_str(), seed.state), ("210", State::LastSeen));
}

fn checkpoints_keep_to_their_budget() {
    let count = |checkpoint_bytes| {
        let pacing = Pacing { checkpoint_bytes, slice: 1000, ..CRAMPED };
        let mut machine = session(&travels::OPTIMIZED, &["scatter"]).with_pacing(pacing).machine().unwrap();
        machine.go_to(u64::MAX).unwrap();
        machine.checkpoints()
    };
    let (cramped, roomy) = (count(CRAMPED.checkpoint_bytes), count(1 << 30));
    assert!(2 < cramped && cramped < roomy && roomy <= 512, "{cramped} and {roomy}");
}

fn the_gap_behind_is_filled() {
    const SLICE: u32 = 200;
    let pacing = Pacing { checkpoint_bytes: 1 << 30, slice: SLICE, compiling: Compiling::Never, ..CRAMPED };
    let mut machine = session(&travels::OPTIMIZED, &["churn", "70"]).with_pacing(pacing).machine().unwrap();
    machine.go_to(u64::MAX).unwrap();
    let present = machine.checkpoint_before(machine.steps() / 8);
    machine.go_to(present).unwrap();
    let before = (machine.frames().to_vec(), machine.memory().to_vec());
    let way_from = |machine: &WasmMachine, back: u64| present - back - machine.checkpoint_before(present - back);
    let gap = way_from(&machine, 1);
    assert!(gap > 4 * u64::from(SLICE), "{gap}");

    machine.prepare_way_back(Duration::from_secs(3600), &AtomicBool::new(true)).unwrap();
    assert_eq!((machine.steps(), way_from(&machine, 1)), (present, gap), "an interrupt is not heeded");
    machine.prepare_way_back(Duration::from_secs(3600), &AtomicBool::new(false)).unwrap();
    assert!(machine.steps() == present && before == (machine.frames().to_vec(), machine.memory().to_vec()));
    for back in (1..gap).step_by(97) {
        assert!(way_from(&machine, back) <= 2 * u64::from(SLICE) + 4 * back, "{back} steps back");
    }
}

fn endless_output_is_cut() {
    let pacing = Pacing { compiling: Compiling::AtOnce, ..Pacing::default() };
    let mut machine = session(&travels::OPTIMIZED, &["print"]).with_pacing(pacing).machine().unwrap();
    while !machine.printed().ends_with(b"output.]\n") {
        machine.go_to(machine.steps() + 20_000_000).unwrap();
    }
    let kept = machine.printed().len();
    machine.go_to(machine.steps() + 20_000_000).unwrap();
    assert!(machine.printed().len() == kept && kept < 33 << 20);
}

fn host_calls_are_replayed() {
    let mut debugger = Debugger::new(session(&PLAIN, &["echo"]), None).unwrap();
    break_at(&mut debugger, line("echoed"));
    let mut seen = Vec::new();
    for _ in 0..2 {
        go(&mut debugger, Motion::Continue, Direction::Forward);
        seen.push((value(&debugger, "line"), value(&debugger, "noise")));
        assert_eq!(go(&mut debugger, Motion::Continue, Direction::Backward), Stop::Start);
    }
    assert_eq!((seen[0].0.as_str(), &seen[0]), ("\"typed\"", &seen[1]));
    assert_eq!(debugger.take_output(), [Output::Printed("typed\n".into())]);
}

fn pause(argument: &str, label: &str) {
    let mut debugger = Debugger::new(session(&OPTIMIZED, &[argument]), None).unwrap();
    break_at(&mut debugger, line(label));
    go(&mut debugger, Motion::Continue, Direction::Forward);
    let id = debugger.breakpoints().next().unwrap().0;
    debugger.remove_breakpoint(id);

    let interrupt = AtomicBool::new(false);
    let stop = std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(Duration::from_millis(100));
            interrupt.store(true, Ordering::Relaxed);
        });
        debugger.go(Motion::Continue, Direction::Forward, &interrupt).unwrap()
    });
    assert_eq!((stop, debugger.place(&debugger.frame(0).unwrap()).line), (Stop::Interrupted, Some(line(label))));
}
