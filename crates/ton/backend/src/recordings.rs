//! Opening recordings, saved transactions and folders of Acton's traces.

use std::collections::BTreeSet;
use std::fs;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use stackmark_backend::recordings::{changed_sources, require_a_failure};
use stackmark_backend::{Purpose, RunRequest, files};
use stackmark_map::target::{Recorded, Session, Test};
use stackmark_report::{counted, printable};
use stackmark_tvm_run::recording::{Recording, ReplaySession, Selection, is_recording};

use crate::TonBackend;
use crate::acton::traces_in;
use crate::libraries::OtherCode;

impl TonBackend {
    /// The executions that a request selects, and for a debugger all that their messages led to.
    pub(crate) fn replay(&self, request: &RunRequest, purpose: Purpose) -> Result<ReplaySession> {
        let given = std::iter::once(&request.input).chain(&request.more);
        let paths: Vec<_> = given.map(|path| self.context.locate(path)).collect();
        let has_libraries = !self.options.contract.libraries.is_empty();
        let is_patched = !self.options.patch.is_empty();
        // A patch and a folder of traces both have sources compiled, and take libraries.
        let compiles = is_patched || paths.iter().any(|path| path.is_dir());
        if has_libraries && !compiles && !paths.iter().any(|path| is_saved_transaction(path)) {
            bail!("{} has its own libraries: give the source of one with --with", request.input.display());
        }
        let other = self.other_code(&request.with)?;
        let recordings = self.read_recordings(&paths, &other)?;
        if matches!(purpose, Purpose::Measure | Purpose::Report) {
            self.warn_of_unsaved(&recordings);
        }
        if request.with.is_empty() && !has_libraries && !compiles {
            let path = request.input.display();
            self.warn_of_no_effect(format_args!("{path}: to map its code anew, give the source with --with"));
        }
        let maps: Vec<_> = other.maps.iter().map(|(_, map)| map.clone()).collect();

        let total = recordings.iter().map(|recording| recording.summaries.len()).sum();
        let selection = Selection {
            test: request.test.clone(),
            failed: request.failed,
            execution: request.execution,
            consequences: matches!(purpose, Purpose::Debug | Purpose::Report),
            past: purpose == Purpose::Debug,
        };
        if request.failed {
            require_a_failure(recordings.iter().flat_map(|recording| &recording.tests))?;
        }
        let summaries = recordings.iter().flat_map(|recording| &recording.summaries);
        let ran: BTreeSet<_> = summaries.filter_map(|summary| summary.code.ok()).collect();
        let session = if is_patched {
            let whole = ReplaySession::new(recordings.clone(), maps.clone(), &Selection::default());
            // The programs of `--with` come first, and a patched run does not count those as published.
            let libraries = other.cells[request.with.len()..].to_vec();
            ReplaySession::with_patch(recordings, maps, &selection, &self.patch(&whole, libraries)?)?
        } else {
            ReplaySession::new(recordings, maps, &selection)
        };
        let is_root = |hash: &str| ran.iter().any(|root| hex::encode(root) == hash);
        self.warn_of_unused(&other, &request.with, |hash| is_root(hash) || session.runs_code(hash));
        if purpose != Purpose::Run {
            self.warn_of_gaps(&session);
        }
        // That an execution no longer happens is a result of a patch.
        let recorded = session.patched().and_then(|patched| patched.recorded_run().recorded());
        if recorded.is_some_and(|recorded| !recorded.entries().is_empty()) && session.entries().is_empty() {
            ensure!(purpose == Purpose::Run, "with the patch, none of the selected executions happens");
            return Ok(session);
        }
        // A red test that ran nothing is worth showing, and so is a transaction that ran no code.
        let has_more_to_show = || !session.entries().is_empty() || session.tests().iter().any(Test::has_failed);
        let has_no_code = session.executions().iter().all(|execution| execution.is_past);
        if has_no_code && !(matches!(purpose, Purpose::Run | Purpose::Report) && has_more_to_show()) {
            explain_empty_selection(&session, request, total)?;
        }
        Ok(session)
    }

    /// Counts are too low by whatever ran without being saved.
    fn warn_of_unsaved(&self, recordings: &[Recording]) {
        let hidden: usize = recordings.iter().map(|recording| recording.unsaved.hidden_chains).sum();
        let refused: usize = recordings.iter().map(|recording| recording.unsaved.refused_messages).sum();
        for (count, what, why) in
            [(hidden, "chain", "hidden with `hideTraceFromUi`"), (refused, "external message", "refused")]
        {
            if count > 0 {
                let what = counted(count, what);
                self.context.warn(format_args!("Acton has not saved {what} ({why}), so what ran there is not counted"));
            }
        }
    }

    fn read(&self, path: &Path, other: &OtherCode) -> Result<Recording> {
        if let Some(traces) = traces_in(path) {
            return self.read_traces(&traces, other);
        }
        if is_saved_transaction(path) {
            return Ok(Recording::of_saved_transaction_with(&files::read_text(path)?, &other.cells)?);
        }
        Ok(Recording::open(path)?)
    }

    /// For a saved transaction or a folder of traces, `other` is published too.
    fn read_recordings(&self, paths: &[PathBuf], other: &OtherCode) -> Result<Vec<Recording>> {
        let mut seen = BTreeSet::new();
        if let Some(path) = paths.iter().find(|path| fs::canonicalize(path).is_ok_and(|real| !seen.insert(real))) {
            bail!("{} is given twice, which would count its executions twice", path.display());
        }
        let mut recordings: Vec<Recording> = Vec::new();
        for path in paths {
            let mut recording = self.read(path, other).with_context(|| format!("cannot read {}", path.display()))?;
            // Shards repeat their maps, which are most of an open recording's memory.
            let earlier = || recordings.iter().flat_map(|earlier| &earlier.maps);
            recording.maps.retain(|map| !earlier().any(|own| own.code_hash == map.code_hash && own.files == map.files));
            recordings.push(recording);
        }

        let mut changed = BTreeSet::new();
        for (path, recording) in paths.iter().zip(&recordings) {
            if is_saved_transaction(path) {
                for assumption in recording.assumptions()? {
                    self.context.warn(format_args!("{}: {assumption}", path.display()));
                }
            }
            // What a folder of traces lacks has been told already.
            if !recording.complete && !path.is_dir() {
                let (path, whole) = (path.display(), recording.summaries.len());
                self.context.warn(format_args!(
                    "{path} ends early, after {whole} whole executions, and so is incomplete: it was cut, `record` \
                     was killed or lost executions, or `fetch` did not get the whole chain"
                ));
            }
            let folders = [self.context.absolute_folder()?, path::absolute(path)?.with_file_name("")];
            changed.extend(recording.maps.iter().flat_map(|map| changed_sources(map, &folders)));
        }
        for path in changed {
            self.context.warn(format_args!(
                "{path:?} has changed since it was recorded; lines refer to the text in the recording"
            ));
        }
        Ok(recordings)
    }
}

fn is_saved_transaction(path: &Path) -> bool {
    files::has_extension(path, &["json"]) && !is_recording(path)
}

/// Fails unless several entries are selected: a list of those is worth showing, even if none of them ran any code.
fn explain_empty_selection(session: &ReplaySession, request: &RunRequest, total: usize) -> Result<()> {
    match (session.entries().as_slice(), request.execution, &request.test) {
        ([], ..) if total == 0 => bail!("{} has no executions", request.input.display()),
        ([], Some(number), _) if !(1..=total).contains(&number) => {
            bail!("there is no execution {number}: they are numbered from 1 to {total}")
        }
        ([], Some(number), None) => bail!("execution {number} is not in a test that failed"),
        ([], Some(number), Some(text)) if request.failed => {
            bail!("execution {number} is not in a failed test that matches {text:?}")
        }
        ([], Some(number), Some(text)) => bail!("execution {number} is not in a test that matches {text:?}"),
        ([], None, text) => {
            let text = text.as_deref().unwrap_or_default();
            match session.tests().as_slice() {
                [] if request.failed => bail!("no failed test's file or name contains {text:?}"),
                [] => bail!("no test's file or name contains {text:?}"),
                [only] => bail!("{} ran no contract", printable(&only.to_string())),
                several => bail!("none of the {} selected tests ran a contract", several.len()),
            }
        }
        ([only], ..) => bail!("execution {} ran no code: {}", only.number, only.skipped.as_deref().unwrap_or_default()),
        _ => Ok(()),
    }
}
