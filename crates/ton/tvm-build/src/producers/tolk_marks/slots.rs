//! Which stack entry holds which slot's current value, at one point of one path through the code.
//!
//! The compiler's stack marks are true of the stack, but not always of the source: an entry can keep a slot's name
//! after an assignment has outdated it, or be a null that only holds its place. A slot is given out only if neither
//! can be so.

use std::collections::{HashMap, HashSet};

use stackmark_map::Constant;

use super::input::IrSlot;
use crate::index::index_type;
use crate::producers::ranges::StackLocation;

index_type! {
    /// One copy of a function in the code. The compiler and the assembler both make copies, by inlining.
    #[derive(Default)]
    pub(super) struct CopyId;
}

/// An IR slot of one copy of a procedure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Slot {
    copy: CopyId,
    ir: IrSlot,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Slots {
    /// The copy of the procedure whose marks are being read.
    copy: CopyId,
    /// The entries of the procedures that this one is pasted into.
    beneath: Vec<Option<Slot>>,
    /// The frame's entries, bottom first. Absent after an instruction whose effect is not known.
    stack: Option<Vec<Option<Slot>>>,
    /// The names that entries of `stack` had before they were renamed, by index. A rename moves nothing, so each is
    /// still its former slot's value.
    former: Vec<(Slot, usize)>,
    /// The slots of the latest stack mark.
    last_marked: Vec<Slot>,
    /// Assigned while still on the stack: the entry is the old value.
    outdated: HashSet<Slot>,
    /// Declared without a value, and not assigned yet.
    unassigned: HashSet<Slot>,
    /// Lazy fields that the code keeps a null for, which looks like a loaded null ever after.
    placeholders: HashSet<Slot>,
    /// The fields of a lazy variable that was declared since the last instruction that could load one.
    unloaded: Vec<Slot>,
    constants: HashMap<Slot, Constant>,
}

impl Slots {
    pub fn slot(&self, ir: IrSlot) -> Slot {
        Slot { copy: self.copy, ir }
    }

    /// Starts a copy of a procedure whose arguments are on top of whatever is on the stack now.
    pub fn enter(&mut self, copy: CopyId, arguments: &[IrSlot]) {
        let mut beneath = self.stack.take().unwrap_or_default();
        beneath.truncate(beneath.len().saturating_sub(arguments.len()));
        (self.copy, self.beneath) = (copy, beneath);
        self.mark(arguments);
    }

    /// Takes in a stack mark.
    pub fn mark(&mut self, stack: &[IrSlot]) {
        if self.height() == Some((self.beneath.len() + stack.len()) as u32) {
            let named = self.stack.iter().flatten().enumerate().filter_map(|(index, entry)| Some(((*entry)?, index)));
            let is_renamed = |&(slot, _): &(Slot, usize)| {
                slot.copy == self.copy && !stack.contains(&slot.ir) && !self.is_doubtful(slot)
            };
            let renamed: Vec<_> = named.filter(is_renamed).collect();
            self.former.extend(renamed);
        } else {
            self.former.clear();
        }
        self.last_marked = stack.iter().map(|&ir| self.slot(ir)).collect();
        self.outdated.retain(|slot| slot.copy != self.copy || self.last_marked.contains(slot));
        self.placeholders.extend(self.unloaded.iter().filter(|slot| self.last_marked.contains(slot)));
        self.stack = Some(self.beneath.iter().copied().chain(self.last_marked.iter().copied().map(Some)).collect());
    }

    pub fn height(&self) -> Option<u32> {
        self.stack.as_ref().map(|stack| stack.len() as u32)
    }

    /// An instruction has pushed entries and touched nothing else.
    pub fn push(&mut self, count: usize) {
        if let Some(stack) = &mut self.stack {
            stack.extend(std::iter::repeat_n(None, count));
        }
    }

    pub fn forget_stack(&mut self) {
        self.stack = None;
    }

    /// What follows may run on a stack of its own.
    pub fn hide_callers(&mut self) {
        self.beneath.clear();
    }

    /// An instruction of the source's own has run. Before any such, the compiler drops all that is dead.
    pub fn drop_outdated(&mut self) {
        self.outdated.retain(|slot| slot.copy != self.copy);
    }

    /// An instruction has run that may load a lazy field. One that appears on the stack from now on is no placeholder.
    pub fn start_loading(&mut self) {
        self.unloaded.clear();
    }

    /// The slot gets a new value.
    pub fn assign(&mut self, slot: Slot) {
        if self.last_marked.contains(&slot) {
            self.outdated.insert(slot);
        }
        self.unname(slot);
        self.unassigned.remove(&slot);
    }

    /// No entry is the slot's until a stack mark says so. Merged instructions may follow with none between them.
    pub fn unname(&mut self, slot: Slot) {
        for entry in self.stack.iter_mut().flatten() {
            entry.take_if(|named| *named == slot);
        }
        self.may_change(slot);
    }

    /// The slot may get a new value at a moment that has no mark.
    pub fn may_change(&mut self, slot: Slot) {
        self.former.retain(|&(former, _)| former != slot);
        self.constants.remove(&slot);
    }

    pub fn set_constant(&mut self, slot: Slot, constant: Constant) {
        self.constants.insert(slot, constant);
    }

    pub fn declare_unassigned(&mut self, slots: &[Slot]) {
        self.unassigned.extend(slots);
    }

    pub fn declare_lazy(&mut self, slots: &[Slot]) {
        self.unloaded.extend(slots);
    }

    /// The slots are a copy of a lazy variable, made by an inlined call.
    pub fn copy_lazy(&mut self, slots: &[Slot]) {
        if !self.placeholders.is_empty() {
            self.placeholders.extend(slots);
        }
    }

    /// Takes in the states at the ends of nested blocks from which control comes back here. `one_runs` tells whether
    /// it is sure to pass through one of them.
    pub fn merge(&mut self, ends: &[Self], one_runs: bool) {
        self.constants.retain(|slot, constant| ends.iter().all(|end| end.constants.get(slot) == Some(constant)));
        self.unassigned.retain(|slot| !one_runs || ends.iter().any(|end| end.unassigned.contains(slot)));
        self.placeholders.extend(ends.iter().flat_map(|end| &end.placeholders));
    }

    /// Each slot whose value is somewhere, once, and where that is with `above` more entries on the stack.
    pub fn located(&self, above: u32) -> Vec<(Slot, StackLocation)> {
        let mut located = Vec::new();
        if let Some(stack) = &self.stack {
            // The first of a slot's places counts. The lowest of several copies moves least, which keeps ranges long.
            let named = stack.iter().enumerate().filter_map(|(index, entry)| Some(((*entry)?, index)));
            let trusted = named.chain(self.former.iter().rev().copied()).filter(|&(slot, _)| !self.is_doubtful(slot));
            located
                .extend(trusted.map(|(slot, at)| (slot, StackLocation::Depth((stack.len() - 1 - at) as u32 + above))));
        }
        located
            .extend(self.constants.iter().map(|(&slot, constant)| (slot, StackLocation::Constant(constant.clone()))));
        located.sort_by_key(|&(slot, _)| slot);
        located.dedup_by_key(|&mut (slot, _)| slot);
        located
    }

    fn is_doubtful(&self, slot: Slot) -> bool {
        [&self.outdated, &self.unassigned, &self.placeholders].iter().any(|set| set.contains(&slot))
    }
}
