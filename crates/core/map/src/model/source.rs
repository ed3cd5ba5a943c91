//! Source files and places in them.

use std::path::{Component, Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FileId, is_default};
use crate::decode_source;

/// A source file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SourceFile {
    /// Relative to the project, with `/` between folders. A library's file has the name that imports give it.
    pub path: String,
    /// The text that was compiled, without a byte-order mark. Absent if the producer had none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub text: Option<String>,
    /// Whether it is part of the language's standard library, and not the user's code.
    #[serde(default, skip_serializing_if = "is_default")]
    pub library: bool,
    /// What it is, if Stackmark wrote it. Such a file is made for one run, and no stored map has one.
    #[serde(skip)]
    pub generated: Option<Generated>,
}

/// A file that Stackmark writes for a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generated {
    /// The instructions of code without source, one on a line. Tools step through it and profile it as a source.
    Listing,
    /// Source that was added to a program so that one of its functions can be called. The code is then not what the
    /// program's own sources give.
    Wrapper,
}

impl SourceFile {
    /// A file of the user's.
    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Self {
        Self { path: path.into(), text: Some(text.into()), library: false, generated: None }
    }

    /// Whether it is a [listing](Generated::Listing), and so no source.
    pub fn is_listing(&self) -> bool {
        self.generated == Some(Generated::Listing)
    }

    /// Where it would be if the project were at `root`, unless that is outside all of `allowed`: a stranger's map may
    /// name any path. The result has no `..`, since an editor takes `a/../b` for another file than `b`.
    pub fn path_under(&self, root: &Path, allowed: &[PathBuf]) -> Option<PathBuf> {
        let path = without_dots(&root.join(&self.path));
        allowed.iter().any(|folder| path.starts_with(without_dots(folder))).then_some(path)
    }

    /// Whether another map's file is this one: it has the same path and the same lines.
    pub fn is_same(&self, other: &Self) -> bool {
        self.path == other.path
            && match (&self.text, &other.text) {
                (Some(own), Some(text)) => own == text || self.could_be(text.as_bytes()),
                (own, text) => own == text,
            }
    }

    /// Whether these bytes have its lines, whatever ends them and however they are [encoded](decode_source). A file
    /// without its text could be any.
    pub fn could_be(&self, bytes: &[u8]) -> bool {
        let plain = |text: &str| text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        self.text.as_ref().is_none_or(|own| plain(own).lines().eq(plain(&decode_source(bytes)).lines()))
    }
}

/// The last part of a path, which may be of any system.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn without_dots(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut plain, component| {
        if component != Component::ParentDir || !plain.pop() {
            plain.push(component);
        }
        plain
    })
}

/// A place in a file. Both numbers start at 1, lines end at LF, and columns count Unicode characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct LineColumn {
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

impl LineColumn {
    /// A place from its two numbers.
    pub fn new(line: u32, column: u32) -> Self {
        Self { line, column }
    }
}

/// A stretch of a file, end exclusive. In JSON: `[file, line, column, end line, end column]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(from = "[u32; 5]", into = "[u32; 5]")]
pub struct Span {
    /// The file.
    pub file: FileId,
    /// The first character.
    pub start: LineColumn,
    /// Just past the last character.
    pub end: LineColumn,
}

impl Span {
    /// A span from its parts.
    pub fn new(file: FileId, start: LineColumn, end: LineColumn) -> Self {
        Self { file, start, end }
    }

    /// Whether `inner` lies within this span.
    pub fn contains(self, inner: Span) -> bool {
        self.file == inner.file && self.start <= inner.start && inner.end <= self.end
    }
}

impl From<[u32; 5]> for Span {
    fn from([file, line, column, end_line, end_column]: [u32; 5]) -> Self {
        Self::new(FileId(file), LineColumn::new(line, column), LineColumn::new(end_line, end_column))
    }
}

impl From<Span> for [u32; 5] {
    fn from(Span { file, start, end }: Span) -> Self {
        [file.0, start.line, start.column, end.line, end.column]
    }
}
