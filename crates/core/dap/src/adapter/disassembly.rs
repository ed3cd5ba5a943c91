//! Instructions, under addresses that a client can count with.
//!
//! The protocol wants numbers, and code may be a tree with no addresses. So each program gets a stretch of numbers, and
//! each row of its listing takes one.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use stackmark_map::target::Instruction;
use stackmark_map::{MarkKind, Position, SourceMap};
use stackmark_tools::SourcePlace;
use stackmark_tools::debugger::Debugger;

use super::Adapter;
use crate::client::Client;
use crate::refusal::{Answer, Refusal};

/// The length of a program's stretch. Its first row is in the middle: clients ask for what lies before it, too.
const STRETCH: i64 = 1 << 32;
const FIRST_ROW: i64 = STRETCH / 2;

const MAX_INSTRUCTIONS: u32 = 100_000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DisassembleArguments {
    memory_reference: String,
    offset: Option<i32>,
    instruction_offset: Option<i32>,
    instruction_count: u32,
}

/// By stretch. A restart empties each and uses new ones, because clients keep what they fetched.
#[derive(Default)]
pub(super) struct Listings(Vec<Option<Listing>>);

struct Listing {
    map: Arc<SourceMap>,
    rows: Vec<Instruction>,
    row_at: HashMap<Position, usize>,
}

impl Listings {
    pub fn clear(&mut self) {
        self.0.fill_with(|| None);
    }

    /// The address of a position in the code that the debugger is in.
    pub fn address(&mut self, debugger: &Debugger<'_>, position: Position) -> Option<String> {
        let map = debugger.map();
        let is_it = |listing: &Option<Listing>| listing.as_ref().is_some_and(|it| it.map.code_hash == map.code_hash);
        let stretch = self.0.iter().position(is_it).or_else(|| {
            let rows = debugger.session().code(debugger.execution()).ok()?.instructions().ok()?;
            let row_at = rows.iter().enumerate().map(|(index, row)| (row.position, index)).collect();
            self.0.push(Some(Listing { map: map.clone(), rows, row_at }));
            Some(self.0.len() - 1)
        })?;
        let row = *self.0[stretch].as_ref()?.row_at.get(&position)?;
        Some(hex(stretch as i64 * STRETCH + FIRST_ROW + row as i64))
    }
}

impl Adapter<'_> {
    pub(super) fn disassemble(&mut self, request: DisassembleArguments, client: &Client) -> Answer {
        if request.instruction_count > MAX_INSTRUCTIONS {
            return Err(Refusal::TooMany(MAX_INSTRUCTIONS));
        }
        let text = &request.memory_reference;
        let address = text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| i64::from_str_radix(digits, 16));
        let listing_at =
            |address: i64| self.listings.0.get(usize::try_from(address.div_euclid(STRETCH)).ok()?)?.as_ref();
        let found = address.ok().and_then(|address| Some((address, listing_at(address)?)));
        let (address, Listing { map, rows, .. }) = found.ok_or_else(|| Refusal::Stale("code at", text.clone()))?;

        let first =
            address + i64::from(request.offset.unwrap_or(0)) + i64::from(request.instruction_offset.unwrap_or(0));
        let first_row = address - address % STRETCH + FIRST_ROW;
        let describe = |address: i64| -> Value {
            let Some(row) = usize::try_from(address - first_row).ok().and_then(|index| rows.get(index)) else {
                return json!({ "address": hex(address.max(0)), "instruction": "", "presentationHint": "invalid" });
            };
            let indent = "  ".repeat(row.depth as usize);
            let mut described = json!({ "address": hex(address), "instruction": indent + &row.text });
            let places = SourcePlace::at(map, row.position);
            if let Some(span) = places.first().and_then(|place| place.span) {
                client.units.locate(&mut described, map, span);
                described["location"] = self.sources.describe(&map[span.file]);
            }
            let is_entry = map.marks_at(row.position).any(|mark| map[mark].kind == MarkKind::Entry);
            if let Some(place) = places.first().filter(|_| is_entry) {
                described["symbol"] = place.function.as_str().into();
            }
            described
        };
        let instructions: Vec<_> = (first..first + i64::from(request.instruction_count)).map(describe).collect();
        Ok(json!({ "instructions": instructions }))
    }
}

fn hex(address: i64) -> String {
    format!("{address:#x}")
}
