//! Arguments for a function whose parameters are known.

use std::path::Path;

use stackmark_map::{Function, Parameter, SourceMap, TypeId, TypeKind};
use stackmark_tvm::Held;

use super::scalars;
use crate::{ArgumentError, Entry, parse_argument, parse_argument_in, parse_cell_in, parse_typed};

/// Why some texts are not a function's arguments.
#[derive(Debug, thiserror::Error)]
pub enum CallError {
    /// There are too few or too many.
    #[error("`{function}` takes {}, but {given} {} given", listed(expected), if *given == 1 { "was" } else { "were" })]
    Count {
        /// The function's name.
        function: String,
        /// Each argument as `name: type`.
        expected: Vec<String>,
        /// How many there were.
        given: usize,
    },
    /// One is no value at all.
    #[error("argument `{parameter}`: {reason}")]
    Syntax {
        /// The parameter as `name: type`.
        parameter: String,
        /// What is wrong.
        reason: ArgumentError,
    },
    /// One is a value of another type.
    #[error("argument `{parameter}`: `{text}` is not a value of this type")]
    Type {
        /// The parameter as `name: type`.
        parameter: String,
        /// The value.
        text: String,
    },
}

fn listed(arguments: &[String]) -> String {
    match arguments {
        [] => "no arguments".to_owned(),
        [only] => format!("1 argument ({only})"),
        _ => format!("{} arguments ({})", arguments.len(), arguments.join(", ")),
    }
}

/// What one argument gives: a parameter, or one of its stack entries.
struct Wanted {
    label: String,
    /// Absent for an entry of a union, whose type depends on its tag.
    ty: Option<TypeId>,
}

/// Reads the arguments of `function`: a text for each parameter, or else one for each stack entry, so that a struct
/// takes one for each of its fields.
///
/// A text is as for [`parse_typed`] or for [`parse_argument`]. With the latter, the parameter's type tells whether a
/// literal is a cell, a slice or a builder. The path after an `@` starts at `folder`.
pub fn parse_arguments(
    map: &SourceMap,
    function: &Function,
    texts: &[impl AsRef<str>],
    folder: &Path,
) -> Result<Vec<Entry>, CallError> {
    let (mut by_parameter, mut by_entry) = (Vec::new(), Vec::new());
    for Parameter { name, ty } in &function.parameters {
        by_parameter.push(Wanted { label: format!("{name}: {}", map[*ty].name), ty: Some(*ty) });
        flatten(map, name.clone(), *ty, &mut by_entry);
    }
    let read_as = |wanted: &[Wanted]| {
        let values = wanted.iter().zip(texts).map(|(wanted, text)| argument(map, wanted, text.as_ref(), folder));
        values.collect::<Result<Vec<_>, _>>().map(|values| values.concat())
    };
    match (by_entry.len() == texts.len(), by_parameter.len() == texts.len()) {
        (true, true) => read_as(&by_entry).or_else(|_| read_as(&by_parameter)),
        (true, false) => read_as(&by_entry),
        (false, true) => read_as(&by_parameter),
        (false, false) => {
            let expected = by_parameter.into_iter().map(|wanted| wanted.label).collect();
            Err(CallError::Count { function: function.name.clone(), expected, given: texts.len() })
        }
    }
}

/// The untyped notation goes first. Where both read a text they differ only in strings, which have no escapes in it.
fn argument(map: &SourceMap, wanted: &Wanted, text: &str, folder: &Path) -> Result<Vec<Entry>, CallError> {
    let malformed = |reason| CallError::Syntax { parameter: wanted.label.clone(), reason };
    let Some(ty) = wanted.ty else { return Ok(vec![parse_argument_in(folder, text).map_err(malformed)?]) };
    let untyped = if map[ty].size == 1 { read(map, ty, text.trim(), folder) } else { Ok(None) };
    if let Ok(Some(entry)) = untyped {
        return Ok(vec![entry]);
    }
    let has_parts = map[ty].size != 1 || text.trim_start().starts_with(['{', '[', '(']) || text.contains(['(', ' ']);
    parse_typed(map, ty, text, folder).map_err(|reason| match untyped {
        _ if has_parts => malformed(reason),
        Ok(_) => CallError::Type { parameter: wanted.label.clone(), text: text.to_owned() },
        Err(untyped) => malformed(untyped),
    })
}

fn flatten(map: &SourceMap, name: String, ty: TypeId, wanted: &mut Vec<Wanted>) {
    let label = format!("{name}: {}", map[ty].name);
    match (&map.unaliased(ty).kind, map[ty].size) {
        (_, 0) => {}
        (TypeKind::Struct { fields, .. } | TypeKind::Tensor { fields }, _) => {
            fields.iter().for_each(|field| flatten(map, format!("{name}.{}", field.name), field.ty, wanted));
        }
        (TypeKind::Union { .. }, 1) => wanted.push(Wanted { label, ty: None }),
        (_, 1) => wanted.push(Wanted { label, ty: Some(ty) }),
        (_, size) => wanted.extend(
            (1..=size.min(255)).map(|entry| Wanted { label: format!("{label} (entry {entry} of {size})"), ty: None }),
        ),
    }
}

/// `None` if the text is a value, but not of the type, which takes one entry.
fn read(map: &SourceMap, ty: TypeId, text: &str, folder: &Path) -> Result<Option<Entry>, ArgumentError> {
    let ty = map.unaliased(ty);
    let entry = match &ty.kind {
        TypeKind::Nullable { .. } if text == "null" => return Ok(Some(Entry::null())),
        TypeKind::Nullable { inner } => return read(map, *inner, text, folder),
        TypeKind::Enum { members, .. } => {
            let name = text.strip_prefix(ty.name.as_str()).and_then(|rest| rest.strip_prefix('.')).unwrap_or(text);
            parse_argument(members.iter().find(|member| member.name == name).map_or(text, |member| &member.value))?
        }
        _ => parse_argument_in(folder, text)?,
    };
    let is_data = matches!(Held::by(&entry.0), Held::Cell(_) | Held::Slice(_) | Held::Builder(_));
    let entry = match ty.kind {
        TypeKind::Cell { .. } | TypeKind::Map { .. } | TypeKind::String if is_data => {
            Entry::cell(parse_cell_in(folder, text)?)
        }
        TypeKind::Slice | TypeKind::Bits { .. } | TypeKind::Address { .. } if is_data => {
            Entry::slice(parse_cell_in(folder, text)?)
        }
        TypeKind::Builder if is_data => Entry::builder_of(&parse_cell_in(folder, text)?)?,
        TypeKind::Tuple { .. } | TypeKind::Array { .. } => return Ok(entry.0.is_tuple().then_some(entry)),
        TypeKind::List { .. } => return Ok((entry.0.is_tuple() || entry.0.is_null()).then_some(entry)),
        TypeKind::Opaque | TypeKind::Struct { .. } | TypeKind::Tensor { .. } | TypeKind::Union { .. } => {
            return Ok(Some(entry));
        }
        _ => entry,
    };
    Ok(scalars::kind(ty, &entry, 0).map(|_| entry))
}
