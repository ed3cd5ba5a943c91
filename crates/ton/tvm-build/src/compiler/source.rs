//! A source file as the compiler saw it.

use std::path::{self, Path, PathBuf};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

/// A file that the compiler read.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Source {
    /// Its name in `symbolTypesJson`: `@stdlib/…`, or a path that is absolute or relative to the compiler's folder.
    pub name: String,
    /// The text that was compiled, which has no byte-order mark and U+FFFD for bytes that are not UTF-8. A CR that ends
    /// a line by itself is LF here, so every line ends at LF and no byte has moved.
    pub text: String,
    /// Where those CRs were, in order.
    lone_returns: Vec<usize>,
    /// As the compiler counts them.
    #[serde(skip)]
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    /// A source from the exact text that the compiler was given.
    pub(crate) fn new(name: String, mut text: String) -> Self {
        let returns = text.match_indices('\r').map(|(at, _)| at);
        let lone_returns: Vec<usize> = returns.filter(|&at| !text[at..].starts_with("\r\n")).collect();
        for &at in &lone_returns {
            text.replace_range(at..=at, "\n");
        }
        Self { name, text, lone_returns, line_starts: OnceLock::new() }
    }

    /// Whether it came with the compiler.
    pub fn is_stdlib(&self) -> bool {
        self.name.starts_with("@stdlib/")
    }

    /// Its absolute path, unless it came with the compiler. `folder` is [`Compiled::folder`](super::Compiled::folder).
    pub fn path(&self, folder: &Path) -> Option<PathBuf> {
        if self.is_stdlib() { None } else { path::absolute(folder.join(&self.name)).ok() }
    }

    /// The byte offset in [`Self::text`] of a position in one of the compiler's ranges, if it lies in the text.
    ///
    /// The compiler counts from 1, counts columns in bytes, and takes a file with CR line ends for one line. Show users
    /// a line and column computed from the offset, not the compiler's.
    pub fn offset(&self, line: u32, column: u32) -> Option<usize> {
        let starts = self.line_starts.get_or_init(|| {
            let ends = self.text.match_indices('\n').filter(|(at, _)| self.lone_returns.binary_search(at).is_err());
            std::iter::once(0).chain(ends.map(|(at, _)| at + 1)).collect()
        });
        let offset = starts.get(line.checked_sub(1)? as usize)? + column.checked_sub(1)? as usize;
        (offset <= self.text.len()).then_some(offset)
    }
}
