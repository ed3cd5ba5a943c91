//! The `tolk-v1` and `ton-source-map` forms, as far as we read them.

use std::collections::HashMap;

use serde::Deserialize;

/// What both forms hold, with `ton-source-map`'s names.
#[derive(Deserialize)]
pub(super) struct Document {
    pub version: String,
    #[serde(default)]
    pub language: String,
    #[serde(default)]
    pub compiler_version: String,
    pub files: Vec<File>,
    pub locations: Vec<Location>,
    /// Only in `tolk-v1`, as is the next.
    pub code_hash: Option<String>,
    pub assembly_mapping: Option<Mapping>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TonSourceMap {
    pub highlevel_mapping: Document,
    pub assembly_mapping: Mapping,
}

#[derive(Deserialize)]
pub(super) struct File {
    pub path: String,
    #[serde(default)]
    pub is_stdlib: bool,
    pub content: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Location {
    pub idx: u64,
    pub loc: Place,
    /// The frame's stack entries, ending with the top.
    #[serde(default)]
    pub variables: Vec<Variable>,
    /// `tolk-v1`'s names in scope, which are not located.
    #[serde(default)]
    pub vars: Vec<Variable>,
    pub context: Context,
}

#[derive(Deserialize)]
pub(super) struct Place {
    pub file: String,
    pub line: u32,
    #[serde(alias = "col")]
    pub column: u32,
    pub end_line: Option<u32>,
    pub end_column: Option<u32>,
    #[serde(default)]
    pub length: usize,
}

#[derive(Deserialize, PartialEq)]
pub(super) struct Variable {
    pub name: String,
    #[serde(rename = "type", default)]
    pub ty: String,
    #[serde(default)]
    pub is_temporary: bool,
}

#[derive(Deserialize, PartialEq)]
pub(super) struct Context {
    #[serde(alias = "func_name")]
    pub containing_function: String,
    event: Option<String>,
    #[serde(default)]
    is_entry: bool,
    inlined_to_func: Option<String>,
    inlining: Option<Inlining>,
}

#[derive(Deserialize, PartialEq)]
struct Inlining {
    inlined_to_func: Option<String>,
}

impl Context {
    pub fn is_entry(&self) -> bool {
        self.is_entry || self.event.as_ref().is_some_and(|event| event.starts_with("Enter"))
    }

    pub fn is_exit(&self) -> bool {
        self.event.is_some() && !self.is_entry()
    }

    pub fn inlined_into(&self) -> Option<&str> {
        self.inlined_to_func.as_deref().or(self.inlining.as_ref()?.inlined_to_func.as_deref())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Mapping {
    #[serde(default)]
    pub dictionary_cells: Vec<Leaf>,
    pub cells: HashMap<String, Option<Cell>>,
}

/// A dictionary's leaf, whose code is listed without its label of `offset` bits under another hash.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Leaf {
    pub cell: String,
    pub offset: u32,
    pub data_cell: String,
}

#[derive(Deserialize)]
pub(super) struct Cell {
    pub instructions: Vec<Instruction>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Instruction {
    pub offset: u32,
    pub debug_sections: Vec<u64>,
}
