//! Which slots a call still needs at each op: those that the code will read, and those that a debugger may.
//!
//! When the copy hands a call back to the interpreter, it saves only these. All others then hold anything, so nothing
//! may read a slot that this analysis does not know to be read.

use stackmark_map::{MarkId, UnitId};

use super::code::{Action, Code, Marked, Ty};
use super::notes::{Observed, Source};

/// A place where the copy can hand a call back.
#[derive(Clone, Copy)]
pub(crate) enum Site {
    /// Before an op and its marks.
    Before(u32),
    /// In a call, or just after it.
    After(u32),
}

/// A set of slots for each of some rows.
#[derive(Clone, Default)]
struct Sets {
    words: usize,
    bits: Vec<u64>,
}

#[derive(Default)]
pub(crate) struct Liveness {
    /// By op, before its marks.
    before: Sets,
    /// By op, after its marks.
    during: Sets,
    /// By type.
    typed: Sets,
}

impl Site {
    /// A number that also names the function.
    pub fn encode(self, unit: UnitId) -> u64 {
        let within = match self {
            Self::Before(op) => op << 1,
            Self::After(op) => op << 1 | 1,
        };
        u64::from(unit.0) << 32 | u64::from(within)
    }

    pub fn decode(number: u64) -> (UnitId, Self) {
        let op = number as u32 >> 1;
        (UnitId((number >> 32) as u32), if number & 1 == 0 { Self::Before(op) } else { Self::After(op) })
    }
}

impl Liveness {
    /// It also drops the moves to notes that nothing reads.
    pub fn of(code: &mut Code, observed: &Observed) -> Self {
        let (count, slots) = (code.ops.len(), code.types.len());
        let mut during = Sets::new(count, slots);
        for (slot, ops) in &observed.at_ops {
            for op in ops.clone() {
                insert(during.row_mut(op), *slot);
            }
        }
        let mut typed = Sets::new(Ty::ALL.len(), slots);
        for (slot, &ty) in (0..).zip(&code.types) {
            insert(typed.row_mut(ty as u32), slot);
        }
        let mut liveness = Self { before: Sets::new(count, slots), during, typed };
        while liveness.spread(code, observed) {}

        for marked in &mut code.marked {
            let mut live = liveness.during.row(marked.op).to_vec();
            let mut is_needed = Vec::new();
            pass_backwards(marked, observed, &mut live, |needed| is_needed.push(needed));
            marked.moves.retain(|_| is_needed.pop() == Some(true));
        }
        liveness
    }

    /// One pass from the last op to the first. Tells whether anything has changed.
    fn spread(&mut self, code: &Code, observed: &Observed) -> bool {
        let (mut has_changed, mut live) = (false, vec![0; self.before.words]);
        for op in (0..code.ops.len() as u32).rev() {
            live.fill(0);
            let action = code.ops[op as usize].action;
            let mut reach = |successor: u32| unite(&mut live, self.before.row(successor));
            match action {
                Action::Unreachable | Action::Return | Action::Throw => {}
                Action::Jump(target) => reach(target),
                Action::JumpIf(target) | Action::JumpUnless(target) => {
                    reach(target);
                    reach(op + 1);
                }
                Action::Switch(table) => code.tables[table as usize].iter().for_each(|&target| reach(target)),
                _ => reach(op + 1),
            }
            if matches!(action, Action::Call(_) | Action::CallIndirect(_) | Action::Throw)
                && let Some(handler) = code.handler(op)
            {
                reach(handler);
            }
            match action {
                Action::Get(local) => insert(&mut live, local),
                Action::Set(local) => _ = remove(&mut live, local),
                _ => {}
            }
            unite(&mut live, self.during.row(op));
            self.during.row_mut(op).copy_from_slice(&live);
            if let Some(marked) = code.marked_at(op) {
                pass_backwards(marked, observed, &mut live, |_| {});
            }
            if self.before.row(op) != live {
                self.before.row_mut(op).copy_from_slice(&live);
                has_changed = true;
            }
        }
        has_changed
    }
}

impl Code {
    /// The slots that are saved at a site, in the order in which they are. That is by type, so that sites can share the
    /// functions that save them.
    #[inline]
    pub fn saved_at(&self, site: Site, mut each: impl FnMut(u32, Ty)) {
        let (live, next) = match site {
            Site::Before(op) => (self.liveness.before.row(op), op),
            Site::After(op) => (self.liveness.during.row(op), op + 1),
        };
        for ty in Ty::ALL {
            for (first, (live, typed)) in (0..).step_by(64).zip(live.iter().zip(self.liveness.typed.row(ty as u32))) {
                let mut bits = live & typed;
                while bits != 0 {
                    each(first + bits.trailing_zeros(), ty);
                    bits &= bits - 1;
                }
            }
            for (slot, _) in self.operands(next).filter(|operand| operand.1 == ty) {
                each(slot, ty);
            }
        }
    }
}

/// Takes `live` from after an op's marks to before them. `verdict` hears of each move, last first, whether it is needed.
fn pass_backwards(marked: &Marked, observed: &Observed, live: &mut [u64], mut verdict: impl FnMut(bool)) {
    let mut moves = marked.moves.iter().rev().peekable();
    for (step, mark) in marked.marks.clone().enumerate().rev() {
        while let Some(it) = moves.next_if(|it| it.step as usize == step) {
            let is_needed = remove(live, it.to);
            if let (true, Source::Slot(from)) = (is_needed, it.from) {
                insert(live, from);
            }
            verdict(is_needed);
        }
        for &slot in observed.at_marks.get(&MarkId::from_index(mark)).into_iter().flatten() {
            insert(live, slot);
        }
    }
}

impl Sets {
    fn new(rows: usize, slots: usize) -> Self {
        let words = slots.div_ceil(64);
        Self { words, bits: vec![0; rows * words] }
    }

    #[inline]
    fn row(&self, row: u32) -> &[u64] {
        &self.bits[row as usize * self.words..][..self.words]
    }

    fn row_mut(&mut self, row: u32) -> &mut [u64] {
        &mut self.bits[row as usize * self.words..][..self.words]
    }
}

fn insert(set: &mut [u64], slot: u32) {
    set[slot as usize / 64] |= 1 << (slot % 64);
}

/// Tells whether it was there.
fn remove(set: &mut [u64], slot: u32) -> bool {
    let (word, bit) = (&mut set[slot as usize / 64], 1 << (slot % 64));
    let was_there = *word & bit != 0;
    *word &= !bit;
    was_there
}

fn unite(set: &mut [u64], other: &[u64]) {
    for (word, other) in set.iter_mut().zip(other) {
        *word |= other;
    }
}
