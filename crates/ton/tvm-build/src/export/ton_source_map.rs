//! The `SourceMap` of the npm package `ton-source-map`. Lines and columns count from 0.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use stackmark_map::{MarkKind, SourceMap, Span, Variable};
use tycho_types::boc::Boc;
use tycho_types::cell::Cell;

use super::location::{self, Location, Locations};
use super::stack;

pub(super) fn write(map: &SourceMap, locations: &Locations, assembly: Value, code: &Cell) -> Value {
    let mut high_level = json!({
        "version": "1.0.0",
        "language": map.producer.language,
        "compiler_version": map.producer.compiler_version,
    });
    high_level["files"] = location::files(map);
    high_level["globals"] = location::globals(map).map(|variable| global(map, variable)).collect();
    high_level["locations"] = locations.described(map).map(|location| entry(map, &location)).collect();
    Value::from_iter([
        ("highlevelMapping", high_level),
        ("assemblyMapping", assembly),
        ("recompiledCode", BASE64_STANDARD.encode(Boc::encode(code)).into()),
    ])
}

fn entry(map: &SourceMap, location: &Location) -> Value {
    let mut context = json!({
        "description": { "ast_kind": location.ast_kind },
        "inlining": { "containing_func_inline_mode": location.inline_mode },
        "containing_function": location.function,
    });
    if let Some(condition) = location.asserted {
        context["description"]["is_assert_throw"] = true.into();
        context["description"]["condition"] = condition.into();
    }
    if let Some(caller) = location.inlined_into {
        context["inlining"]["inlined_to_func"] = caller.into();
    }
    if let Some(event) = event(location) {
        context["event"] = event.into();
    }
    json!({
        "idx": location.id,
        "loc": place(map, location.span),
        "variables": stack::entries(map, location),
        "context": context,
    })
}

fn event(location: &Location) -> Option<&'static str> {
    match (location.passed?, location.frame.inlined) {
        (MarkKind::Entry, false) => Some("EnterFunction"),
        (MarkKind::Exit, false) => Some("LeaveFunction"),
        (MarkKind::Entry, true) => Some("EnterInlinedFunction"),
        // The JSON Schema's spelling; the package's type declarations have `LeaveInlinedFunction`.
        (MarkKind::Exit, true) => Some("ExitInlinedFunction"),
        (MarkKind::Statement | MarkKind::Expression | MarkKind::Branch, _) => None,
    }
}

fn global(map: &SourceMap, variable: &Variable) -> Value {
    // The form requires a place.
    let nowhere = || json!({ "file": "", "line": 0, "column": 0, "end_line": 0, "end_column": 0, "length": 0 });
    let place = variable.span.map_or_else(nowhere, |span| place(map, span));
    json!({ "name": variable.name, "type": map[variable.ty].name, "loc": place })
}

fn place(map: &SourceMap, span: Span) -> Value {
    json!({
        "file": map[span.file].path,
        "line": span.start.line.saturating_sub(1),
        "column": span.start.column.saturating_sub(1),
        "end_line": span.end.line.saturating_sub(1),
        "end_column": span.end.column.saturating_sub(1),
        "length": location::length(map, span),
    })
}
