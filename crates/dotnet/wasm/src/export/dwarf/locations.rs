//! A variable's pieces and ranges as a location list.
//!
//! DWARF has no moments between two marks at one address, so an address shows the state at the mark that names its line.
//! LLDB fills a missing piece with zeros, so a variable has a location only where every field of it has one.

use std::ops::Range;

use gimli::write::{self, Expression, LocationList};
use stackmark_map::{Constant, Extent, Location, Point, TypeId, TypeKind, Variable};

use super::{POSITION_LOCAL, Writer};
use crate::export::rows::Unit;

/// More than any closure or struct is nested. It ends the search in a map whose types lead back to themselves.
const DEEPEST: usize = 32;

/// An entry of a location list: a range of code in which a variable does not move.
struct Entry {
    code: Range<u32>,
    /// Its first moment.
    point: Point,
    expression: Expression,
}

impl Writer<'_> {
    /// Where a variable is `within` these ascending ranges of a function.
    pub(super) fn location_list(
        &self,
        variable: &Variable,
        unit: &Unit<'_>,
        within: &[Range<u32>],
    ) -> Option<LocationList> {
        let entries = self.entries(variable, unit, within);
        if entries.is_empty() {
            return None;
        }
        let pair = |begin, end, data| write::Location::OffsetPair { begin, end, data };
        let mut list = Vec::new();
        for entry in &entries {
            let guarded = self.for_stub.then(|| self.choice(variable, unit, std::slice::from_ref(entry))).flatten();
            let data = guarded.unwrap_or_else(|| entry.expression.clone());
            list.push(pair(self.address(unit, entry.code.start), self.address(unit, entry.code.end), data));
        }
        if self.for_stub {
            let anywhere = self.choice(variable, unit, &entries)?;
            list.push(pair(0, self.address(unit, 0), anywhere.clone()));
            list.push(pair(self.address(unit, u32::MAX), i32::MAX as u64, anywhere));
        }
        Some(LocationList(list))
    }

    fn entries(&self, variable: &Variable, unit: &Unit<'_>, within: &[Range<u32>]) -> Vec<Entry> {
        let ranges = variable.pieces.iter().flat_map(|piece| &piece.ranges);
        let moves = ranges.flat_map(|range| [range.start.position, range.end.position]).filter(|at| at.unit == unit.id);
        let mut edges: Vec<_> = moves.flat_map(|at| [at.offset, unit.settles_at(at.offset)]).collect();
        edges.extend(within.iter().flat_map(|code| [code.start, code.end]));
        edges.sort_unstable();
        edges.dedup();
        let is_within = |offset| {
            within.get(within.partition_point(|code| code.end <= offset)).is_some_and(|code| code.start <= offset)
        };

        let mut entries: Vec<Entry> = Vec::new();
        for code in edges.windows(2).map(|pair| pair[0]..pair[1]).filter(|code| is_within(code.start)) {
            let (point, mut expression) = (unit.point(code.start), Expression::new());
            let Some(()) = self.push_variable(&mut expression, variable, unit, point) else { continue };
            match entries.last_mut() {
                Some(last) if last.code.end == code.start && last.expression == expression => last.code.end = code.end,
                _ => entries.push(Entry { code, point, expression }),
            }
        }
        entries
    }

    /// One expression that picks an entry by the frame's own position. Outside them all, it leaves nothing.
    fn choice(&self, variable: &Variable, unit: &Unit<'_>, entries: &[Entry]) -> Option<Expression> {
        let mut choice = Expression::new();
        choice.op_wasm_local(POSITION_LOCAL);
        let (mut done, mut end) = (None, 0);
        for entry in entries {
            let gap = (end < entry.code.start).then_some((entry.code.start, None));
            for (before, point) in gap.into_iter().chain([(entry.code.end, Some(entry.point))]) {
                choice.op(gimli::DW_OP_dup);
                choice.op_constu(unit.function.range.start.saturating_add(before).into());
                choice.op(gimli::DW_OP_ge);
                let later = choice.op_bra();
                choice.op(gimli::DW_OP_drop);
                if let Some(point) = point {
                    self.push_variable(&mut choice, variable, unit, point)?;
                }
                // A jump has 16 bits, so the way out leads from one case's to the next one's.
                let out = choice.op_skip();
                if let Some(earlier) = done.replace(out) {
                    choice.set_target(earlier, out);
                }
                choice.set_target(later, choice.next_index());
            }
            end = entry.code.end;
        }
        choice.op(gimli::DW_OP_drop);
        choice.set_target(done?, choice.next_index());
        Some(choice)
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

    fn push_variable(
        &self,
        expression: &mut Expression,
        variable: &Variable,
        unit: &Unit<'_>,
        point: Point,
    ) -> Option<()> {
        let pieces = variable.pieces.iter().filter_map(|piece| Some((piece.extent, piece.location_at(point)?)));
        let mut pieces: Vec<_> = pieces.collect();
        pieces.sort_by_key(|&(extent, _)| extent);
        let indirections = self.indirections(variable.ty);
        let size = self.map[variable.ty].size;
        let is_number =
            matches!(self.map.unaliased(variable.ty).kind, TypeKind::Integer { .. } | TypeKind::Enum { .. });
        match pieces[..] {
            [] => return None,
            [(_, reference)] if !indirections.is_empty() => {
                push_address_in(expression, reference)?;
                for (index, &(_, offset)) in indirections.iter().enumerate() {
                    if index > 0 {
                        expression.op_deref();
                    }
                    expression.op_plus_uconst(offset.into());
                }
            }
            // LLDB takes every local for 8 bytes, and a cast would see the upper ones. A piece cuts them off.
            [(extent, local @ Location::Local(_))] if self.for_stub && is_number && extent == (0, size).into() => {
                push_piece(expression, local, size)?;
            }
            [(extent, whole)] if extent.offset == 0 && extent.size >= size => push_place(expression, whole, size)?,
            _ if !self.is_covered(variable.ty, 0, &pieces, DEEPEST) => return None,
            _ => {
                let mut end = 0;
                for (extent, location) in pieces {
                    push_gap(expression, extent.offset.checked_sub(end)?);
                    // A reference takes 8 bytes of a struct, and only 4 of a local.
                    let size = match location {
                        Location::Local(local) => extent.size.min(unit.function.local_size(*local)?),
                        _ => extent.size,
                    };
                    push_piece(expression, location, size)?;
                    end = extent.offset.saturating_add(size);
                }
                push_gap(expression, size.saturating_sub(end));
            }
        }
        Some(())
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

/// LLDB takes no implicit value as a piece, and cuts a number on its stack to the size of an address.
fn push_piece(expression: &mut Expression, location: &Location, size: u32) -> Option<()> {
    let Location::Constant(constant) = location else {
        push_place(expression, location, size)?;
        expression.op_piece(size.into());
        return Some(());
    };
    for word in bytes(constant, size)?.chunks(4) {
        expression.op_constu(word.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte)));
        expression.op(gimli::DW_OP_stack_value);
        expression.op_piece(word.len() as u64);
    }
    Some(())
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
        Constant::Bits(_) | Constant::Text(_) => return None,
    };
    Some(all.get(..size as usize)?.to_vec())
}
