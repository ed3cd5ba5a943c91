//! From a line to its code, and from an address to its source.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;
use stackmark_map::target::{Code, TargetError};
use stackmark_map::{FileId, Position, SourceFile, SourceMap};

use crate::{FileLine, SourcePlace};

/// An error names so many files.
const MOST_NAMED: usize = 20;

/// One position in the code, and its source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Located {
    /// Where it is, as maps say.
    pub position: Position,
    /// Where it is, as the target's own tools say.
    pub address: String,
    /// The instruction there.
    pub instruction: String,
    /// The functions that it is in, innermost first.
    pub frames: Vec<SourcePlace>,
}

/// Why a place names nothing.
#[derive(Debug, thiserror::Error)]
pub enum LookupError {
    /// The program has no such file.
    #[error("the program has no file {file}; it has {known}")]
    NoFile {
        /// The file, as it was given.
        file: String,
        /// Some of the program's files.
        known: String,
    },
    /// The name fits several files.
    #[error("{file} could be any of {fitting}")]
    Ambiguous {
        /// The file, as it was given.
        file: String,
        /// Those that it fits.
        fitting: String,
    },
    /// The line has no code.
    #[error("{file}:{line} has no code{}", next.map(|next| format!("; the next line that has some is {next}")).unwrap_or_default())]
    NoCode {
        /// The file.
        file: String,
        /// The line.
        line: u32,
        /// The next line that has some.
        next: Option<u32>,
    },
    /// The target knows no such address, or cannot list its code.
    #[error("{0}")]
    Target(#[from] TargetError),
}

/// The code of `FILE:LINE`, or the source of an address in the target's own notation.
pub fn look_up(map: &SourceMap, code: &dyn Code, place: &str) -> Result<Vec<Located>, LookupError> {
    let found = match source_line(map, place)? {
        Some((file, line)) => on_line(map, file, line)?,
        None => code.resolve(place)?.into_iter().map(|position| (position, SourcePlace::at(map, position))).collect(),
    };
    let texts: HashMap<_, _> = code.instructions()?.into_iter().map(|row| (row.position, row.text)).collect();
    let describe = |(position, frames)| {
        let instruction = texts.get(&position).cloned().unwrap_or_default();
        Located { position, address: code.address(position), instruction, frames }
    };
    Ok(found.into_iter().map(describe).collect())
}

/// The file and line that `place` names, or nothing if it does not look like a source's path.
fn source_line(map: &SourceMap, place: &str) -> Result<Option<(FileId, u32)>, LookupError> {
    let Ok(FileLine { file, line }) = place.parse() else { return Ok(None) };
    match map.files_matching(&file).as_slice() {
        // An address may have a colon and a number too.
        [] if !file.contains('.') => Ok(None),
        [] => Err(LookupError::NoFile { file, known: list(map.files.iter().filter(|file| !file.library)) }),
        [only] => Ok(Some((*only, line))),
        several => Err(LookupError::Ambiguous { file, fitting: list(several.iter().map(|&file| &map[file])) }),
    }
}

fn list<'m>(files: impl Iterator<Item = &'m SourceFile>) -> String {
    files.take(MOST_NAMED).map(|file| file.path.as_str()).collect::<Vec<_>>().join(", ")
}

/// Each position that has a mark on the line, with the frames of such a mark.
fn on_line(map: &SourceMap, file: FileId, line: u32) -> Result<Vec<(Position, Vec<SourcePlace>)>, LookupError> {
    let mut marks = map.marks_on_line(file, line).to_vec();
    if marks.is_empty() {
        return Err(LookupError::NoCode {
            file: map[file].path.clone(),
            line,
            next: map.next_line_with_marks(file, line),
        });
    }
    marks.sort();
    let mut positions = Vec::new();
    for marks in marks.chunk_by(|&a, &b| map[a].position == map[b].position) {
        let position = map[marks[0]].position;
        let Some(site) = map.site(position) else { continue };
        // Of several marks there, the one that owns the instruction tells its inlined calls best.
        let mark = site.owner.filter(|owner| marks.contains(owner)).unwrap_or(marks[0]);
        positions.push((position, SourcePlace::of_mark(map, mark)));
    }
    Ok(positions)
}
