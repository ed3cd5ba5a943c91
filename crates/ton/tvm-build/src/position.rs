//! The assembler's places and conditions, in a map's terms.

use stackmark_map::{Guard, Location, Position, UnitId};
use stackmark_tvm_asm::Place;

pub(crate) fn position(place: Place) -> Position {
    Position { unit: UnitId(place.node.0), offset: place.offset.0.into(), end: place.end }
}

pub(crate) fn top_is(nonzero: bool) -> Guard {
    Guard { location: Location::StackTop(0), nonzero }
}
