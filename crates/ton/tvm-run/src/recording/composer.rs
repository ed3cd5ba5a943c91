//! Putting a recording together, whatever its executions come from: a test suite, saved traces, or the chain.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use stackmark_map::SourceMap;
use tycho_types::cell::Cell;
use tycho_types::models::{IntAddr, TickTock, Transaction, TxInfo};

use super::format::{PlaceInTest, Record};
use super::reached::Reached;
use super::test_log::TestLog;
use super::writer::Writer;
use super::{Cause, Kind, RecordingError, Sandbox, Summary, Unsaved};
use crate::replay::{Call, Case, CaseError, Message, Official, Replay, Trigger};

/// Writes a recording as its executions are added.
pub struct Composer {
    out: PathBuf,
    /// The file is made at the first execution, so a run without any leaves an earlier recording alone.
    writer: Option<Writer>,
    pub(super) tests: TestLog,
    unwritten_maps: Vec<String>,
    /// Of the transactions that [`Self::add`] was given.
    sent: SentMessages,
    reached: Reached,
    pub(super) tally: Tally,
}

/// What has been recorded.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// How many Node.js processes the command started.
    pub processes: usize,
    /// The sandboxes that they loaded.
    pub sandboxes: BTreeSet<Sandbox>,
    /// Transactions, those that ran no code included.
    pub transactions: usize,
    /// Get methods.
    pub get_methods: usize,
    /// Tests that executed something.
    pub tests: usize,
    /// Tests that failed.
    pub failed_tests: usize,
    /// Groups of tests whose own hooks failed, and test files that failed to load.
    pub other_failures: usize,
    /// How often each code ran, by hash.
    pub code: BTreeMap<[u8; 32], usize>,
    /// Executions whose replay ended otherwise than the official run.
    pub mismatches: usize,
    /// Executions and compilations that could not be recorded, by reason. Any of them makes the recording incomplete.
    pub lost: BTreeMap<String, usize>,
}

impl Tally {
    pub(super) fn lose(&mut self, events: usize, reason: String) {
        *self.lost.entry(reason).or_default() += events;
    }
}

/// A transaction that has taken place, with what it ran on. It tells its own message, time and logical time.
#[derive(Clone, Debug)]
pub struct PastTransaction {
    /// The root of the configuration's dictionary.
    pub config: Cell,
    /// The root of the dictionary of published libraries.
    pub libraries: Option<Cell>,
    /// The tuple of `PREVBLOCKSINFOTUPLE`, serialized as a stack value.
    pub previous_blocks: Option<Cell>,
    /// The block's seed.
    pub seed: [u8; 32],
    /// Whether every signature check succeeded.
    pub ignore_signatures: bool,
    /// The `ShardAccount` before it.
    pub account: Cell,
    /// The official `Transaction`.
    pub transaction: Cell,
    /// The `ShardAccount` after it. Giving it vouches for the other inputs: a replay whose code ends as it officially
    /// did is then trusted, even if the transaction's hash differs.
    pub account_after: Option<Cell>,
}

impl PastTransaction {
    pub(super) fn case(&self) -> Result<Case, CaseError> {
        let malformed = |error| CaseError::Malformed("transaction", error);
        let official = self.transaction.parse::<Transaction>().map_err(malformed)?;
        let trigger = match (official.load_info().map_err(malformed)?, official.in_msg) {
            (TxInfo::TickTock(info), _) if info.kind == TickTock::Tick => Trigger::Tick,
            (TxInfo::TickTock(_), _) => Trigger::Tock,
            (TxInfo::Ordinary(_), Some(message)) => Trigger::Message(message),
            (TxInfo::Ordinary(_), None) => return Err(malformed(tycho_types::error::Error::InvalidData)),
        };
        Ok(Case {
            config: self.config.clone(),
            libraries: self.libraries.clone(),
            previous_blocks: self.previous_blocks.clone(),
            now: official.now,
            seed: self.seed,
            call: Call::Transaction {
                account: self.account.clone(),
                trigger,
                logical_time: official.lt,
                ignore_signatures: self.ignore_signatures,
            },
            official: Official::Transaction {
                transaction: self.transaction.clone(),
                account: self.account_after.clone(),
            },
        })
    }
}

/// The messages that may yet be delivered, each with its sender.
pub(super) type SentMessages = FxHashMap<MessageId, Cause>;

/// A message's test, sender and logical time. The sandbox serializes it anew to deliver it, so its hash may change.
type MessageId = (Option<u32>, IntAddr, u64);

fn identity(test: Option<u32>, message: &Message) -> Option<MessageId> {
    message.internal().map(|internal| (test, internal.sender.clone(), internal.created_lt))
}

/// An execution that was written.
pub(super) struct Written {
    pub index: u32,
    /// Whether its code ends as it officially did.
    pub matched: bool,
}

impl Composer {
    /// A composer that writes to `out`. The file is made, or emptied, when the first execution is added.
    pub fn new(out: &Path) -> Self {
        Self::for_project(out, Path::new(""))
    }

    /// As [`Self::new`], with tests' files named from the folder `project`.
    pub(super) fn for_project(out: &Path, project: &Path) -> Self {
        Self {
            out: out.to_owned(),
            writer: None,
            tests: TestLog::new(project),
            unwritten_maps: Vec::new(),
            sent: SentMessages::default(),
            reached: Reached::default(),
            tally: Tally::default(),
        }
    }

    /// What has been recorded so far.
    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// The hashes of the libraries and the blessed cells that the code with this hash has run so far.
    pub fn reached_by(&self, code: &[u8; 32]) -> BTreeSet<[u8; 32]> {
        self.reached.by(code)
    }

    /// Adds a transaction outside any test, and returns its index. It is linked to the one that sent its message, if
    /// that was added before.
    pub fn add(&mut self, transaction: &PastTransaction) -> Result<u32, RecordingError> {
        let case = transaction.case()?;
        self.add_replay(&case, &Replay::new(&case)?, None, PlaceInTest::default())
    }

    /// As [`Self::add`], for a case that is decoded already.
    pub(super) fn add_replay(
        &mut self,
        case: &Case,
        replay: &Replay,
        test: Option<u32>,
        place: PlaceInTest,
    ) -> Result<u32, RecordingError> {
        let mut sent = std::mem::take(&mut self.sent);
        let written = self.write(case, replay, test, place, &mut sent);
        self.sent = sent;
        Ok(written?.index)
    }

    /// Writes an execution. It finds its sender in `sent`, and adds its own messages there.
    pub(super) fn write(
        &mut self,
        case: &Case,
        replay: &Replay,
        test: Option<u32>,
        place: PlaceInTest,
        sent: &mut SentMessages,
    ) -> Result<Written, RecordingError> {
        let writer = match &mut self.writer {
            Some(writer) => writer,
            None => self.writer.insert(Writer::create(&self.out)?),
        };
        self.tests.write_to(writer)?;
        writer.place(place)?;
        let cause = replay.message.as_ref().and_then(|message| sent.get(&identity(test, message)?).copied());
        let summary = Summary { test, cause, ..Summary::of(case, replay) };
        match summary.kind {
            Kind::Get(_) => self.tally.get_methods += 1,
            _ => self.tally.transactions += 1,
        }
        if let Ok(hash) = summary.code {
            *self.tally.code.entry(hash).or_default() += 1;
        }
        let invocation = replay.invocation.as_ref().ok();
        if let Some(invocation) = invocation {
            self.reached.add(invocation);
        }
        let index = writer.execution(summary, case, invocation.map(|invocation| &invocation.code))?;

        let outcome = invocation.map(|invocation| invocation.run());
        let matched = outcome.as_ref().is_none_or(|outcome| replay.difference(outcome).is_none());
        let receipt = replay.receipt(outcome.as_ref());
        let is_exact = matched && receipt.as_ref().is_none_or(|receipt| replay.receipt_difference(receipt).is_none());
        let messages = replay.sent();
        // Only our own action phase knows which actions were skipped, and so which one sent each message.
        let mut actions =
            receipt.iter().flatten().flat_map(|receipt| receipt.sent()).map(|(action, _)| action).collect::<Vec<_>>();
        if !matched || actions.len() != messages.len() {
            actions.clear();
        }
        for (place, message) in messages.iter().enumerate() {
            let Ok(message) = Message::parse(message) else { continue };
            let bounced = message.internal().is_some_and(|internal| internal.bounced);
            let action = actions.get(place).copied().flatten().filter(|_| !bounced).map(|action| action as u32);
            sent.extend(identity(test, &message).map(|id| (id, Cause { execution: index, action })));
        }
        if let Some(doubt) = replay.doubt.clone() {
            writer.record(&Record::Doubt { execution: index, doubt })?;
        }
        self.tally.mismatches += usize::from(!is_exact || replay.doubt.is_some());
        Ok(Written { index, matched })
    }

    /// Adds the official emulator's log of an execution that has been written.
    pub(super) fn add_log(&mut self, execution: u32, text: &str) -> io::Result<()> {
        self.writer.as_mut().map_or(Ok(()), |writer| writer.apart(&Record::Log { execution, text }))
    }

    /// Says what the tool that ran the executions has not saved.
    pub fn set_unsaved(&mut self, unsaved: Unsaved) -> io::Result<()> {
        self.writer.as_mut().map_or(Ok(()), |writer| writer.record(&Record::Unsaved(unsaved)))
    }

    /// Says that something which ran is lost, and why. That makes the recording incomplete.
    pub fn lose(&mut self, reason: String) {
        self.tally.lose(1, reason);
    }

    /// Adds the map of some code.
    pub fn add_map(&mut self, map: &SourceMap) -> io::Result<()> {
        self.unwritten_maps.push(map.to_json());
        self.write_maps()
    }

    fn write_maps(&mut self) -> io::Result<()> {
        let Some(writer) = &mut self.writer else { return Ok(()) };
        self.unwritten_maps.drain(..).try_for_each(|json| writer.apart(&Record::Map(&json)))
    }

    /// Writes all that waits, so that it can be read should this process be killed.
    pub(super) fn flush(&mut self) -> io::Result<()> {
        self.tally.tests = self.tests.executing();
        (self.tally.failed_tests, self.tally.other_failures) = self.tests.failed();
        self.write_maps()?;
        if let Some(writer) = &mut self.writer {
            self.tests.write_to(writer)?;
            writer.flush()?;
        }
        Ok(())
    }

    /// Closes the recording, and marks it as complete unless something was [lost](Tally::lost).
    pub fn finish(mut self) -> io::Result<Tally> {
        self.flush()?;
        match &mut self.writer {
            Some(writer) if self.tally.lost.is_empty() => writer.apart(&Record::End)?,
            Some(writer) => writer.end_block()?,
            None => {}
        }
        Ok(self.tally)
    }
}
