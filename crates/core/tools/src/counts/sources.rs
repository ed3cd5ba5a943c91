//! Telling which files of several programs are one and the same.

use std::collections::BTreeMap;
use std::sync::Arc;

use stackmark_map::{FileId, SourceFile, SourceMap, file_name};

use super::ProgramCounts;

/// An index into [`Counts::sources`](super::Counts::sources).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(transparent)]
pub struct SourceId(pub usize);

/// A file with one text. Line numbers mean nothing across texts, so two texts under one path are two sources.
#[derive(Clone, Debug)]
pub struct Source {
    /// What reports call it: the path, and for any text but the first to run, `(version 2)` and so on.
    pub name: String,
    map: Arc<SourceMap>,
    file: FileId,
}

impl Source {
    /// The file as the maps have it.
    pub fn file(&self) -> &SourceFile {
        &self.map[self.file]
    }

    /// A line, without its ending.
    pub fn line(&self, line: u32) -> Option<&str> {
        self.map.line_text(self.file, line)
    }

    /// Whether it came with an npm package.
    pub fn is_in_package(&self) -> bool {
        self.file().path.split('/').any(|folder| folder == "node_modules")
    }

    /// Whether another text ran earlier under the same path.
    pub fn is_later_version(&self) -> bool {
        self.name != self.file().path
    }
}

/// Lists the programs' sources in order of name, and tells each program which are its own.
pub(super) fn unify(programs: &mut [ProgramCounts]) -> Vec<Source> {
    let mut versions = BTreeMap::<String, Vec<Source>>::new();
    for map in programs.iter().flat_map(|program| std::iter::once(&program.map).chain(program.same_code.maps())) {
        for (index, file @ SourceFile { path, .. }) in map.files.iter().enumerate() {
            let known = versions.entry(path.clone()).or_default();
            if !known.iter().any(|source| source.file().is_same(file)) {
                let name =
                    if known.is_empty() { path.clone() } else { format!("{path} (version {})", known.len() + 1) };
                known.push(Source { name, map: map.clone(), file: FileId::from_index(index) });
            }
        }
    }
    let sources: Vec<_> = versions.into_values().flatten().collect();
    let id_of = |file: &SourceFile| {
        let first = sources.partition_point(|source| source.file().path < file.path);
        SourceId(first + sources[first..].iter().take_while(|source| !source.file().is_same(file)).count())
    };
    let ids_of = |map: &Arc<SourceMap>| map.files.iter().map(id_of).collect();
    for program in programs {
        program.sources = ids_of(&program.map);
        program.same_code_sources = program.same_code.maps().iter().map(ids_of).collect();
    }
    sources
}

/// What reports call a program: the name of the file that has its main function.
pub fn program_name(map: &SourceMap) -> &str {
    file_name(map.main_file().map_or(&map.code_hash, |file| &map[file].path))
}
