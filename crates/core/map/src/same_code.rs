//! Several sources that compile to the same code.
//!
//! A run knows its code by the hash alone, so it cannot tell which of these sources was meant. What all their maps say
//! is true whichever it was, and the rest is in doubt.

use std::sync::Arc;

use crate::{FileId, Mark, MarkId, SourceMap, Span};

/// The maps of one piece of code, one for each source that gives it.
#[derive(Clone, Debug, Default)]
pub struct SameCode {
    maps: Vec<Arc<SourceMap>>,
}

impl SameCode {
    /// Adds a map of the code, and tells whether its source is a new one. A source that is compiled again is not.
    pub fn add(&mut self, map: Arc<SourceMap>) -> bool {
        let is_new = !self.maps.iter().any(|known| is_same_source(known, &map));
        if is_new {
            self.maps.push(map);
        }
        is_new
    }

    /// The maps, in the order in which they were added.
    pub fn maps(&self) -> &[Arc<SourceMap>] {
        &self.maps
    }

    /// Whether there is more than one source.
    pub fn is_ambiguous(&self) -> bool {
        self.maps.len() > 1
    }

    /// For each map, a path that tells its source from the others.
    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<String> = Vec::new();
        for map in &self.maps {
            let is_its_own = |file: &FileId| self.maps.iter().any(|other| file_in(other, map, *file).is_none());
            let files = map.main_file().into_iter().chain(user_files(map));
            let path = match files.filter(is_its_own).chain(map.main_file()).next() {
                Some(file) => &map[file].path,
                None => &map.code_hash,
            };
            let is_taken = names.contains(path);
            names.push(if is_taken { format!("{path} (version {})", names.len() + 1) } else { path.clone() });
        }
        names
    }

    /// What to tell a user of code that has several sources.
    pub fn note(&self) -> String {
        let meant = if self.maps.len() == 2 { "either" } else { "any of them" };
        format!("{} compile to the same code, so {meant} may be meant; --with picks one", self.names().join(" and "))
    }

    /// For each mark of `map`, whether every source has that same step at that position.
    pub fn agreed_marks(&self, map: &SourceMap) -> Vec<bool> {
        let mut agreed = vec![true; map.marks.len()];
        for other in &self.maps {
            let translation = Translation::new(map, other);
            for (mark, is_agreed) in map.marks.iter().zip(&mut agreed) {
                *is_agreed &= translation.counterpart(mark).is_some();
            }
        }
        agreed
    }

    /// The map to show a run with. Of several it is the first, with a note that names them all, and approximate
    /// wherever another has a different place or different inlined calls.
    pub fn shown_map(&self) -> Option<Arc<SourceMap>> {
        let (first, others) = self.maps.split_first()?;
        if others.is_empty() {
            return Some(first.clone());
        }
        let mut tables = SourceMap::clone(first).into_tables();
        tables.notes.push(self.note());
        for other in others {
            let translation = Translation::new(first, other);
            for mark in &mut tables.marks {
                mark.approximate |= !translation.has_same_calls(mark);
            }
        }
        Some(Arc::new(SourceMap::new(tables).expect("notes and doubts keep the tables consistent")))
    }
}

/// Whether the user's code is in the same files in both, and at the same places.
fn is_same_source(a: &SourceMap, b: &SourceMap) -> bool {
    let is_within = |map: &SourceMap, other: &SourceMap| {
        let translation = Translation::new(map, other);
        // Another compiler marks the same source in its own way.
        let is_comparable = map.producer == other.producer && map.precision == other.precision;
        map.marks.iter().filter(|mark| !map[mark.span.file].library).all(|mark| match is_comparable {
            true => translation.counterpart(mark).is_some(),
            false => translation.span(mark.span).is_some(),
        })
    };
    is_within(a, b) && is_within(b, a)
}

fn user_files(map: &SourceMap) -> impl Iterator<Item = FileId> {
    (0..map.files.len()).map(FileId::from_index).filter(|&file| !map[file].library)
}

/// The id that `other` has for a file of `map`.
fn file_in(other: &SourceMap, map: &SourceMap, file: FileId) -> Option<FileId> {
    other.files.iter().position(|own| own.is_same(&map[file])).map(FileId::from_index)
}

/// From the places of one map to those of another.
struct Translation<'m> {
    from: &'m SourceMap,
    to: &'m SourceMap,
    /// By the files of `from`.
    files: Vec<Option<FileId>>,
}

impl<'m> Translation<'m> {
    fn new(from: &'m SourceMap, to: &'m SourceMap) -> Self {
        let files = (0..from.files.len()).map(|file| file_in(to, from, FileId::from_index(file))).collect();
        Self { from, to, files }
    }

    fn span(&self, span: Span) -> Option<Span> {
        Some(Span { file: self.files[span.file.index()]?, ..span })
    }

    /// The other map's marks for the same step of the same source, at the same position.
    fn counterparts(&self, mark: &Mark) -> impl Iterator<Item = MarkId> {
        let (span, arm) = (self.span(mark.span), mark.arm.map(|arm| arm.index));
        self.to.marks_at(mark.position).filter(move |&id| {
            let other = &self.to[id];
            Some(other.span) == span
                && other.kind == mark.kind
                && other.guard == mark.guard
                && other.arm.map(|arm| arm.index) == arm
        })
    }

    fn counterpart(&self, mark: &Mark) -> Option<MarkId> {
        self.counterparts(mark).next()
    }

    /// Whether the mark has a counterpart that is inlined by the same calls.
    fn has_same_calls(&self, mark: &Mark) -> bool {
        let own = self.from.source_frames_in(mark.scope, Some(mark.span));
        self.counterparts(mark).any(|id| {
            let other = self.to.source_frames_in(self.to[id].scope, Some(self.to[id].span));
            own.iter().map(|frame| self.span(frame.span?)).eq(other.iter().map(|frame| frame.span))
        })
    }
}
