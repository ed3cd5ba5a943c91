//! Telling which runs in the bundles are of which test.
//!
//! Acton keeps transactions by a test's bare name. A bundle therefore has the runs of every test of its name so far, one
//! after another, and the place of the last. A fuzz test adds many runs, and a test that sends nothing adds none.

use stackmark_map::target::TestStatus;

use super::bundle::{Bundle, Run, file_name_for};
use super::junit::Outcome;

/// Stands for the file of runs that could be of any test with their name.
const UNKNOWN_FILE: &str = "(unknown file)";

/// A test, with its runs.
pub(super) struct Paired<'b> {
    pub name: &'b str,
    /// The file that it is in, or each that it may be in.
    pub files: Vec<&'b str>,
    /// Its outcome, or if that is of one of several tests, what they agree on.
    pub status: Option<TestStatus>,
    pub outcome: Option<&'b Outcome>,
    pub runs: Option<(&'b Bundle, &'b [Run])>,
}

/// The tests of a suite.
#[derive(Default)]
pub(super) struct Pairing<'b> {
    pub tests: Vec<Paired<'b>>,
    /// The names whose runs could not be shared out among the tests that have them.
    pub inseparable: Vec<&'b str>,
    /// The tests without a bundle whose file a later test has written, each with the name of that one.
    pub overwritten: Vec<(&'b Outcome, &'b str)>,
    pub hidden_chains: usize,
    pub refused_messages: usize,
}

impl<'b> Pairing<'b> {
    /// `outcomes` are in the order in which the tests ran, and bundles of one name in the order they were written.
    pub fn of(bundles: &'b [Bundle], outcomes: &'b [Outcome]) -> Self {
        let ran: Vec<&Outcome> = outcomes.iter().filter(|outcome| outcome.status.is_some()).collect();
        let mut pairing = Self { tests: ran.iter().map(|outcome| Paired::of(outcome)).collect(), ..Self::default() };
        let mut is_settled = vec![false; ran.len()];
        for (index, bundle) in bundles.iter().enumerate() {
            let earlier = bundles[..index].iter().rfind(|earlier| earlier.name == bundle.name);
            let earlier = earlier.filter(|earlier| bundle.runs.starts_with(&earlier.runs));
            let (seen, hidden, refused) =
                earlier.map_or((0, 0, 0), |it| (it.runs.len(), it.hidden_chains, it.refused_messages));
            pairing.hidden_chains += bundle.hidden_chains.saturating_sub(hidden);
            pairing.refused_messages += bundle.refused_messages.saturating_sub(refused);

            let is_open = |&test: &usize| !is_settled[test] && ran[test].name == bundle.name;
            let mut namesakes: Vec<usize> = (0..ran.len()).filter(is_open).collect();
            let last = namesakes.iter().position(|&test| ran[test].file == bundle.file);
            namesakes.truncate(last.map_or(0, |last| last + 1));
            for &test in &namesakes {
                is_settled[test] = true;
            }
            pairing.share_out(bundle, &bundle.runs[seen..], &namesakes);
        }

        let file_names: Vec<_> = ran.iter().map(|outcome| file_name_for(&outcome.name)).collect();
        for test in (0..ran.len()).filter(|&test| !is_settled[test]) {
            let overwrites = |&later: &usize| is_settled[later] && file_names[later] == file_names[test];
            if let Some(later) = (test + 1..ran.len()).find(overwrites) {
                pairing.overwritten.push((ran[test], &ran[later].name));
            }
        }
        pairing
    }

    /// Gives `runs` to the tests at the indices `namesakes`.
    fn share_out(&mut self, bundle: &'b Bundle, runs: &'b [Run], namesakes: &[usize]) {
        let unreported = |file, runs| Paired {
            name: &bundle.name,
            files: vec![file],
            status: None,
            outcome: None,
            runs: Some((bundle, runs)),
        };
        let Some(last) = runs.len().checked_sub(1) else { return };
        match namesakes {
            // Without a report, a fuzz test looks just like tests of one name in several files.
            [] => {
                self.tests.extend((last > 0).then(|| unreported(UNKNOWN_FILE, &runs[..last])));
                self.tests.push(unreported(&bundle.file, &runs[last..]));
            }
            [only] => self.tests[*only].runs = Some((bundle, runs)),
            _ if namesakes.len() == runs.len() => {
                for (&test, run) in namesakes.iter().zip(runs.chunks(1)) {
                    self.tests[test].runs = Some((bundle, run));
                }
            }
            _ => {
                let candidates = || namesakes.iter().map(|&test| &self.tests[test]);
                let all_passed = candidates().all(|test| test.status == Some(TestStatus::Passed));
                let files = candidates().flat_map(|test| test.files.clone()).collect();
                let status = all_passed.then_some(TestStatus::Passed);
                self.tests.push(Paired { files, status, ..unreported(UNKNOWN_FILE, runs) });
                self.inseparable.push(&bundle.name);
            }
        }
    }
}

impl<'b> Paired<'b> {
    fn of(outcome: &'b Outcome) -> Self {
        Self {
            name: &outcome.name,
            files: vec![&outcome.file],
            status: outcome.status,
            outcome: Some(outcome),
            runs: None,
        }
    }
}
