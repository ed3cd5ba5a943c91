//! What a map's tables must say of each other, on any target.

use stackmark_map::target::{Finding, State};
use stackmark_map::{MarkId, MarkKind, SourceMap, Target};

use super::Tally;

pub(super) fn check(map: &SourceMap) -> Vec<Finding> {
    let mut findings = Vec::new();
    for mark in &map.marks {
        let Some(scope) = map[mark.scope].span else { continue };
        // In C#, a constructor runs the initializers of a partial class, which may be in other files.
        let is_in_other_part = map.target == Target::Wasm && scope.file != mark.span.file;
        if !scope.contains(mark.span) && !is_in_other_part {
            let message = format!("a mark on line {} is outside its scope", mark.span.start.line);
            findings.push(Finding { position: Some(mark.position), message });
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
