//! Judging a run against its baseline, message by message.
//!
//! A sum or a mean over a suite moves whenever a test is added, so neither is judged. Each message is compared only on
//! executions that both runs have, which are those of the tests that send it in both.
//!
//! If such a test sends it more often now, nothing tells which executions are the old ones. So the cheapest are taken,
//! and if it sends it less often, the dearest of the baseline. Any growth that is left cannot come from the added or
//! removed executions. A saving may, so the test then counts for nothing.

use std::cmp::Reverse;
use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::Comparison;
use super::baseline::Pairing;
use super::messages::{MessageCost, TestCosts, mean};

/// One message of one contract in two runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct MessageChange<'p> {
    /// The contract.
    pub contract: &'p str,
    /// The message.
    pub message: &'p str,
    /// How many executions the baseline has. It is 0 for a new message.
    pub count_before: usize,
    /// How many there are now. It is 0 for one that is gone.
    pub count_after: usize,
    /// The mean cost of all there are now, or if it is gone, of all there were.
    pub mean: u64,
    /// How many executions are in both runs, and so are compared.
    pub compared: usize,
    /// What those cost in the baseline.
    pub before: u64,
    /// What they cost now.
    pub after: u64,
}

impl MessageChange<'_> {
    /// The mean cost of the compared executions, before and after.
    pub fn means(&self) -> (u64, u64) {
        (mean(self.before, self.compared as u64), mean(self.after, self.compared as u64))
    }

    /// Adds what is alike in two lists of costs.
    fn compare(&mut self, mut before: Vec<u64>, mut after: Vec<u64>) {
        let (alike, is_same_count) = (before.len().min(after.len()), before.len() == after.len());
        before.sort_unstable_by_key(|&cost| Reverse(cost));
        after.sort_unstable();
        let [before, after] = [before, after].map(|costs| costs.into_iter().take(alike).fold(0, u64::saturating_add));
        if is_same_count || after >= before {
            self.compared += alike;
            self.before = self.before.saturating_add(before);
            self.after = self.after.saturating_add(after);
        }
    }
}

/// Every message of either run, the one that changed by the largest share first.
pub(super) fn message_changes<'p>(baseline: &'p [MessageCost], now: &'p [MessageCost]) -> Vec<MessageChange<'p>> {
    let senders = |it: &'p MessageCost| -> Vec<_> { it.tests.iter().map(|it| (&it.test, it.costs.len())).collect() };
    let mut messages = Pairing::new(baseline, now, |_| 0);
    messages.pair_by(|it| (&it.contract, &it.message));
    // A contract that was renamed, or is known only by its hash, still gets the message as often from the same tests.
    messages.pair_by(|it| (&it.message, senders(it)));

    let mut changes: Vec<_> = messages.all().filter_map(|(before, after)| change_of(before, after)).collect();
    let share = |it: &MessageChange| it.after.abs_diff(it.before) as f64 / it.before.max(1) as f64;
    changes.sort_by(|a, b| share(b).total_cmp(&share(a)));
    changes
}

fn change_of<'p>(before: Option<&'p MessageCost>, after: Option<&'p MessageCost>) -> Option<MessageChange<'p>> {
    let latest = after.or(before)?;
    let mut change = MessageChange {
        contract: &latest.contract,
        message: &latest.message,
        count_before: before.map_or(0, |it| it.count),
        count_after: after.map_or(0, |it| it.count),
        mean: latest.mean,
        compared: 0,
        before: 0,
        after: 0,
    };
    let (Some(before), Some(after)) = (before, after) else { return Some(change) };

    let earlier: HashMap<_, _> = before.tests.iter().map(|it| (&it.test, &it.costs)).collect();
    let mut has_common_test = false;
    for TestCosts { test, costs } in &after.tests {
        if let Some(&earlier) = earlier.get(test) {
            has_common_test = true;
            change.compare(earlier.clone(), costs.clone());
        }
    }
    // Renaming the tests, or moving their file, must not switch the check off.
    if !has_common_test {
        let pooled = |it: &MessageCost| it.tests.iter().flat_map(|test| &test.costs).copied().collect();
        change.compare(pooled(before), pooled(after));
    }
    Some(change)
}

impl Comparison<'_> {
    /// Why the run fails against its baseline, if costs may grow by `percent`. `unit` is that of the profiles.
    pub fn regressions(&self, percent: f64, unit: &str) -> Vec<String> {
        let exceeds = |before: u64, after: u64| after.saturating_sub(before) as f64 * 100.0 > before as f64 * percent;
        let tolerance = format!("more than the tolerance of {percent}%");
        let Some(messages) = &self.messages else {
            if !exceeds(self.before, self.after) {
                return Vec::new();
            }
            return vec![format!("the total grew by {} {unit}, {tolerance}", self.after - self.before)];
        };
        if messages.iter().all(|it| it.count_before == 0 || it.count_after == 0) {
            return vec!["no message of this run is in the baseline, so nothing can be compared".to_owned()];
        }
        let mut regressions = Vec::new();
        for change in messages.iter().filter(|it| exceeds(it.before, it.after)) {
            let MessageChange { contract, message, before, after, .. } = change;
            let growth = match before {
                0 => format!("{after} {unit}"),
                _ => format!("{:.2}%", (after - before) as f64 * 100.0 / *before as f64),
            };
            regressions.push(format!("{contract}: {message} grew by {growth}, {tolerance}"));
        }
        regressions
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(contract: &str, message: &str, tests: &[(&str, &[u64])]) -> MessageCost {
        let tests: Vec<_> =
            tests.iter().map(|(test, costs)| TestCosts { test: Some((*test).into()), costs: costs.to_vec() }).collect();
        let (contract, message, count) = (contract.into(), message.into(), tests.iter().map(|it| it.costs.len()).sum());
        MessageCost { contract, message, count, failed: 0, min: 0, mean: 0, max: 0, total: 0, fees: None, tests }
    }

    /// What is compared of the message that changed most: how many executions, and their costs before and after.
    fn judged(now: MessageCost) -> (usize, u64, u64) {
        let (baseline, now) = ([message("vault", "Pay", &[("a", &[100, 300]), ("b", &[50])])], [now]);
        let change = message_changes(&baseline, &now)[0];
        (change.compared, change.before, change.after)
    }

    #[test]
    fn only_executions_of_both_runs_are_compared() {
        let pay = |tests| judged(message("vault", "Pay", tests));
        assert_eq!(pay(&[("a", &[100, 450]), ("b", &[50])]), (3, 450, 600));
        assert_eq!(pay(&[("a", &[100, 300]), ("b", &[50]), ("new", &[9000])]), (3, 450, 450));
        assert_eq!(pay(&[("a", &[100, 300])]), (2, 400, 400));
        assert_eq!(pay(&[("a", &[100, 9000, 300]), ("b", &[50])]), (3, 450, 450));
        assert_eq!(pay(&[("a", &[300]), ("b", &[50])]), (2, 350, 350));
    }

    #[test]
    fn a_change_of_the_tests_does_not_hide_growth() {
        let pay = |tests| judged(message("vault", "Pay", tests));
        assert_eq!(pay(&[("a", &[200, 9000, 400]), ("b", &[50])]), (3, 450, 650));
        // The cheap execution that `a` has gained would offset what `b` has grown by.
        assert_eq!(pay(&[("a", &[100, 300, 1]), ("b", &[75])]), (1, 50, 75));
        assert_eq!(pay(&[("x", &[100, 450]), ("y", &[50])]), (3, 450, 600));
    }

    #[test]
    fn a_contracts_new_name_does_not_hide_growth() {
        let tests: &[(&str, &[u64])] = &[("a", &[100, 450]), ("b", &[50])];
        assert_eq!(judged(message("safe", "Pay", tests)), (3, 450, 600));
        assert_eq!(judged(message("vault", "Send", tests)), (0, 0, 0));
        assert_eq!(judged(message("safe", "Pay", &tests[..1])), (0, 0, 0));
    }
}
