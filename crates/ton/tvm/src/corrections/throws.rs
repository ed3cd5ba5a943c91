//! Throwing.
//!
//! `tycho-vm` dispatches a thrown exception inside the instruction, where the engine would not see it.

use tycho_vm::{Stack, VmState};

use super::Row;
use super::stack::{TonStack, operands};
use crate::fault::{Fault, Flow};

pub(super) fn rows() -> Vec<Row> {
    vec![
        // THROW, THROWIF, THROWIFNOT
        Row::replace(16, 0xf200..=0xf2bf, |vm, opcode| throw(vm, opcode >> 6 & 3, false, Some(opcode & 0x3f))),
        // Their long forms, and THROWARG, THROWARGIF, THROWARGIFNOT
        Row::replace(24, 0xf2c000..=0xf2efff, |vm, opcode| {
            throw(vm, opcode >> 12 & 3, opcode & 0x800 != 0, Some(opcode & 0x7ff))
        }),
        // THROWANY to THROWARGANYIFNOT
        Row::replace(16, 0xf2f0..=0xf2f5, |vm, opcode| throw(vm, opcode >> 1 & 3, opcode & 1 != 0, None)),
    ]
}

/// `condition` is 0 for always, 1 for "if" and 2 for "if not".
fn throw(vm: &mut VmState<'_>, condition: u32, has_argument: bool, code: Option<u32>) -> Flow {
    let stack = operands(vm, usize::from(condition != 0) + usize::from(has_argument) + usize::from(code.is_none()))?;
    let throws = condition == 0 || stack.pop_bool()? == (condition == 1);
    let code = match code {
        Some(code) => code as u16,
        None => stack.pop_width(u16::MAX)?,
    };
    let argument = if has_argument { Some(stack.pop()?) } else { None };
    if throws { Err(Fault::Thrown { code, argument: argument.unwrap_or_else(Stack::make_zero) }) } else { Ok(0) }
}
