//! Where each variable of a linked method is.

use std::collections::BTreeMap;

use stackmark_codegen::emit::{LinkedMethod, Moment, Place};
use stackmark_codegen::ir::{Body, Start};
use stackmark_map::{Constant, Extent, Location, LocationRange, Piece, Tables, VariableId};

use super::copies::Copies;
use super::marks::ReachedMarks;

pub fn place(
    body: &Body,
    linked: &LinkedMethod,
    copies: &Copies<'_, '_>,
    reached: &[ReachedMarks],
    tables: &mut Tables,
) {
    let mut ranges: BTreeMap<(VariableId, Extent), Vec<LocationRange>> = BTreeMap::new();
    for (function, reached) in linked.functions.iter().zip(reached) {
        // The part is `None` for all of the variable, or for its address.
        let mut add = |id, part: Option<Extent>, start: Moment, end: Moment, location: Location| {
            let (start, end) = (reached.point(start), reached.point(end));
            for &variable in copies.variables[id].iter().filter(|_| start < end) {
                let extent = part.unwrap_or(Extent { offset: 0, size: tables[tables[variable].ty].size });
                let range = LocationRange { start, end, location: location.clone() };
                ranges.entry((variable, extent)).or_default().push(range);
            }
        };
        let behind = |address: Location| Location::Indirect { address: address.into(), offset: 0 };
        let [first, prolog_end, end] =
            [function.prolog.start, function.prolog.end, function.size].map(|offset| Moment { offset, marks: 0 });

        for (id, variable) in body.variables.entries() {
            let Some((slot, offset)) = variable.slot.and_then(|slot| Some((slot, linked.slots[slot]?))) else {
                continue;
            };
            let value = |location| if variable.by_address { behind(location) } else { location };
            if let (Start::Parameter(parameter), None) = (body.slots[slot].start, function.funclet) {
                add(id, None, first, prolog_end, value(Location::Local(1 + parameter)));
            }
            add(id, None, prolog_end, end, value(Location::Frame(offset as i32)));
        }
        for range in &function.ranges {
            let part = Extent { offset: range.offset, size: range.access.size() };
            let (part, location) = match (range.place, body.variables[range.variable].by_address) {
                (Place::Local(local), false) => (Some(part), Location::Local(local)),
                (Place::Local(local), true) => (None, behind(Location::Local(local))),
                (Place::Constant(bits), false) => {
                    (Some(part), Location::Constant(Constant::Bytes(bits.to_le_bytes()[..part.size as usize].into())))
                }
                (Place::FrameAddress(offset), true) => (None, Location::Frame(offset as i32)),
                (Place::Constant(_), true) | (Place::FrameAddress(_), false) => continue,
            };
            add(range.variable, part, range.range.start, range.range.end, location);
        }
    }
    for ((variable, extent), mut ranges) in ranges {
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, last| {
            let continues = next.start == last.end && next.location == last.location;
            last.end = if continues { next.end } else { last.end };
            continues
        });
        tables[variable].pieces.push(Piece { extent, ranges });
    }
}
