//! The variables that a frame has declared on the way to a point, and their slots.

use std::rc::Rc;

use stackmark_map::VariableId;

use crate::producers::tolk_marks::slots::Slot;

/// A variable and its slots.
pub(super) struct Binding {
    pub variable: VariableId,
    pub slots: Vec<Slot>,
}

/// Found by slot, so that a snapshot costs as much as there is on the stack, however many variables are dead.
#[derive(Clone, Default)]
pub(super) struct Bindings {
    all: Vec<Rc<Binding>>,
    /// Sorted. Each has a variable, and the slot's offset in it.
    by_slot: Vec<(Slot, VariableId, u32)>,
}

impl Bindings {
    pub fn add(&mut self, binding: Rc<Binding>) {
        for (&slot, offset) in binding.slots.iter().zip(0..) {
            let index = self.by_slot.partition_point(|entry| entry.0 <= slot);
            self.by_slot.insert(index, (slot, binding.variable, offset));
        }
        self.all.push(binding);
    }

    /// Removes the variables that have exactly these slots.
    pub fn remove(&mut self, slots: &[Slot]) {
        for removed in self.all.extract_if(.., |binding| binding.slots == slots) {
            self.by_slot.retain(|entry| entry.1 != removed.variable);
        }
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Rc<Binding>> {
        self.all.iter()
    }

    /// The variables that have this slot, each with its offset there.
    pub fn of_slot(&self, slot: Slot) -> impl Iterator<Item = (VariableId, u32)> {
        let from = &self.by_slot[self.by_slot.partition_point(|entry| entry.0 < slot)..];
        from.iter().take_while(move |entry| entry.0 == slot).map(|&(_, variable, offset)| (variable, offset))
    }
}
