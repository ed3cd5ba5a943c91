//! Running a project's own test command, and recording every execution.

mod draft;
mod mapper;
mod sources;
mod summary;

use std::borrow::BorrowMut;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result};
use stackmark_backend::files::explain;
use stackmark_map::SourceMap;
use stackmark_report::printable;
pub use stackmark_suite::RecordRequest;
use stackmark_suite::{Signals, Suite};
pub use stackmark_tvm_run::recording::is_recording;
use stackmark_tvm_run::recording::{Compilation, Composer, Recorder, Tally};

pub(crate) use self::draft::{Draft, Sources};
use self::mapper::Mapper;
use self::sources::{Candidates, hash_of, map_of};
pub use self::summary::{RecordSummary, SameSources, Unmatched};
use crate::TonBackend;
use crate::acton::{MANIFEST, TestCommand};

/// How often reports are written to the recording, and so the most that is lost if this process is killed.
const POLL: Duration = Duration::from_millis(100);

/// How recording went.
pub struct RecordOutcome {
    /// The command's status, as a shell gives it.
    pub status: i32,
    /// What was recorded. Absent if nothing was.
    pub summary: Option<RecordSummary>,
    /// Why there is no recording, or no complete one.
    pub problem: Option<String>,
}

impl TonBackend {
    /// Records a test suite, with the help of the empty folder `scratch`. It replaces whatever is at `out`, so the
    /// driver's `record` checks first.
    pub fn record(&self, request: &RecordRequest, scratch: &Path) -> Result<RecordOutcome> {
        let (out, project) = (self.context.locate(&request.out), self.context.absolute_folder()?);
        let cannot_write = || format!("cannot write {}", request.out.display());
        let no_scratch = || format!("cannot write in the temporary folder {}", std::env::temp_dir().display());
        let signals = if request.handles_signals { Signals::catch(scratch)? } else { Signals::default() };
        if let Some(command) = TestCommand::parse(&request.command) {
            return self.record_acton(&command, request, scratch, &signals);
        }
        let recorder = Recorder::new(&out, scratch, &project).with_context(no_scratch)?;
        let mut draft = Draft::new(recorder);
        self.keep_given(&request.with, &mut draft)?;

        let (status, compiled) = watch(request, &project, &signals, &mut draft)?;
        let tally = draft.recorder.tally();
        if tally.transactions + tally.get_methods == 0 {
            let problem = Some(format!("nothing was recorded: {}", why_nothing(tally, &project)));
            return Ok(RecordOutcome { status, summary: None, problem });
        }

        let built_any = self.search(&project, compiled, &mut draft).with_context(cannot_write)?;
        if compiled {
            self.warn_of_no_effect("what the tests compile: that is mapped with their own compiler and options");
        } else if !built_any && request.with.is_empty() {
            self.warn_of_no_effect("this recording, for which no source was compiled");
        }
        if let Err(error) = draft.recorder.add_logs() {
            draft.warnings.push(format!("cannot get the official emulator's logs: {error}"));
        }
        let (recorder, sources) = draft.close();
        self.conclude(status, &request.out, &recorder.finish().with_context(cannot_write)?, sources)
    }

    /// Keeps the maps of the programs that `--with` names, which no other source of the same code then joins.
    pub(crate) fn keep_given(&self, with: &[PathBuf], draft: &mut Draft<impl BorrowMut<Composer>>) -> Result<()> {
        for path in with {
            draft.keep(&self.program(path)?.map)?;
        }
        draft.given = draft.mapped.keys().cloned().collect();
        Ok(())
    }

    /// Gives the warnings about a recording that has been written to `out`, and sums it up.
    pub(crate) fn conclude(&self, status: i32, out: &Path, tally: &Tally, sources: Sources) -> Result<RecordOutcome> {
        let ambiguous = sources.mapped.values().filter(|sources| sources.is_ambiguous());
        let warnings = sources.warnings.into_iter().chain(unsupported(tally));
        for warning in warnings.chain(ambiguous.map(|sources| printable(&sources.note()))) {
            self.context.warn(warning);
        }
        let bytes = fs::metadata(self.context.locate(out))?.len();
        let summary = RecordSummary::new(out, bytes, tally, &sources.mapped, &sources.unmatched);
        let has_lost = !tally.lost.is_empty();
        let problem = has_lost.then(|| format!("{} is incomplete: {}", out.display(), losses(tally)));
        Ok(RecordOutcome { status, summary: Some(summary), problem })
    }

    /// Looks through the project for the sources of the code that has no map yet. Tells whether it tried to build any.
    pub(crate) fn search(
        &self,
        project: &Path,
        compiled: bool,
        draft: &mut Draft<impl BorrowMut<Composer>>,
    ) -> Result<bool> {
        let mut wanted = draft.wanted();
        if wanted.is_empty() {
            return Ok(false);
        }
        let (mut built_any, mut failures) = (false, Vec::new());
        let build = |path: &Path| {
            built_any = true;
            match self.program(path) {
                Ok(program) => Some(SourceMap::clone(&program.map)),
                Err(error) => {
                    let (path, cause) = (printable(&path.to_string_lossy()), explain(&*error));
                    failures.push(format!("{path} may be a missing source, but cannot be built: {cause}"));
                    None
                }
            }
        };
        Candidates::search(project).resolve(&mut wanted, compiled, build, |map| draft.keep(map))?;
        // Once all code has its source, a file that does not build on its own is no news.
        if !draft.unmatched().is_empty() {
            draft.warnings.extend(failures);
        }
        Ok(built_any)
    }
}

/// Runs the command, recording as it goes and mapping what it compiles. Also tells whether it compiled anything.
fn watch(
    request: &RecordRequest,
    project: &Path,
    signals: &Signals,
    draft: &mut Draft<Recorder>,
) -> Result<(i32, bool)> {
    let cannot_write = || format!("cannot write {}", request.out.display());
    let suite = Suite::start(&request.command, project, draft.recorder.environment())?;
    let (ended, end) = mpsc::channel();
    let map_of = |compilation: &Compilation| map_of(compilation, project);
    let mut seen = BTreeSet::new();
    thread::scope(|scope| {
        scope.spawn(move || ended.send(suite.wait(signals)));
        let mut mapper = Mapper::new(scope, &map_of);
        let status = loop {
            let status = end.recv_timeout(POLL).ok().transpose()?;
            let reported = if status.is_some() { draft.recorder.drain() } else { draft.recorder.poll() };
            for compilation in reported.with_context(cannot_write)? {
                if seen.insert(identity(&compilation)) {
                    mapper.add(compilation);
                }
            }
            if let Some(status) = status {
                break status;
            }
            if let Some(mapped) = mapper.poll() {
                draft.take(mapped).with_context(cannot_write)?;
            }
        };
        for mapped in mapper.finish() {
            draft.take(mapped).with_context(cannot_write)?;
        }
        Ok((status, !seen.is_empty()))
    })
}

/// What a compilation has in common with another of the same source, however that spelled the paths.
fn identity(compilation: &Compilation) -> (Option<[u8; 32]>, BTreeSet<(PathBuf, String)>) {
    let files = compilation.sources.iter().map(|source| {
        let on_disk = source.path.as_ref().and_then(|path| fs::canonicalize(path).ok());
        (on_disk.unwrap_or_else(|| source.name.clone().into()), source.text.clone())
    });
    (hash_of(compilation), files.collect())
}

fn unsupported(tally: &Tally) -> Option<String> {
    let (version, method) = tally.sandboxes.iter().find_map(|one| Some((&one.version, one.missing.as_ref()?)))?;
    Some(format!("@ton/sandbox {} is not supported: its Executor has no `{method}`", printable(version)))
}

fn losses(tally: &Tally) -> String {
    let losses = tally.lost.iter().map(|(reason, times)| format!("{} ({times} lost)", printable(reason)));
    losses.collect::<Vec<_>>().join("; ")
}

fn why_nothing(tally: &Tally, project: &Path) -> String {
    let has_sandbox =
        |folder: &Path| ["node_modules/@ton/sandbox", ".pnp.cjs"].iter().any(|it| folder.join(it).exists());
    let installed = project.ancestors().any(has_sandbox);
    let reason = match unsupported(tally) {
        Some(reason) => return reason,
        None if !tally.lost.is_empty() => return losses(tally),
        None if !tally.sandboxes.is_empty() => "the command loaded @ton/sandbox, but ran no contract in it",
        None if project.join(MANIFEST).is_file() && !installed => {
            "to record Acton's tests, give `acton test` itself as the command, and not a script that runs it"
        }
        None if tally.processes == 0 => "the command started no Node.js process, or dropped NODE_OPTIONS on the way",
        None if installed => {
            "the command never loaded @ton/sandbox's emulator, or only in a process that dropped NODE_OPTIONS"
        }
        None => "@ton/sandbox is not installed here, and the command loaded none from elsewhere",
    };
    reason.to_owned()
}
