//! A frame's stack entries, as the `variables` of `ton-source-map`.
//!
//! That form says where a value is only by its place in the list: the last variable is the top of the stack. So the
//! list has exactly one item for each entry, and is empty where the frame's height is unknown.

use serde::Serialize;
use stackmark_map::{Location as StackLocation, SourceMap, TypeId, TypeKind};

use super::location::Location;

/// One stack entry.
#[derive(Serialize)]
pub(super) struct Entry<'a> {
    name: String,
    #[serde(rename = "type")]
    ty: &'a str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_temporary: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    possible_qualifier_types: Vec<&'a str>,
}

const UNKNOWN_TYPE: &str = "unknown";

/// Bottom to top. An entry that holds no variable of the innermost function is a temporary.
pub(super) fn entries<'a>(map: &'a SourceMap, location: &Location) -> Vec<Entry<'a>> {
    let height = map.stack_height(location.point.position).unwrap_or(0);
    let temporary = |slot| Entry { is_temporary: true, ..Entry::new(format!("'{slot}"), UNKNOWN_TYPE) };
    let mut entries: Vec<Entry> = (0..height).map(temporary).collect();

    for variable in map.visible_variables(&location.frame).into_iter().map(|id| &map[id]) {
        for piece in &variable.pieces {
            let slot = match piece.location_at(location.point) {
                Some(&StackLocation::Stack(slot)) => Some(slot),
                Some(&StackLocation::StackTop(depth)) => {
                    height.checked_sub(depth).and_then(|above| above.checked_sub(1))
                }
                _ => None,
            };
            if let Some(entry) = slot.and_then(|slot| entries.get_mut(slot as usize)) {
                *entry = Entry::of_part(map, variable.name.clone(), variable.ty, piece.extent.offset);
            }
        }
    }
    entries
}

impl<'a> Entry<'a> {
    fn new(name: String, ty: &'a str) -> Self {
        Self { name, ty, is_temporary: false, possible_qualifier_types: Vec::new() }
    }

    /// The entry at `offset` within a value, named as the compiler's stack comments name it.
    fn of_part(map: &'a SourceMap, mut name: String, mut ty: TypeId, mut offset: u32) -> Self {
        loop {
            match &map.unaliased(ty).kind {
                TypeKind::Struct { fields, .. } | TypeKind::Tensor { fields } => {
                    let Some(field) = fields.iter().rfind(|field| field.offset <= offset && map[field.ty].size > 0)
                    else {
                        return Self::new(name, &map[ty].name);
                    };
                    name = format!("{name}.{}", field.name);
                    (ty, offset) = (field.ty, offset - field.offset);
                }
                TypeKind::Union { tag_offset, .. } if offset == *tag_offset => {
                    return Self::new(format!("{name}.UTag"), "int");
                }
                TypeKind::Union { variants, .. } => {
                    let possible_qualifier_types = variants.iter().map(|variant| &*map[variant.ty].name).collect();
                    let entry = Self::new(format!("{name}.USlot{}", offset + 1), UNKNOWN_TYPE);
                    return Self { possible_qualifier_types, ..entry };
                }
                _ => return Self::new(name, &map[ty].name),
            }
        }
    }
}
