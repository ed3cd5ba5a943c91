//! What the spelling of a type tells, where the compiler does not.

use stackmark_map::TypeKind;

/// A built-in type of one stack entry.
pub fn primitive(spelling: &str) -> Option<TypeKind> {
    let width = |prefix| spelling.strip_prefix(prefix)?.parse::<u32>().ok();
    let is_instance_of = |generic| spelling.starts_with(generic) && spelling.ends_with(['>', ']']);
    Some(match spelling {
        "int" | "varint16" | "varint32" | "varuint16" | "varuint32" => TypeKind::Integer { bits: None, signed: true },
        "coins" => TypeKind::Coins,
        "bool" => TypeKind::Bool,
        "cell" => TypeKind::Cell { content: None },
        "slice" => TypeKind::Slice,
        "builder" => TypeKind::Builder,
        "continuation" => TypeKind::Callable,
        // Before Tolk 1.2, an `address` could also be external or none.
        "address" | "any_address" => TypeKind::Address { any: true },
        "tuple" => TypeKind::Opaque,
        _ if is_instance_of("Cell<") => TypeKind::Cell { content: None },
        _ if is_instance_of("map<") || is_instance_of("[") => TypeKind::Opaque,
        _ if width("bits").or(width("bytes")).is_some() => TypeKind::Slice,
        _ => TypeKind::Integer { bits: Some(width("int").or(width("uint"))?), signed: spelling.starts_with('i') },
    })
}

/// Splits `text` at each `separator` that is in no brackets.
pub fn outside_brackets(text: &str, separator: u8) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |c: char| {
        depth += i32::from("([<".contains(c)) - i32::from(")]>".contains(c));
        depth == 0 && c == char::from(separator)
    };
    text.split(is_separator).collect()
}
