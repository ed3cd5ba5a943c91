//! The text of values that take one stack entry and have no typed parts.

use stackmark_map::{Type, TypeKind};
use tycho_types::cell::{Cell, CellSlice, Load};
use tycho_types::models::StdAddr;

use crate::Entry;
use crate::entry::{Held, Printer};

pub(super) const STANDARD_ADDRESS_BITS: u16 = 267;

/// `None` if `entry` is no value of type `ty`. Text that runs far past `room` bytes is cut.
pub(super) fn text(ty: &Type, entry: &Entry, room: usize) -> Option<String> {
    use TypeKind as Kind;
    Some(match (&ty.kind, Held::by(&entry.0)) {
        (Kind::Integer { .. } | Kind::VarInteger { .. } | Kind::Coins, Held::Integer(_) | Held::NaN)
        | (Kind::Null, Held::Null)
        | (Kind::Cell { .. } | Kind::Map { .. }, Held::Cell(_))
        | (Kind::Slice | Kind::Bits { .. }, Held::Slice(_))
        | (Kind::Builder, Held::Builder(_))
        | (Kind::Callable, Held::Continuation) => raw_text(entry, room),
        (Kind::Map { .. }, Held::Null) => "{}".to_owned(),
        (Kind::Bool, Held::Integer(value)) => match i8::try_from(value).ok()? {
            0 => "false".to_owned(),
            -1 => "true".to_owned(),
            _ => return None,
        },
        (Kind::Enum { members, .. }, Held::Integer(value)) => {
            let value = value.to_string();
            format!("{}.{}", ty.name, members.iter().find(|member| member.value == value)?.name)
        }
        (Kind::Address { any }, Held::Slice(slice)) => address(slice.apply(), *any)?,
        (Kind::String, Held::Cell(cell)) => quoted(&string_bytes(cell)?, room).0,
        _ => return None,
    })
}

pub(super) fn raw_text(entry: &Entry, room: usize) -> String {
    Printer::text(room, |printer| printer.value(&entry.0, 0))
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

/// As much of `bytes` as there is room for, in quotes, and how many that is. Bytes that are not UTF-8 show as `\xNN`.
pub(super) fn quoted(bytes: &[u8], room: usize) -> (String, usize) {
    // No character takes more than four bytes, so the one at the cut is whole.
    let near = bytes.get(..room.saturating_add(8)).unwrap_or(bytes);
    let escaped = |c: char| if c == '\'' { c.to_string() } else { c.escape_debug().to_string() };
    let pieces = near.utf8_chunks().flat_map(|chunk| {
        let valid = chunk.valid().chars().map(|c| (escaped(c), c.len_utf8()));
        valid.chain(chunk.invalid().iter().map(|byte| (format!("\\x{byte:02x}"), 1)))
    });
    let (mut text, mut taken) = (String::from('"'), 0);
    for (piece, length) in pieces {
        if text.len() > room {
            break;
        }
        text.push_str(&piece);
        taken += length;
    }
    (text + "\"", taken)
}
