//! From what is known at each single point to variables' location ranges and sites' stack heights.

use std::collections::HashMap;

use stackmark_map::{Extent, Location, LocationRange, Piece, Point, Position, Tables, VariableId};

use super::slots::Whereabouts;

/// Where every variable is at one point.
pub(super) struct Snapshot {
    pub position: Position,
    /// Whether it is at a mark. Those of one position are in the order of their marks.
    pub at_mark: bool,
    /// How many entries the frame has.
    pub height: Option<u32>,
    /// By variable and entry of its layout.
    pub pieces: Vec<(VariableId, u32, Whereabouts)>,
}

/// Fills in the variables' pieces and the sites' heights. Each site and each mark must have its snapshot.
pub(super) fn fill(tables: &mut Tables, mut snapshots: Vec<Snapshot>) {
    snapshots.sort_by_key(|snapshot| (snapshot.position, !snapshot.at_mark));
    let mut heights = HashMap::new();
    let mut points = Vec::new();
    for group in snapshots.chunk_by(|a, b| a.position == b.position) {
        // All of them describe the top of the same stack; one that sees deeper sets the measure for the rest.
        heights.extend(group.iter().filter_map(|snapshot| snapshot.height).max().map(|most| (group[0].position, most)));
        points.extend(group.iter().zip(0..).map(|(snapshot, step)| Point { position: snapshot.position, step }));
    }
    for site in &mut tables.sites {
        site.stack_height = heights.get(&site.position).copied();
    }

    for (index, snapshot) in snapshots.into_iter().enumerate() {
        let start = points[index];
        let past_position = Position { end: u8::MAX, ..start.position };
        let end = points.get(index + 1).copied().unwrap_or(Point::first(past_position));
        for (variable, offset, whereabouts) in snapshot.pieces {
            let location = match whereabouts {
                Whereabouts::Depth(depth) => Location::Stack(heights[&snapshot.position] - 1 - depth),
                Whereabouts::Constant(constant) => Location::Constant(constant),
            };
            extend(&mut tables[variable].pieces, Extent { offset, size: 1 }, LocationRange { start, end, location });
        }
    }
}

fn extend(pieces: &mut Vec<Piece>, extent: Extent, range: LocationRange) {
    let index = pieces.binary_search_by_key(&extent, |piece| piece.extent).unwrap_or_else(|index| {
        pieces.insert(index, Piece { extent, ranges: Vec::new() });
        index
    });
    let ranges = &mut pieces[index].ranges;
    match ranges.last_mut() {
        Some(last) if last.end == range.start && last.location == range.location => last.end = range.end,
        _ => ranges.push(range),
    }
}
