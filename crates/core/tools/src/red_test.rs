//! What a failed test did last, which is most often why it failed.

use stackmark_map::target::{RecordedEntry, Test, TestStage};

use crate::in_chains;

/// A test that failed, with the end of what it ran.
pub struct RedTest {
    /// The test.
    pub test: Test,
    /// Its last chains of messages: each entry with its depth in its chain.
    pub chains: Vec<(RecordedEntry, usize)>,
    /// How many more entries it has.
    pub omitted: usize,
}

impl RedTest {
    /// Takes at most `most` of the test's own from `entries`, which are by number. They are of its last attempt, and of
    /// its set-up only if nothing ran after that.
    pub fn of(test: Test, entries: &[RecordedEntry], most: usize) -> Self {
        let mut own: Vec<_> = entries.iter().filter(|entry| entry.test.as_ref() == Some(&test)).cloned().collect();
        let all = own.len();
        let last_attempt = own.iter().map(|entry| entry.retry).max();
        own.retain(|entry| Some(entry.retry) == last_attempt);
        if own.iter().any(|entry| entry.stage == Some(TestStage::Body)) {
            own.retain(|entry| entry.stage != Some(TestStage::SetUp));
        }

        // A chain makes no sense without its start, so only the last one is ever cut, and at its end.
        let mut chains = in_chains(own);
        let starts: Vec<usize> = (0..chains.len()).filter(|&index| chains[index].1 == 0).collect();
        let first_that_fits = starts.iter().find(|&&start| chains.len() - start <= most);
        chains.drain(..first_that_fits.or(starts.last()).copied().unwrap_or(0));
        chains.truncate(most);
        Self { test, omitted: all - chains.len(), chains }
    }
}
