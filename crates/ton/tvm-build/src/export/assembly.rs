//! The `AssemblyMapping` of `ton-source-map`: from a cell hash and an offset to locations.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};
use stackmark_map::SourceMap;
use stackmark_tvm_asm::{CodeTree, LimitError, Listing, RowKind};
use tycho_types::cell::Cell;

use super::location::{LocationId, Locations};
use crate::position::position;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Instruction {
    name: &'static str,
    offset: u16,
    debug_sections: Vec<LocationId>,
}

/// Identical cells share one entry, which has the locations of them all: a log cannot tell them apart.
pub(super) fn mapping(map: &SourceMap, code: &Cell, locations: &mut Locations) -> Result<Value, LimitError> {
    let tree = CodeTree::new(code)?;
    let mut cells: BTreeMap<String, BTreeMap<u16, Instruction>> = BTreeMap::new();
    for row in Listing::of(&tree)?.rows.iter().filter(|row| row.kind == RowKind::Instruction) {
        let offset = row.place.offset.0;
        let cell = cells.entry(tree.cell(row.place.node).repr_hash().to_string()).or_default();
        let instruction = Instruction { name: row.mnemonic, offset, debug_sections: Vec::new() };
        cell.entry(offset)
            .or_insert(instruction)
            .debug_sections
            .extend(locations.of_instruction(map, position(row.place)));
    }

    // Offsets already count a dictionary's label, so this table has another use: the package compares hashes as text,
    // the emulator prints them in upper case, and the package's own tools keep them in lower case.
    let spellings = cells.keys().map(|hash| json!({ "cell": hash.to_uppercase(), "offset": 0, "dataCell": hash }));
    let spellings: Vec<Value> = spellings.collect();
    let cells = cells.into_iter().map(|(hash, cell)| (hash, json!({ "instructions": Vec::from_iter(cell.values()) })));
    Ok(json!({ "dictionaryCells": spellings, "cells": Value::from_iter(cells) }))
}
