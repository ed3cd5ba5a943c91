//! The sums of a run's coverage and cost, and its tests, as the page takes them.

use serde::Serialize;
use stackmark_map::target::{Test, TestStatus};
use stackmark_tools::coverage::{Summary, UnfiredThrow, UntakenBranch};
use stackmark_tools::profile::{CallCost, FunctionCost, MessageCost, OverheadCost};

use super::RunPage;

#[derive(Serialize)]
pub(super) struct Figures<'r> {
    unit: &'r str,
    /// The symbol of the money that amounts are in, and how many of their digits come after the point.
    currency: Option<(&'static str, u32)>,
    total: u64,
    executions: usize,
    /// What the figures leave out of the run, in words.
    gap: Option<String>,
    summary: Summary,
    tests: Vec<PageTest<'r>>,
    /// The titles of the tests that a line's `tests` index.
    reaching: &'r [String],
    unfired_throws: &'r [UnfiredThrow],
    untaken_branches: &'r [UntakenBranch],
    messages: Vec<MessageCost>,
    functions: &'r [FunctionCost],
    overhead: &'r [OverheadCost],
    calls: &'r [CallCost],
}

#[derive(Serialize)]
struct PageTest<'r> {
    /// Its file and its name, as all output has them.
    title: String,
    file: &'r str,
    name: Option<&'r str>,
    occurrence: u32,
    status: Option<TestStatus>,
    message: Option<&'r str>,
    line: Option<u32>,
}

impl<'r> Figures<'r> {
    pub fn of(RunPage { counts, coverage, profile, tests, .. }: RunPage<'r>) -> Self {
        // The costs by test are only for baselines.
        let without_tests = |message: &MessageCost| MessageCost { tests: Vec::new(), ..message.clone() };
        Self {
            unit: &profile.unit,
            currency: profile.currency.map(|currency| (currency.symbol, currency.decimals)),
            total: profile.total,
            executions: profile.executions,
            gap: counts.completeness().gap(),
            summary: coverage.summary,
            tests: tests.iter().map(PageTest::from).collect(),
            reaching: &coverage.tests,
            unfired_throws: &coverage.unfired_throws,
            untaken_branches: &coverage.untaken_branches,
            messages: profile.messages.iter().map(without_tests).collect(),
            functions: &profile.functions,
            overhead: &profile.overhead,
            calls: &profile.calls,
        }
    }
}

impl<'r> From<&'r Test> for PageTest<'r> {
    fn from(test: &'r Test) -> Self {
        Self {
            title: test.to_string(),
            file: &test.file,
            name: test.name.as_deref(),
            occurrence: test.occurrence,
            status: test.status,
            message: test.message.as_deref(),
            line: test.line,
        }
    }
}
