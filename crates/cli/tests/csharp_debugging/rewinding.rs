//! Going back, and getting out of endless loops.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use stackmark_map::target::Machine;
use stackmark_testbed::{Trial, trial};
use stackmark_tools::ShownValue;
use stackmark_tools::debugger::{Debugger, Direction, Granularity, Motion, Output, Stop};

use crate::{OPTIMIZED, PLAIN, break_at, go, line, session, value};

pub fn trials() -> Vec<Trial> {
    vec![
        trial("rewinding::any_step_has_one_state", any_step_has_one_state),
        trial("rewinding::steps_back_undo_steps", steps_back_undo_steps),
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
