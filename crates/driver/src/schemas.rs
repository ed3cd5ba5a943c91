//! The JSON Schema of all that `--json` prints, made from the types that are printed.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use stackmark_report::json::{
    Build, CoveredLine, Export, Listed, Lookup, PatchedRun, ProfileResult, Report, Run, Symbol, TraceLine, Verdict,
    WithPrecision,
};
use stackmark_tools::coverage::Coverage;

use crate::targets::own_schemas;

/// The schema of one command's result, or of each of its lines.
pub struct JsonSchema {
    /// The command, and after a hyphen the option that gives it another shape: `coverage`, `coverage-line`.
    pub name: &'static str,
    /// Makes the schema.
    pub generate: fn() -> Schema,
}

impl JsonSchema {
    pub(crate) fn of<T: schemars::JsonSchema>(name: &'static str) -> Self {
        let generate = || {
            let mut schema = SchemaSettings::default().for_serialize().into_generator().into_root_schema_for::<T>();
            // These are the outermost type's, which may be a wrapper.
            schema.remove("title");
            schema.remove("description");
            schema
        };
        Self { name, generate }
    }
}

/// Every schema.
pub fn json_schemas() -> Vec<JsonSchema> {
    let shared = [
        JsonSchema::of::<Build>("build"),
        JsonSchema::of::<WithPrecision<Run<'_>>>("run"),
        JsonSchema::of::<WithPrecision<PatchedRun<'_>>>("run-patch"),
        JsonSchema::of::<WithPrecision<TraceLine<'_>>>("trace"),
        JsonSchema::of::<WithPrecision<Coverage>>("coverage"),
        JsonSchema::of::<WithPrecision<CoveredLine<'_>>>("coverage-line"),
        JsonSchema::of::<WithPrecision<ProfileResult<'_>>>("profile"),
        JsonSchema::of::<WithPrecision<Report<'_>>>("report"),
        JsonSchema::of::<WithPrecision<Listed<'_>>>("show"),
        JsonSchema::of::<WithPrecision<Lookup<'_>>>("lookup"),
        JsonSchema::of::<WithPrecision<Export>>("export"),
        JsonSchema::of::<WithPrecision<Symbol<'_>>>("symbolicate"),
        JsonSchema::of::<WithPrecision<Verdict<'_>>>("verify"),
    ];
    shared.into_iter().chain(own_schemas()).collect()
}
