//! The instrumented copy against stepping through every instruction of the original.

use std::fmt::Debug;
use std::sync::Arc;

use stackmark_map::target::{ExecutionId, Session};
use stackmark_testbed::{Trial, trial};
use stackmark_tools::coverage::Coverage;
use stackmark_tools::profile::{Profile, ProfileOptions};
use stackmark_tools::{Counts, Stepper};
use stackmark_wasm::{Module, Stride, WasmSession};

use crate::{OPTIMIZED, PLAIN, line, session};

pub fn trials() -> Vec<Trial> {
    vec![
        trial("counts::copy_equals_stepping", copy_equals_stepping),
        trial("counts::costs_agree_at_every_mark", || [&PLAIN, &OPTIMIZED].into_iter().for_each(|it| costs_agree(it))),
        trial("counts::coverage_is_the_same_at_both_levels", coverage_is_the_same_at_both_levels),
        trial("counts::a_trap_is_counted_by_stepping", a_trap_is_counted_by_stepping),
    ]
}

fn reports(session: &WasmSession) -> (Profile, Coverage, usize) {
    let counts = Counts::collect(session).unwrap();
    (Profile::of(&counts, ProfileOptions::default()), Coverage::of(&counts, |_| true), counts.failures)
}

#[track_caller]
fn assert_same<T: PartialEq + Debug>(one: &[T], other: &[T]) {
    assert_eq!((one.iter().zip(other).find(|(a, b)| a != b), one.len()), (None, other.len()));
}

/// It counts a method that nothing calls, and what the optimizer has removed.
fn coverage_is_the_same_at_both_levels() {
    let [plain, optimized] = [&PLAIN, &OPTIMIZED].map(|module| reports(&session(module, &[])).1.files.remove(0));
    assert_same(&plain.lines, &optimized.lines);
    assert_same(&plain.branches, &optimized.branches);
    assert_same(&plain.functions, &optimized.functions);

    let uncalled = line("uncalled");
    assert!(plain.lines.iter().any(|it| (it.line, it.hits) == (uncalled, 0)));
    assert!(plain.branches.iter().any(|it| (it.line, it.arms.len()) == (uncalled, 2)));
    assert!(plain.functions.iter().any(|it| (it.name.as_str(), it.hits) == ("Cases.Uncalled", 0)));
}

fn copy_equals_stepping() {
    for arguments in [&[][..], &["throw"]] {
        let session = session(&OPTIMIZED, arguments);
        assert!(session.instruction_counter().unwrap().count(ExecutionId(0)).unwrap().is_some());
        let (counted, stepped) = (reports(&session), reports(&session.with_stride(Stride::Everything)));
        assert_eq!((counted.0.total, counted.2), (stepped.0.total, arguments.len()));
        assert_same(&counted.0.lines, &stepped.0.lines);
        assert_same(&counted.0.functions, &stepped.0.functions);
        assert_same(&counted.0.calls, &stepped.0.calls);
        assert_eq!((&counted.0.overhead, &counted.1, counted.2), (&stepped.0.overhead, &stepped.1, stepped.2));

        let (profile, coverage, _) = counted;
        assert!(profile.functions.iter().all(|it| it.calls.is_some_and(|calls| calls > 0) == it.file.is_some()));
        let overhead: u64 = profile.overhead.iter().map(|row| row.cost).sum();
        assert_eq!(profile.lines.iter().map(|line| line.cost).sum::<u64>() + overhead, profile.total);
        let hits = |label| coverage.files[0].lines.iter().find(|it| it.line == line(label)).unwrap().hits;
        assert_eq!(
            [hits("loop"), hits("throws"), hits("spins")],
            if arguments.is_empty() { [40, 2, 0] } else { [0, 1, 0] }
        );
    }
}

/// A machine that passes over the library counts its instructions all the same.
fn costs_agree(module: &Arc<Module>) {
    let costs = |session: &WasmSession| {
        let (mut stepper, mut costs) = (Stepper::new(module.map(), session.machine().unwrap()), Vec::new());
        while let Some(mark) = stepper.next_mark().unwrap() {
            costs.push((Some(mark), stepper.machine().cost()));
        }
        costs.push((None, stepper.machine().cost()));
        costs
    };
    let session = session(module, &[]);
    let (fast, slow) = (costs(&session), costs(&session.with_stride(Stride::Everything)));
    assert_eq!((fast.len(), fast.iter().zip(&slow).find(|(a, b)| a != b)), (slow.len(), None));
}

fn a_trap_is_counted_by_stepping() {
    let (profile, coverage, failures) = reports(&session(&OPTIMIZED, &["wild"]));
    let hits = coverage.files[0].lines.iter().find(|it| it.line == line("wild")).unwrap().hits;
    assert!(failures == 1 && hits == 1 && profile.total > 0);
}
