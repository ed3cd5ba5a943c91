//! Numbers, characters, enums and strings, and the structs of the library that stand for one value.

use num_bigint::{BigInt, BigUint};
use stackmark_map::target::{
    Decimal, Enum, Float, Integer, IntegerType, Kind, State, Text, TextUnits, Time, TimeForm, Zone,
};
use stackmark_map::{TypeId, TypeKind, ViewKind};

use super::Viewer;
use super::place::{Gap, Place};
use crate::language::{INT128, LONGEST_STRING, UINT128};

/// How many words of 32 bits a `BigInteger` may have to be shown as a number. Finding its digits takes quadratic time.
const MOST_WORDS: u32 = 1024;
/// The bits of a `DateTime` below those of its kind.
const TICK_BITS: u32 = 62;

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

    /// Absent if it is better shown by its fields.
    pub(super) fn scalar_view(self, view: ViewKind, ty: TypeId, place: &Place) -> Result<Option<Kind>, Gap> {
        let field = |name: &str| self.field(ty, place, name);
        let number = |name: &str| {
            let (ty, place) = field(name)?;
            self.number(&place, self.map[ty].size).map(|(number, _)| number)
        };
        let time = |ticks: u128, form| Kind::Time(Time { ticks: ticks as i64, form });
        let wide = || Ok(number("_upper")? << 64 | number("_lower")?);
        Ok(Some(match view {
            ViewKind::Decimal => decimal(number("_flags")? as u32, number("_hi32")? << 64 | number("_lo64")?),
            ViewKind::WideInteger => Kind::Integer(Integer { value: (wide()? as i128).into(), ty: Some(INT128) }),
            ViewKind::WideUnsigned => Kind::Integer(Integer { value: wide()?.into(), ty: Some(UINT128) }),
            ViewKind::BigInteger => return self.big_integer(number("_sign")? as i32, &field("_bits")?.1),
            ViewKind::Half => half(number("_value")? as u16).into(),
            ViewKind::Duration => time(number("_ticks")?, TimeForm::Duration),
            ViewKind::TimeOfDay => time(number("_ticks")? % Time::DAY as u128, TimeForm::TimeOfDay),
            ViewKind::Date => time(number("_dayNumber")? * Time::DAY as u128, TimeForm::Date),
            ViewKind::DateTime => {
                let data = number("_dateData")?;
                let zone = [Zone::Unspecified, Zone::Utc].get((data >> TICK_BITS) as usize).unwrap_or(&Zone::Local);
                time(data % (1 << TICK_BITS), TimeForm::DateTime(*zone))
            }
            ViewKind::DateTimeOffset => {
                let (in_utc, minutes) = (number("_dateTime")? % (1 << TICK_BITS), number("_offsetMinutes")? as i16);
                let ticks = in_utc as i64 + i64::from(minutes) * Time::MINUTE;
                Kind::Time(Time { ticks, form: TimeForm::DateTime(Zone::Offset(minutes)) })
            }
            ViewKind::Guid => {
                let (a, b, c) = (number("_a")?, number("_b")?, number("_c")?);
                let rest = (self.number(&field("_d")?.1, 8)?.0 as u64).swap_bytes();
                let notation = format!("{a:08x}-{b:04x}-{c:04x}-{:04x}-{:012x}", rest >> 48, rest % (1 << 48));
                Kind::Opaque { notation, is_whole: true }
            }
            _ => return Ok(None),
        }))
    }

    /// A small one is its `sign` alone.
    fn big_integer(self, sign: i32, bits: &Place) -> Result<Option<Kind>, Gap> {
        let (address, state) = self.reference(bits)?;
        if address == 0 {
            return Ok(Some(Kind::integer(sign)));
        }
        let words = self.array(address, state)?;
        if words.count > MOST_WORDS {
            return Ok(None);
        }
        let mut bytes = vec![0; 4 * words.count as usize];
        self.memory.load(words.address, &mut bytes).ok_or(Gap::Unreadable(address))?;
        Ok(Some(Kind::integer(BigInt::from(BigUint::from_bytes_le(&bytes)) * sign)))
    }

    /// One unit of some UTF-16, given the address and the length of each of its chunks.
    pub(super) fn character(self, chunks: &[(u32, u32)], mut index: u32) -> Option<Kind> {
        for &(address, length) in chunks {
            if index < length {
                let mut unit = [0; 2];
                self.memory.load(address.checked_add(index.checked_mul(2)?)?, &mut unit)?;
                return Some(Kind::Character(u16::from_le_bytes(unit)));
            }
            index -= length;
        }
        None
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
fn decimal(flags: u32, magnitude: u128) -> Kind {
    let coefficient = if flags >> 31 == 1 { -BigInt::from(magnitude) } else { magnitude.into() };
    Kind::Decimal(Decimal { coefficient, scale: flags >> 16 & 0xFF })
}

/// A `float` holds every `Half` exactly: a sign, 5 bits of exponent and 10 of fraction.
fn half(bits: u16) -> f32 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 0x1F), f32::from(bits & 0x3FF) / 1024.0);
    let magnitude = match exponent {
        0 => fraction * 2_f32.powi(-14),
        0x1F if fraction == 0.0 => f32::INFINITY,
        0x1F => f32::NAN,
        _ => (1.0 + fraction) * 2_f32.powi(exponent - 15),
    };
    if bits >> 15 == 1 { -magnitude } else { magnitude }
}
