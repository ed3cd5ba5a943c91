//! Turning what the hook reports of tests into records.
//!
//! A process numbers its tests from 0, and the recording numbers those of all processes through. Records wait here
//! until there is a file, which is made only at the first execution.

use std::io;
use std::path::{Path, PathBuf};

use stackmark_map::target::TestStatus;
use tycho_types::models::{StdAddr, StdAddrFormat};

use super::RecordingError;
use super::format::{NamedAccount, Record, TestName, TestOutcome};
use super::hook::ReportedAccount;
use super::writer::Writer;

pub(super) struct TestLog {
    /// The folder that tests' files are named from.
    project: PathBuf,
    tests: Vec<Logged>,
    unwritten: Vec<Record<'static>>,
}

struct Logged {
    file: String,
    is_named: bool,
    has_executed: bool,
    has_failed: bool,
}

/// For each test of a process, its number in the recording.
#[derive(Default)]
pub(super) struct TestNumbers(Vec<u32>);

impl TestNumbers {
    pub fn get(&self, own: u32) -> Result<u32, RecordingError> {
        self.0.get(own as usize).copied().ok_or_else(|| RecordingError::Hook("a test is missing".to_owned()))
    }
}

impl TestLog {
    pub fn new(project: &Path) -> Self {
        Self { project: project.to_owned(), tests: Vec::new(), unwritten: Vec::new() }
    }

    pub fn add_test(&mut self, TestName { file, name }: TestName, numbers: &mut TestNumbers) {
        let file = self.relative(file);
        numbers.0.push(self.tests.len() as u32);
        self.tests.push(Logged {
            file: file.clone(),
            is_named: name.is_some(),
            has_executed: false,
            has_failed: false,
        });
        self.unwritten.push(Record::Test(TestName { file, name }));
    }

    /// Adds a test that has ended, and returns its number. `outcome` need not have that yet.
    pub fn add_ended(&mut self, name: TestName, outcome: TestOutcome) -> Result<u32, RecordingError> {
        let mut numbers = TestNumbers::default();
        self.add_test(name, &mut numbers);
        self.add_outcome(TestOutcome { test: 0, ..outcome }, &numbers)?;
        numbers.get(0)
    }

    pub fn add_outcome(&mut self, outcome: TestOutcome, numbers: &TestNumbers) -> Result<(), RecordingError> {
        let test = numbers.get(outcome.test)?;
        self.tests[test as usize].has_failed = outcome.status == Some(TestStatus::Failed);
        self.unwritten.push(Record::Outcome(TestOutcome { test, ..outcome }));
        Ok(())
    }

    pub fn add_account(&mut self, ReportedAccount { file, address, name, is_class }: ReportedAccount) {
        // Tests can make up an address that no account has, and such a name would never be asked for.
        let Ok((address, _)) = StdAddr::from_str_ext(&address, StdAddrFormat::any()) else { return };
        let (file, address) = (file.map(|file| self.relative(file)), (address.workchain, address.address.0));
        self.unwritten.push(Record::Account(NamedAccount { file, address, name, is_class }));
    }

    /// Notes that a test has executed something, and gives its file.
    pub fn add_execution(&mut self, test: u32) -> &str {
        let test = &mut self.tests[test as usize];
        test.has_executed = true;
        &test.file
    }

    /// How many named tests have executed something.
    pub fn executing(&self) -> usize {
        self.tests.iter().filter(|test| test.is_named && test.has_executed).count()
    }

    /// How many named tests have failed, and how many that stand for hooks or for a whole file.
    pub fn failed(&self) -> (usize, usize) {
        let count = |is_named| self.tests.iter().filter(|test| test.has_failed && test.is_named == is_named).count();
        (count(true), count(false))
    }

    pub fn write_to(&mut self, writer: &mut Writer) -> io::Result<()> {
        self.unwritten.drain(..).try_for_each(|record| writer.record(&record))
    }

    fn relative(&self, file: String) -> String {
        stackmark_suite::test_file_name(file, &self.project)
    }
}
