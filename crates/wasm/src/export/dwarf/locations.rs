//! A variable's pieces and ranges as a location list.
//!
//! DWARF has no moments between two marks at one address, so an address shows the state with all of its marks behind.
//! LLDB fills a missing piece with zeros, so a variable has a location only where every field of it has one.

use gimli::write::{self, Expression, LocationList};
use stackmark_map::{Constant, Extent, Location, Point, Position, TypeId, TypeKind, Variable};

use super::Writer;
use crate::export::rows::Unit;

/// More than any closure or struct is nested. It ends the search in a map whose types lead back to themselves.
const DEEPEST: usize = 32;

impl Writer<'_> {
    pub(super) fn location_list(&self, variable: &Variable, unit: &Unit<'_>) -> Option<LocationList> {
        let (first, last) = (Position::at(unit.id, 0), Position::at(unit.id, unit.function.range.len() as u32));
        let ranges = variable.pieces.iter().flat_map(|piece| &piece.ranges);
        let edges = ranges.flat_map(|range| [range.start, range.end]).map(|edge| edge.position.clamp(first, last));
        let mut edges: Vec<_> = edges.collect();
        edges.sort_unstable();
        edges.dedup();

        let mut list: Vec<write::Location> = Vec::new();
        for pair in edges.windows(2) {
            let Some(data) = self.expression(variable, unit, Point::last(pair[0])) else { continue };
            let (begin, end) = (self.address(unit, pair[0].offset), self.address(unit, pair[1].offset));
            match list.last_mut() {
                Some(write::Location::OffsetPair { end: last, data: same, .. }) if *last == begin && *same == data => {
                    *last = end;
                }
                _ => list.push(write::Location::OffsetPair { begin, end, data }),
            }
        }
        (!list.is_empty()).then_some(LocationList(list))
    }

    /// The references that lead from where a variable of this type is kept to its value: the type behind each, and
    /// the offset from its address.
    pub(super) fn indirections(&self, ty: TypeId) -> Vec<(TypeId, u32)> {
        let behind = |ty: TypeId| match self.map[ty].kind {
            TypeKind::Indirect { target, offset } => Some((target, offset)),
            _ => None,
        };
        std::iter::successors(behind(ty), |&(ty, _)| behind(ty)).take(DEEPEST).collect()
    }

    fn expression(&self, variable: &Variable, unit: &Unit<'_>, point: Point) -> Option<Expression> {
        let pieces = variable.pieces.iter().filter_map(|piece| Some((piece.extent, piece.location_at(point)?)));
        let mut pieces: Vec<_> = pieces.collect();
        pieces.sort_by_key(|&(extent, _)| extent);
        let mut expression = Expression::new();
        let indirections = self.indirections(variable.ty);
        let size = self.map[variable.ty].size;
        match pieces[..] {
            [] => return None,
            [(_, reference)] if !indirections.is_empty() => {
                push_address_in(&mut expression, reference)?;
                for (index, &(_, offset)) in indirections.iter().enumerate() {
                    if index > 0 {
                        expression.op_deref();
                    }
                    expression.op_plus_uconst(offset.into());
                }
            }
            [(extent, whole)] if extent.offset == 0 && extent.size >= size => push_place(&mut expression, whole, size)?,
            _ if !self.is_covered(variable.ty, 0, &pieces, DEEPEST) => return None,
            _ => {
                let mut end = 0;
                for (extent, location) in pieces {
                    push_gap(&mut expression, extent.offset.checked_sub(end)?);
                    // A reference takes 8 bytes of a struct, and only 4 of a local.
                    let size = match location {
                        Location::Local(local) => extent.size.min(unit.function.local_size(*local)?),
                        _ => extent.size,
                    };
                    push_place(&mut expression, location, size)?;
                    expression.op_piece(size.into());
                    end = extent.offset.saturating_add(size);
                }
                push_gap(&mut expression, size.saturating_sub(end));
            }
        }
        Some(expression)
    }

    fn is_covered(&self, ty: TypeId, offset: u32, pieces: &[(Extent, &Location)], depth: usize) -> bool {
        match &self.map[ty].kind {
            TypeKind::Struct { fields, .. } | TypeKind::Tensor { fields } => fields.iter().all(|field| {
                depth > 0 && self.is_covered(field.ty, offset.saturating_add(field.offset), pieces, depth - 1)
            }),
            _ => pieces.iter().any(|(extent, _)| extent.overlaps(Extent { offset, size: 1 })),
        }
    }
}

fn push_gap(expression: &mut Expression, size: u32) {
    if size > 0 {
        expression.op_piece(size.into());
    }
}

/// Describes where a value of `size` bytes is. `None` for a place that wasm does not have.
fn push_place(expression: &mut Expression, location: &Location, size: u32) -> Option<()> {
    match location {
        Location::Local(local) => {
            expression.op_wasm_local(*local);
            expression.op(gimli::DW_OP_stack_value);
        }
        Location::Constant(constant) => expression.op_implicit_value(bytes(constant, size)?.into()),
        Location::Frame(offset) => expression.op_fbreg((*offset).into()),
        Location::Memory(address) => expression.op_constu((*address).into()),
        Location::Indirect { address, offset } => {
            push_address_in(expression, address)?;
            expression.op_consts((*offset).into());
            expression.op(gimli::DW_OP_plus);
        }
        _ => return None,
    }
    Some(())
}

/// Pushes the address that a location holds.
fn push_address_in(expression: &mut Expression, location: &Location) -> Option<()> {
    match location {
        Location::Local(local) => expression.op_wasm_local(*local),
        Location::Constant(constant) => {
            expression.op_constu(u32::from_le_bytes(bytes(constant, 4)?.try_into().ok()?).into());
        }
        _ => {
            push_place(expression, location, 4)?;
            expression.op_deref();
        }
    }
    Some(())
}

fn bytes(constant: &Constant, size: u32) -> Option<Vec<u8>> {
    let all = match constant {
        Constant::Null => vec![0; 8],
        Constant::Integer(digits) => digits.parse::<i128>().ok()?.to_le_bytes().to_vec(),
        Constant::Bytes(bytes) => bytes.clone(),
    };
    Some(all.get(..size as usize)?.to_vec())
}
