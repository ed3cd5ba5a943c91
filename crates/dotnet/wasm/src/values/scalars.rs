//! Numbers, characters, enums and strings, as C# would write them.

use stackmark_map::target::State;
use stackmark_map::{EnumMember, TypeId, TypeKind};

use super::Viewer;
use super::place::{Gap, Place};

/// How many UTF-16 units are shown of a string, and of one that is a part of another value's line.
const LONGEST: [u32; 2] = [1024, 40];

/// UTF-16 in memory that is known to be there.
pub(super) struct Text {
    /// The address and length of each of its parts.
    chunks: Vec<(u32, u32)>,
}

impl Text {
    pub fn new(chunks: Vec<(u32, u32)>) -> Self {
        Self { chunks }
    }
}

impl Viewer<'_> {
    pub(super) fn scalar(self, ty: TypeId, place: &Place) -> Result<(String, State), Gap> {
        let (size, kind) = (self.map[ty].size, &self.map[ty].kind);
        if let TypeKind::Enum { underlying, members, .. } = kind {
            let (number, state) = self.scalar(*underlying, place)?;
            return Ok((enum_text(&self.map[ty].name, members, number), state));
        }
        let (bits, state) = self.number(place, size)?;
        let unused = 128 - 8 * size.max(1);
        let text = match kind {
            TypeKind::Bool => (bits != 0).to_string(),
            TypeKind::Integer { signed: true, .. } => ((bits << unused) as i128 >> unused).to_string(),
            TypeKind::Integer { .. } => bits.to_string(),
            TypeKind::Float if size == 4 => format!("{:?}", f32::from_bits(bits as u32)),
            TypeKind::Float => format!("{:?}", f64::from_bits(bits as u64)),
            TypeKind::Char => format!("'{}'", escaped([bits as u16], '\'')),
            _ => format!("{bits:#x}"),
        };
        Ok((text, state))
    }

    /// A text that is cut short has no closing quote, so that it equals no other.
    pub(super) fn quoted(self, text: &Text, is_whole_value: bool) -> String {
        let (mut bytes, mut room) = (Vec::new(), LONGEST[usize::from(!is_whole_value)]);
        let is_cut = text.chunks.iter().map(|&(_, length)| u64::from(length)).sum::<u64>() > room.into();
        for &(address, length) in &text.chunks {
            let (start, taken) = (bytes.len(), length.min(room));
            bytes.resize(start + 2 * taken as usize, 0);
            room -= taken;
            if self.memory.load(address, &mut bytes[start..]).is_none() {
                return format!("<unreadable at {address:#x}>");
            }
        }
        let units = bytes.as_chunks().0.iter().map(|&unit| u16::from_le_bytes(unit));
        format!("\"{}{}", escaped(units, '"'), if is_cut { '…' } else { '"' })
    }
}

/// `flags` holds the sign in its top bit, and the power of ten to divide by in its third byte.
pub(super) fn decimal(flags: u32, mantissa: u128) -> String {
    let scale = (flags >> 16 & 0xFF) as usize;
    let digits = format!("{mantissa:0width$}", width = scale + 1);
    let (whole, fraction) = digits.split_at(digits.len() - scale);
    let sign = if flags >> 31 == 1 && mantissa != 0 { "-" } else { "" };
    format!("{sign}{whole}{}{fraction}", if scale > 0 { "." } else { "" })
}

/// A value without a name of its own is shown as flags if single bits have names that make it up, or else as a number.
fn enum_text(ty: &str, members: &[EnumMember], number: String) -> String {
    if let Some(member) = members.iter().find(|member| member.value == number) {
        return format!("{ty}.{}", member.name);
    }
    let Ok(bits @ 1..) = number.parse::<u64>() else { return number };
    let flag = |bit: u32| members.iter().find(|member| member.value.parse() == Ok(1u64 << bit));
    let names = (0..64).filter(|bit| bits >> bit & 1 == 1).map(|bit| Some(format!("{ty}.{}", flag(bit)?.name)));
    names.collect::<Option<Vec<_>>>().map_or(number, |names| names.join(" | "))
}

fn escaped(units: impl IntoIterator<Item = u16>, quote: char) -> String {
    let mut text = String::new();
    for decoded in char::decode_utf16(units) {
        match decoded {
            Ok(c) if c == quote || c == '\\' => text.extend(['\\', c]),
            Ok('\n') => text.push_str("\\n"),
            Ok('\r') => text.push_str("\\r"),
            Ok('\t') => text.push_str("\\t"),
            Ok('\0') => text.push_str("\\0"),
            Ok(c) if c.is_control() => text.push_str(&format!("\\u{:04X}", c as u32)),
            Ok(c) => text.push(c),
            Err(lone) => text.push_str(&format!("\\u{:04X}", lone.unpaired_surrogate())),
        }
    }
    text
}
