//! Choosing executions from recordings, and numbering them.

use stackmark_map::target::ExecutionId;

use crate::recording::{Recording, Test};

/// Which executions a session holds. The default is all.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Only those of tests whose file or name contains this, in any case.
    pub test: Option<String>,
    /// Only those of tests that failed.
    pub failed: bool,
    /// Only the one with this number.
    pub execution: Option<usize>,
    /// Also all that the messages of those led to.
    pub consequences: bool,
    /// Also, as their past, all that ran before them in their test files.
    pub past: bool,
}

/// A selected transaction or get method, whether or not it ran any code.
#[derive(Clone, Copy, Debug)]
pub(super) struct Selected {
    /// What users call it. Numbers go by test file, then by time, so parallel workers do not change them.
    pub number: usize,
    /// The number of the one that sent its message.
    pub cause: Option<usize>,
    /// Its place in the session, if it ran code.
    pub id: Option<ExecutionId>,
    /// Whether it is held only as the past of others.
    pub is_past: bool,
    pub recording: usize,
    pub index: usize,
}

impl Selection {
    fn chooses_tests(&self) -> bool {
        self.test.is_some() || self.failed
    }

    /// Whether a test is of those that it asks for by name and outcome.
    fn admits(&self, test: &Test) -> bool {
        test.is_selected_by(self.test.as_deref(), self.failed)
    }
}

/// The tests of the selected executions, and unless one execution is asked for, also those that ran nothing.
pub(super) fn select_tests(recordings: &[Recording], selection: &Selection, selected: &[Selected]) -> Vec<Test> {
    let mut chosen: Vec<Vec<bool>> = Vec::new();
    for Recording { tests, .. } in recordings {
        chosen.push(tests.iter().map(|test| selection.execution.is_none() && selection.admits(test)).collect());
    }
    for &Selected { recording, index, .. } in selected.iter().filter(|one| !one.is_past) {
        if let Some(test) = recordings[recording].summaries[index].test {
            chosen[recording][test as usize] = true;
        }
    }
    let mut all = Vec::new();
    for (Recording { tests, .. }, chosen) in recordings.iter().zip(chosen) {
        let first = all.len();
        all.extend(tests.iter().zip(chosen).filter(|(_, is_chosen)| *is_chosen).map(|(test, _)| test.clone()));
        all[first..].sort_by(|a: &Test, b| a.file.cmp(&b.file));
    }
    all
}

/// The indices of a recording's executions, by test file and then by time.
fn in_order(Recording { summaries, tests, .. }: &Recording) -> Vec<usize> {
    let mut order: Vec<usize> = (0..summaries.len()).collect();
    order.sort_by_key(|&index| summaries[index].test.map(|test| &tests[test as usize].file));
    order
}

/// For each recording, the numbers and indices of its executions in order. A patched execution has the number of its
/// recorded counterpart, and new ones follow all of those.
fn numbering(recordings: &[Recording]) -> Vec<Vec<(usize, usize)>> {
    let as_recorded: Vec<_> = recordings.iter().map(|one| one.patched_run().map_or(one, |run| &run.recorded)).collect();
    let (mut all, mut before) = (Vec::new(), 0);
    let mut last_new: usize = as_recorded.iter().map(|recorded| recorded.summaries.len()).sum();
    for (recording, recorded) in recordings.iter().zip(as_recorded) {
        let mut numbers = vec![0; recorded.summaries.len()];
        for (number, index) in (before + 1..).zip(in_order(recorded)) {
            numbers[index] = number;
        }
        before += numbers.len();
        let mut numbered = Vec::new();
        for index in in_order(recording) {
            let counterpart =
                recording.patched_run().map_or(Some(index), |run| run.entries[index].source.counterpart());
            last_new += usize::from(counterpart.is_none());
            numbered.push((counterpart.map_or(last_new, |counterpart| numbers[counterpart]), index));
        }
        all.push(numbered);
    }
    all
}

pub(super) fn select(recordings: &[Recording], selection: &Selection) -> Vec<Selected> {
    let mut selected = Vec::new();
    for (recording, numbered) in numbering(recordings).into_iter().enumerate() {
        let Recording { summaries, tests, .. } = &recordings[recording];
        let wanted_tests: Vec<bool> = tests.iter().map(|test| selection.admits(test)).collect();
        // For each execution that has been passed: its number, and whether it is selected.
        let mut passed = vec![None; summaries.len()];
        for (number, index) in numbered {
            let summary = &summaries[index];
            let cause: Option<(usize, bool)> = summary.cause.and_then(|cause| passed[cause.execution as usize]);
            let in_test = !selection.chooses_tests() || summary.test.is_some_and(|test| wanted_tests[test as usize]);
            let chosen = in_test && selection.execution.is_none_or(|only| only == number)
                || selection.consequences && cause.is_some_and(|(_, chosen)| chosen);
            passed[index] = Some((number, chosen));
            let cause = cause.map(|(number, _)| number);
            if chosen || selection.past {
                selected.push(Selected { number, cause, id: None, is_past: !chosen, recording, index });
            }
        }
    }
    drop_idle_past(recordings, &mut selected);
    selected
}

/// Keeps of the past only what comes before a chosen execution of its test file.
fn drop_idle_past(recordings: &[Recording], selected: &mut Vec<Selected>) {
    let mut needed_file = None;
    selected.reverse();
    selected.retain(|one| {
        let Recording { summaries, tests, .. } = &recordings[one.recording];
        let file = Some((one.recording, summaries[one.index].test.map(|test| &tests[test as usize].file)));
        if !one.is_past {
            needed_file = file;
        }
        file == needed_file
    });
    selected.reverse();
}
