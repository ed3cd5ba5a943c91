//! What the page knows of every execution from the start: enough to search them, and to draw their chains.

use anstream::adapter::strip_str;
use serde::Serialize;
use stackmark_map::target::{Fate, Session, TestStage};
use stackmark_tools::{PatchEffect, Replay, RunReport};

use crate::replay::action_failure_text;
use crate::transaction::skipped_text;

#[derive(Serialize)]
pub(super) struct Summary {
    number: usize,
    /// The number in the names of the packs that have the rest.
    batch: usize,
    /// An index into the page's tests.
    test: Option<usize>,
    stage: Option<TestStage>,
    retry: u32,
    cause: Option<usize>,
    action: Option<u32>,
    kind: &'static str,
    title: String,
    message: String,
    contract: Option<String>,
    /// An index into the page's programs. Absent if no code ran, or only that of the test bench.
    program: Option<usize>,
    account: Account,
    from: Option<Account>,
    value: Option<String>,
    cost: Option<u64>,
    exit_code: Option<i64>,
    status: Status,
    /// Why the status is not `ok`.
    problem: Option<String>,
    /// By how much its account's balance grew, and what it paid in fees. Absent if it moved no money.
    money: Option<(String, String)>,
    /// Whether it may have moved money, and the replay cannot tell how much.
    is_money_unknown: bool,
    /// In a patched run, how it compares with the recorded one.
    patch: Option<PatchEffect>,
}

#[derive(Serialize)]
struct Account {
    address: String,
    name: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
enum Status {
    Ok,
    Warning,
    Failed,
    /// Its replay diverged.
    Unknown,
}

/// Where an execution is in the page's other tables.
#[derive(Clone, Copy)]
pub(super) struct Indices {
    pub batch: usize,
    pub test: Option<usize>,
    pub program: Option<usize>,
}

impl Summary {
    pub fn new(session: &dyn Session, replay: &Replay, indices: Indices, patch: Option<PatchEffect>) -> Self {
        let Indices { batch, test, program } = indices;
        let (entry, transaction) = (&replay.entry, replay.transaction.as_ref());
        let account = |address: &String| Account {
            address: address.clone(),
            name: session.transactions().and_then(|transactions| transactions.account_name(entry.number, address)),
        };
        let message = transaction.and_then(|transaction| transaction.message.as_ref());
        let (status, problem) = status_of(replay);
        Self {
            number: entry.number,
            batch,
            test,
            stage: entry.stage,
            retry: entry.retry,
            cause: entry.cause,
            action: entry.action,
            kind: entry.kind,
            title: entry.title.clone(),
            message: entry.message.clone(),
            contract: entry.contract.clone(),
            program,
            account: account(&entry.address),
            from: message.and_then(|message| message.from.as_ref()).map(account),
            value: message.and_then(|message| message.value).map(|value| value.to_string()),
            cost: replay.cost(),
            exit_code: replay.exit_code(),
            status,
            problem,
            money: replay
                .ledger()
                .map(|ledger| (difference(ledger.before, ledger.after), ledger.fees.total().to_string())),
            is_money_unknown: transaction.is_some_and(|transaction| transaction.difference.is_some()),
            patch,
        }
    }

    /// Whether it has steps that can be trusted.
    pub fn can_be_stepped(&self) -> bool {
        self.program.is_some() && !matches!(self.status, Status::Unknown)
    }
}

fn difference(before: u128, after: u128) -> String {
    format!("{}{}", if after < before { "-" } else { "" }, after.abs_diff(before))
}

fn status_of(replay: &Replay) -> (Status, Option<String>) {
    if replay.has_diverged() {
        return (Status::Unknown, Some("not replayed".to_owned()));
    }
    if let Some(why) = &replay.entry.skipped {
        return (Status::Failed, Some(format!("did not run: {why}")));
    }
    if let Some(run) = replay.run.as_ref().filter(|run| !run.report.outcome.is_success) {
        return (Status::Failed, Some(exit_text(&run.report)));
    }
    if let Some(failure) = replay.action_failure() {
        return (Status::Failed, Some(strip_str(&action_failure_text(failure)).to_string()));
    }
    for (index, action, _) in replay.transaction.iter().flat_map(|transaction| transaction.actions()) {
        if let Fate::Skipped(obstacle) = action.fate {
            return (Status::Warning, Some(strip_str(&skipped_text(index, obstacle)).to_string()));
        }
    }
    (Status::Ok, None)
}

fn exit_text(report: &RunReport) -> String {
    let meaning = report.outcome.failure.as_ref().and_then(|failure| failure.meaning.as_deref());
    let code = report.outcome.exit_code;
    match report.exit_name.as_deref().or(meaning) {
        Some(meaning) => format!("exit code {code} ({meaning})"),
        None => format!("exit code {code}"),
    }
}
