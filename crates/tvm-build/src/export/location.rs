//! What both forms say of a mark, a file and a global.

use serde_json::{Value, json};
use stackmark_map::{Inlining, Mark, MarkId, SourceFrame, SourceMap, Span, StatementKind, Variable};

use super::ast_kind::AstKinds;

/// A mark with its context.
pub(super) struct Location<'a> {
    pub id: MarkId,
    pub mark: &'a Mark,
    /// The function that the mark is in.
    pub frame: SourceFrame,
    pub function: &'a str,
    /// The function that `function` was inlined into here.
    pub inlined_into: Option<&'a str>,
    /// The compiler's number for how `function` is inlined.
    pub inline_mode: u8,
    pub ast_kind: &'static str,
    /// The condition's text, if the mark is an assertion itself.
    pub asserted: Option<&'a str>,
}

pub(super) fn locations(map: &SourceMap) -> impl Iterator<Item = Location<'_>> {
    let kinds = AstKinds::of(map);
    map.marks.iter().enumerate().filter_map(move |(index, mark)| {
        let frames = map.source_frames_in(mark.scope, Some(mark.span));
        let frame = *frames.first()?;
        let assertion = (mark.statement.map(|id| &map[id]))
            .filter(|statement| statement.kind == StatementKind::Assert && statement.span == mark.span);
        Some(Location {
            id: MarkId::from_index(index),
            mark,
            frame,
            function: &map[frame.function].name,
            inlined_into: frames.get(1).map(|caller| map[caller.function].name.as_str()),
            inline_mode: match map[frame.function].inlining {
                Inlining::Pasted => 1,
                Inlining::Referenced => 2,
                Inlining::InPlace => 3,
                Inlining::Called => 4,
            },
            ast_kind: kinds.of_mark(mark),
            asserted: assertion.and_then(|statement| map.span_text(statement.condition?)),
        })
    })
}

pub(super) fn files(map: &SourceMap) -> Value {
    let content = |text: &Option<String>| text.clone().unwrap_or_default();
    let files = map.files.iter();
    files.map(|file| json!({ "path": file.path, "is_stdlib": file.library, "content": content(&file.text) })).collect()
}

pub(super) fn globals(map: &SourceMap) -> impl Iterator<Item = &Variable> {
    map.variables_of(None).iter().map(|&id| &map[id])
}

/// A span's length in characters; 1 where the map has no text to count in.
pub(super) fn length(map: &SourceMap, span: Span) -> usize {
    map.span_text(span).map_or(1, |text| text.chars().count())
}
