//! The logical frame of a function, from the shadow stack and the unwind data.
//!
//! Which local holds the frame's address differs between leaves, `localloc` methods and funclets, and is no part of the
//! convention. That the stack pointer is the first argument is. So a call keeps that, and the frame is worked out from it.

use stackmark_map::UnitId;

use crate::Module;

/// The first word of the 16 bytes below a `localloc`. The second is the frame's base.
const BELOW_LOCALLOC: u32 = 0;
/// The first word of the frame below which a filter is called. The second is the logical frame of the filter's method.
const TRANSITION: u32 = 1;

/// `stack_pointer` is what the function was called with, and `word` reads memory. Absent if the stack is damaged.
pub(super) fn logical_frame(
    module: &Module,
    unit: UnitId,
    mut stack_pointer: u32,
    word: impl Fn(u32) -> Option<u32>,
) -> Option<u32> {
    let function = module.function(unit)?;
    if function.root == unit {
        return stack_pointer.checked_sub(function.frame_size);
    }
    // A funclet is called by its root, by another funclet of the same method, or through a transition.
    loop {
        let base = match word(stack_pointer)? {
            BELOW_LOCALLOC => word(stack_pointer.checked_add(4)?).filter(|&base| base > stack_pointer)?,
            _ => stack_pointer,
        };
        let caller = match word(base)? {
            TRANSITION => return word(base.checked_add(4)?),
            index => module.in_table(index)?,
        };
        if caller == function.root {
            return Some(base);
        }
        let funclet = module.function(caller).filter(|it| it.root == function.root && it.frame_size > 0)?;
        stack_pointer = base.checked_add(funclet.frame_size)?;
    }
}
