//! Reading the files that `js/hook/spool.cjs` writes for each thread of Node.js.
//!
//! Whatever the tests executed is either a whole line of a report, or is counted by [`Report::unwritten`].

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

pub(crate) const SPOOL: &str = "spool";

/// The events of one thread, a line each.
pub struct Report {
    path: PathBuf,
    /// How many of its bytes have been taken in.
    read: u64,
}

/// The reports in the spool of a scratch folder, the oldest first.
pub fn reports_in(scratch: &Path) -> io::Result<Vec<PathBuf>> {
    let mut reports = Vec::new();
    for entry in fs::read_dir(scratch.join(SPOOL))? {
        let path = entry?.path();
        if path.extension() == Some("jsonl".as_ref()) {
            reports.push(path);
        }
    }
    reports.sort();
    Ok(reports)
}

impl Report {
    /// One of [`reports_in`], of which nothing has been read.
    pub fn new(path: PathBuf) -> Self {
        Self { path, read: 0 }
    }

    /// Hands `take` the lines that are new. A last line without its end may still be being written, and is left.
    pub fn take_lines(&mut self, mut take: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        // Tests can write faster than we read, so stop at the end that the file has now.
        let end = fs::metadata(&self.path)?.len();
        if self.read >= end {
            return Ok(());
        }
        let mut file = BufReader::with_capacity(1 << 16, File::open(&self.path)?);
        file.seek_relative(self.read as i64)?;
        let mut line = Vec::new();
        while self.read < end && file.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            self.read += line.len() as u64;
            take(&line)?;
            line.clear();
        }
        Ok(())
    }

    /// The bytes that came with its events, one after the other.
    pub fn attachments(&self) -> io::Result<File> {
        File::open(self.path.with_extension("bytes"))
    }

    /// How many events the thread did not get into its report, and why. Ask once it has ended and its lines are taken.
    pub fn unwritten(&self) -> Option<(usize, &'static str)> {
        let (Ok(report), Ok(counter)) = (fs::metadata(&self.path), fs::metadata(self.path.with_extension("lost")))
        else {
            return Some((1, "a test process lost its files in the temporary folder, and maybe more with them"));
        };
        let is_holding = fs::metadata(self.path.with_extension("held")).is_ok_and(|flag| flag.len() > 0);
        if counter.len() > 0 {
            // Half a line, if there is one, is the first of these.
            Some((counter.len() as usize, "the tests could not write to the temporary folder, which may be full"))
        } else if report.len() != self.read || is_holding {
            Some((1, "a test process ended in the middle of its report"))
        } else {
            None
        }
    }
}
