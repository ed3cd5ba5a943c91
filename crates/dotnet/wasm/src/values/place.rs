//! Where a value's bytes are: in memory, or in what was read of a variable.

use std::rc::Rc;

use smallvec::SmallVec;
use stackmark_map::Extent;
use stackmark_map::target::{Part, State};

use super::Viewer;

/// What a location held: the contents of a `Raw`.
#[derive(Clone, Debug)]
pub(crate) struct Bytes {
    pub(crate) bytes: SmallVec<[u8; 16]>,
    /// How many collections had started when it was read.
    pub(crate) collections: Option<u32>,
}

#[derive(Clone)]
pub(crate) enum Place {
    /// The state is that of the reference that led here.
    Memory {
        address: u32,
        state: State,
    },
    Parts {
        parts: Rc<[Part]>,
        offset: u32,
        missing: State,
    },
}

/// Why there is no value.
pub(crate) enum Gap {
    /// The code does not have it.
    Missing,
    /// Memory at this address is not there, or is not what it should be.
    Unreadable(u32),
}

impl Place {
    pub fn at(&self, distance: u32) -> Self {
        let mut place = self.clone();
        let (Self::Memory { address: start, .. } | Self::Parts { offset: start, .. }) = &mut place;
        *start = start.saturating_add(distance);
        place
    }

    pub fn missing(&self) -> State {
        if let Self::Parts { missing, .. } = self { *missing } else { State::OptimizedOut }
    }

    /// The worst state among the known parts of so many bytes. Absent if none is known.
    pub fn state(&self, size: u32) -> Option<State> {
        match self {
            Self::Memory { state, .. } => Some(*state),
            Self::Parts { parts, offset, .. } => overlapping(parts, *offset, size).map(|part| part.state).max(),
        }
    }

    pub fn unreadable(&self) -> Gap {
        if let Self::Memory { address, .. } = self { Gap::Unreadable(*address) } else { Gap::Missing }
    }
}

impl Viewer<'_> {
    /// An unsigned number of at most 16 bytes.
    pub(super) fn number(self, place: &Place, size: u32) -> Result<(u128, State), Gap> {
        let mut bytes = [0; 16];
        let wanted = bytes.get_mut(..size as usize).ok_or(Gap::Missing)?;
        match place {
            Place::Memory { address, .. } => self.memory.load(*address, wanted).ok_or(Gap::Unreadable(*address))?,
            Place::Parts { parts, offset, .. } => {
                for (byte, at) in wanted.iter_mut().zip(u64::from(*offset)..) {
                    let within = |part: &Part| {
                        part.raw
                            .get::<Bytes>()?
                            .bytes
                            .get(usize::try_from(at.checked_sub(part.extent.offset.into())?).ok()?)
                            .copied()
                    };
                    *byte = parts.iter().find_map(within).ok_or(Gap::Missing)?;
                }
            }
        }
        Ok((u128::from_le_bytes(bytes), place.state(size).ok_or(Gap::Missing)?))
    }

    /// A reference. One that was remembered from before a collection is missing: nothing may have kept its object alive,
    /// and another may have its address by now.
    pub(super) fn reference(self, place: &Place) -> Result<(u32, State), Gap> {
        let (address, state) = self.number(place, 4).map(|(address, state)| (address as u32, state))?;
        let is_stale = |part: &Part| {
            let collections = part.raw.get::<Bytes>().and_then(|read| read.collections);
            part.state != State::Live && (self.collections.is_none() || collections != self.collections)
        };
        match place {
            Place::Parts { parts, offset, .. }
                if address >= self.statics_end && overlapping(parts, *offset, 4).any(is_stale) =>
            {
                Err(Gap::Missing)
            }
            _ => Ok((address, state)),
        }
    }

    /// Checks that `count` items of `size` bytes lie in memory from `address` on.
    pub(super) fn require_room(self, address: u32, count: u32, size: u32) -> Result<(), Gap> {
        let end = count.checked_mul(size).and_then(|length| address.checked_add(length));
        end.and_then(|end| self.memory.load(end.saturating_sub(1), &mut [0])).ok_or(Gap::Unreadable(address))
    }
}

fn overlapping(parts: &[Part], offset: u32, size: u32) -> impl Iterator<Item = &Part> {
    parts.iter().filter(move |part| part.extent.overlaps(Extent { offset, size }))
}
