//! Values that are written without typed parts.

use stackmark_map::{Type, TypeKind};
use stackmark_tvm::Held;
use tycho_types::cell::{Cell, CellBuilder};

use super::Reader;
use super::text::Read;
use crate::argument::snake;
use crate::target::scalars::{kind, unescaped};
use crate::{ArgumentError, Entry, parse_address, parse_argument, parse_argument_in, parse_cell_in};

impl<'t> Reader<'_, 't> {
    pub(super) fn scalar(&mut self, ty: &Type) -> Read<'t, Entry> {
        let (start, unexpected) = (self.text, self.expected(ty));
        let is_untyped_data = matches!(ty.kind, TypeKind::Cell { content: None } | TypeKind::Slice | TypeKind::Builder);
        let entry = if is_untyped_data && self.is_at_named_data() {
            self.conversions += 1;
            as_data(ty, self.named_data()?)
        } else if let Some(written) = self.text.quoted() {
            self.conversions += u32::from(ty.kind != TypeKind::String);
            let bytes = unescaped(written).ok_or_else(|| start.refuse("the string has a malformed escape"))?;
            as_data(ty, snake(&bytes).map_err(|error| start.refuse(error))?)
        } else {
            let word = self.text.raw();
            match self.word(ty, word) {
                Ok(entry) => entry,
                Err(ArgumentError::Unknown(_)) => None,
                Err(error) => return Err(self.text.refuse_from(start, error)),
            }
        };
        entry.filter(|entry| ty.kind == TypeKind::Opaque || kind(ty, entry, 0).is_some()).ok_or(unexpected)
    }

    /// The entry that a word stands for in a value of this type. Its kind is yet to be checked.
    fn word(&mut self, ty: &Type, word: &str) -> Result<Option<Entry>, ArgumentError> {
        match (&ty.kind, word) {
            (TypeKind::Address { .. }, "none") => return parse_argument("b{00}").map(Some),
            (TypeKind::Address { .. }, _) if let Some(bits) = word.strip_prefix("external:") => {
                return Ok(external_address(&parse_cell_in(self.folder, bits)?).map(Entry::slice));
            }
            (TypeKind::Enum { members, .. }, _) => {
                let name = word.strip_prefix(ty.name.as_str()).and_then(|rest| rest.strip_prefix('.')).unwrap_or(word);
                if let Some(member) = members.iter().find(|member| member.name == name) {
                    return parse_argument(&member.value).map(Some);
                }
            }
            _ => {}
        }

        let entry = parse_argument_in(self.folder, word)?;
        let is_own_spelling = match (Held::by(&entry.0), &ty.kind) {
            (_, TypeKind::Opaque) => return Ok(Some(entry)),
            (Held::Integer(_), TypeKind::Enum { .. }) => false,
            (Held::Integer(_), own) => matches!(word, "true" | "false") == (*own == TypeKind::Bool),
            (Held::Null, own) => *own == TypeKind::Null,
            (Held::Cell(_), own) => *own == TypeKind::Cell { content: None },
            (Held::Builder(_), own) => *own == TypeKind::Builder,
            (Held::Slice(_), TypeKind::Address { .. }) => parse_address(word).is_ok(),
            (Held::Slice(slice), &TypeKind::Bits { bits }) if u32::from(slice.range().size_bits()) != bits => {
                return Ok(None);
            }
            (Held::Slice(_), TypeKind::Slice | TypeKind::Bits { .. }) => parse_address(word).is_err(),
            _ => false,
        };
        self.conversions += u32::from(!is_own_spelling);
        Ok(match Held::by(&entry.0) {
            Held::Cell(_) | Held::Slice(_) | Held::Builder(_) => as_data(ty, parse_cell_in(self.folder, word)?),
            _ => Some(entry),
        })
    }
}

/// A cell's data as the kind of entry that a type has.
fn as_data(ty: &Type, cell: Cell) -> Option<Entry> {
    match ty.kind {
        TypeKind::Cell { .. } | TypeKind::Map { .. } | TypeKind::String | TypeKind::Opaque => Some(Entry::cell(cell)),
        TypeKind::Slice | TypeKind::Bits { .. } | TypeKind::Address { .. } => Some(Entry::slice(cell)),
        TypeKind::Builder => Entry::builder_of(&cell).ok(),
        _ => None,
    }
}

/// `addr_extern`: a tag, the length in nine bits, and the bits.
fn external_address(bits: &Cell) -> Option<Cell> {
    let mut address = CellBuilder::new();
    address.store_small_uint(0b01, 2).ok()?;
    address.store_uint(bits.bit_len().into(), 9).ok()?;
    address.store_slice(bits.as_slice().ok()?).ok()?;
    address.build().ok()
}
