//! `stackmark record`.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, anyhow};
use serde_json::json;
use stackmark_map::{SameCode, SourceMap};
use stackmark_report::{counted, printable};
use stackmark_tvm_build::compiler::private_folder;
use stackmark_tvm_run::recording::{Compilation, Recorder, ReplaySession, Tally};

use crate::destination::Destinations;
use crate::output::{Status, explain, json_line, note, stdout, warn};
use crate::program::CompilerArgs;
use crate::recording::mapper::{Mapped, Mapper};
use crate::recording::no_source;
use crate::recording::sources::{Candidates, hash_of, map_of};
use crate::recording::suite::{Signals, Suite};

/// How often reports are written to the recording, and so the most that is lost if this process is killed.
const POLL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Args {
    /// Where the recording goes
    #[arg(long, value_name = "FILE", default_value = "stackmark.rec")]
    out: PathBuf,
    /// The source or the built artifact of code that the tests do not compile themselves
    #[arg(long, value_name = "PROGRAM")]
    with: Vec<PathBuf>,
    /// The project's own test command, such as `npx jest`
    #[arg(trailing_var_arg = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    #[command(flatten)]
    compiler: CompilerArgs,
}

/// A recording in the making, and the code that it has maps for.
struct Draft {
    recorder: Recorder,
    /// By hash.
    mapped: BTreeMap<String, SameCode>,
    /// The hashes whose source `--with` settles.
    given: BTreeSet<String>,
    /// Kept until the command has finished its own output.
    warnings: Vec<String>,
}

impl Draft {
    fn keep(&mut self, map: &SourceMap) -> Result<()> {
        let sources = self.mapped.entry(map.code_hash.clone()).or_default();
        if !self.given.contains(&map.code_hash) && sources.add(Arc::new(map.clone())) {
            self.recorder.add_map(map)?;
        }
        Ok(())
    }

    /// Keeps the map of something that the tests compiled, or the reason why there is none.
    fn take(&mut self, Mapped { entries, build }: Mapped) -> Result<()> {
        let name = printable(&entries.join(", "));
        match build {
            Ok(build) => {
                self.warnings.extend(build.fallback.iter().map(|why| format!("{name}: {why}")));
                self.keep(&build.map)
            }
            Err(error) => {
                self.warnings.push(format!("no map for {name}, which the tests compiled: {}", explain(&error)));
                Ok(())
            }
        }
    }

    fn unmatched(&self) -> BTreeMap<[u8; 32], usize> {
        let mut code = self.recorder.tally().code.clone();
        code.retain(|hash, _| !self.mapped.contains_key(&hex::encode(hash)) && !ReplaySession::is_treasury(hash));
        code
    }
}

pub fn run(args: Args, json: bool) -> Result<Status> {
    let status = record(&args, json)?;
    if status != 0 {
        std::process::exit(status);
    }
    Ok(Status::Success)
}

/// Returns the command's status.
fn record(args: &Args, json: bool) -> Result<i32> {
    let cannot_write = || format!("cannot write {}", args.out.display());
    Destinations::check_recording(&args.out, &args.with)?;
    check_writable(&args.out).with_context(cannot_write)?;
    let project = std::env::current_dir()?;
    let no_scratch = || format!("cannot write in the temporary folder {}", std::env::temp_dir().display());
    let scratch = private_folder().with_context(no_scratch)?;
    let signals = Signals::catch(scratch.path())?;
    let recorder = Recorder::new(&args.out, scratch.path(), &project).with_context(no_scratch)?;
    let mut draft = Draft { recorder, mapped: BTreeMap::new(), given: BTreeSet::new(), warnings: Vec::new() };
    for path in &args.with {
        draft.keep(&args.compiler.program(path).ton()?.map)?;
    }
    draft.given = draft.mapped.keys().cloned().collect();

    let (status, compiled) = watch(args, &project, &signals, &mut draft)?;
    let tally = draft.recorder.tally();
    if tally.transactions + tally.get_methods == 0 {
        return fail(status, anyhow!("nothing was recorded: {}", why_nothing(tally, &project)));
    }

    let built_any = search(args, compiled, &mut draft).with_context(cannot_write)?;
    if compiled {
        args.compiler.warn_of_no_effect("what the tests compile: that is mapped with their own compiler and options");
    } else if !built_any && args.with.is_empty() {
        args.compiler.warn_of_no_effect("this recording, for which no source was compiled");
    }
    if let Err(error) = draft.recorder.add_logs() {
        draft.warnings.push(format!("cannot get the official emulator's logs: {error}"));
    }
    let unmatched = draft.unmatched();
    let tally = draft.recorder.finish().with_context(cannot_write)?;
    draft.warnings.iter().for_each(warn);
    summarize(&args.out, &tally, &draft.mapped, &unmatched, json)?;
    if !tally.lost.is_empty() {
        return fail(status, anyhow!("{} is incomplete: {}", args.out.display(), losses(&tally)));
    }
    Ok(status)
}

/// A failure of the command itself is the greater news, and keeps its status.
fn fail(status: i32, error: anyhow::Error) -> Result<i32> {
    if status == 0 {
        return Err(error);
    }
    note(format_args!("error: {error}"));
    Ok(status)
}

/// Fails before the tests run, not after, and leaves a recording that is there as it is.
fn check_writable(out: &Path) -> std::io::Result<()> {
    if out.exists() {
        return fs::File::options().append(true).open(out).map(drop);
    }
    let folder = std::path::absolute(out)?.with_file_name("");
    fs::create_dir_all(&folder)?;
    tempfile::tempfile_in(folder).map(drop)
}

/// Runs the command, recording as it goes and mapping what it compiles. Also tells whether it compiled anything.
fn watch(args: &Args, project: &Path, signals: &Signals, draft: &mut Draft) -> Result<(i32, bool)> {
    let cannot_write = || format!("cannot write {}", args.out.display());
    let suite = Suite::start(&args.command, draft.recorder.environment())?;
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

/// Looks through the project for the sources of the code that has no map yet. Tells whether it tried to build any.
fn search(args: &Args, compiled: bool, draft: &mut Draft) -> Result<bool> {
    let mut wanted: BTreeSet<_> = draft.unmatched().into_keys().collect();
    if wanted.is_empty() {
        return Ok(false);
    }
    let (mut built_any, mut failures) = (false, Vec::new());
    let build = |path: &Path| {
        built_any = true;
        match args.compiler.program(path).ton() {
            Ok(program) => Some(SourceMap::clone(&program.map)),
            Err(error) => {
                let (path, cause) = (printable(&path.to_string_lossy()), explain(&error));
                failures.push(format!("{path} may be a missing source, but cannot be built: {cause}"));
                None
            }
        }
    };
    Candidates::search().resolve(&mut wanted, compiled, build, |map| draft.keep(map))?;
    // Once all code has its source, a file that does not build on its own is no news.
    if !wanted.is_empty() {
        draft.warnings.extend(failures);
    }
    Ok(built_any)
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
        None if tally.processes == 0 => "the command started no Node.js process, or dropped NODE_OPTIONS on the way",
        None if installed => {
            "the command never loaded @ton/sandbox's emulator, or only in a process that dropped NODE_OPTIONS"
        }
        None => "@ton/sandbox is not installed here, and the command loaded none from elsewhere",
    };
    reason.to_owned()
}

fn summarize(
    out: &Path,
    tally: &Tally,
    mapped: &BTreeMap<String, SameCode>,
    unmatched: &BTreeMap<[u8; 32], usize>,
    json: bool,
) -> Result<()> {
    unsupported(tally).into_iter().for_each(warn);
    let (bytes, maps) = (fs::metadata(out)?.len(), mapped.len());
    let mut same_code = Vec::new();
    for (hash, sources) in mapped.iter().filter(|(_, sources)| sources.is_ambiguous()) {
        warn(printable(&sources.note()));
        same_code.push(json!({ "hash": hash, "sources": sources.names() }));
    }
    if json {
        let unmatched = unmatched.iter().map(|(hash, times)| json!({ "hash": hex::encode(hash), "executions": times }));
        let summary = json!({
            "recording": out.to_string_lossy(),
            "bytes": bytes,
            "transactions": tally.transactions,
            "get_methods": tally.get_methods,
            "tests": tally.tests,
            "maps": maps,
            "mismatches": tally.mismatches,
            "lost": tally.lost.values().sum::<usize>(),
            "same_code": same_code,
            "unmatched": unmatched.collect::<Vec<_>>(),
        });
        let mut stdout = stdout();
        json_line(&mut stdout, &summary)?;
        return Ok(stdout.flush()?);
    }
    let (transactions, get_methods) =
        (counted(tally.transactions, "transaction"), counted(tally.get_methods, "get method"));
    let (out, kilobytes) = (out.display(), bytes.div_ceil(1000));
    let tests = if tally.tests > 0 { format!(" of {}", counted(tally.tests, "test")) } else { String::new() };
    note(format_args!("\nRecorded {transactions} and {get_methods}{tests} in {out} ({kilobytes} kB)"));
    match tally.mismatches {
        0 => note(format_args!(
            "  {} with source; every replay matches the official emulator",
            counted(maps, "contract")
        )),
        some => note(format_args!(
            "  {} with source; {} did not replay as in the official emulator: `stackmark run` says how",
            counted(maps, "contract"),
            counted(some, "execution")
        )),
    }
    for (hash, times) in unmatched {
        note(format_args!("  {}", no_source(hash, *times)));
    }
    if tally.lost.is_empty() {
        note(format_args!("Next: stackmark run|coverage|profile|debug {out}"));
    }
    Ok(())
}
