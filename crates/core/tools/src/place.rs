//! Places in the source, by name.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::Serialize;
use stackmark_map::{MarkId, Position, SourceFrame, SourceMap, Span};

/// Where a frame is, as users and their programs are told.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct SourcePlace {
    /// The function's name.
    pub function: String,
    /// The file's path in the map.
    pub file: Option<String>,
    /// Absent if unknown.
    pub line: Option<u32>,
    /// Absent if unknown.
    pub column: Option<u32>,
    /// Whether the function runs in its caller's frame of the machine.
    pub inlined: bool,
    /// Whether the line is certain.
    pub exact: bool,
    /// The source that runs.
    #[serde(skip)]
    pub span: Option<Span>,
}

impl SourcePlace {
    /// The functions that the code at `position` is in, innermost first.
    pub fn at(map: &SourceMap, position: Position) -> Vec<Self> {
        match map.site(position).and_then(|site| site.owner) {
            Some(owner) => Self::of_mark(map, owner),
            None => map.source_frames(position).iter().map(|frame| Self::of(map, frame, false)).collect(),
        }
    }

    /// The functions that a mark is in, innermost first.
    pub fn of_mark(map: &SourceMap, mark: MarkId) -> Vec<Self> {
        let frames = map.source_frames_in(map[mark].scope, Some(map[mark].span));
        frames.iter().map(|frame| Self::of(map, frame, map[mark].approximate)).collect()
    }

    /// A function of which nothing is known but its name.
    pub fn in_function(function: String) -> Self {
        Self { function, file: None, line: None, column: None, inlined: false, exact: false, span: None }
    }

    /// Names a frame.
    pub fn of(map: &SourceMap, frame: &SourceFrame, approximate: bool) -> Self {
        let function = &map[frame.function];
        Self {
            function: function.name.clone(),
            file: frame.span.or(function.span).map(|span| map[span.file].path.clone()),
            line: frame.span.map(|span| span.start.line),
            column: frame.span.map(|span| span.start.column),
            inlined: frame.inlined,
            exact: frame.span.is_some() && !approximate,
            span: frame.span,
        }
    }
}

/// A line as a user names it: `FILE:LINE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileLine {
    /// The file's path, or the end of it.
    pub file: String,
    /// The line.
    pub line: u32,
}

impl FromStr for FileLine {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected a file, a colon and a line number";
        let (file, line) = text.rsplit_once(':').ok_or(EXPECTED)?;
        Ok(Self { file: file.to_owned(), line: line.parse().map_err(|_| EXPECTED)? })
    }
}
