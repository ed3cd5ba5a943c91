//! Values that take one stack entry and have no typed parts.

use stackmark_machine::escapes::{Piece, unescape};
use stackmark_map::target::{Aggregate, Enum, Integer, Kind, Text, TextUnits};
use stackmark_map::{Type, TypeKind};
use stackmark_tvm::{Held, Printer};
use tycho_types::cell::{Cell, CellSlice, Load};
use tycho_types::models::StdAddr;

use crate::Entry;

pub(super) const STANDARD_ADDRESS_BITS: u16 = 267;

/// `None` if `entry` is no value of type `ty`. The notation of data is cut after about `room` bytes.
pub(super) fn kind(ty: &Type, entry: &Entry, room: usize) -> Option<Kind> {
    use TypeKind as Of;
    Some(match (&ty.kind, Held::by(&entry.0)) {
        (Of::Integer { .. } | Of::VarInteger { .. } | Of::Coins, Held::Integer(_) | Held::NaN)
        | (Of::Null, Held::Null)
        | (Of::Cell { .. } | Of::Map { .. }, Held::Cell(_))
        | (Of::Slice | Of::Bits { .. }, Held::Slice(_))
        | (Of::Builder, Held::Builder(_))
        | (Of::Callable, Held::Continuation) => untyped(entry, room),
        (Of::Map { .. }, Held::Null) => Kind::Aggregate(Aggregate::Map),
        (Of::Bool, Held::Integer(value)) => match i8::try_from(value).ok()? {
            0 => Kind::Boolean(false),
            -1 => Kind::Boolean(true),
            _ => return None,
        },
        (Of::Enum { members, .. }, Held::Integer(value)) => {
            let named = Enum::new(&ty.name, members, Integer { value: value.clone(), ty: None });
            // Tolk's enums are not flags.
            if named.members.len() != 1 {
                return None;
            }
            Kind::Enum(named.into())
        }
        (Of::Address { any }, Held::Slice(slice)) => Kind::Address(address(slice.apply(), *any)?),
        (Of::String, Held::Cell(cell)) => string(string_bytes(cell)?),
        _ => return None,
    })
}

/// An entry as TVM sees it. What is neither null nor a number is in the notation of arguments.
pub(super) fn untyped(entry: &Entry, room: usize) -> Kind {
    match Held::by(&entry.0) {
        Held::Null => Kind::Null,
        Held::Integer(value) => Kind::integer(value.clone()),
        held => {
            let (notation, is_whole) = Printer::notation(&entry.0, room);
            // The word `continuation` does not tell which, and a NaN equals nothing.
            Kind::Opaque { notation, is_whole: is_whole && !matches!(held, Held::Continuation | Held::NaN) }
        }
    }
}

pub(super) fn string(bytes: Vec<u8>) -> Kind {
    Kind::String(Text { units: TextUnits::Utf8(bytes), is_whole: true })
}

/// The bytes of what stands between the quotes of a string. `None` if an escape is malformed.
pub(super) fn unescaped(written: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    for piece in unescape(written, 2)? {
        match piece {
            Piece::Character(character) => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            Piece::Unit(byte) => bytes.push(byte.try_into().ok()?),
        }
    }
    Some(bytes)
}

pub(super) fn address(mut slice: CellSlice<'_>, any: bool) -> Option<String> {
    let text = match slice.get_small_uint(0, 2).ok()? {
        0b10 if slice.size_bits() == STANDARD_ADDRESS_BITS => StdAddr::load_from(&mut slice).ok()?.to_string(),
        0b00 if any => slice.skip_first(2, 0).ok().map(|()| "none".to_owned())?,
        0b01 if any => {
            let bits = slice.load_uint(2 + 9).ok()? as u16 & 0x1ff;
            format!("external:x{{{:X}}}", slice.load_prefix(bits, 0).ok()?.display_data())
        }
        _ => return None,
    };
    slice.is_empty().then_some(text)
}

/// The bytes of a chain of cells, unless it is no string.
pub(super) fn string_bytes(cell: &Cell) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    for link in std::iter::successors(Some(cell.as_ref()), |link| link.reference(0)) {
        if link.is_exotic() || link.bit_len() % 8 != 0 || link.reference_count() > 1 {
            return None;
        }
        bytes.extend_from_slice(link.data());
    }
    Some(bytes)
}
