//! Running the ops of one call, for as long as control stays in it.

use wasmtime::Trap;

use super::code::{Action, Code, Op};
use super::notes::{Move, Source};

/// A copy or a fill of this many bytes takes long enough that the caller should look at the time.
pub(super) const BULK: u32 = 64 << 10;

/// The memory that ops work on. An access gives nothing if it is out of bounds.
pub(crate) trait Ram {
    /// The number in 1, 2, 4 or 8 bytes.
    fn load(&self, address: u64, size: u8) -> Option<u64>;
    fn store(&mut self, address: u64, size: u8, bits: u64) -> Option<()>;
    fn copy(&mut self, to: u64, from: u64, length: u64) -> Option<()>;
    fn fill(&mut self, to: u64, byte: u8, length: u64) -> Option<()>;
    fn pages(&self) -> u32;
    /// Whether something has been written that a debugger watches.
    fn is_disturbed(&self) -> bool;
}

/// Why the interpreter has left off. Unless it has paused, the call stands on the op in question, which is counted.
#[derive(Clone, Copy)]
pub(super) enum Leave {
    Paused,
    /// It has paused after a long copy or fill.
    Toiled,
    Called,
    Returned,
    Threw,
    Grows,
    Trapped(Trap),
}

/// Runs at least one op, and at most `most`, from the one `at`. It pauses before an op for which `pauses` holds, which
/// is asked only of those with marks or at the head of a loop. Also tells how many have run.
#[inline]
pub(super) fn interpret(
    code: &Code,
    slots: &mut [u64],
    at: &mut u32,
    most: u64,
    ram: &mut impl Ram,
    pauses: impl Fn(&Op) -> bool,
) -> (Leave, u64) {
    const OUT_OF_BOUNDS: Leave = Leave::Trapped(Trap::MemoryOutOfBounds);
    let (mut index, mut count, mut most) = (*at as usize, 0, most);
    let leave = loop {
        let op = &code.ops[index];
        if count >= most {
            break Leave::Paused;
        }
        if op.is_loop_head || op.marked != u32::MAX {
            if count > 0 && pauses(op) {
                break Leave::Paused;
            }
            if let Some(marked) = code.marked.get(op.marked as usize) {
                carry_out(&marked.moves, slots, ram);
            }
        }
        count += 1;
        let top = op.top as usize;
        match op.action {
            Action::Nothing => {}
            Action::Get(local) => slots[top] = slots[local as usize],
            Action::Set(local) => slots[local as usize] = slots[top - 1],
            Action::Constant(bits) => slots[top] = bits,
            Action::Unary(compute) => slots[top - 1] = compute(slots[top - 1]),
            Action::Binary(compute) => slots[top - 2] = compute(slots[top - 2], slots[top - 1]),
            Action::Divide(compute) => match compute(slots[top - 2], slots[top - 1]) {
                Ok(bits) => slots[top - 2] = bits,
                Err(trap) => break Leave::Trapped(trap),
            },
            Action::Select => slots[top - 3] = slots[if slots[top - 1] == 0 { top - 2 } else { top - 3 }],

            Action::Jump(target) => {
                index = target as usize;
                continue;
            }
            Action::JumpIf(target) if slots[top - 1] != 0 => {
                index = target as usize;
                continue;
            }
            Action::JumpUnless(target) if slots[top - 1] == 0 => {
                index = target as usize;
                continue;
            }
            Action::JumpIf(_) | Action::JumpUnless(_) => {}
            Action::Switch(table) => {
                let targets = &code.tables[table as usize];
                index = targets[(slots[top - 1] as usize).min(targets.len() - 1)] as usize;
                continue;
            }

            Action::Load { offset, size } => {
                let Some(bits) = ram.load(slots[top - 1] + u64::from(offset), size) else { break OUT_OF_BOUNDS };
                slots[top - 1] = bits;
            }
            Action::LoadSigned { offset, size } => {
                let Some(bits) = ram.load(slots[top - 1] + u64::from(offset), size) else { break OUT_OF_BOUNDS };
                let above = 32 - 8 * size;
                slots[top - 1] = u64::from(((bits as i32) << above >> above) as u32);
            }
            Action::Store { offset, size } => {
                if ram.store(slots[top - 2] + u64::from(offset), size, slots[top - 1]).is_none() {
                    break OUT_OF_BOUNDS;
                }
                if ram.is_disturbed() {
                    most = count;
                }
            }
            Action::MemoryCopy | Action::MemoryFill => {
                let (to, source, length) = (slots[top - 3], slots[top - 2], slots[top - 1]);
                let done = match op.action {
                    Action::MemoryCopy => ram.copy(to, source, length),
                    _ => ram.fill(to, source as u8, length),
                };
                if done.is_none() {
                    break OUT_OF_BOUNDS;
                }
                if length >= BULK.into() {
                    index += 1;
                    break Leave::Toiled;
                }
                if ram.is_disturbed() {
                    most = count;
                }
            }
            Action::MemorySize => slots[top] = ram.pages().into(),

            Action::MemoryGrow => break Leave::Grows,
            Action::Call(_) | Action::CallIndirect(_) => break Leave::Called,
            Action::Return => break Leave::Returned,
            Action::Throw => break Leave::Threw,
            Action::Unreachable => break Leave::Trapped(Trap::UnreachableCodeReached),
        }
        index += 1;
    };
    *at = index as u32;
    (leave, count)
}

#[inline]
fn carry_out(moves: &[Move], slots: &mut [u64], ram: &impl Ram) {
    for it in moves {
        slots[it.to as usize] = match it.from {
            Source::Slot(slot) => slots[slot as usize],
            Source::Constant(bits) => bits,
            Source::Stamp(address) => stamp(ram.load(address.into(), 4).map(|word| word as u32)),
        };
    }
}

/// The stamp of a note that is taken after so many collections.
pub(super) fn stamp(collections: Option<u32>) -> u64 {
    collections.map_or(0, |collections| collections.wrapping_add(1).into())
}
