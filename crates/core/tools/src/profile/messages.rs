//! What each message costs each contract.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stackmark_map::target::Amount;

use crate::Counts;
use crate::counts::Charge;

/// The cost of one kind of message or call in one contract.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct MessageCost {
    /// The name of the contract's main file, or its path if another contract has that name too.
    pub contract: String,
    /// The kind of message or call, with its name: `internal Transfer`, `get seqno`.
    pub message: String,
    /// How many executions it had.
    pub count: usize,
    /// How many of them ended in an exception.
    pub failed: usize,
    /// The cost of the cheapest.
    pub min: u64,
    /// Their mean cost, rounded.
    pub mean: u64,
    /// The cost of the dearest.
    pub max: u64,
    /// The cost of all.
    pub total: u64,
    /// The fees of those that were transactions. Absent if none was.
    pub fees: Option<MessageFees>,
    /// The costs by test, for a later run to be compared with.
    pub tests: Vec<TestCosts>,
}

/// All fees of some transactions, in the currency's smallest unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct MessageFees {
    /// Those of the cheapest.
    #[serde(with = "decimal")]
    #[schemars(with = "String")]
    pub min: Amount,
    /// Their mean, rounded.
    #[serde(with = "decimal")]
    #[schemars(with = "String")]
    pub mean: Amount,
    /// Those of the dearest.
    #[serde(with = "decimal")]
    #[schemars(with = "String")]
    pub max: Amount,
    /// Their sum.
    #[serde(with = "decimal")]
    #[schemars(with = "String")]
    pub total: Amount,
}

/// The executions of one message in one test.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TestCosts {
    /// The test's file and name. Absent if no runner told.
    pub test: Option<String>,
    /// The cost of each, in order.
    pub costs: Vec<u64>,
}

/// The dearest in all come first.
pub(super) fn message_costs(counts: &Counts) -> Vec<MessageCost> {
    let mut messages = Vec::new();
    for ((contract, message), charges) in &counts.messages {
        let costs = || charges.iter().map(|charge| charge.cost);
        let total: u64 = costs().sum();
        messages.push(MessageCost {
            contract: contract.clone(),
            message: message.clone(),
            count: charges.len(),
            failed: charges.iter().filter(|charge| charge.has_failed).count(),
            min: costs().min().unwrap_or(0),
            mean: mean(total, charges.len() as u64),
            max: costs().max().unwrap_or(0),
            total,
            fees: fees_of(charges),
            tests: by_test(counts, charges),
        });
    }
    messages.sort_by_key(|message| Reverse(message.total));
    messages
}

/// Rounded to the nearest, and 0 of nothing.
pub(super) fn mean(total: u64, count: u64) -> u64 {
    total.saturating_add(count / 2).checked_div(count).unwrap_or(0)
}

fn fees_of(charges: &[Charge]) -> Option<MessageFees> {
    let fees: Vec<Amount> = charges.iter().filter_map(|charge| charge.fees).collect();
    let (min, max) = (*fees.iter().min()?, *fees.iter().max()?);
    let total = fees.iter().copied().fold(0, Amount::saturating_add);
    let count = fees.len() as Amount;
    Some(MessageFees { min, mean: total.saturating_add(count / 2) / count, max, total })
}

fn by_test(counts: &Counts, charges: &[Charge]) -> Vec<TestCosts> {
    let mut tests = BTreeMap::<Option<&String>, Vec<u64>>::new();
    for charge in charges {
        tests.entry(charge.test.map(|test| &counts.tests[test.0])).or_default().push(charge.cost);
    }
    tests.into_iter().map(|(test, costs)| TestCosts { test: test.cloned(), costs }).collect()
}

/// An amount may be past what JavaScript's numbers hold, so JSON has it as a string.
mod decimal {
    use serde::{Deserialize, Deserializer, Serializer};
    use stackmark_map::target::Amount;

    pub fn serialize<S: Serializer>(amount: &Amount, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(amount)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Amount, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
