//! The instructions that add to the list of actions.
//!
//! `tycho-vm` looks into messages where TON does not, and has other codes for bad amounts and modes.

use num_traits::Signed;
use tycho_types::cell::{Cell, CellBuilder, Store};
use tycho_types::models::OutAction;
use tycho_types::num::Tokens;
use tycho_vm::{SafeRc, VmState};

use super::stack::{TonStack, fits, operands};
use super::{Row, depth, version};
use crate::fault::{Flow, Raised};
use crate::since;

pub(super) fn rows() -> Vec<Row> {
    vec![
        // SENDRAWMSG
        Row::replace(16, 0xfb00..=0xfb00, |vm, _| {
            let stack = operands(vm, 2)?;
            let (mode, message) = (stack.pop_in(0..=255)? as u8, stack.pop_cell()?);
            send(vm, mode, &message)
        }),
        Row::replace(16, 0xfb02..=0xfb03, reserve),
        // SETCODE
        Row::replace(16, 0xfb04..=0xfb04, |vm, _| {
            let code = operands(vm, 1)?.pop_cell()?;
            append(vm, (OutAction::TAG_SET_CODE, code))
        }),
        Row::replace(16, 0xfb06..=0xfb07, change_library),
    ]
}

fn append(vm: &mut VmState<'_>, action: impl Store) -> Flow {
    let (actions, mut list) = (&mut vm.cr.d[1], CellBuilder::new());
    (actions.clone().unwrap_or_default(), action).store_into(&mut list, &vm.gas)?;
    *actions = Some(depth::build(list, &vm.gas)?);
    Ok(0)
}

pub(super) fn send(vm: &mut VmState<'_>, mode: u8, message: &Cell) -> Flow {
    append(vm, (OutAction::TAG_SEND_MSG, mode, message))
}

/// The highest mode of a reserve or of a change of libraries.
fn max_mode(vm: &VmState<'_>) -> i64 {
    if version(vm) >= since::BOUNCE_ON_FAILURE { 31 } else { 15 }
}

/// RAWRESERVE, RAWRESERVEX
fn reserve(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let (has_extra, max_mode) = (opcode & 1 == 1, max_mode(vm));
    let stack = operands(vm, 2 + usize::from(has_extra))?;
    let mode = stack.pop_in(0..=max_mode)? as u8;
    let extra = if has_extra { stack.pop_maybe_cell()? } else { None };
    let amount = stack.pop_int()?;
    if amount.is_negative() {
        return Err(Raised::RangeCheck.into());
    }
    let amount = u128::try_from(&*amount).map(Tokens::new).ok().filter(Tokens::is_valid);
    append(vm, (OutAction::TAG_RESERVE, mode, amount.ok_or(Raised::CellOverflow)?, extra))
}

/// SETLIBCODE, CHANGELIB
fn change_library(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    const BOUNCE_ON_FAILURE: u8 = 16;
    let max_mode = max_mode(vm);
    let stack = operands(vm, 2)?;
    let mode = stack.pop_in(0..=max_mode)? as u8;
    if mode & !BOUNCE_ON_FAILURE > 2 {
        return Err(Raised::RangeCheck.into());
    }
    if opcode & 1 == 0 {
        let code = SafeRc::unwrap_or_clone(stack.pop_cell()?);
        return append(vm, (OutAction::TAG_CHANGE_LIB, mode << 1 | 1, code));
    }
    let mut hash = CellBuilder::new();
    match stack.pop_int()? {
        value if fits(&value, 256, false) => hash.store_bigint_truncate(&value, 256, false)?,
        _ => return Err(Raised::RangeCheck.into()),
    }
    append(vm, (OutAction::TAG_CHANGE_LIB, mode << 1, hash))
}
