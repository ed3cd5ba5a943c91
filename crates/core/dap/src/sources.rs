//! A map's files, and the files that the client sees.
//!
//! Lines are true only of the text that was compiled. So a file on disk stands for a map's file only if its text is
//! the same; otherwise the client gets the map's own copy.

use std::fs;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use stackmark_map::{FileId, SourceFile, SourceMap, file_name};
use stackmark_tools::debugger::BreakpointError;

use crate::Launch;
use crate::refusal::Refusal;

/// A source as a client names it.
#[derive(Clone, Default, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Named {
    pub path: Option<String>,
    pub source_reference: Option<usize>,
}

impl Named {
    /// The path is only a label if there is a reference.
    pub fn normal(self) -> Self {
        match self.source_reference {
            None | Some(0) => Self { source_reference: None, ..self },
            Some(_) => Self { path: None, ..self },
        }
    }
}

/// A source reference is an index into this from 1. It only grows, because clients keep what they fetched.
#[derive(Default)]
pub(crate) struct Sources {
    known: Vec<Known>,
    folders: Folders,
}

/// The launch's folder and those of the launched files. A map's path is followed only into these.
#[derive(Default)]
struct Folders(Vec<PathBuf>);

impl Folders {
    /// The project may start above a launched file, as with `build/wallet.boc`.
    fn find(&self, file: &SourceFile) -> Option<PathBuf> {
        let roots = self.0.iter().flat_map(|folder| folder.ancestors());
        let mut candidates = roots.filter_map(|root| file.path_under(root, &self.0));
        candidates.find(|path| path.is_file() && fs::read(path).is_ok_and(|bytes| file.could_be(&bytes)))
    }
}

struct Known {
    file: SourceFile,
    on_disk: Option<PathBuf>,
}

impl Sources {
    /// Looks for the files anew.
    pub fn start(&mut self, launch: &Launch) {
        // A client needs absolute paths. Joining `.` lets an empty folder stand for wherever the server was started.
        let folder = launch.cwd.clone().unwrap_or_default().join(".");
        let around = launch.recording.iter().chain(&launch.program).map(|file| folder.join(file).with_file_name(""));
        let folders = std::iter::once(folder.clone()).chain(around);
        self.folders = Folders(folders.filter_map(|folder| path::absolute(folder).ok()).collect());
        for known in &mut self.known {
            known.on_disk = self.folders.find(&known.file);
        }
    }

    /// The protocol's `Source` for a file.
    pub fn describe(&mut self, file: &SourceFile) -> Value {
        let index = self.index(file);
        let name = file_name(&file.path);
        match &self.known[index].on_disk {
            Some(path) => json!({ "name": name, "path": path.to_string_lossy() }),
            None if file.text.is_none() => json!({ "name": name, "presentationHint": "deemphasize" }),
            None => {
                let origin = if file.library { "standard library" } else { "as it was compiled" };
                json!({ "name": name, "path": file.path, "sourceReference": index + 1, "origin": origin })
            }
        }
    }

    /// The text behind a source reference.
    pub fn text(&self, reference: usize) -> Result<&str, Refusal> {
        self.referenced(reference)?.text.as_deref().ok_or(Refusal::Impossible("the map does not hold this file's text"))
    }

    /// The file of one of `maps` that the client means. From now on it is described by the path that the client used.
    pub fn identify(&mut self, named: &Named, maps: &[Arc<SourceMap>]) -> Result<(Arc<SourceMap>, FileId), Refusal> {
        let path = match (named.source_reference, &named.path) {
            (Some(reference), _) => &self.referenced(reference)?.path,
            (None, Some(path)) => path,
            (None, None) => return Err(Refusal::Impossible("the source has neither a path nor a reference")),
        };
        // A path that leaves the project's folder has only its end in common with the client's.
        let is_outside = |file: &SourceFile| file.path.starts_with("../");
        let has_name = |file: &SourceFile| Path::new(&file.path).file_name() == Path::new(path).file_name();
        let candidates: Vec<_> = maps
            .iter()
            .flat_map(|map| {
                let ids = (0..map.files.len()).map(FileId::from_index);
                let outside = ids.filter(|&id| is_outside(&map[id]) && has_name(&map[id]));
                map.files_matching(path).into_iter().chain(outside).map(move |id| (map, id))
            })
            .collect();
        if candidates.is_empty() {
            return Err(BreakpointError::NoFile(path.clone()).into());
        }
        let on_disk = named.path.as_ref().and_then(|path| fs::read(path).ok());
        let is_it = |file: &SourceFile| match (named.source_reference, &on_disk) {
            (Some(reference), _) => self.referenced(reference).is_ok_and(|own| own == file),
            (None, Some(bytes)) => file.could_be(bytes),
            (None, None) => true,
        };
        let best = candidates.into_iter().filter(|(map, id)| is_it(&map[*id]));
        let best = best.max_by_key(|(map, id)| (!is_outside(&map[*id]), map[*id].path.len()));
        let (map, id) = best.ok_or_else(|| Refusal::Changed(path.clone()))?;
        if let Some(path) = named.path.as_ref().and(on_disk).and_then(|_| path::absolute(path).ok()) {
            let index = self.index(&map[id]);
            self.known[index].on_disk = Some(path);
        }
        Ok((map.clone(), id))
    }

    fn referenced(&self, reference: usize) -> Result<&SourceFile, Refusal> {
        let known = reference.checked_sub(1).and_then(|index| self.known.get(index));
        known.map(|known| &known.file).ok_or_else(|| Refusal::Stale("source", reference.to_string()))
    }

    fn index(&mut self, file: &SourceFile) -> usize {
        self.known.iter().position(|known| known.file == *file).unwrap_or_else(|| {
            self.known.push(Known { file: file.clone(), on_disk: self.folders.find(file) });
            self.known.len() - 1
        })
    }
}
