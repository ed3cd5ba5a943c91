//! `record -- acton test`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant, SystemTime};
use std::{env, fs, thread};

use anyhow::{Context, Result};
use serde::de::IgnoredAny;
use stackmark_backend::files::{self, explain};
use stackmark_map::target::{Test, TestStatus};
use stackmark_suite::{RecordRequest, Signals, Suite};
use stackmark_tvm_run::recording::Composer;

use super::bundle::{Bundle, SUFFIX, SavedContract, files_in};
use super::import::SavedRun;
use super::{TestCommand, junit};
use crate::TonBackend;
use crate::record::{Draft, RecordOutcome};

/// Acton writes all its contracts between two bundles, which takes longer than this.
const POLL: Duration = Duration::from_millis(5);

impl TonBackend {
    /// Runs Acton's tests with the help of the empty folder `scratch`, and then records what they saved.
    pub(crate) fn record_acton(
        &self,
        command: &TestCommand,
        request: &RecordRequest,
        scratch: &Path,
        signals: &Signals,
    ) -> Result<RecordOutcome> {
        let (folder, scratch) = (self.context.absolute_folder()?, std::path::absolute(scratch)?);
        let (traces, reports, unfinished) = (scratch.join("traces"), scratch.join("junit"), scratch.join("recording"));
        let project = command.project(&folder)?;
        let redirected = command.redirect(&project, &traces, &reports)?;
        // What the tests import may be generated only as they start, so these are built afterwards.
        for path in &request.with {
            let path = self.contract_file(path)?;
            fs::metadata(self.context.locate(&path)).with_context(|| format!("cannot read {}", path.display()))?;
        }

        let suite = Suite::start(&redirected.command, &folder, Vec::new())?;
        let mut keeper = Keeper { traces: &traces, copies: &scratch, seen: HashMap::new(), kept: Vec::new() };
        let status = keeper.watch(suite, signals)?;

        let finish = || {
            for (ours, wanted) in [(&traces, redirected.wanted_traces), (&reports, redirected.wanted_reports)] {
                wanted.map_or(Ok(()), |wanted| copy_folder(ours, &wanted))?;
            }
            let mut outcomes = Vec::new();
            for report in files_in(&reports, ".xml") {
                outcomes.extend(junit::read(&report)?);
            }
            let mut draft = Draft::new(Composer::new(&unfinished));
            self.keep_given(&request.with, &mut draft)?;
            let run = SavedRun {
                is_forked: command.has("--fork-net") || project.test_settings().fork_net.is_some(),
                project: Some(project),
                bundles: keeper.kept.iter().map(|path| Bundle::read(path)).collect::<Result<_>>()?,
                outcomes,
                contracts: SavedContract::all_in(&traces)?,
                libraries: self.other_code(&request.with)?.cells,
                acton: which::which_in(command.program(), env::var_os("PATH"), &folder).ok(),
                was_watched: true,
            };
            for path in files_in(&traces, SUFFIX).iter().filter(|path| !keeper.has_latest(path)) {
                let name = path.file_name().unwrap_or_default().display();
                draft.recorder.lose(format!("Acton did not finish writing {name}"));
            }
            self.finish_acton(&run, draft, status, &unfinished, &request.out)
        };
        // The tests have run by now, and their status must get through.
        Ok(finish().unwrap_or_else(|error| RecordOutcome { status, summary: None, problem: Some(explain(&*error)) }))
    }

    fn finish_acton(
        &self,
        run: &SavedRun,
        mut draft: Draft<Composer>,
        status: i32,
        unfinished: &Path,
        out: &Path,
    ) -> Result<RecordOutcome> {
        self.import(run, &mut draft)?;
        if draft.recorder.tally().transactions == 0 {
            let problem = "nothing was recorded: Acton saved no transaction, and it never saves a call of a get method";
            return Ok(RecordOutcome { status, summary: None, problem: Some(problem.to_owned()) });
        }
        // A test file that does not compile is in no report.
        if status != 0 && run.outcomes.iter().all(|outcome| outcome.status != Some(TestStatus::Failed)) {
            let message = format!(
                "Acton ended with status {status}, but reports no failed test: a test file may not compile, a check of \
                 gas or coverage may have failed, or it was stopped"
            );
            draft.recorder.add_failure(Test {
                file: "acton test".to_owned(),
                status: Some(TestStatus::Failed),
                message: Some(message.into()),
                ..Test::default()
            })?;
        }

        let (recorder, sources) = draft.close();
        let tally = recorder.finish()?;
        files::write(&self.context.locate(out), &fs::read(unfinished)?)?;
        self.conclude(status, out, &tally, sources)
    }
}

/// Copies each bundle as soon as it is whole. Acton writes those of `test a b` and `test a/b` into one file, and so
/// those of any two tests whose names are not in Latin letters.
struct Keeper<'a> {
    traces: &'a Path,
    copies: &'a Path,
    /// The time and size of each file when it was last copied.
    seen: HashMap<PathBuf, Stamp>,
    /// The copies, oldest first.
    kept: Vec<PathBuf>,
}

type Stamp = (SystemTime, u64);

fn stamp_of(path: &Path) -> Option<Stamp> {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

impl Keeper<'_> {
    /// Waits for the tests, and returns their status.
    fn watch(&mut self, suite: Suite, signals: &Signals) -> Result<i32> {
        let (ended, end) = mpsc::channel();
        thread::scope(|scope| {
            scope.spawn(move || ended.send(suite.wait(signals)));
            let mut pause = POLL;
            loop {
                let status = end.recv_timeout(pause).ok().transpose()?;
                let started = Instant::now();
                let changed = self.changed();
                // Looking at thousands of files must not take the processor from the tests.
                pause = POLL.max(started.elapsed() * 4);
                self.copy(changed)?;
                if let Some(status) = status {
                    return Ok(status);
                }
            }
        })
    }

    fn has_latest(&self, path: &Path) -> bool {
        self.seen.get(path).copied() == stamp_of(path)
    }

    /// Oldest first.
    fn changed(&self) -> Vec<(Stamp, PathBuf)> {
        let stamped = files_in(self.traces, SUFFIX).into_iter().filter_map(|path| Some((stamp_of(&path)?, path)));
        let mut changed: Vec<_> = stamped.filter(|(stamp, path)| self.seen.get(path) != Some(stamp)).collect();
        changed.sort();
        changed
    }

    fn copy(&mut self, changed: Vec<(Stamp, PathBuf)>) -> Result<()> {
        for (stamp, path) in changed {
            let Ok(bytes) = fs::read(&path) else { continue };
            if stamp_of(&path) != Some(stamp) || serde_json::from_slice::<IgnoredAny>(&bytes).is_err() {
                continue;
            }
            let copy = self.copies.join(format!("{}{SUFFIX}", self.kept.len()));
            fs::write(&copy, bytes).context("cannot write in the temporary folder")?;
            self.kept.push(copy);
            self.seen.insert(path, stamp);
        }
        Ok(())
    }
}

/// Puts the files under `from` where Acton would have written them without us.
fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    for entry in walkdir::WalkDir::new(from).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        files::write(&to.join(entry.path().strip_prefix(from)?), &files::read(entry.path())?)?;
    }
    Ok(())
}
