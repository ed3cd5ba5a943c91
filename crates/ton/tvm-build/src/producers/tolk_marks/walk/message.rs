//! The fields of a message handler's parameter. Only the body is on the stack; the code reads the rest from c7.

use stackmark_map::{Extent, Location, LocationRange, Piece, Point, Position, TypeId, UnitId, Variable, VariableId};

use super::Walker;
use crate::producers::tolk_source::outline::{Outline, Referent};

/// Where `INMSGPARAMS` finds its tuple in c7.
const MESSAGE_PARAMETERS: [u32; 2] = [0, 17];

/// Each field that is an item of that tuple as it is, with its type and index.
const FIELDS: [(&str, &str, u32); 4] = [
    ("senderAddress", "address", 2),
    ("valueCoins", "coins", 7),
    ("createdLt", "uint64", 4),
    ("createdAt", "uint32", 5),
];

impl Walker<'_, '_> {
    /// Declares, beside `body`, the sender, the value, and each other field of `parameter` that the function reads.
    pub(super) fn add_message_fields(&mut self, outline: &Outline, parameter: &str, body: VariableId) {
        let is_read = |field: &str| {
            let path = Some((Referent::Outer(parameter), vec![field]));
            outline.body.descendants().any(|node| outline.path_of(node) == path)
        };
        for (number, (field, ty, index)) in FIELDS.into_iter().enumerate() {
            let ty = self.tables.types.iter().position(|known| known.name == ty).map(TypeId::from_index);
            let Some(ty) = ty.filter(|_| number < 2 || is_read(field)) else { continue };
            let everywhere = LocationRange {
                start: Point::first(Position::at(UnitId(0), 0)),
                end: Point::first(Position::at(UnitId(u32::MAX), 0)),
                location: Location::Context(MESSAGE_PARAMETERS.into_iter().chain([index]).collect()),
            };
            let pieces = vec![Piece { extent: Extent { offset: 0, size: 1 }, ranges: vec![everywhere] }];
            let variable = Variable { name: format!("{parameter}.{field}"), ty, pieces, ..self.tables[body].clone() };
            self.tables.variables.push(variable);
        }
    }
}
