//! A source file as the compiler saw it.

use std::path::{self, PathBuf};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

/// A file that the compiler read.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Source {
    /// Its name in `symbolTypesJson`: `@stdlib/…`, or a path that is absolute or relative to the current folder.
    pub name: String,
    /// The text that was compiled: line ends as on disk, no byte-order mark, and U+FFFD for bytes that are not UTF-8.
    pub text: String,
    #[serde(skip)]
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    /// A source with this name and text.
    pub fn new(name: String, text: String) -> Self {
        Self { name, text, line_starts: OnceLock::new() }
    }

    /// Whether it came with the compiler.
    pub fn is_stdlib(&self) -> bool {
        self.name.starts_with("@stdlib/")
    }

    /// Its absolute path, unless it came with the compiler.
    pub fn path(&self) -> Option<PathBuf> {
        if self.is_stdlib() { None } else { path::absolute(&self.name).ok() }
    }

    /// The byte offset in [`Self::text`] of a position in one of the compiler's ranges, if it lies in the text.
    ///
    /// The compiler counts from 1, ends lines at LF only and counts columns in bytes. Show users a line and column
    /// computed from the offset, not the compiler's: a file with CR line ends is all line 1 to it.
    pub fn offset(&self, line: u32, column: u32) -> Option<usize> {
        let starts = self
            .line_starts
            .get_or_init(|| std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect());
        let offset = starts.get(line.checked_sub(1)? as usize)? + column.checked_sub(1)? as usize;
        (offset <= self.text.len()).then_some(offset)
    }
}
