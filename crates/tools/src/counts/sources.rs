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

    /// Whether another text ran earlier under the same path.
    pub fn is_later_version(&self) -> bool {
        self.name != self.file().path
    }
}

/// Lists the programs' sources in order of name, and tells each program which are its own.
pub(super) fn unify(programs: &mut [ProgramCounts]) -> Vec<Source> {
    let mut versions = BTreeMap::<String, Vec<(Source, Vec<(usize, FileId)>)>>::new();
    for (index, program) in programs.iter_mut().enumerate() {
        program.sources = vec![SourceId::default(); program.map.files.len()];
        for file in (0..program.map.files.len()).map(FileId::from_index) {
            let SourceFile { path, text, .. } = &program.map[file];
            let known = versions.entry(path.clone()).or_default();
            if let Some((_, users)) = known.iter_mut().find(|(source, _)| source.file().text == *text) {
                users.push((index, file));
            } else {
                let name =
                    if known.is_empty() { path.clone() } else { format!("{path} (version {})", known.len() + 1) };
                known.push((Source { name, map: program.map.clone(), file }, vec![(index, file)]));
            }
        }
    }
    let number = |(id, (source, users)): (usize, (Source, Vec<(usize, FileId)>))| {
        users.into_iter().for_each(|(program, file)| programs[program].sources[file.index()] = SourceId(id));
        source
    };
    versions.into_values().flatten().enumerate().map(number).collect()
}

/// What reports call a program: the name of the file that has its main function.
pub fn program_name(map: &SourceMap) -> &str {
    let own = map.functions.iter().filter(|function| function.span.is_some_and(|span| !map[span.file].library));
    let main = own.min_by_key(|function| function.method_id.map_or(u64::MAX, i64::unsigned_abs));
    let path = main.and_then(|function| function.span).map_or(&map.code_hash, |span| &map[span.file].path);
    file_name(path)
}
