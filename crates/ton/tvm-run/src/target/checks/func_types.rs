//! The types in a map of FunC. Its compiler tells none, but the language has few, and the source spells them out.

use stackmark_map::{Constant, Field, SourceMap, Type, TypeKind, Variable};

/// The keywords of the types that take one entry.
const KEYWORDS: [&str; 4] = ["int", "cell", "slice", "builder"];

pub(super) fn check(map: &SourceMap) -> Vec<String> {
    let mut untruths = Vec::new();
    for ty in map.types.iter().filter(|ty| !is_named_for_its_layout(map, ty)) {
        untruths.push(format!("the type `{}` has the layout of another", ty.name));
    }
    for variable in &map.variables {
        if let Some(keyword) = declared_type(map, variable).filter(|&keyword| keyword != map[variable.ty].name) {
            untruths.push(format!("`{}` is declared as `{keyword}`, and shown as another type", variable.name));
        }
    }
    for constant in &map.constants {
        let is_number = constant.parts.iter().any(|part| matches!(part.value, Constant::Integer(_)));
        if !constant.parts.is_empty() && map[constant.ty].name != if is_number { "int" } else { "slice" } {
            untruths.push(format!("the constant `{}` has a type that no constant has", constant.name));
        }
    }
    untruths
}

fn is_named_for_its_layout(map: &SourceMap, ty: &Type) -> bool {
    match &ty.kind {
        TypeKind::Integer { bits: None, .. } => ty.name == "int",
        TypeKind::Integer { bits: Some(bits), signed } => {
            ty.name == format!("{}int{bits}", if *signed { "" } else { "u" })
        }
        TypeKind::Cell { content: None } => ty.name == "cell",
        TypeKind::Slice => ty.name == "slice",
        TypeKind::Builder => ty.name == "builder",
        // Any value may be null.
        TypeKind::Nullable { inner } => ty.name.trim_end_matches('?') == map[*inner].name,
        TypeKind::Struct { fields, .. } => (0..).zip(fields).all(|(index, field)| is_stored_field(map, index, field)),
        TypeKind::Opaque => true,
        _ => !KEYWORDS.contains(&ty.name.as_str()),
    }
}

/// The only structs are those of the storage. Each field takes one entry, and has a name from the source or its number.
fn is_stored_field(map: &SourceMap, index: u32, field: &Field) -> bool {
    let is_in_source = || map.files.iter().any(|file| file.text.as_ref().is_none_or(|text| text.contains(&field.name)));
    field.offset == index && (field.name == format!("field{index}") || is_in_source())
}

/// The keyword just before a variable's name, if that is all of its type.
fn declared_type(map: &SourceMap, variable: &Variable) -> Option<&'static str> {
    let span = variable.span.filter(|&span| map.span_text(span) == Some(variable.name.as_str()))?;
    let line = map.line_text(span.file, span.start.line)?;
    let before: String = line.chars().take(span.start.column.saturating_sub(1) as usize).collect();
    let (rest, last) = before.trim_end().rsplit_once([' ', '\t', '(', '[', ','])?;
    // `int -> int f` is a function.
    KEYWORDS.into_iter().find(|&keyword| keyword == last && !rest.trim_end().ends_with("->"))
}
