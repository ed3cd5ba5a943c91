//! Places in the code.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A separately addressed run of code, such as a function. Each target numbers its own. Identical code that occurs in
/// two places is two units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct UnitId(pub u32);

/// An instruction, or the end of a block of code. In JSON: `[unit, offset, end]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(from = "(u32, u32, u8)", into = "(u32, u32, u8)")]
pub struct Position {
    /// The unit that it is in.
    pub unit: UnitId,
    /// From the start of the unit, in the target's measure.
    pub offset: u32,
    /// 0 for the instruction that starts at `offset`. Otherwise the end of a block there: 1 for the unit's own
    /// code, 2 for a block embedded in it, and so on. An embedded one ends where the next instruction starts.
    pub end: u8,
}

impl Position {
    /// The instruction that starts at `offset`.
    pub fn at(unit: UnitId, offset: u32) -> Self {
        Self { unit, offset, end: 0 }
    }
}

impl From<(u32, u32, u8)> for Position {
    fn from((unit, offset, end): (u32, u32, u8)) -> Self {
        Self { unit: UnitId(unit), offset, end }
    }
}

impl From<Position> for (u32, u32, u8) {
    fn from(position: Position) -> Self {
        (position.unit.0, position.offset, position.end)
    }
}

/// A moment at a position: on one of its marks, or past them all. Variables can change between two marks with no
/// instruction between them. In JSON: `[unit, offset, end, step]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(from = "(u32, u32, u8, u32)", into = "(u32, u32, u8, u32)")]
pub struct Point {
    /// The instruction that runs next.
    pub position: Position,
    /// How many of the position's marks lie behind.
    pub step: u32,
}

impl Point {
    /// The first moment at `position`.
    pub fn first(position: Position) -> Self {
        Self { position, step: 0 }
    }

    /// The moment at which the instruction at `position` runs, with all of its marks behind.
    pub fn last(position: Position) -> Self {
        Self { position, step: u32::MAX }
    }
}

impl From<(u32, u32, u8, u32)> for Point {
    fn from((unit, offset, end, step): (u32, u32, u8, u32)) -> Self {
        Self { position: (unit, offset, end).into(), step }
    }
}

impl From<Point> for (u32, u32, u8, u32) {
    fn from(Point { position, step }: Point) -> Self {
        (position.unit.0, position.offset, position.end, step)
    }
}
