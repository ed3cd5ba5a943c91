//! What a getter is given, and the value that it gives back.

use stackmark_map::target::{Part, Raw, State, Value};
use stackmark_map::{Extent, TypeId, TypeKind};

use super::place::{Bytes, Gap, Place};
use super::{Parent, Setting, Viewer};
use crate::Aside;

/// The `this` of a getter.
pub(crate) enum Receiver {
    /// An object, or a struct that is in memory.
    At(u32),
    /// A struct that the code keeps in pieces, put together.
    Copy(Vec<u8>),
}

impl Viewer<'_> {
    /// Absent if a field of the value is not known.
    pub fn receiver(self, parent: &Parent) -> Option<Receiver> {
        let (ty, place) = (parent.located.ty, &parent.located.place);
        if let Place::Memory { address, .. } = *place {
            return Some(Receiver::At(address));
        }
        let mut bytes = vec![0; self.map[ty].size as usize];
        self.copy(ty, place, &mut bytes).ok().map(|()| Receiver::Copy(bytes))
    }

    /// Field by field, since nothing holds the gaps between them.
    fn copy(self, ty: TypeId, place: &Place, bytes: &mut [u8]) -> Result<(), Gap> {
        let declared = self.map.unaliased(ty);
        let (bits, size) = match &declared.kind {
            TypeKind::Struct { fields, .. } => {
                return fields.iter().try_for_each(|field| {
                    let room = bytes.get_mut(field.offset as usize..).ok_or(Gap::Missing)?;
                    self.copy(field.ty, &place.at(field.offset), room)
                });
            }
            TypeKind::Object { .. }
            | TypeKind::String
            | TypeKind::Array { .. }
            | TypeKind::Grid { .. }
            | TypeKind::Indirect { .. } => (self.reference(place)?.0.into(), 4),
            _ => (self.number(place, declared.size)?.0, declared.size as usize),
        };
        bytes.get_mut(..size).ok_or(Gap::Missing)?.copy_from_slice(&bits.to_le_bytes()[..size]);
        Ok(())
    }

    /// What a call has returned, or has `stored` at an address. The viewer must see memory as the call left it.
    pub fn result(self, ty: TypeId, aside: Aside, stored: Option<u32>, state: State) -> Value {
        let place = match stored {
            Some(address) => Place::Memory { address, state },
            None => {
                let raw =
                    Raw::new(Bytes { bytes: aside.result.to_le_bytes()[..].into(), collections: self.collections });
                let part = Part { extent: Extent { offset: 0, size: self.map[ty].size }, raw, state };
                Place::Parts { parts: [part].into(), offset: 0, missing: State::OptimizedOut }
            }
        };
        self.value(ty, &place, &Setting { tuple_names: None, aside: Some(aside) })
    }
}
