//! Coverage and profiles.

use std::num::NonZeroUsize;

use stackmark_tools::coverage::{Coverage, Ratio};
use stackmark_tools::profile::{Profile, ProfileOptions};
use stackmark_tools::{Counts, TestId};

use crate::{calls, start};

fn coverage(ns: &[i64]) -> Coverage {
    Coverage::of(&Counts::collect(&calls(ns)).unwrap(), |_| true)
}

#[test]
fn lines_arms_and_functions_count_over_all_executions() {
    let coverage = coverage(&[2, 5]);
    let file = &coverage.files[0];
    let line = |number| file.lines.iter().find(|line| line.line == number).unwrap();
    assert_eq!([2, 5, 8, 10, 11, 16, 18, 19].map(|number| line(number).hits), [7, 1, 2, 9, 7, 1, 2, 1]);
    assert_eq!([&line(16).tests, &line(19).tests], [&[TestId(1)], &[TestId(0)]]);
    let arms: Vec<_> = file.branches.iter().map(|it| (it.line, it.arms[0].hits, it.arms[1].hits)).collect();
    assert_eq!(arms, [(10, 7, 2), (15, 1, 1), (18, 1, 1)]);
    let functions: Vec<_> = file.functions.iter().map(|it| (it.name.as_str(), it.hits)).collect();
    assert_eq!(functions, [("square", 7), ("share", 1), ("main", 2)]);
}

#[test]
fn what_never_ran_counts_against_the_totals() {
    let summary = coverage(&[0]).summary;
    assert_eq!(summary.functions, Ratio { covered: 2, total: 3, unplaced: 0, unobserved: 0 });
    assert_eq!(summary.branches, Some(Ratio { covered: 3, total: 6, unplaced: 0, unobserved: 0 }));
}

#[test]
fn a_profile_adds_up_to_the_cost_of_the_run() {
    let session = calls(&[3]);
    let profile = Profile::of(&Counts::collect(&session).unwrap(), ProfileOptions::default());
    let mut machine = start(&session);
    machine.go_to(u64::MAX).unwrap();
    assert_eq!((profile.total, profile.steps, profile.unit.as_str()), (machine.cost(), machine.steps(), "ticks"));

    // There are four calls, with an overhead of 3 each.
    let overhead: Vec<_> = profile.overhead.iter().map(|row| (row.name.as_str(), row.cost)).collect();
    assert_eq!(overhead, [("call", 12)]);
    assert_eq!(profile.lines.iter().map(|line| line.cost).sum::<u64>() + 12, profile.total);
    assert_eq!(profile.functions.iter().map(|function| function.own).sum::<u64>() + 12, profile.total);
    let function = |name| profile.functions.iter().find(|function| function.name == name).unwrap();
    assert_eq!((function("square").calls, function("square").own), (Some(3), 15));
    assert_eq!(function("main").total, profile.total);
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let [one, several] = [1, 4].map(|threads| {
        let counts = Counts::collect_on(&calls(&[0, 1, 2, 3, 4, 5]), NonZeroUsize::new(threads).unwrap()).unwrap();
        (counts.failures, Coverage::of(&counts, |_| true), Profile::of(&counts, ProfileOptions::default()))
    });
    assert_eq!(one.0, 2);
    assert_eq!(one, several);
}
