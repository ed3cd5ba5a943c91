//! What a target has found by holding a map against the symbols that the compiler wrote, such as a PDB.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;
use stackmark_map::SourceMap;
use stackmark_map::target::Finding;

use super::{Check, Verdict};

/// The check of one map.
#[derive(Clone, Debug, Default)]
pub struct SymbolCheck {
    /// How many of its claims were looked up.
    pub checked: u64,
    /// Those that the symbols contradict.
    pub findings: Vec<Finding>,
    /// The paths of its files that no symbols were found for.
    pub unchecked_files: Vec<String>,
}

/// How much of the maps was held against the compiler's own symbols.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct SymbolCounts {
    /// How many lines, names, types and locations were looked up.
    pub checked: u64,
    /// The files whose PDB was not found, so that their lines, names and types were not looked up.
    pub unchecked_files: BTreeSet<String>,
}

impl Verdict {
    /// Takes in what a target has found in the symbols of `map`.
    pub fn add_symbols(&mut self, map: &SourceMap, SymbolCheck { checked, findings, unchecked_files }: SymbolCheck) {
        self.checked += checked;
        let counts = self.symbols.get_or_insert_default();
        counts.checked += checked;
        counts.unchecked_files.extend(unchecked_files);
        for Finding { position, message } in findings {
            self.report(map, Check::Symbols, position, message);
        }
    }
}
