//! The `tolk-v1` form. Lines count from 1 and columns from 0.

use serde_json::{Value, json};
use stackmark_map::{MarkKind, SourceMap, Variable};

use super::location::{self, Location, Locations};

pub(super) fn write(map: &SourceMap, locations: &Locations, assembly: Value) -> Value {
    let mut document = json!({
        "version": "1",
        "language": map.producer.language,
        "compiler_version": map.producer.compiler_version,
        "code_hash": map.code_hash,
    });
    document["files"] = location::files(map);
    document["globals"] = location::globals(map).map(|global| variable(map, global)).collect();
    document["locations"] = locations.described(map).map(|location| entry(map, &location)).collect();
    document["assembly_mapping"] = assembly;
    document
}

fn entry(map: &SourceMap, location: &Location) -> Value {
    let span = location.span;
    let mut context = json!({
        "ast_kind": location.ast_kind,
        "func_name": location.function,
        "func_inline_mode": location.inline_mode,
    });
    if location.passed == Some(MarkKind::Entry) {
        context["is_entry"] = true.into();
    }
    if let Some(caller) = location.inlined_into {
        context["inlined_to_func"] = caller.into();
    }
    json!({
        "idx": location.id,
        "loc": {
            "file": map[span.file].path,
            "line": span.start.line,
            "col": span.start.column.saturating_sub(1),
            "line_offset": 0,
            "length": location::length(map, span),
        },
        "vars": Value::from_iter(map.visible_variables(&location.frame).iter().map(|&id| variable(map, &map[id]))),
        "context": context,
    })
}

fn variable(map: &SourceMap, variable: &Variable) -> Value {
    json!({ "name": variable.name, "type": map[variable.ty].name })
}
