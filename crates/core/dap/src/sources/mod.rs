//! A map's files, and the files that the client sees.
//!
//! Lines are true only of the text that was compiled. So a file on disk stands for a map's file only while its text is
//! the same; otherwise the client gets the map's own copy.

mod copies;
mod watched;
mod workspace;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stackmark_map::{FileId, Generated, SourceFile, SourceMap, file_name};
use stackmark_tools::debugger::BreakpointError;

use self::copies::Copies;
use self::watched::Watched;
use self::workspace::Workspace;
use crate::Launch;
use crate::protocol::{Source, SourceHint};
use crate::refusal::Refusal;

/// Which file a client means.
#[derive(Clone, PartialEq)]
pub(crate) enum SourceName {
    Path(String),
    Reference(usize),
}

/// A file of one of a session's maps.
pub(crate) type MapFile = (Arc<SourceMap>, FileId);

#[derive(Default)]
pub(crate) struct Sources {
    /// A source reference is an index into this from 1. It only grows, because clients keep what they fetched.
    known: Vec<Known>,
    workspace: Workspace,
    copies: Copies,
}

struct Known {
    file: SourceFile,
    /// Where the client has set a breakpoint in it.
    named: Option<Watched>,
    /// Where else it may be, best first.
    found: Vec<Watched>,
    copy: Option<Watched>,
}

impl Known {
    /// The user's own file, if that has the compiled text now.
    fn on_disk(&mut self) -> Option<&Path> {
        self.named.iter_mut().chain(&mut self.found).find_map(|place| place.path_if_it_holds(&self.file))
    }

    fn copy(&mut self, copies: &mut Copies) -> Option<&Path> {
        let is_intact = self.copy.as_mut().is_some_and(|copy| copy.path_if_it_holds(&self.file).is_some());
        if !is_intact {
            self.copy = copies.write(&self.file).map(Watched::new);
        }
        self.copy.as_mut()?.path_if_it_holds(&self.file)
    }
}

impl Sources {
    /// Looks for the files anew. `folder` is where the launch's relative paths start.
    pub fn start(&mut self, folder: &Path, launch: &Launch) {
        let launched: Vec<_> = launch.recording.iter().chain(&launch.program).map(|file| folder.join(file)).collect();
        self.workspace = Workspace::new(folder, &launched);
        for known in &mut self.known {
            known.named = None;
        }
        self.look_again();
    }

    pub fn describe(&mut self, file: &SourceFile) -> Source {
        let index = self.index(file);
        let known = &mut self.known[index];
        let source = Source { name: file_name(&file.path).to_owned(), ..Source::default() };
        let text_of = |path: &Path| path.to_string_lossy().into_owned();
        if let Some(path) = known.on_disk() {
            return Source { path: Some(text_of(path)), ..source };
        }
        if file.text.is_none() {
            return Source { presentation_hint: Some(SourceHint::Deemphasize), ..source };
        }
        // Some clients, such as Helix, open the path even if there is a reference. So it is the path of a copy, or else
        // there is none.
        Source {
            path: known.copy(&mut self.copies).map(text_of),
            source_reference: Some(index + 1),
            origin: Some(match file.generated {
                Some(Generated::Listing) => "code without source",
                Some(Generated::Wrapper) => "generated wrapper",
                None if file.library => "standard library",
                None => "as it was compiled",
            }),
            ..source
        }
    }

    /// The text behind a source reference.
    pub fn text(&self, reference: usize) -> Result<&str, Refusal> {
        self.referenced(reference)?.text.as_deref().ok_or(Refusal::Impossible("the map does not hold this file's text"))
    }

    /// The file of one of `maps` that the client means. It is refused if the client has another text than the map.
    pub fn identify(&mut self, name: &SourceName, maps: &[Arc<SourceMap>]) -> Result<MapFile, Refusal> {
        match name {
            SourceName::Reference(reference) => {
                let wanted = self.referenced(*reference)?;
                find_file(maps, |file| file == wanted).ok_or_else(|| Refusal::Changed(wanted.path.clone()))
            }
            SourceName::Path(path) if self.copies.contains(Path::new(path)) => {
                let is_its_copy = |file: &SourceFile| self.copies.path_of(file).is_some_and(|it| it == Path::new(path));
                find_file(maps, is_its_copy).ok_or_else(|| Refusal::Changed(path.clone()))
            }
            SourceName::Path(path) => self.identify_by_path(path, maps),
        }
    }

    /// From now on the file is described by this path, and others by the links in it.
    fn identify_by_path(&mut self, path: &str, maps: &[Arc<SourceMap>]) -> Result<MapFile, Refusal> {
        let location = self.workspace.locate(path);
        let mut candidates = files_like(path, maps);
        if candidates.is_empty()
            && let Ok(real) = fs::canonicalize(&location)
        {
            candidates = files_like(&real.to_string_lossy(), maps);
        }
        if candidates.is_empty() {
            return Err(BreakpointError::NoFile(path.to_owned()).into());
        }

        // A client on another machine has paths that cannot be read here.
        let on_disk = fs::read(&location).ok();
        if let Some(bytes) = &on_disk {
            candidates.retain(|(map, id)| map[*id].could_be(bytes));
        }
        let best = candidates.into_iter().max_by_key(|(map, id)| (!is_outside(&map[*id]), map[*id].path.len()));
        let (map, id) = best.ok_or_else(|| Refusal::Changed(path.to_owned()))?;
        if on_disk.is_some() {
            self.adopt(&map[id], location);
        }
        Ok((map, id))
    }

    fn adopt(&mut self, file: &SourceFile, path: PathBuf) {
        if self.workspace.learn_links(&path) {
            self.look_again();
        }
        let index = self.index(file);
        self.known[index].named = Some(Watched::new(path));
    }

    fn look_again(&mut self) {
        for known in &mut self.known {
            known.found = self.workspace.places_of(&known.file).map(Watched::new).collect();
        }
    }

    fn referenced(&self, reference: usize) -> Result<&SourceFile, Refusal> {
        let known = reference.checked_sub(1).and_then(|index| self.known.get(index));
        known.map(|known| &known.file).ok_or_else(|| Refusal::Stale("source", reference.to_string()))
    }

    fn index(&mut self, file: &SourceFile) -> usize {
        if let Some(index) = self.known.iter().position(|known| known.file == *file) {
            return index;
        }
        let found = self.workspace.places_of(file).map(Watched::new).collect();
        self.known.push(Known { file: file.clone(), named: None, found, copy: None });
        self.known.len() - 1
    }
}

/// The first of all the maps' files that is wanted.
pub(crate) fn find_file(maps: &[Arc<SourceMap>], is_wanted: impl Fn(&SourceFile) -> bool) -> Option<MapFile> {
    maps.iter().find_map(|map| Some((map.clone(), FileId::from_index(map.files.iter().position(&is_wanted)?))))
}

/// The files that `path` may mean, by their paths alone.
fn files_like(path: &str, maps: &[Arc<SourceMap>]) -> Vec<MapFile> {
    let mut files = Vec::new();
    for map in maps {
        files.extend(map.files_matching(path).into_iter().map(|id| (map.clone(), id)));
        // A path that leaves the project's folder has only its end in common with the client's.
        for (index, file) in map.files.iter().enumerate() {
            if is_outside(file) && file_name(&file.path) == file_name(path) {
                files.push((map.clone(), FileId::from_index(index)));
            }
        }
    }
    files
}

fn is_outside(file: &SourceFile) -> bool {
    file.path.starts_with("../")
}
