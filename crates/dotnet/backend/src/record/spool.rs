//! What the hook has reported of libraries and of tests. Each thread numbers its own from 0, and here they are
//! numbered through.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use stackmark_interop::recording::{Place, RecordedTest};
use stackmark_suite::{Report, reports_in, test_file_name};

#[derive(Default)]
pub(super) struct Spool {
    reports: Vec<Report>,
    pub instances: Vec<Instance>,
    pub tests: Vec<RecordedTest>,
    pub batches: Vec<Batch>,
    /// Why some calls are missing, once for each thread that has lost any.
    pub losses: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Instance {
    pub name: String,
    pub hash: String,
    /// Where the loader read the module.
    pub file: Option<PathBuf>,
}

/// Consecutive calls of one instance, from one place.
#[derive(Deserialize)]
pub(super) struct Batch {
    pub instance: usize,
    pub place: Option<Place>,
    size: usize,
    /// The report that has its tape, and where.
    #[serde(skip)]
    source: (usize, u64),
}

/// A line of a report has one of these, or else an event of another target.
#[derive(Deserialize)]
struct Event {
    test: Option<RecordedTest>,
    outcome: Option<Outcome>,
    library: Option<LibraryEvent>,
}

#[derive(Deserialize)]
struct Outcome {
    test: usize,
    #[serde(flatten)]
    ending: RecordedTest,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum LibraryEvent {
    Instance(Instance),
    Calls(Batch),
}

/// Where the thread that is being read starts in each numbering.
struct Thread {
    first_instance: usize,
    first_test: usize,
    /// The offset of its next tape.
    offset: u64,
}

impl Spool {
    /// Reads the spool of a command that has ended. Tests' files are named from `project`.
    pub fn read(scratch: &Path, project: &Path) -> io::Result<Self> {
        let mut spool = Self::default();
        let reports = match reports_in(scratch) {
            // A runner that does without the hook, such as Acton, leaves no spool.
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            listed => listed?,
        };
        for path in reports {
            let mut report = Report::new(path);
            let mut thread = Thread { first_instance: spool.instances.len(), first_test: spool.tests.len(), offset: 0 };
            let mut is_readable = true;
            report.take_lines(|line| {
                // An instance cannot be replayed past a gap, so nothing after one is taken.
                is_readable = is_readable && spool.take(line, &mut thread, project).is_some();
                Ok(())
            })?;
            let unwritten = report.unwritten().map(|(_, why)| why);
            let loss = if is_readable { unwritten } else { Some("a test process has reported something unreadable") };
            if spool.instances.len() > thread.first_instance {
                spool.losses.extend(loss.map(str::to_owned));
            }
            spool.reports.push(report);
        }
        Ok(spool)
    }

    pub fn tape_of(&self, &Batch { size, source: (report, offset), .. }: &Batch) -> io::Result<Vec<u8>> {
        let (mut file, mut tape) = (self.reports[report].attachments()?, vec![0; size]);
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut tape).map(|()| tape)
    }

    /// Gives nothing if the line makes no sense.
    fn take(&mut self, line: &[u8], thread: &mut Thread, project: &Path) -> Option<()> {
        let Event { test, outcome, library } = serde_json::from_slice(line).ok()?;
        if let Some(test) = test {
            self.tests.push(RecordedTest { file: test_file_name(test.file, project), ..test });
        }
        if let Some(Outcome { test, ending }) = outcome {
            let test = self.tests.get_mut(thread.first_test + test)?;
            (test.status, test.message, test.line) = (ending.status, ending.message, ending.line);
        }
        match library {
            Some(LibraryEvent::Instance(instance)) => self.instances.push(instance),
            Some(LibraryEvent::Calls(mut batch)) => {
                batch.instance += thread.first_instance;
                self.instances.get(batch.instance)?;
                if let Some(place) = &mut batch.place {
                    place.test += thread.first_test;
                    self.tests.get(place.test)?;
                }
                batch.source = (self.reports.len(), thread.offset);
                thread.offset += batch.size as u64;
                self.batches.push(batch);
            }
            None => {}
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_missing_spool_is_an_empty_one() {
        let scratch = tempfile::tempdir().unwrap();
        let read = || Spool::read(scratch.path(), scratch.path());
        assert!(read().unwrap().batches.is_empty());
        std::fs::write(scratch.path().join("spool"), "not a folder").unwrap();
        assert!(read().is_err());
    }
}
