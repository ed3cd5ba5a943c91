//! A map as one source place for each stretch of code, which is all that a line table can say.

use stackmark_map::{MarkKind, Position, ScopeId, Site, SourceMap, Span, Target, UnitId};

use super::ExportError;
use super::code::{Code, Function};

/// What the code belongs to from an offset of its function up to the next row.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub offset: u32,
    pub scope: Option<ScopeId>,
    pub span: Option<Span>,
    /// Whether a statement starts here.
    pub statement: bool,
}

/// A wasm function and its rows, the first of which is at offset 0.
pub(super) struct Unit<'c> {
    pub id: UnitId,
    pub function: &'c Function<'c>,
    pub rows: Vec<Row>,
}

/// The functions of which the map says anything, in the order of the code.
pub(super) fn units<'c>(map: &SourceMap, code: &'c Code<'c>) -> Result<Vec<Unit<'c>>, ExportError> {
    if map.target != Target::Wasm {
        return Err(ExportError::NotWasm);
    }
    let unit = |sites: &[Site]| {
        let id = sites[0].position.unit;
        let function = code.function(id)?;
        let size = function.range.len() as u32;
        if sites.iter().any(|site| site.position.offset > size) {
            return Err(ExportError::Mismatch(id.0));
        }
        let marks = &map.marks[map.marks.partition_point(|mark| mark.position.unit < id)..];
        let marks = marks.iter().map(|mark| mark.position).take_while(|position| position.unit == id);
        let positions = sites.iter().map(|site| site.position).chain(marks);
        let mut offsets: Vec<_> = positions.map(|position| position.offset).filter(|&offset| offset < size).collect();
        offsets.sort_unstable();
        offsets.dedup();

        let mut rows: Vec<_> = offsets.into_iter().map(|offset| row(map, Position::at(id, offset))).collect();
        // No instruction comes before the first row: only the declarations of the locals.
        rows.iter_mut().take(1).for_each(|first| first.offset = 0);
        rows.dedup_by(|next, last| !next.statement && (next.scope, next.span) == (last.scope, last.span));
        Ok(Unit { id, function, rows })
    };
    map.sites.chunk_by(|a, b| a.position.unit == b.position.unit).map(unit).collect()
}

/// Inlined code without source counts as part of the line that calls it, so that a debugger steps over it.
fn row(map: &SourceMap, position: Position) -> Row {
    let has_source = |span: &Span| !map[span.file].library;
    let frames = map.source_frames(position);
    let frame = frames.iter().find(|frame| {
        !frame.inlined || frame.span.as_ref().or(map[frame.function].span.as_ref()).is_some_and(has_source)
    });
    let span = frame.and_then(|frame| frame.span).filter(has_source);
    let statement = map.marks_at(position).any(|mark| {
        let mark = &map[mark];
        mark.kind == MarkKind::Statement || mark.kind == MarkKind::Exit
    });
    Row { offset: position.offset, scope: frame.map(|frame| frame.scope), span, statement: statement && span.is_some() }
}
