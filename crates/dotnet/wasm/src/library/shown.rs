//! Values that cross, as the tools show them.

use stackmark_interop::tape::{Crossing, Event, events};
use stackmark_interop::{Export, Type, TypeKind};
use stackmark_map::target::{Float, Kind, Text, TextUnits};

/// A call's title has so many characters of a string, or items of an array.
const TITLE_LENGTH: usize = 24;

/// Absent if the value is not of that type.
pub(super) fn kind_of(ty: Type, value: Crossing<'_>) -> Option<Kind> {
    Some(match (ty.kind, value) {
        (_, Crossing::Null) => Kind::Null,
        (TypeKind::Bool, Crossing::Number(number)) => Kind::Boolean(number != 0.0),
        (TypeKind::Char, Crossing::Number(number)) => Kind::Character(number as u16),
        (TypeKind::Float, Crossing::Number(number)) => Kind::Float(Float::Single((number as f32).to_bits())),
        (TypeKind::Double, Crossing::Number(number)) => Kind::Float(Float::Double(number.to_bits())),
        (TypeKind::UInt, Crossing::Number(number)) => Kind::integer(number as i64 as u32),
        (_, Crossing::Number(number)) => Kind::integer(number as i64),
        (TypeKind::ULong, Crossing::Long(bits)) => Kind::integer(bits as u64),
        (_, Crossing::Long(number)) => Kind::integer(number),
        (TypeKind::String, Crossing::Block(block)) => {
            Kind::String(Text { units: TextUnits::Utf16(units(block).collect()), is_whole: true })
        }
        (kind, Crossing::Block(block)) => Kind::Opaque { notation: list(kind, block, usize::MAX)?, is_whole: true },
    })
}

pub(super) fn text_of(block: &[u8]) -> String {
    String::from_utf16_lossy(&units(block).collect::<Vec<_>>())
}

/// `Shop.Prices.Quote("tea", 3)`, for the call that a tape starts with. Long values are cut.
pub(super) fn title(export: &Export, tape: &[u8]) -> String {
    let mut arguments = Vec::new();
    for (parameter, event) in export.signature.parameters.iter().zip(events(tape).skip(1)) {
        let Event::Value(value) = event else { break };
        arguments.push(match (parameter.ty.kind, value) {
            (TypeKind::String, Crossing::Block(block)) => {
                let (start, rest) = block.split_at(block.len().min(2 * TITLE_LENGTH));
                format!("{:?}{}", text_of(start), if rest.is_empty() { "" } else { "…" })
            }
            (kind, Crossing::Block(block)) => list(kind, block, TITLE_LENGTH / 3).unwrap_or_default(),
            (_, Crossing::Null) => "null".to_owned(),
            (TypeKind::Bool, Crossing::Number(number)) => (number != 0.0).to_string(),
            (TypeKind::Char, Crossing::Number(unit)) => {
                format!("{:?}", char::from_u32(unit as u32).unwrap_or(char::REPLACEMENT_CHARACTER))
            }
            (_, Crossing::Number(number)) => number_text(number),
            (TypeKind::ULong, Crossing::Long(bits)) => (bits as u64).to_string(),
            (_, Crossing::Long(number)) => number.to_string(),
        });
    }
    format!("{}({})", export.name, arguments.join(", "))
}

fn units(block: &[u8]) -> impl Iterator<Item = u16> {
    block.as_chunks().0.iter().map(|&unit| u16::from_le_bytes(unit))
}

/// As an argument is written.
fn number_text(number: f64) -> String {
    format!("{number:?}").trim_end_matches(".0").replace("inf", "Infinity")
}

/// An array as an argument is written, with at most so many items.
fn list(kind: TypeKind, block: &[u8], most: usize) -> Option<String> {
    let mut numbers: Box<dyn Iterator<Item = f64>> = match kind {
        TypeKind::Bytes => Box::new(block.iter().map(|&byte| byte.into())),
        TypeKind::Ints => Box::new(block.as_chunks().0.iter().map(|&item| i32::from_le_bytes(item).into())),
        TypeKind::Doubles => Box::new(block.as_chunks().0.iter().map(|&item| f64::from_le_bytes(item))),
        _ => return None,
    };
    let mut items: Vec<_> = numbers.by_ref().take(most).map(number_text).collect();
    items.extend(numbers.next().map(|_| "…".to_owned()));
    Some(format!("[{}]", items.join(", ")))
}
