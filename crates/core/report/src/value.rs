//! Values as text. This is the one place where they become that.

use std::fmt::Write;

use stackmark_map::target::{Aggregate, Decimal, Enum, Float, Kind, State, Text, TextUnits, Time, TimeForm, Zone};
use stackmark_tools::expression::quoted;
use stackmark_tools::{Label, Outline};

/// A value on one line: `5`, `"text"`, `Point { x: 1, y: <not-loaded> }`. Absent if it is not known.
pub fn known_text(value: &Outline) -> Option<String> {
    value.kind.as_ref().map(|_| value_text(value))
}

/// As [`known_text`], with the state in angle brackets for a value that is not known.
pub fn value_text(value: &Outline) -> String {
    let mut line = String::new();
    write_value(&mut line, value);
    line
}

/// As [`value_text`], with the state after a value that is known but not live: `5 (last-seen)`.
pub fn text_with_state(value: &Outline) -> String {
    match (&value.kind, value.state) {
        (None, _) | (_, State::Live) => value_text(value),
        (_, state) => format!("{} ({})", value_text(value), state.name()),
    }
}

/// A value without its children.
pub fn kind_text(kind: &Kind) -> String {
    value_text(&Outline {
        ty: String::new(),
        state: State::Live,
        kind: Some(kind.clone()),
        count: None,
        children: Vec::new(),
    })
}

/// What a child is called.
pub fn label_text(label: &Label) -> String {
    match label {
        Label::Name(name) => name.clone(),
        Label::Value(key) => value_text(key),
        Label::Content => "value".to_owned(),
    }
}

/// An expression for the child that has this label, and is at this place among those of `parent`.
pub fn child_expression(parent: &str, label: &Label, place: usize) -> String {
    let key = match label {
        Label::Name(index) if index.parse::<i128>().is_ok() => index.clone(),
        Label::Name(field) => return format!("{parent}.{}", quoted(field)),
        Label::Value(key) if let Some(literal) = key.kind.as_ref().and_then(literal) => literal,
        Label::Value(_) | Label::Content => format!("#{place}"),
    };
    format!("{parent}[{key}]")
}

/// What comes before the fields of a value that has named ones, or before the items of an object.
pub(crate) fn heading(value: &Outline) -> Option<String> {
    match value.kind.as_ref()? {
        Kind::Aggregate(Aggregate::Record { name }) => Some(name.clone()),
        Kind::Aggregate(Aggregate::Collection { name }) => Some(format!("{name}({})", value.count.unwrap_or(0))),
        Kind::Aggregate(Aggregate::Array { name, lengths }) => Some(with_lengths(name, lengths)),
        Kind::Pointer(address) if value.count.is_some() => Some(format!("{address:#x}")),
        _ => None,
    }
}

/// How an expression spells a value, if it can.
fn literal(kind: &Kind) -> Option<String> {
    match kind {
        Kind::Boolean(_) | Kind::Integer(_) | Kind::Character(_) | Kind::String(Text { is_whole: true, .. }) => {
            Some(kind_text(kind))
        }
        Kind::Decimal(_) => Some(kind_text(kind) + "m"),
        Kind::Address(_) | Kind::Time(_) => Some(format!("\"{}\"", kind_text(kind))),
        _ => None,
    }
}

fn write_value(line: &mut String, value: &Outline) {
    let Some(kind) = &value.kind else { return line.extend(["<", value.state.name(), ">"]) };
    if let Some(heading) = heading(value) {
        line.push_str(&heading);
        return match (value.count.unwrap_or(0), value.children.len()) {
            (0, _) => line.push_str(" {}"),
            (_, 0) => line.push_str(" {…}"),
            _ => write_children(line, value, [" { ", " }"]),
        };
    }
    // Writing to a string cannot fail.
    let _ = match kind {
        Kind::Null => line.write_str("null"),
        Kind::Boolean(truth) => write!(line, "{truth}"),
        // Printing a big integer takes several times as long.
        Kind::Integer(integer) if let Ok(small) = i64::try_from(&integer.value) => write!(line, "{small}"),
        Kind::Integer(integer) => write!(line, "{}", integer.value),
        Kind::Float(Float::Single(bits)) => write!(line, "{:?}", f32::from_bits(*bits)),
        Kind::Float(Float::Double(bits)) => write!(line, "{:?}", f64::from_bits(*bits)),
        Kind::Decimal(decimal) => line.write_str(&decimal_text(decimal)),
        Kind::Character(unit) => write!(line, "'{}'", escaped_utf16(&[*unit], '\'')),
        Kind::String(text) => write!(line, "\"{}\"{}", escaped(text), if text.is_whole { "" } else { "…" }),
        Kind::Enum(value) => line.write_str(&enum_text(value)),
        Kind::Time(time) => line.write_str(&time_text(*time)),
        Kind::Address(text) | Kind::Opaque { notation: text, .. } => line.write_str(text),
        Kind::Pointer(address) => write!(line, "{address:#x}"),
        Kind::Unreadable { address } => write!(line, "<unreadable at {address:#x}>"),
        Kind::Aggregate(Aggregate::Wrapper { name }) => match value.children.first() {
            Some((_, content)) => write!(line, "{name}({})", value_text(content)),
            None => write!(line, "{name}(…)"),
        },
        Kind::Aggregate(Aggregate::Tuple) => return write_children(line, value, ["(", ")"]),
        Kind::Aggregate(Aggregate::Map) => return write_children(line, value, ["{", "}"]),
        Kind::Aggregate(_) => return write_children(line, value, ["[", "]"]),
    };
}

fn write_children(line: &mut String, value: &Outline, [opening, closing]: [&str; 2]) {
    let has_names = matches!(value.kind, Some(Kind::Aggregate(Aggregate::Record { .. })));
    line.push_str(opening);
    let mut separator = "";
    for (label, child) in &value.children {
        line.push_str(std::mem::replace(&mut separator, ", "));
        if has_names || matches!(label, Label::Value(_)) {
            line.extend([&label_text(label), ": "]);
        }
        write_value(line, child);
    }
    if value.children.len() < value.count.unwrap_or(0) {
        line.extend([separator, "…"]);
    }
    line.push_str(closing);
}

/// `int[][]` with 3 items is `int[3][]`, as `new` would spell it.
fn with_lengths(name: &str, lengths: &[u32]) -> String {
    let lengths = lengths.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
    let element = name.trim_end_matches(['[', ']', ',', '*']);
    match name[element.len()..].split_once('[').and_then(|(stars, rest)| Some((stars, rest.split_once(']')?.1))) {
        Some((stars, inner)) => format!("{element}{stars}[{lengths}]{inner}"),
        None => format!("{name}({lengths})"),
    }
}

fn decimal_text(Decimal { coefficient, scale }: &Decimal) -> String {
    let (signed, scale) = (coefficient.to_string(), *scale as usize);
    let (sign, magnitude) = signed.strip_prefix('-').map_or(("", signed.as_str()), |magnitude| ("-", magnitude));
    let digits = format!("{magnitude:0>width$}", width = scale + 1);
    let (whole, fraction) = digits.split_at(digits.len() - scale);
    format!("{sign}{whole}{}{fraction}", if scale > 0 { "." } else { "" })
}

/// In .NET's round-trip formats, which for dates are ISO 8601.
fn time_text(time: Time) -> String {
    let ticks = time.ticks.unsigned_abs();
    let part = |unit: i64, whole: i64| ticks % whole.unsigned_abs() / unit.unsigned_abs();
    let (hours, minutes) = (part(Time::HOUR, Time::DAY), part(Time::MINUTE, Time::HOUR));
    let clock = format!("{hours:02}:{minutes:02}:{:02}", part(Time::SECOND, Time::MINUTE));
    let fraction = format!(".{:07}", part(1, Time::SECOND));
    let date = || match time::Date::from_julian_day(time.julian_day()) {
        Ok(date) => date.to_string(),
        Err(_) => format!("day {}", time.ticks / Time::DAY),
    };
    match time.form {
        TimeForm::Date => date(),
        TimeForm::TimeOfDay => clock + &fraction,
        TimeForm::DateTime(zone) => format!("{}T{clock}{fraction}{}", date(), zone_text(zone)),
        TimeForm::Duration => {
            let sign = if time.ticks < 0 { "-" } else { "" };
            let days = (time.ticks / Time::DAY).abs();
            let days = if days > 0 { format!("{days}.") } else { String::new() };
            format!("{sign}{days}{clock}{}", if time.ticks % Time::SECOND == 0 { "" } else { &fraction })
        }
    }
}

fn zone_text(zone: Zone) -> String {
    let minutes = match zone {
        Zone::Unspecified => return String::new(),
        Zone::Utc => return "Z".into(),
        Zone::Local => 0,
        Zone::Offset(minutes) => minutes,
    };
    let (sign, minutes) = (if minutes < 0 { '-' } else { '+' }, minutes.unsigned_abs());
    format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60)
}

fn enum_text(value: &Enum) -> String {
    if value.members.is_empty() {
        return value.number.value.to_string();
    }
    value.members.iter().map(|member| format!("{}.{member}", value.name)).collect::<Vec<_>>().join(" | ")
}

/// A string's contents as its language would write them between quotes.
pub(crate) fn escaped(text: &Text) -> String {
    match &text.units {
        TextUnits::Utf8(bytes) => escaped_utf8(bytes),
        TextUnits::Utf16(units) => escaped_utf16(units, '"'),
    }
}

/// Bytes that are not UTF-8 show as `\xNN`.
fn escaped_utf8(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            if character == '\'' { text.push(character) } else { text.extend(character.escape_debug()) }
        }
        text.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02x}")));
    }
    text
}

fn escaped_utf16(units: &[u16], quote: char) -> String {
    let mut text = String::new();
    for decoded in char::decode_utf16(units.iter().copied()) {
        match decoded {
            Ok(special @ ('\\' | '\n' | '\r' | '\t' | '\0')) => text.extend(special.escape_debug()),
            Ok(character) if character == quote => text.extend(['\\', character]),
            Ok(control) if control.is_control() => text.push_str(&format!("\\u{:04X}", control as u32)),
            Ok(character) => text.push(character),
            Err(lone) => text.push_str(&format!("\\u{:04X}", lone.unpaired_surrogate())),
        }
    }
    text
}
