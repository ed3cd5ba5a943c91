//! Saving a control register in a continuation. From version 14 a slot that is filled keeps its value, where
//! `tycho-vm` raises an exception, as earlier versions do.

use tycho_vm::{ControlRegs, RcCont, RcStackValue, Stack, VmState};

use super::continuations::control_data;
use super::stack::{TonStack, operands, results};
use super::{Handler, Row, version};
use crate::fault::{Fault, Flow, Raised};
use crate::since;

pub(super) fn rows() -> Vec<Row> {
    let families: [(u32, Handler); 5] = [
        // SETCONTCTR
        (0xed60, |vm, opcode| set_in_top(operands(vm, 2)?, opcode as usize & 15)),
        // SETRETCTR, SETALTCTR
        (0xed70, |vm, opcode| set_in_return(vm, 0, opcode)),
        (0xed80, |vm, opcode| set_in_return(vm, 1, opcode)),
        // SAVECTR, SAVEALTCTR
        (0xeda0, |vm, opcode| save_in_return(vm, 0, opcode)),
        (0xedb0, |vm, opcode| save_in_return(vm, 1, opcode)),
    ];
    // c7 has always kept its first value.
    let mut rows = Vec::from(families.map(|(first, handler)| Row::replace(16, first..=first + 5, handler)));
    rows.extend([
        // SETCONTCTRX
        Row::replace(16, 0xede2..=0xede2, |vm, _| {
            let stack = operands(vm, 3)?;
            let register = stack.pop_width(16)?.into();
            if ControlRegs::is_valid_idx(register) {
                set_in_top(stack, register)
            } else {
                Err(Raised::RangeCheck.into())
            }
        }),
        // SETCONTCTRMANY, SETCONTCTRMANYX
        Row::replace(24, 0xede300..=0xede3ff, |vm, opcode| save_many(vm, opcode as u8)),
        Row::replace(16, 0xede4..=0xede4, |vm, _| {
            let mask = operands(vm, 2)?.pop_width(255)?;
            save_many(vm, mask as u8)
        }),
    ]);
    rows.into_iter().map(|row| row.when(|vm, _| version(vm) >= since::SAVING_TWICE)).collect()
}

/// The value must be of the register's type, even if the slot is filled.
fn save(continuation: &mut RcCont, register: usize, value: RcStackValue) -> Result<(), Fault> {
    let saved = &mut control_data(continuation)?.save;
    let mut slot = ControlRegs::default();
    slot.set(register, value)?;
    if saved.get_as_stack_value(register).is_none() {
        saved.merge(&slot);
    }
    Ok(())
}

fn set_in_top(stack: &mut Stack, register: usize) -> Flow {
    let mut continuation = stack.pop_cont()?;
    save(&mut continuation, register, stack.pop()?)?;
    stack.push_raw(continuation)?;
    Ok(0)
}

/// `target` is 0 or 1, for c0 or c1.
fn store_in_return(vm: &mut VmState<'_>, target: usize, opcode: u32, value: RcStackValue) -> Flow {
    let mut continuation = vm.cr.c[target].clone().ok_or(Raised::TypeCheck)?;
    save(&mut continuation, opcode as usize & 15, value)?;
    vm.cr.c[target] = Some(continuation);
    Ok(0)
}

fn set_in_return(vm: &mut VmState<'_>, target: usize, opcode: u32) -> Flow {
    let value = results(vm).pop()?;
    store_in_return(vm, target, opcode, value)
}

fn save_in_return(vm: &mut VmState<'_>, target: usize, opcode: u32) -> Flow {
    let value = vm.cr.get_as_stack_value(opcode as usize & 15).ok_or(Raised::TypeCheck)?;
    store_in_return(vm, target, opcode, value)
}

fn save_many(vm: &mut VmState<'_>, mask: u8) -> Flow {
    const C6: u8 = 1 << 6;
    if mask & C6 != 0 {
        return Err(Raised::RangeCheck.into());
    }
    let mut continuation = results(vm).pop_cont()?;
    for register in (0..8).filter(|register| mask >> register & 1 == 1) {
        save(&mut continuation, register, vm.cr.get_as_stack_value(register).ok_or(Raised::TypeCheck)?)?;
    }
    results(vm).push_raw(continuation)?;
    Ok(0)
}
