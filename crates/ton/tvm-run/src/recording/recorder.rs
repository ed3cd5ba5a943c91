//! Turning what the hook reports into a recording, while the command still runs.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rustc_hash::FxHashMap;
use stackmark_map::SourceMap;
use tycho_types::models::IntAddr;

use super::format::{PlaceInTest, Record};
use super::hook::{Event, Reported, ReportedPlace, Texts};
use super::logs::LogRequests;
use super::preload::{self, Variable};
use super::reached::Reached;
use super::spool::{Report, reports_in};
use super::test_log::{TestLog, TestNumbers};
use super::writer::Writer;
use super::{Cause, Compilation, Kind, RecordingError, Sandbox, Summary};
use crate::replay::{Message, Replay};

/// Collects the executions of the Node.js processes that are started with its [environment](Self::environment).
pub struct Recorder {
    environment: Vec<Variable>,
    spool: PathBuf,
    tests: TestLog,
    out: PathBuf,
    /// The file is made at the first execution, so a run without any leaves an earlier recording alone.
    writer: Option<Writer>,
    processes: BTreeMap<PathBuf, (Report, Process)>,
    unwritten_maps: Vec<String>,
    logs: LogRequests,
    reached: Reached,
    tally: Tally,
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
    fn lose(&mut self, events: usize, reason: String) {
        *self.lost.entry(reason).or_default() += events;
    }
}

#[derive(Default)]
struct Process {
    texts: Texts,
    tests: TestNumbers,
    test_file: Option<String>,
    /// The messages sent in the current test file.
    sent: FxHashMap<MessageId, Cause>,
}

/// A message's test, sender and logical time. The sandbox serializes it anew to deliver it, so its hash may change.
type MessageId = (Option<u32>, IntAddr, u64);

fn identity(test: Option<u32>, message: &Message) -> Option<MessageId> {
    message.internal().map(|internal| (test, internal.sender.clone(), internal.created_lt))
}

impl Recorder {
    /// A recorder that writes to `out`, works in the empty folder `scratch`, and names tests' files from `project`.
    pub fn new(out: &Path, scratch: &Path, project: &Path) -> io::Result<Self> {
        let scratch = std::path::absolute(scratch)?;
        let spool = scratch.join("spool");
        fs::create_dir(&spool)?;
        Ok(Self {
            environment: preload::install(&scratch)?,
            spool,
            tests: TestLog::new(project),
            out: out.to_owned(),
            writer: None,
            processes: BTreeMap::new(),
            unwritten_maps: Vec::new(),
            logs: LogRequests::new(&scratch)?,
            reached: Reached::default(),
            tally: Tally::default(),
        })
    }

    /// The variables to give the command. They keep what this process has in `NODE_OPTIONS` and `PATH`.
    pub fn environment(&self) -> Vec<(&'static str, OsString)> {
        self.environment.clone()
    }

    /// What has been recorded so far.
    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// The hashes of the libraries and the blessed cells that the code with this hash has run so far.
    pub fn reached_by(&self, code: &[u8; 32]) -> BTreeSet<[u8; 32]> {
        self.reached.by(code)
    }

    /// Writes the executions that were reported since the last call, and returns the compilations.
    pub fn poll(&mut self) -> io::Result<Vec<Compilation>> {
        let mut compilations = Vec::new();
        for path in reports_in(&self.spool)? {
            let (mut report, mut process) =
                self.processes.remove(&path).unwrap_or_else(|| (Report::new(path.clone()), Process::default()));
            report.take_lines(|line| match self.take_in(line, &mut process, &mut compilations) {
                Ok(()) => Ok(()),
                Err(RecordingError::Io(error)) => Err(error),
                Err(unusable) => {
                    self.tally.lose(1, unusable.to_string());
                    Ok(())
                }
            })?;
            self.processes.insert(path, (report, process));
        }
        self.tally.processes = self.processes.len();
        self.tally.tests = self.tests.executing();
        (self.tally.failed_tests, self.tally.other_failures) = self.tests.failed();
        self.write_maps()?;
        if let Some(writer) = &mut self.writer {
            self.tests.write_to(writer)?;
            writer.flush()?;
        }
        Ok(compilations)
    }

    fn take_in(
        &mut self,
        line: &[u8],
        process: &mut Process,
        compilations: &mut Vec<Compilation>,
    ) -> Result<(), RecordingError> {
        match serde_json::from_slice(line).map_err(|error| RecordingError::Hook(error.to_string()))? {
            Event::Text(text) => process.texts.push(text),
            Event::Test(name) => self.tests.add_test(name, &mut process.tests),
            Event::Outcome(outcome) => self.tests.add_outcome(outcome, &process.tests)?,
            Event::Account(account) => self.tests.add_account(account),
            Event::Sandbox(sandbox) => _ = self.tally.sandboxes.insert(sandbox),
            Event::Compilation(compilation) => compilations.push(compilation),
            Event::Execution(reported) => self.execution(&reported, process)?,
            Event::Lost(reason) => self.tally.lose(1, reason),
        }
        Ok(())
    }

    /// The last [`poll`](Self::poll), for when the command has ended. It also counts what the tests failed to report.
    pub fn drain(&mut self) -> io::Result<Vec<Compilation>> {
        let compilations = self.poll()?;
        self.count_unwritten();
        Ok(compilations)
    }

    fn count_unwritten(&mut self) {
        for (report, _) in std::mem::take(&mut self.processes).into_values() {
            if let Some((events, reason)) = report.unwritten() {
                self.tally.lose(events, reason.to_owned());
            }
        }
    }

    fn execution(&mut self, reported: &Reported, process: &mut Process) -> Result<(), RecordingError> {
        let test = reported.place.map(|place| process.tests.get(place.test)).transpose()?;
        let case = reported.case(&process.texts)?;
        let replay = Replay::new(&case)?;
        let writer = match &mut self.writer {
            Some(writer) => writer,
            None => self.writer.insert(Writer::create(&self.out)?),
        };
        self.tests.write_to(writer)?;
        let test_file = test.map(|test| self.tests.add_execution(test));
        if process.test_file.as_deref() != test_file {
            process.test_file = test_file.map(str::to_owned);
            process.sent.clear();
        }
        writer.place(match reported.place {
            Some(ReportedPlace { stage, retry, .. }) => PlaceInTest { stage, retry },
            None => PlaceInTest::default(),
        })?;
        let cause = replay.message.as_ref().and_then(|message| process.sent.get(&identity(test, message)?).copied());
        let summary = Summary { test, cause, ..Summary::of(&case, &replay) };
        match summary.kind {
            Kind::Get(_) => self.tally.get_methods += 1,
            _ => self.tally.transactions += 1,
        }
        summary.code.into_iter().for_each(|hash| *self.tally.code.entry(hash).or_default() += 1);
        let invocation = replay.invocation.as_ref().ok();
        if let Some(invocation) = invocation {
            self.reached.add(invocation);
        }
        let execution = writer.execution(summary, &case, invocation.map(|invocation| &invocation.code))?;

        let outcome = invocation.map(|invocation| invocation.run());
        let matched = outcome.as_ref().is_none_or(|outcome| replay.difference(outcome).is_none());
        let receipt = replay.receipt(outcome.as_ref());
        let is_exact = matched && receipt.as_ref().is_none_or(|receipt| replay.receipt_difference(receipt).is_none());
        let sent = replay.sent();
        // Only our own action phase knows which actions were skipped, and so which one sent each message.
        let mut actions =
            receipt.iter().flatten().flat_map(|receipt| receipt.sent()).map(|(action, _)| action).collect::<Vec<_>>();
        if !matched || actions.len() != sent.len() {
            actions.clear();
        }
        for (index, message) in sent.iter().enumerate() {
            let Ok(message) = Message::parse(message) else { continue };
            let bounced = message.internal().is_some_and(|internal| internal.bounced);
            let action = actions.get(index).copied().flatten().filter(|_| !bounced).map(|action| action as u32);
            process.sent.extend(identity(test, &message).map(|sent| (sent, Cause { execution, action })));
        }
        self.tally.mismatches += usize::from(!is_exact);
        if !matched && self.logs.has_room() {
            self.logs.add(execution, &reported.request(&process.texts, &case)?)?;
        }
        Ok(())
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

    /// Runs the executions that did not match again in the official emulator, and adds their logs.
    pub fn add_logs(&mut self) -> io::Result<()> {
        let Some(writer) = &mut self.writer else { return Ok(()) };
        self.logs.fetch(|execution, text| writer.apart(&Record::Log { execution, text }))
    }

    /// Closes the recording, and marks it as complete unless something was [lost](Tally::lost).
    pub fn finish(mut self) -> io::Result<Tally> {
        self.count_unwritten();
        match &mut self.writer {
            Some(writer) if self.tally.lost.is_empty() => writer.apart(&Record::End)?,
            Some(writer) => writer.end_block()?,
            None => {}
        }
        Ok(self.tally)
    }
}
