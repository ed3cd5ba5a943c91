//! Instructions, under addresses that a client can count with.
//!
//! The protocol wants numbers, and code may be a tree with no addresses. So each program gets a stretch of numbers, and
//! each row of its listing takes one.

use std::collections::HashMap;
use std::sync::Arc;

use stackmark_map::target::Instruction;
use stackmark_map::{MarkKind, Position, SourceMap};
use stackmark_tools::SourcePlace;
use stackmark_tools::debugger::Debugger;

use super::Adapter;
use crate::protocol::{Body, DisassembleArguments, DisassembledInstruction, InstructionHint};
use crate::refusal::Refusal;
use crate::sources::Sources;
use crate::units::Units;

/// The length of a program's stretch. Its first row is in the middle: clients ask for what lies before it, too.
const STRETCH: i64 = 1 << 32;
const FIRST_ROW: i64 = STRETCH / 2;

const MAX_INSTRUCTIONS: u32 = 100_000;

/// By stretch. A restart empties each and uses new ones, because clients keep what they fetched.
#[derive(Default)]
pub(super) struct Listings(Vec<Option<Listing>>);

struct Listing {
    map: Arc<SourceMap>,
    /// The address of the first row.
    start: i64,
    rows: Vec<Instruction>,
    row_at: HashMap<Position, usize>,
}

impl Listings {
    pub fn clear(&mut self) {
        self.0.fill_with(|| None);
    }

    /// The address of a position in the code that the debugger is in. Absent if that code cannot be listed.
    pub fn address(&mut self, debugger: &Debugger<'_>, position: Position) -> Option<String> {
        let listing = self.of_present_code(debugger)?;
        Some(hex(listing.start + *listing.row_at.get(&position)? as i64))
    }

    fn of_present_code(&mut self, debugger: &Debugger<'_>) -> Option<&Listing> {
        let map = debugger.map();
        let is_it = |listing: &Option<Listing>| listing.as_ref().is_some_and(|it| it.map.code_hash == map.code_hash);
        if let Some(stretch) = self.0.iter().position(is_it) {
            return self.0[stretch].as_ref();
        }
        let rows = debugger.session().code(debugger.execution()).ok()?.instructions().ok()?;
        let row_at = rows.iter().enumerate().map(|(index, row)| (row.position, index)).collect();
        let start = self.0.len() as i64 * STRETCH + FIRST_ROW;
        self.0.push(Some(Listing { map: map.clone(), start, rows, row_at }));
        self.0.last()?.as_ref()
    }

    /// The address that a client's text stands for, and the listing in whose stretch it is.
    fn find(&self, reference: &str) -> Option<(i64, &Listing)> {
        let address = match reference.strip_prefix("0x") {
            Some(digits) => i64::from_str_radix(digits, 16).ok()?,
            None => reference.parse().ok()?,
        };
        let stretch = usize::try_from(address.div_euclid(STRETCH)).ok()?;
        Some((address, self.0.get(stretch)?.as_ref()?))
    }
}

impl Listing {
    /// A client wants as many instructions as it asked for, so an address outside the code gets a filler.
    fn describe(&self, address: i64, sources: &mut Sources, units: Units) -> DisassembledInstruction {
        let Self { map, start, rows, .. } = self;
        let mut described = DisassembledInstruction { address: hex(address.max(0)), ..Default::default() };
        let Some(row) = usize::try_from(address - start).ok().and_then(|index| rows.get(index)) else {
            described.presentation_hint = Some(InstructionHint::Invalid);
            return described;
        };
        described.instruction = "  ".repeat(row.depth as usize) + &row.text;

        let Some(place) = SourcePlace::at(map, row.position).into_iter().next() else { return described };
        if let Some(span) = place.span {
            described.location = Some(sources.describe(&map[span.file]));
            described.range = Some(units.range_for_client(map, span));
        }
        if map.marks_at(row.position).any(|mark| map[mark].kind == MarkKind::Entry) {
            described.symbol = Some(place.function);
        }
        described
    }
}

impl Adapter<'_> {
    pub fn disassemble(&mut self, arguments: DisassembleArguments, units: Units) -> Result<Body, Refusal> {
        let DisassembleArguments { memory_reference, offset, instruction_offset, instruction_count } = arguments;
        if instruction_count > MAX_INSTRUCTIONS {
            return Err(Refusal::TooMany(MAX_INSTRUCTIONS));
        }
        let Some((address, listing)) = self.listings.find(&memory_reference) else {
            return Err(Refusal::Stale("code at", memory_reference));
        };
        // Every row takes one address, so both offsets count the same.
        let first = address + i64::from(offset.unwrap_or(0)) + i64::from(instruction_offset.unwrap_or(0));
        let addresses = first..first + i64::from(instruction_count);
        let instructions = addresses.map(|address| listing.describe(address, &mut self.sources, units)).collect();
        Ok(Body::Disassemble { instructions })
    }
}

fn hex(address: i64) -> String {
    format!("{address:#x}")
}
