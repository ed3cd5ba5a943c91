//! A program at rest.

use rustc_hash::FxHashSet;
use stackmark_map::target::{Code, Finding, Instruction, TargetError};
use stackmark_map::{Location, Point, Position, SourceMap, UnitId};
use stackmark_tvm_asm::{Row, RowKind, parse_hash};
use tycho_types::cell::HashBytes;

use super::program::{Program, check_identity};

#[derive(Debug, thiserror::Error)]
enum AddressError {
    #[error("`{0}` is not a code address: expected a cell's hash in hex, a colon and a bit offset")]
    Malformed(String),
    #[error("no cell of the code has hash {0}")]
    NoCell(HashBytes),
    #[error("no instruction starts at bit {1} of cell {0}")]
    NoInstruction(HashBytes, u32),
}

impl Code for Program {
    fn instructions(&self) -> Result<Vec<Instruction>, TargetError> {
        let instruction =
            |(position, row): (_, &Row)| Instruction { position, text: row.text.clone(), depth: row.depth.into() };
        Ok(self.rows().map(instruction).collect())
    }

    fn address(&self, position: Position) -> String {
        match self.cell(position.unit) {
            Some(cell) => format!("{:X}:{}", cell.repr_hash(), position.offset),
            None => format!("?:{}", position.offset),
        }
    }

    fn resolve(&self, address: &str) -> Result<Vec<Position>, TargetError> {
        let (hash, offset) = (address.trim().split_once(':'))
            .and_then(|(hash, offset)| Some((parse_hash(hash).ok()?, offset.parse::<u32>().ok()?)))
            .ok_or_else(|| AddressError::Malformed(address.to_owned()))?;
        let has_hash = |unit| self.cell(unit).is_some_and(|cell| cell.repr_hash() == &hash);
        let mut positions: Vec<_> = self.rows().map(|(position, _)| position).collect();
        positions.retain(|position| position.offset == offset && has_hash(position.unit));
        // TVM's log gives addresses for instructions only, so an end is meant only where none starts.
        if positions.iter().any(|position| position.end == 0) {
            positions.retain(|position| position.end == 0);
        }
        positions.sort_unstable();
        match positions.is_empty() {
            false => Ok(positions),
            true if (0..self.unit_count() as u32).map(UnitId).any(has_hash) => {
                Err(AddressError::NoInstruction(hash, offset).into())
            }
            true => Err(AddressError::NoCell(hash).into()),
        }
    }

    fn check(&self, map: &SourceMap) -> Vec<Finding> {
        if let Err(error) = check_identity(self.code(), map) {
            return vec![Finding { position: None, message: error.to_string() }];
        }
        let mut findings = Vec::new();
        let mut report = |position, message| findings.push(Finding { position: Some(position), message });

        let real: FxHashSet<Position> = self.rows().map(|(position, _)| position).collect();
        let marks = map.marks.iter().map(|mark| ("mark", mark.position));
        for (what, position) in marks.chain(map.sites.iter().map(|site| ("site", site.position))) {
            if !real.contains(&position) {
                report(position, format!("a {what} is where no instruction starts and no continuation ends"));
            }
        }
        for (position, row) in self.rows().filter(|(_, row)| row.kind == RowKind::Instruction && row.method.is_some()) {
            if map.site(position).is_none_or(|site| site.scope.is_none()) {
                report(position, format!("`{}` belongs to no function", row.text));
            }
        }
        // A function finds its arguments on the stack in order, which no run can tell from a consistent swap.
        for entry in map.entries() {
            let parameters = map.variables_of(Some(entry.scope)).iter().map(|&id| &map[id]).filter(|it| it.parameter);
            let mut base = 0_u32;
            for variable in parameters {
                for piece in &variable.pieces {
                    let passed_in = base.saturating_add(piece.extent.offset);
                    if let Some(&Location::Stack(slot)) = piece.location_at(Point::first(entry.position))
                        && slot != passed_in
                    {
                        report(
                            entry.position,
                            format!("`{}` is passed in slot {passed_in}, not {slot}", variable.name),
                        );
                    }
                }
                base = base.saturating_add(map[variable.ty].size);
            }
        }
        for variable in &map.variables {
            for range in variable.pieces.iter().flat_map(|piece| &piece.ranges) {
                let Location::Stack(slot) = range.location else { continue };
                // A height describes the moment at which the instruction runs.
                let first = map.sites.partition_point(|site| Point::last(site.position) < range.start);
                let covered = map.sites[first..].iter().take_while(|site| Point::last(site.position) < range.end);
                for site in covered {
                    if let Some(height) = site.stack_height.filter(|&height| slot >= height) {
                        let name = &variable.name;
                        report(site.position, format!("`{name}` is in slot {slot} of a frame of {height} entries"));
                    }
                }
            }
        }
        findings.extend(super::checks::check(self, map));
        findings
    }
}
