//! The program's files, parsed, and the compiler's ranges in them.

use std::ops::Range;

use stackmark_map::{FileId, Lines, Span};

use crate::compiler::Source;
use crate::producers::Error;
use crate::syntax::tolk::{self, Node};

/// File, line, byte column, end line and end byte column. All zeros for a function that has no Tolk body.
pub(crate) type RawRange = [u32; 5];

/// Bytes of one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Bytes {
    pub file: FileId,
    pub start: usize,
    pub end: usize,
}

impl Bytes {
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    pub fn contains(self, inner: Bytes) -> bool {
        self.file == inner.file && self.start <= inner.start && inner.end <= self.end
    }
}

pub(crate) struct File<'a> {
    pub id: FileId,
    pub source: &'a Source,
    pub tree: Node,
    lines: Lines,
}

impl File<'_> {
    pub fn text(&self) -> &str {
        &self.source.text
    }

    pub fn bytes(&self, range: &Range<usize>) -> Bytes {
        Bytes { file: self.id, start: range.start, end: range.end }
    }

    pub fn span(&self, range: &Range<usize>) -> Span {
        let place = |offset| self.lines.place(self.text(), offset);
        Span::new(self.id, place(range.start), place(range.end))
    }
}

pub(crate) struct Sources<'a> {
    pub files: Vec<File<'a>>,
}

impl<'a> Sources<'a> {
    pub fn parse(sources: &'a [Source]) -> Result<Self, Error> {
        let parse = |(index, source): (usize, &'a Source)| -> Result<_, Error> {
            let lines = Lines::new(&source.text);
            let tree = tolk::parse(&source.text).map_err(|error| {
                let line = lines.place(&source.text, error.offset).line;
                Error::Syntax { file: source.name.clone(), line, problem: error.problem }
            })?;
            Ok(File { id: FileId::from_index(index), source, tree, lines })
        };
        Ok(Self { files: sources.iter().enumerate().map(parse).collect::<Result<_, _>>()? })
    }

    pub fn bytes(&self, [file, line, column, end_line, end_column]: RawRange) -> Option<Bytes> {
        let source = self.files.get(file as usize)?.source;
        let (start, end) = (source.offset(line, column)?, source.offset(end_line, end_column)?);
        (start <= end).then_some(Bytes { file: FileId(file), start, end })
    }

    /// What the files declare at their top level, each with its file's text.
    pub fn declarations(&self) -> impl Iterator<Item = (&Node, &str)> {
        self.files.iter().flat_map(|file| file.tree.children.iter().map(|node| (node, file.text())))
    }

    pub fn span(&self, bytes: Bytes) -> Span {
        self.files[bytes.file.index()].span(&bytes.range())
    }
}
