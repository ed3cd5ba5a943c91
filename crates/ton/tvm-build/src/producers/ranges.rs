//! From what is known at each single point to variables' location ranges and sites' stack heights.

use std::collections::HashMap;

use stackmark_map::{Constant, Extent, Location, LocationRange, Piece, Point, Position, Tables, VariableId};

/// Where a stack entry's value is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum StackLocation {
    /// So many entries below the top.
    Depth(u32),
    Constant(Constant),
}

/// Where every variable is at one point.
pub(crate) struct Snapshot {
    pub position: Position,
    /// Whether it is at a mark. Those of one position are in the order of their marks.
    pub at_mark: bool,
    /// How many entries the frame has.
    pub height: Option<u32>,
    pub pieces: Vec<Located>,
}

impl Snapshot {
    /// That of a site at which nothing is known.
    pub fn empty(position: Position) -> Self {
        Self { position, at_mark: false, height: None, pieces: Vec::new() }
    }

    /// Whether it has a location for this entry of a variable.
    pub fn has(&self, variable: VariableId, offset: u32) -> bool {
        self.pieces.iter().any(|piece| piece.variable == variable && piece.offset == offset)
    }
}

/// A variable, an entry of its layout, and where that is.
#[derive(Clone)]
pub(crate) struct Located {
    pub variable: VariableId,
    pub offset: u32,
    pub location: StackLocation,
}

/// Fills in the variables' pieces and the sites' heights. Each site and each mark must have its snapshot.
pub(crate) fn fill(tables: &mut Tables, mut snapshots: Vec<Snapshot>) {
    snapshots.sort_by_key(|snapshot| (snapshot.position, !snapshot.at_mark));
    let mut heights = HashMap::new();
    let mut points = Vec::new();
    for group in snapshots.chunk_by(|a, b| a.position == b.position) {
        // All of them describe the top of the same stack; one that sees deeper sets the measure for the rest.
        if let Some(height) = group.iter().filter_map(|snapshot| snapshot.height).max() {
            heights.insert(group[0].position, height);
        }
        points.extend(group.iter().zip(0..).map(|(snapshot, step)| Point { position: snapshot.position, step }));
    }
    for site in &mut tables.sites {
        site.stack_height = heights.get(&site.position).copied();
    }

    for (index, snapshot) in snapshots.into_iter().enumerate() {
        let start = points[index];
        let past_position = Position { end: u8::MAX, ..start.position };
        let end = points.get(index + 1).copied().unwrap_or(Point::first(past_position));
        for Located { variable, offset, location } in snapshot.pieces {
            let location = match location {
                StackLocation::Depth(depth) => Location::Stack(heights[&snapshot.position] - 1 - depth),
                StackLocation::Constant(constant) => Location::Constant(constant),
            };
            let ranges = &mut piece(&mut tables[variable].pieces, offset).ranges;
            match ranges.last_mut() {
                Some(last) if last.end == start && last.location == location => last.end = end,
                _ => ranges.push(LocationRange { start, end, location }),
            }
        }
    }

    // A copy can be known without ever being in the machine, and needs a piece to be remembered under.
    for assignment in tables.marks.iter().flat_map(|mark| &mark.assigns).filter(|it| it.copy_of.is_some()) {
        let variable = &mut tables.variables[assignment.variable.index()];
        let part = assignment.part.unwrap_or(Extent { offset: 0, size: tables.types[variable.ty.index()].size });
        for offset in part.offset..part.offset + part.size {
            piece(&mut variable.pieces, offset);
        }
    }
}

fn piece(pieces: &mut Vec<Piece>, offset: u32) -> &mut Piece {
    let extent = Extent { offset, size: 1 };
    let index = pieces.binary_search_by_key(&extent, |piece| piece.extent).unwrap_or_else(|index| {
        pieces.insert(index, Piece { extent, ranges: Vec::new() });
        index
    });
    &mut pieces[index]
}
