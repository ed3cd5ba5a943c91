//! Remembers what memory holds, to answer a load from an earlier load or store. No store is ever removed or moved.

use super::Simplifier;
use crate::ir::{Access, Binary, Op, SlotId, Ty, Value};

/// Remembering more would keep more values alive than there are registers.
const MOST_CELLS: usize = 16;

/// What an address is counted from.
#[derive(Clone, Copy, PartialEq)]
enum Base {
    Zero,
    Slot(SlotId),
    /// The start of an object.
    Object(Value),
    /// Somewhere within an object.
    Interior(Value),
    Unknown(Value),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Extent {
    base: Base,
    start: u64,
    end: u64,
}

/// Which kinds of cells some code may write.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Writes {
    references: bool,
    numbers: bool,
}

impl Writes {
    pub const ALL: Self = Self { references: true, numbers: true };

    pub fn of(op: &Op) -> Self {
        match op {
            // The class library clears and moves references as native integers, but never as anything else.
            Op::Store { access: Access::I64, .. } => Self::ALL,
            Op::Store { access, .. } => Self { references: access.ty().is_traced(), numbers: !access.ty().is_traced() },
            Op::Check(..) => Self::default(),
            _ if op.is_note() || op.is_removable() => Self::default(),
            _ => Self::ALL,
        }
    }

    pub fn and(self, other: Self) -> Self {
        Self { references: self.references || other.references, numbers: self.numbers || other.numbers }
    }

    fn reach(self, access: Access) -> bool {
        match access {
            Access::Ref | Access::ByRef => self.references,
            Access::I64 => self != Self::default(),
            _ => self.numbers,
        }
    }
}

/// Cells whose content is known.
#[derive(Clone, Default)]
pub(super) struct Memory(Vec<(Extent, Access, Value)>);

impl Memory {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, extent: Extent, access: Access) -> Option<Value> {
        self.0.iter().find(|cell| (cell.0, cell.1) == (extent, access)).map(|cell| cell.2)
    }

    pub fn set(&mut self, extent: Extent, access: Access, value: Value) {
        if self.0.len() == MOST_CELLS {
            self.0.remove(0);
        }
        self.0.push((extent, access, value));
    }

    /// Forgets what writes to unknown places may change. A slot may be written as one type and read as another.
    pub fn forget(&mut self, writes: Writes) {
        if writes != Writes::default() {
            self.0.retain(|&(extent, access, _)| !writes.reach(access) && !matches!(extent.base, Base::Slot(_)));
        }
    }

    /// Forgets what one write may change.
    pub fn overwrite(&mut self, written: Extent, writes: Writes) {
        self.0.retain(|&(extent, access, _)| {
            let apart = extent.end <= written.start || written.end <= extent.start;
            match (extent.base, written.base) {
                (a, b) if a == b => apart,
                (Base::Object(_), Base::Object(_)) if apart => true,
                (Base::Slot(_), other) | (other, Base::Slot(_)) => !matches!(other, Base::Unknown(_)),
                _ => !writes.reach(access),
            }
        });
    }
}

impl Simplifier<'_> {
    /// Moves a constant part of an address into its offset. That sum does not wrap around, so it must be small.
    pub(super) fn split_address(&self, address: &mut Value, offset: &mut u32) {
        while let Some((base, distance)) = self.with_constant(Binary::Add, *address)
            && distance + u64::from(*offset) < 1 << 16
        {
            (*address, *offset) = (base, *offset + distance as u32);
        }
    }

    pub(super) fn extent(&self, mut address: Value, mut offset: u32, size: u32) -> Extent {
        self.split_address(&mut address, &mut offset);
        let start = self.bits(address).unwrap_or(0) + u64::from(offset);
        let base = match self.definitions[address] {
            Some(Op::Const(_) | Op::Symbol(_)) => Base::Zero,
            Some(Op::SlotAddress(slot)) => Base::Slot(slot),
            _ if self.values[address] == Ty::Ref => Base::Object(address),
            Some(Op::Binary(Binary::Add, object, _)) if self.values[object] == Ty::Ref => Base::Interior(address),
            _ => Base::Unknown(address),
        };
        Extent { base, start, end: start + u64::from(size) }
    }
}
