//! C#'s types as those of C++ with the same layout: a reference is a pointer to a struct.

use gimli::write::{AttributeValue, UnitEntryId};
use stackmark_map::{Field, TypeId, TypeKind};

use super::{ENCODING, Writer};

const POINTER_SIZE: u32 = ENCODING.address_size as u32;
const CHARACTERS: &str = "chars";

impl Writer<'_> {
    pub(super) fn set_type(&mut self, entry: UnitEntryId, ty: TypeId) {
        if self.map[ty].kind != TypeKind::Void {
            let ty = self.type_entry(ty);
            self.refer(entry, ty);
        }
    }

    fn type_entry(&mut self, ty: TypeId) -> UnitEntryId {
        *self.types.entry(ty).or_insert_with(|| {
            let entry = self.dwarf.unit.reserve();
            self.unfinished.push((ty, entry));
            entry
        })
    }

    fn refer(&mut self, entry: UnitEntryId, ty: UnitEntryId) {
        self.set(entry, gimli::DW_AT_type, AttributeValue::UnitRef(ty));
    }

    /// Writes the types that were referred to, and those that they refer to.
    pub(super) fn finish_types(&mut self) {
        while let Some((ty, entry)) = self.unfinished.pop() {
            self.describe(ty, entry);
        }
    }

    fn describe(&mut self, id: TypeId, entry: UnitEntryId) {
        let ty = &self.map[id];
        let root = self.dwarf.unit.root();
        let tag = match ty.kind {
            TypeKind::Bool | TypeKind::Char | TypeKind::Float | TypeKind::Integer { .. } | TypeKind::Alias { .. } => {
                gimli::DW_TAG_typedef
            }
            TypeKind::Enum { .. } => gimli::DW_TAG_enumeration_type,
            _ if is_address(&ty.kind) => gimli::DW_TAG_pointer_type,
            _ => gimli::DW_TAG_structure_type,
        };
        self.dwarf.unit.add_reserved(entry, root, tag);
        if tag != gimli::DW_TAG_pointer_type {
            self.set_text(entry, gimli::DW_AT_name, &ty.name);
        }
        // An object's header is as large as a reference, and an array's is twice that.
        let word = ty.size;
        let target = match &ty.kind {
            TypeKind::Bool => self.base(gimli::DW_ATE_boolean, ty.size),
            TypeKind::Char => self.base(gimli::DW_ATE_UTF, ty.size),
            TypeKind::Float => self.base(gimli::DW_ATE_float, ty.size),
            TypeKind::Integer { signed: true, .. } => self.base(gimli::DW_ATE_signed, ty.size),
            TypeKind::Integer { signed: false, .. } => self.base(gimli::DW_ATE_unsigned, ty.size),
            TypeKind::Alias { target, .. }
            | TypeKind::Pointer { target }
            | TypeKind::Indirect { target, offset: 0 } => {
                return self.set_type(entry, *target);
            }
            TypeKind::Enum { underlying, members, .. } => {
                self.set_number(entry, gimli::DW_AT_byte_size, ty.size);
                self.set(entry, gimli::DW_AT_enum_class, AttributeValue::FlagPresent);
                for member in members {
                    let unsigned = member.value.parse().map(AttributeValue::Udata);
                    let Ok(value) = unsigned.or(member.value.parse().map(AttributeValue::Sdata)) else { continue };
                    let enumerator = self.add(entry, gimli::DW_TAG_enumerator, &member.name);
                    self.set(enumerator, gimli::DW_AT_const_value, value);
                }
                return self.set_type(entry, *underlying);
            }
            TypeKind::Struct { fields, .. } | TypeKind::Tensor { fields } => {
                return self.fields(entry, fields, ty.size);
            }
            TypeKind::Object { fields } => {
                let object = self.add(root, gimli::DW_TAG_structure_type, &ty.name);
                self.fields(object, fields, word);
                object
            }
            TypeKind::String => {
                let character = self.base(gimli::DW_ATE_UTF, 2);
                self.sequence(&ty.name, word, (CHARACTERS, character, word.saturating_add(4)))
            }
            TypeKind::Array { element } => {
                let item = self.item(*element);
                self.sequence(&ty.name, word, ("items", item, word.saturating_mul(2)))
            }
            TypeKind::Grid { element, rank } => {
                let item = self.item(*element);
                self.sequence(
                    &ty.name,
                    word,
                    ("items", item, word.saturating_add(rank.saturating_mul(4)).saturating_mul(2)),
                )
            }
            TypeKind::Indirect { .. } | TypeKind::Callable => return,
            _ => return self.set_number(entry, gimli::DW_AT_byte_size, ty.size),
        };
        self.refer(entry, target);
    }

    /// Debuggers go by C's names for these, in which a `long` of wasm32 has 4 bytes and a `char` has 1.
    fn base(&mut self, encoding: gimli::DwAte, size: u32) -> UnitEntryId {
        let name = match (encoding, size) {
            (gimli::DW_ATE_boolean, _) => "bool",
            (gimli::DW_ATE_UTF, _) => "char16_t",
            (gimli::DW_ATE_float, 4) => "float",
            (gimli::DW_ATE_float, _) => "double",
            (_, 1) => "char",
            (_, 2) => "short",
            (_, 4) => "int",
            _ => "long long",
        };
        let sign = if encoding == gimli::DW_ATE_unsigned { "unsigned " } else { "" };
        let entry = self.add(self.dwarf.unit.root(), gimli::DW_TAG_base_type, &format!("{sign}{name}"));
        self.set(entry, gimli::DW_AT_encoding, AttributeValue::Encoding(encoding));
        self.set_number(entry, gimli::DW_AT_byte_size, size);
        entry
    }

    fn fields(&mut self, structure: UnitEntryId, fields: &[Field], least_size: u32) {
        let ends = fields.iter().map(|field| field.offset.saturating_add(self.map[field.ty].size));
        self.set_number(structure, gimli::DW_AT_byte_size, ends.fold(least_size, u32::max));
        for field in fields {
            let ty = self.type_entry(field.ty);
            self.member(structure, &field.name, ty, field.offset);
        }
    }

    fn member(&mut self, structure: UnitEntryId, name: &str, ty: UnitEntryId, offset: u32) {
        let member = self.add(structure, gimli::DW_TAG_member, name);
        self.refer(member, ty);
        self.set_number(member, gimli::DW_AT_data_member_location, offset);
    }

    /// A string or an array: its length, and then that many items.
    fn sequence(&mut self, name: &str, word: u32, (items, item, offset): (&str, UnitEntryId, u32)) -> UnitEntryId {
        let root = self.dwarf.unit.root();
        let array = self.add(root, gimli::DW_TAG_array_type, "");
        self.refer(array, item);
        // With a count, LLDB shows characters as text, up to the zero that ends every string.
        let range = self.add(array, gimli::DW_TAG_subrange_type, "");
        if items == CHARACTERS {
            self.set_number(range, gimli::DW_AT_count, 1);
        }
        let (structure, length) =
            (self.add(root, gimli::DW_TAG_structure_type, name), self.base(gimli::DW_ATE_signed, 4));
        self.set_number(structure, gimli::DW_AT_byte_size, offset.saturating_add(2 * u32::from(items == CHARACTERS)));
        self.member(structure, "Length", length, word);
        self.member(structure, items, array, offset);
        structure
    }

    /// An array's item. A reference is wider than a pointer, so it is wrapped to keep the items apart.
    fn item(&mut self, element: TypeId) -> UnitEntryId {
        let (ty, entry) = (&self.map[element], self.type_entry(element));
        if !is_address(&ty.kind) || ty.size == POINTER_SIZE {
            return entry;
        }
        let wrapper = self.add(self.dwarf.unit.root(), gimli::DW_TAG_structure_type, &format!("ref {}", ty.name));
        self.set_number(wrapper, gimli::DW_AT_byte_size, ty.size);
        self.member(wrapper, "value", entry, 0);
        wrapper
    }
}

fn is_address(kind: &TypeKind) -> bool {
    use TypeKind::*;
    matches!(kind, String | Array { .. } | Grid { .. } | Object { .. } | Pointer { .. } | Indirect { .. } | Callable)
}
