//! Making a recording of the calls of libraries that a command has reported.

mod spool;

use std::collections::BTreeMap;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use atomic_write_file::AtomicWriteFile;
use schemars::JsonSchema;
use serde::Serialize;
pub use stackmark_interop::recording::is_recording;
use stackmark_interop::recording::{Header, RecordedTest, Writer};
use stackmark_interop::tape;
use stackmark_map::target::TestStatus;
use stackmark_report::{counted, printable};
use stackmark_wasm::Module;

use self::spool::Spool;
use crate::DotnetBackend;
pub use crate::modules::Modules;

/// What `record` gives for C# libraries.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct LibrarySummary {
    /// The file that was written.
    pub recording: String,
    /// Its size.
    pub bytes: u64,
    /// How many calls of exports it has, without those that an import made.
    pub calls: usize,
    /// How many of them threw or stopped their instance.
    pub failed_calls: usize,
    /// How many tests made them.
    pub tests: usize,
    /// How many tests failed, whether or not they called a library.
    pub failed_tests: usize,
    /// How many failures were outside any test: in `beforeAll` or `afterAll`, or in loading a test file.
    pub other_failures: usize,
    /// How many libraries it holds, each with its map.
    pub maps: usize,
    /// How many times some calls were lost.
    pub lost: usize,
    /// The libraries whose module and map were not found.
    pub missing: Vec<String>,
    /// Why it is incomplete.
    #[serde(skip)]
    pub problem: Option<String>,
}

impl LibrarySummary {
    /// The summary for a person, line by line.
    pub fn lines(&self) -> Vec<String> {
        let (calls, out, kilobytes) = (counted(self.calls, "call"), &self.recording, self.bytes.div_ceil(1000));
        let tests = if self.tests > 0 { format!(" of {}", counted(self.tests, "test")) } else { String::new() };
        let mut lines = vec![
            format!("Recorded {calls}{tests} in {out} ({kilobytes} kB)"),
            format!("  {} with source; {} failed", counted(self.maps, "C# module"), counted(self.failed_calls, "call")),
        ];
        for name in &self.missing {
            lines.push(format!("  no module with a map was found for {}: give it with --with", printable(name)));
        }
        lines
    }
}

impl DotnetBackend {
    /// Writes what the hook has left in `scratch` to `out`, unless no library was called. `given` are the modules to
    /// take before any that is found.
    pub fn record(&self, scratch: &Path, out: &Path, mut given: Modules) -> Result<Option<LibrarySummary>> {
        let spool =
            Spool::read(scratch, &self.context.absolute_folder()?).context("cannot read what the tests reported")?;
        if spool.batches.is_empty() {
            return Ok(None);
        }
        let mut summary = LibrarySummary { recording: out.to_string_lossy().into_owned(), ..LibrarySummary::default() };
        let mut modules = BTreeMap::new();
        for instance in &spool.instances {
            if !modules.contains_key(&instance.hash) {
                let loaded: Vec<PathBuf> = instance.file.iter().cloned().collect();
                let module = self.find_module(&mut given, &instance.hash, &loaded)?;
                summary.missing.extend(module.is_none().then(|| instance.name.clone()));
                modules.insert(instance.hash.clone(), module);
            }
        }
        let modules: Vec<_> = modules.into_values().flatten().collect();
        let located = self.context.locate(out);
        write(&located, &spool, &modules, &mut summary).with_context(|| format!("cannot write {}", out.display()))?;

        let has_failed = |test: &&RecordedTest| test.status == Some(TestStatus::Failed);
        summary.failed_tests = spool.tests.iter().filter(has_failed).filter(|test| test.name.is_some()).count();
        summary.other_failures = spool.tests.iter().filter(has_failed).count() - summary.failed_tests;
        (summary.maps, summary.bytes) = (modules.len(), located.metadata()?.len());
        summary.lost = spool.losses.len();
        summary.problem = spool.losses.first().map(|why| format!("{} is incomplete: {why}", out.display()));
        Ok(Some(summary))
    }
}

/// Replaces the file whole or not at all, and counts the calls on the way.
fn write(out: &Path, spool: &Spool, modules: &[Arc<Module>], summary: &mut LibrarySummary) -> io::Result<()> {
    // Renaming would put a file in the place of a pipe, a device or a link.
    if out.symlink_metadata().is_ok_and(|existing| !existing.is_file()) {
        return write_records(std::fs::File::create(out)?, spool, modules, summary).map(drop);
    }
    write_records(AtomicWriteFile::open(out)?, spool, modules, summary)?.commit()
}

fn write_records<W: io::Write>(
    out: W,
    spool: &Spool,
    modules: &[Arc<Module>],
    summary: &mut LibrarySummary,
) -> io::Result<W> {
    let mut writer = Writer::new(BufWriter::new(out))?;
    for module in modules {
        writer.module(module.wasm(), &module.map().to_json())?;
    }
    for instance in &spool.instances {
        writer.record(&Header::Instance { name: instance.name.clone(), hash: instance.hash.clone() }, &[])?;
    }
    for test in &spool.tests {
        writer.record(&Header::Test(test.clone()), &[])?;
    }
    let mut has_called = vec![false; spool.tests.len()];
    for batch in &spool.batches {
        let tape = spool.tape_of(batch)?;
        let calls = tape::calls(&tape, 0).map_err(io::Error::other)?;
        summary.calls += calls.len();
        summary.failed_calls += calls.iter().filter(|call| !call.has_returned).count();
        if let Some(place) = batch.place {
            has_called[place.test] = spool.tests[place.test].name.is_some();
        }
        writer.record(&Header::Calls { instance: batch.instance, place: batch.place }, &tape)?;
    }
    summary.tests = has_called.into_iter().filter(|&has_called| has_called).count();
    if spool.losses.is_empty() {
        writer.record(&Header::End, &[])?;
    }
    writer.finish().into_inner().map_err(io::IntoInnerError::into_error)
}
