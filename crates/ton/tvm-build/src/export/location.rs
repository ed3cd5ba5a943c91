//! What both forms say of a mark, a file and a global.

use serde::Serialize;
use serde_json::{Value, json};
use stackmark_map::{
    Inlining, MarkId, MarkKind, Point, Position, SourceFrame, SourceMap, Span, StatementKind, Variable,
};

use super::ast_kind::AstKinds;

/// A location's `idx`: its place in the list.
#[derive(Clone, Copy, Serialize)]
pub(super) struct LocationId(usize);

/// Marks, each with the moment at which it is described.
pub(super) struct Locations(Vec<(MarkId, Point)>);

/// A mark at some moment, with its context.
pub(super) struct Location<'a> {
    pub id: LocationId,
    pub point: Point,
    pub span: Span,
    /// The mark's kind, if it is passed at this moment; a function must not seem to be entered twice.
    pub passed: Option<MarkKind>,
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

impl Locations {
    pub fn of_marks(map: &SourceMap) -> Self {
        Self((0..map.marks.len()).map(MarkId::from_index).map(|id| (id, map.point_of(id))).collect())
    }

    /// The marks that are certainly passed at an instruction, ending with the one whose source it carries out.
    pub fn of_instruction(&mut self, map: &SourceMap, position: Position) -> Vec<LocationId> {
        let passed: Vec<MarkId> = map.marks_at(position).filter(|&id| map[id].guard.is_none()).collect();
        let mut ids: Vec<_> = passed.iter().map(|id| LocationId(id.index())).collect();
        if let Some(owner) = map.site(position).and_then(|site| site.owner)
            && passed.last() != Some(&owner)
        {
            ids.push(LocationId(self.0.len()));
            self.0.push((owner, Point::last(position)));
        }
        ids
    }

    pub fn described<'a>(&'a self, map: &'a SourceMap) -> impl Iterator<Item = Location<'a>> {
        let kinds = AstKinds::of(map);
        self.0.iter().enumerate().filter_map(move |(index, &(id, point))| {
            let mark = &map[id];
            let frames = map.source_frames_in(mark.scope, Some(mark.span));
            let frame = *frames.first()?;
            let assertion = (mark.statement.map(|id| &map[id]))
                .filter(|statement| statement.kind == StatementKind::Assert && statement.span == mark.span);
            Some(Location {
                id: LocationId(index),
                point,
                span: mark.span,
                passed: (index == id.index()).then_some(mark.kind),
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
