//! Recordings and saved transactions on the command line.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use stackmark_map::SourceMap;
use stackmark_map::target::Session;
use stackmark_tvm_run::recording::{Recording, ReplaySession, Selection, is_recording};

use super::ProgramArgs;
use crate::input;
use crate::output::warn;

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Recording")]
pub(super) struct RecordedArgs {
    /// Further recordings, such as the other shards of a CI run
    #[arg(value_name = "RECORDING", help_heading = None)]
    pub more: Vec<PathBuf>,
    /// Only the tests whose file or name contains this text
    #[arg(long, value_name = "TEXT")]
    pub test: Option<String>,
    /// Only the execution with this number, as `stackmark run` lists it
    #[arg(long, value_name = "NUMBER")]
    pub execution: Option<usize>,
    /// The source or the built artifact of code that the recording has no map for
    #[arg(long, value_name = "PROGRAM")]
    pub with: Vec<PathBuf>,
}

impl ProgramArgs {
    /// Whether the file is a recording or a saved transaction, and no program.
    pub(super) fn is_recorded(&self) -> bool {
        self.is(&["rec", "json"]) || is_recording(&self.program)
    }
}

impl RecordedArgs {
    pub fn open(&self, first: &ProgramArgs, consequences: bool) -> Result<ReplaySession> {
        let paths: Vec<_> = std::iter::once(&first.program).chain(&self.more).collect();
        let mut seen = BTreeSet::new();
        if let Some(path) = paths.iter().find(|path| fs::canonicalize(path).is_ok_and(|real| !seen.insert(real))) {
            bail!("{} is given twice, which would count its executions twice", path.display());
        }
        let mut recordings: Vec<Recording> = Vec::new();
        for path in &paths {
            let mut recording = open(path)?;
            // Shards repeat their maps, which are most of an open recording's memory.
            let earlier = || recordings.iter().flat_map(|earlier| &earlier.maps);
            recording.maps.retain(|map| !earlier().any(|own| own.code_hash == map.code_hash && own.files == map.files));
            recordings.push(recording);
        }
        let total: usize = recordings.iter().map(|recording| recording.summaries.len()).sum();
        let mut changed = BTreeSet::new();
        for (path, recording) in paths.iter().zip(&recordings) {
            if !recording.complete {
                let (path, whole) = (path.display(), recording.summaries.len());
                warn(format_args!(
                    "{path} ends early, after {whole} whole executions, and so is incomplete: it was cut, or `record` \
                     was killed or lost executions"
                ));
            }
            changed.extend(recording.maps.iter().flat_map(|map| changed_sources(map, path)));
        }
        for path in changed {
            warn(format_args!("{path:?} has changed since it was recorded; lines refer to the text in the recording"));
        }

        if self.with.is_empty() {
            let path = first.program.display();
            first.compiler.warn_of_no_effect(format_args!("{path}: to map its code anew, give the source with --with"));
        }
        let maps =
            self.with.iter().map(|path| Ok(first.compiler.program(path).ton()?.map)).collect::<Result<Vec<_>>>()?;
        let selection = Selection { test: self.test.clone(), execution: self.execution, consequences };
        let session = ReplaySession::new(recordings, maps.clone(), &selection);
        self.warn_of_unused(&session, &maps);
        match (session.selected().first(), self.execution, &self.test) {
            (None, ..) if total == 0 => bail!("{} has no executions", first.program.display()),
            (None, Some(number), _) if !(1..=total).contains(&number) => {
                bail!("there is no execution {number}: they are numbered from 1 to {total}")
            }
            (None, Some(number), Some(text)) => bail!("execution {number} is not in a test that matches {text:?}"),
            (None, _, text) => bail!("no test's file or name contains {:?}", text.as_deref().unwrap_or_default()),
            (Some(only), ..) if session.executions().is_empty() && session.selected().len() == 1 => {
                session.summary(only).code.with_context(|| format!("execution {} ran no code", only.number))?;
            }
            _ => {}
        }
        Ok(session)
    }

    fn warn_of_unused(&self, session: &ReplaySession, maps: &[Arc<SourceMap>]) {
        let summaries = session.recordings().iter().flat_map(|recording| &recording.summaries);
        let ran: BTreeSet<_> = summaries.filter_map(|summary| summary.code.ok()).collect();
        for (path, map) in self.with.iter().zip(maps) {
            if !ran.iter().any(|hash| hex::encode(hash) == map.code_hash) {
                warn(format_args!("{} has hash {}, and no code with that hash ran", path.display(), map.code_hash));
            }
        }
    }
}

fn open(path: &Path) -> Result<Recording> {
    let opened = match input::has_extension(path, &["json"]) && !is_recording(path) {
        true => Recording::of_saved_transaction(&input::read_text(path)?),
        false => Recording::open(path),
    };
    opened.with_context(|| format!("cannot read {}", path.display()))
}

/// The map's files that are here, or beside the recording, with other lines than were compiled.
fn changed_sources<'a>(map: &'a SourceMap, recording: &'a Path) -> impl Iterator<Item = &'a str> {
    let beside = std::path::absolute(recording).map(|path| path.with_file_name(""));
    let folders: Vec<_> = std::env::current_dir().into_iter().chain(beside).collect();
    map.files.iter().filter(|file| !file.library).filter_map(move |file| {
        let mut places = folders.iter().filter_map(|root| file.path_under(root, &folders));
        let now = input::read(&places.find(|path| path.is_file())?).ok()?;
        (!file.could_be(&now)).then_some(file.path.as_str())
    })
}
