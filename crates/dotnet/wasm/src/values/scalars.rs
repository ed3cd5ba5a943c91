//! Numbers, characters, enums and strings.

use num_bigint::BigInt;
use stackmark_map::target::{Decimal, Enum, Float, Integer, IntegerType, Kind, State, Text, TextUnits};
use stackmark_map::{TypeId, TypeKind};

use super::Viewer;
use super::place::{Gap, Place};
use crate::language::LONGEST_STRING;

impl Viewer<'_> {
    pub(super) fn scalar(self, ty: TypeId, place: &Place) -> Result<(Kind, State), Gap> {
        let declared = &self.map[ty];
        if let TypeKind::Enum { underlying, members, .. } = &declared.kind {
            return Ok(match self.scalar(*underlying, place)? {
                (Kind::Integer(number), state) => {
                    (Kind::Enum(Enum::new(&declared.name, members, number).into()), state)
                }
                other => other,
            });
        }
        let (bits, state) = self.number(place, declared.size)?;
        let width = 8 * declared.size.max(1);
        let kind = match declared.kind {
            TypeKind::Bool => Kind::Boolean(bits != 0),
            TypeKind::Integer { signed, .. } => {
                let extended = (bits << (128 - width)) as i128 >> (128 - width);
                let value = if signed { BigInt::from(extended) } else { BigInt::from(bits) };
                Kind::Integer(Integer { value, ty: Some(IntegerType { bits: width, signed }) })
            }
            TypeKind::Float if width == 32 => Kind::Float(Float::Single(bits as u32)),
            TypeKind::Float => Kind::Float(Float::Double(bits as u64)),
            TypeKind::Char => Kind::Character(bits as u16),
            _ => Kind::Opaque { notation: format!("{bits:#x}"), is_whole: true },
        };
        Ok((kind, state))
    }

    /// The start of some UTF-16, given the address and the length of each of its chunks.
    pub(super) fn string(self, chunks: &[(u32, u32)]) -> Result<Kind, Gap> {
        let (mut bytes, mut room, mut is_whole) = (Vec::new(), LONGEST_STRING as u32, true);
        for &(address, length) in chunks {
            let (start, taken) = (bytes.len(), length.min(room));
            bytes.resize(start + 2 * taken as usize, 0);
            self.memory.load(address, &mut bytes[start..]).ok_or(Gap::Unreadable(address))?;
            room -= taken;
            is_whole &= taken == length;
        }
        let units = bytes.as_chunks().0.iter().map(|&unit| u16::from_le_bytes(unit)).collect();
        Ok(Kind::String(Text { units: TextUnits::Utf16(units), is_whole }))
    }
}

/// `flags` holds the sign in its top bit, and the power of ten to divide by in its third byte.
pub(super) fn decimal(flags: u32, magnitude: u128) -> Kind {
    let coefficient = if flags >> 31 == 1 { -BigInt::from(magnitude) } else { magnitude.into() };
    Kind::Decimal(Decimal { coefficient, scale: flags >> 16 & 0xFF })
}
