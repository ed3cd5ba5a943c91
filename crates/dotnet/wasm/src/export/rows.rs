//! A map as one source place for each stretch of code, which is all that a line table can say.

use stackmark_map::{MarkKind, Point, Position, ScopeId, ScopeKind, Site, SourceMap, Span, Target, UnitId};
use stackmark_r2r::WasmModule;

use super::ExportError;
use super::code::Function;

/// What the code belongs to from an offset of its function up to the next row.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub offset: u32,
    pub scope: Option<ScopeId>,
    pub span: Option<Span>,
    /// Whether a statement starts here.
    pub statement: bool,
    /// Set if the row is one instruction that is lent to a mark: how many marks at its offset lie behind.
    pub step: Option<u32>,
}

/// A wasm function and its rows, the first of which is at offset 0.
pub(super) struct Unit<'c> {
    pub id: UnitId,
    pub function: Function<'c>,
    pub rows: Vec<Row>,
}

impl Unit<'_> {
    fn lent_at(&self, offset: u32) -> Option<(u32, u32)> {
        let index = self.rows.binary_search_by_key(&offset, |row| row.offset).ok()?;
        Some((self.rows[index].step?, self.rows.get(index + 1)?.offset))
    }

    /// The moment that a debugger sees when it stops at an offset.
    pub fn point(&self, offset: u32) -> Point {
        let position = Position::at(self.id, offset);
        self.lent_at(offset).map_or(Point::last(position), |(step, _)| Point { position, step })
    }

    /// Where a debugger first sees all the marks at an offset behind it.
    pub fn settles_at(&self, offset: u32) -> u32 {
        self.lent_at(offset).map_or(offset, |(_, next)| next)
    }
}

/// The functions of which the map says anything, in the order of the code.
pub(super) fn units<'c>(map: &SourceMap, module: &'c WasmModule<'c>) -> Result<Vec<Unit<'c>>, ExportError> {
    if map.target != Target::Wasm {
        return Err(ExportError::NotWasm);
    }
    let unit = |sites: &[Site]| {
        let id = sites[0].position.unit;
        let function = Function::of(module, id)?;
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

        let mut rows = Vec::new();
        for (&offset, &end) in offsets.iter().zip(offsets.iter().skip(1).chain([&size])) {
            let position = Position::at(id, offset);
            let own = row(map, position);
            match calling_row(map, position, &own).zip(function.past_plain_push(offset).filter(|&next| next < end)) {
                Some((calling, offset)) => rows.extend([calling, Row { offset, ..own }]),
                None => rows.push(own),
            }
        }
        // No instruction comes before the first row: only the declarations of the locals.
        rows.iter_mut().take(1).for_each(|first| (first.offset, first.step) = (0, None));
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
    Row {
        offset: position.offset,
        scope: frame.map(|frame| frame.scope),
        span,
        statement: statement && span.is_some(),
        step: None,
    }
}

/// A statement that starts with an inlined call has no instruction of its own there, and a breakpoint on its line would
/// stop after the call. So it borrows the call's first instruction.
fn calling_row(map: &SourceMap, position: Position, own: &Row) -> Option<Row> {
    let calls = map.scope_chain(own.scope?).filter_map(|scope| match map[scope].kind {
        ScopeKind::Inlined { parent, call_site, .. } => Some((parent, call_site)),
        _ => None,
    });
    let calls: Vec<_> = calls.collect();
    let (step, mark) = (0..).zip(map.marks_at(position)).map(|(step, mark)| (step, &map[mark])).find(|(_, mark)| {
        mark.kind == MarkKind::Statement && calls.contains(&(mark.scope, mark.span)) && !map[mark.span.file].library
    })?;
    Some(Row {
        offset: position.offset,
        scope: Some(mark.scope),
        span: Some(mark.span),
        statement: true,
        step: Some(step),
    })
}
