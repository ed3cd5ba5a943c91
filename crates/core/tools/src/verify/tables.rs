//! What a map's tables must say of each other, on any target.

use stackmark_map::target::{Finding, State};
use stackmark_map::{DecisionKind, Mark, MarkId, MarkKind, SourceMap, Span, Target};

use super::Tally;

pub(super) fn check(map: &SourceMap) -> Vec<Finding> {
    let mut findings = Vec::new();
    for mark in &map.marks {
        let (position, line) = (Some(mark.position), mark.span.start.line);
        let mut report = |what| findings.push(Finding { position, message: format!("a mark on line {line} {what}") });
        if map[mark.scope].span.is_some_and(|scope| !scope.contains(mark.span) && !is_in_other_part(map, mark, scope)) {
            report("is outside its scope");
        }
        match mark.arm.map(|arm| map[arm.decision]) {
            decision if decision.is_some() != (mark.kind == MarkKind::Branch) => report("is only half of an arm"),
            // In C#, the source of a `switch` is its head alone.
            Some(decision) if decision.kind != DecisionKind::Match && !decision.span.contains(mark.span) => {
                report("is outside its decision");
            }
            _ => {}
        }
    }
    for variable in &map.variables {
        let size = map[variable.ty].size;
        for piece in variable.pieces.iter().filter(|piece| piece.extent.offset.saturating_add(piece.extent.size) > size)
        {
            let position = piece.ranges.first().map(|range| range.start.position);
            findings.push(Finding {
                position,
                message: format!("`{}` has a piece beyond its size of {size}", variable.name),
            });
        }
    }
    findings
}

/// Whether a mark is in another file than its scope in one of the two ways that C# has: a constructor runs the
/// initializers of all parts of its class, and `#line` can name any file.
fn is_in_other_part(map: &SourceMap, mark: &Mark, scope: Span) -> bool {
    if map.target != Target::Wasm || scope.file == mark.span.file {
        return false;
    }
    let name = &map[map.function_around(mark.scope).1].name;
    // The file that has the directive need not be in the map, as for a Razor page.
    let is_not_csharp = |span: Span| map[span.file].text.is_none() || !map[span.file].path.ends_with(".cs");
    let has_directive = || map.files.iter().any(|file| file.text.as_ref().is_some_and(|text| text.contains("#line")));
    name.ends_with("..ctor")
        || name.ends_with("..cctor")
        || is_not_csharp(scope)
        || is_not_csharp(mark.span)
        || has_directive()
}

pub(super) fn count_locations(map: &SourceMap, tally: &mut Tally) {
    for (id, mark) in (0..).map(MarkId).zip(&map.marks) {
        let frames = map.source_frames_in(mark.scope, Some(mark.span));
        let Some(frame) = frames.first().filter(|_| mark.kind == MarkKind::Statement && !map[mark.span.file].library)
        else {
            continue;
        };
        for variable in map.visible_variables(frame).into_iter().map(|variable| &map[variable]) {
            let is_located = variable.pieces.iter().any(|piece| piece.location_at(map.point_of(id)).is_some());
            tally.count(if is_located { State::Live } else { variable.missing_state() });
        }
    }
}
