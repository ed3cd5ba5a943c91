//! Turning what the hook reports into a recording, while the command still runs.

use std::borrow::{Borrow, BorrowMut};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use stackmark_suite::{Report, Variable, reports_in};

use super::composer::SentMessages;
use super::format::PlaceInTest;
use super::hook::{Event, Reported, ReportedPlace, Texts};
use super::logs::LogRequests;
use super::test_log::TestNumbers;
use super::{Compilation, Composer, RecordingError, Tally};
use crate::replay::Replay;

/// Collects the executions of the Node.js processes that are started with its [environment](Self::environment).
pub struct Recorder {
    environment: Vec<Variable>,
    scratch: PathBuf,
    processes: BTreeMap<PathBuf, (Report, Process)>,
    logs: LogRequests,
    composer: Composer,
}

#[derive(Default)]
struct Process {
    texts: Texts,
    tests: TestNumbers,
    test_file: Option<String>,
    /// The messages sent in the current test file.
    sent: SentMessages,
}

impl Recorder {
    /// A recorder that writes to `out`, works in the empty folder `scratch`, and names tests' files from `project`.
    pub fn new(out: &Path, scratch: &Path, project: &Path) -> io::Result<Self> {
        let scratch = std::path::absolute(scratch)?;
        Ok(Self {
            environment: stackmark_suite::install(&scratch)?,
            scratch: scratch.clone(),
            processes: BTreeMap::new(),
            logs: LogRequests::new(&scratch)?,
            composer: Composer::for_project(out, project),
        })
    }

    /// The variables to give the command. They keep what this process has in `NODE_OPTIONS` and `PATH`.
    pub fn environment(&self) -> Vec<(&'static str, OsString)> {
        self.environment.clone()
    }

    /// What has been recorded so far.
    pub fn tally(&self) -> &Tally {
        &self.composer.tally
    }

    /// Writes the executions that were reported since the last call, and returns the compilations.
    pub fn poll(&mut self) -> io::Result<Vec<Compilation>> {
        let mut compilations = Vec::new();
        for path in reports_in(&self.scratch)? {
            let (mut report, mut process) =
                self.processes.remove(&path).unwrap_or_else(|| (Report::new(path.clone()), Process::default()));
            report.take_lines(|line| match self.take_in(line, &mut process, &mut compilations) {
                Ok(()) => Ok(()),
                Err(RecordingError::Io(error)) => Err(error),
                Err(unusable) => {
                    self.composer.tally.lose(1, unusable.to_string());
                    Ok(())
                }
            })?;
            self.processes.insert(path, (report, process));
        }
        self.composer.tally.processes = self.processes.len();
        self.composer.flush()?;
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
            Event::Test(name) => self.composer.tests.add_test(name, &mut process.tests),
            Event::Outcome(outcome) => self.composer.tests.add_outcome(outcome, &process.tests)?,
            Event::Account(account) => self.composer.tests.add_account(account),
            Event::Sandbox(sandbox) => _ = self.composer.tally.sandboxes.insert(sandbox),
            Event::Compilation(compilation) => compilations.push(compilation),
            Event::Execution(reported) => self.execution(&reported, process)?,
            Event::Lost(reason) => self.composer.tally.lose(1, reason),
            Event::Library(_) => {}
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
                self.composer.tally.lose(events, reason.to_owned());
            }
        }
    }

    fn execution(&mut self, reported: &Reported, process: &mut Process) -> Result<(), RecordingError> {
        let test = reported.place.map(|place| process.tests.get(place.test)).transpose()?;
        let case = reported.case(&process.texts)?;
        let replay = Replay::new(&case)?;
        let test_file = test.map(|test| self.composer.tests.add_execution(test));
        if process.test_file.as_deref() != test_file {
            process.test_file = test_file.map(str::to_owned);
            process.sent.clear();
        }
        let place = match reported.place {
            Some(ReportedPlace { stage, retry, .. }) => PlaceInTest { stage, retry },
            None => PlaceInTest::default(),
        };
        let written = self.composer.write(&case, &replay, test, place, &mut process.sent)?;
        if !written.matched && self.logs.has_room() {
            self.logs.add(written.index, &reported.request(&process.texts, &case)?)?;
        }
        Ok(())
    }

    /// Runs the executions that did not match again in the official emulator, and adds their logs.
    pub fn add_logs(&mut self) -> io::Result<()> {
        self.logs.fetch(|execution, text| self.composer.add_log(execution, text))
    }

    /// Closes the recording, and marks it as complete unless something was [lost](Tally::lost).
    pub fn finish(mut self) -> io::Result<Tally> {
        self.count_unwritten();
        self.composer.finish()
    }
}

impl Borrow<Composer> for Recorder {
    fn borrow(&self) -> &Composer {
        &self.composer
    }
}

impl BorrowMut<Composer> for Recorder {
    fn borrow_mut(&mut self) -> &mut Composer {
        &mut self.composer
    }
}
