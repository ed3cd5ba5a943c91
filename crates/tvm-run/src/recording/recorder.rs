//! Turning what the hook reports into a recording, while the command still runs.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use stackmark_map::SourceMap;
use tycho_types::models::IntAddr;

use super::format::Record;
use super::hook::{Event, Reported, SCRIPT, Texts};
use super::writer::Writer;
use super::{Cause, Compilation, Kind, RecordingError, Sandbox, Summary, Test, logs};
use crate::replay::{Message, Replay, sending_actions};

const HOOK: &str = "hook.cjs";
const REQUESTS: &str = "requests";
/// A log can have 32 MiB, and take the emulator seconds to write.
const MAX_LOGS: usize = 500;

/// Collects the executions of the Node.js processes that are started with its [environment](Self::environment).
pub struct Recorder {
    scratch: PathBuf,
    project: PathBuf,
    out: PathBuf,
    /// The file is made at the first execution, so a run without any leaves an earlier recording alone.
    writer: Option<Writer>,
    processes: BTreeMap<PathBuf, Process>,
    unwritten_maps: Vec<String>,
    /// The executions whose logs are to be fetched.
    requested: Vec<u32>,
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
    /// How often each code ran, by hash.
    pub code: BTreeMap<[u8; 32], usize>,
    /// Executions whose replay ended otherwise than the official run.
    pub mismatches: usize,
    /// Executions that could not be recorded, by reason.
    pub lost: BTreeMap<String, usize>,
}

#[derive(Default)]
struct Process {
    /// How much of its report has been taken in.
    read: u64,
    texts: Texts,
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
        fs::write(scratch.join(HOOK), SCRIPT)?;
        Ok(Self {
            scratch: std::path::absolute(scratch)?,
            project: project.to_owned(),
            out: out.to_owned(),
            writer: None,
            processes: BTreeMap::new(),
            unwritten_maps: Vec::new(),
            requested: Vec::new(),
            tally: Tally::default(),
        })
    }

    /// The variables to give the command. They keep this process's own `NODE_OPTIONS`.
    pub fn environment(&self) -> [(&'static str, OsString); 2] {
        let hook = self.scratch.join(HOOK).to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
        let mut options = OsString::from(format!("--require \"{hook}\" "));
        options.push(std::env::var_os("NODE_OPTIONS").unwrap_or_default());
        [("NODE_OPTIONS", options), ("STACKMARK_SPOOL", self.scratch.clone().into())]
    }

    /// What has been recorded so far.
    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// Writes the executions that were reported since the last call, and returns the compilations.
    pub fn poll(&mut self) -> io::Result<Vec<Compilation>> {
        let mut reports = Vec::new();
        for entry in fs::read_dir(&self.scratch)? {
            let path = entry?.path();
            reports.extend(path.extension().is_some_and(|extension| extension == "jsonl").then_some(path));
        }
        reports.sort();
        self.tally.processes = reports.len();
        let mut compilations = Vec::new();
        for path in reports {
            let mut process = self.processes.remove(&path).unwrap_or_default();
            if fs::metadata(&path)?.len() > process.read {
                self.take_in(&path, &mut process, &mut compilations)?;
            }
            self.processes.insert(path, process);
        }
        self.write_maps()?;
        self.writer.as_mut().map_or(Ok(()), Writer::flush)?;
        Ok(compilations)
    }

    fn take_in(&mut self, path: &Path, process: &mut Process, compilations: &mut Vec<Compilation>) -> io::Result<()> {
        let mut report = BufReader::with_capacity(1 << 16, File::open(path)?);
        let end = report.get_ref().metadata()?.len();
        report.seek_relative(process.read as i64)?;
        let mut line = Vec::new();
        // A line without its end is still being written, or was when its process was killed.
        while process.read < end && report.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            process.read += line.len() as u64;
            let event = serde_json::from_slice(&line).map_err(|error| RecordingError::Hook(error.to_string()));
            let taken = event.and_then(|event| {
                match event {
                    Event::Text(text) => process.texts.push(text),
                    Event::Sandbox(sandbox) => _ = self.tally.sandboxes.insert(sandbox),
                    Event::Compilation(compilation) => compilations.push(compilation),
                    Event::Execution(reported) => self.execution(&reported, process)?,
                }
                Ok(())
            });
            match taken {
                Ok(()) => {}
                Err(RecordingError::Io(error)) => return Err(error),
                Err(other) => *self.tally.lost.entry(other.to_string()).or_default() += 1,
            }
            line.clear();
        }
        Ok(())
    }

    fn execution(&mut self, reported: &Reported, process: &mut Process) -> Result<(), RecordingError> {
        let case = reported.case(&process.texts)?;
        let replay = Replay::new(&case)?;
        let writer = match &mut self.writer {
            Some(writer) => writer,
            None => self.writer.insert(Writer::create(&self.out)?),
        };
        let test_file = reported.test.as_ref().map(|test| &test.file);
        if process.test_file.as_ref() != test_file {
            process.test_file = test_file.cloned();
            process.sent.clear();
        }
        let test = reported.test.as_ref().map(|test| {
            let file = Path::new(&test.file).strip_prefix(&self.project).map(|file| file.to_string_lossy());
            let file = file.map_or(test.file.clone(), |file| file.replace(std::path::MAIN_SEPARATOR, "/"));
            let known = writer.tests();
            let index = writer.test(&Test { file, name: test.name.clone() });
            self.tally.tests += usize::from(test.name.is_some() && writer.tests() > known);
            index
        });
        let test = test.transpose()?;
        let cause = replay.message.as_ref().and_then(|message| process.sent.get(&identity(test, message)?).copied());
        let summary = Summary { test, cause, ..Summary::of(&case, &replay) };
        match summary.kind {
            Kind::Get(_) => self.tally.get_methods += 1,
            _ => self.tally.transactions += 1,
        }
        summary.code.into_iter().for_each(|hash| *self.tally.code.entry(hash).or_default() += 1);
        let invocation = replay.invocation.as_ref().ok();
        let execution = writer.execution(summary, &case, invocation.map(|invocation| &invocation.code))?;

        let outcome = invocation.map(|invocation| invocation.run());
        let matched = outcome.as_ref().is_none_or(|outcome| replay.difference(outcome).is_none());
        let committed = outcome.and_then(|outcome| outcome.committed).filter(|_| matched);
        let actions = committed.map_or_else(Vec::new, |committed| sending_actions(&committed.actions, &replay.sent));
        for (index, message) in replay.sent.iter().enumerate() {
            let Ok(message) = Message::parse(message) else { continue };
            let bounced = message.internal().is_some_and(|internal| internal.bounced);
            let action = actions.get(index).copied().flatten().filter(|_| !bounced);
            process.sent.extend(identity(test, &message).map(|sent| (sent, Cause { execution, action })));
        }
        self.tally.mismatches += usize::from(!matched);
        if !matched && self.requested.len() < MAX_LOGS {
            let line = format!("{}\n", reported.request(&process.texts, &case)?);
            File::options().append(true).create(true).open(self.scratch.join(REQUESTS))?.write_all(line.as_bytes())?;
            self.requested.push(execution);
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
        let Some(writer) = self.writer.as_mut().filter(|_| !self.requested.is_empty()) else { return Ok(()) };
        let mut executions = self.requested.drain(..);
        logs::fetch(&self.scratch.join(REQUESTS), |text| {
            let Some((execution, text)) = executions.next().zip(text.as_deref()) else { return Ok(()) };
            writer.apart(&Record::Log { execution, text })
        })
    }

    /// Marks the recording as complete.
    pub fn finish(mut self) -> io::Result<Tally> {
        self.writer.as_mut().map_or(Ok(()), |writer| writer.apart(&Record::End))?;
        Ok(self.tally)
    }
}
