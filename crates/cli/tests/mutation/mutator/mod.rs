//! Changes a map at random, in every way that the model allows. It knows no target.
//!
//! Each [`Kind`] changes one field of the model, and a test holds the list against the map's JSON Schema, so that a new
//! field cannot be forgotten. A change is as plausible as it can be made: the next line, the neighbouring slot, the name
//! of another variable. Whether it is *untrue* is for the oracle to say.

mod dice;
mod frames;
mod places;
mod types;
mod variables;

use std::collections::BTreeSet;
use std::fmt::Debug;

pub use dice::{Dice, Material};
use serde_json::Value;
use stackmark_map::{SourceMap, Tables, json_schema};

/// One way to change a map.
pub struct Kind {
    /// What it changes, as the schema names that: `Mark.span`.
    pub field: &'static str,
    pub how: &'static str,
    /// Gives nothing if what it has picked has no such field.
    change: fn(&mut Tables, &mut Dice<'_>) -> Option<()>,
}

/// A list of kinds, each as `"Type.field" "how" => change;`. A change may give up with `?`.
macro_rules! kinds {
    (|$tables:ident, $dice:ident| $($field:literal $how:literal => $change:expr;)*) => {
        &[$(Kind {
            field: $field,
            how: $how,
            change: |$tables, $dice| {
                let _ = &$dice;
                $change;
                Some(())
            },
        }),*]
    };
}
use kinds;

/// How often a kind picks anew before it counts as having nothing to change in a map.
const ATTEMPTS: usize = 12;

pub fn all_kinds() -> impl Iterator<Item = &'static Kind> {
    [places::KINDS, frames::KINDS, variables::KINDS, types::KINDS].into_iter().flatten()
}

impl Kind {
    /// A map that differs from the true one, and that the model accepts.
    pub fn mutant(&self, material: &Material, seed: u64) -> Option<SourceMap> {
        let (truth, mut dice): (&Tables, _) = (&material.map, Dice::new(material, seed));
        let mut tables = truth.clone();
        for _ in 0..ATTEMPTS {
            let is_complete = (self.change)(&mut tables, &mut dice).is_some();
            if tables == *truth {
                continue;
            }
            let changed = std::mem::replace(&mut tables, truth.clone());
            if is_complete && let Ok(map) = SourceMap::new(changed) {
                return Some(map);
            }
        }
        None
    }
}

/// The first entries in which two maps differ, for the report of a survivor.
pub fn difference(truth: &Tables, mutant: &Tables) -> String {
    let tables = [
        first_change(&truth.marks, &mutant.marks),
        first_change(&truth.sites, &mutant.sites),
        first_change(&truth.statements, &mutant.statements),
        first_change(&truth.decisions, &mutant.decisions),
        first_change(&truth.functions, &mutant.functions),
        first_change(&truth.scopes, &mutant.scopes),
        first_change(&truth.variables, &mutant.variables),
        first_change(&truth.constants, &mutant.constants),
        first_change(&truth.types, &mutant.types),
        first_change(&truth.heap.declarations, &mutant.heap.declarations),
    ];
    tables.into_iter().flatten().next().unwrap_or_default()
}

/// Each side from a little before the first character that differs.
fn first_change<T: Debug + PartialEq>(truth: &[T], mutant: &[T]) -> Option<String> {
    let index = (0..truth.len().max(mutant.len())).find(|&index| truth.get(index) != mutant.get(index))?;
    let [was, is] = [truth, mutant].map(|table| format!("{:?}", table.get(index)));
    let shared = was.chars().zip(is.chars()).take_while(|(a, b)| a == b).count();
    let [was, is] = [was, is].map(|text| text.chars().skip(shared.saturating_sub(90)).take(180).collect::<String>());
    Some(format!("entry {index} was …{was}…\n      and is …{is}…"))
}

pub fn every_field_of_the_model_has_a_kind() {
    let schema: Value = serde_json::from_str(&json_schema()).unwrap();
    let mut fields = BTreeSet::new();
    add_fields("Tables", &schema, &mut fields);
    for (name, definition) in schema["$defs"].as_object().unwrap() {
        add_fields(name, definition, &mut fields);
    }
    // These two are the file's, and not the map's.
    fields.retain(|field| field != "Tables.format" && field != "Tables.version");

    let changed: BTreeSet<_> = all_kinds().map(|kind| kind.field.to_owned()).collect();
    let [forgotten, unknown] = [&fields - &changed, &changed - &fields];
    assert!(forgotten.is_empty() && unknown.is_empty(), "no kind changes {forgotten:?}; the model lacks {unknown:?}");
}

/// The fields of a struct, or of all variants of an enum.
fn add_fields(owner: &str, schema: &Value, fields: &mut BTreeSet<String>) {
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        fields.insert(format!("{owner}.{name}"));
        add_fields(owner, field, fields);
    }
    for variant in ["oneOf", "anyOf", "allOf"].iter().filter_map(|key| schema[key].as_array()).flatten() {
        add_fields(owner, variant, fields);
    }
}
