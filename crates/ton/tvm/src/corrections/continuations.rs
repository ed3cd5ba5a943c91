//! Calling and composing continuations.
//!
//! `tycho-vm` gives the whole stack to a called continuation that asks for a number of arguments, and gets a few rare
//! instructions wrong.

use tycho_types::cell::Cell;
use tycho_vm::{ArgContExt, ControlData, GasConsumer, RcCont, RcStackValue, SafeRc, Stack, VmState};

use super::stack::{TonStack, operands, results};
use super::{Condition, Row};
use crate::fault::{Fault, Flow, Raised};

pub(super) fn rows() -> Vec<Row> {
    let on_top: Condition = |vm, _| vm.stack.items.iter().rev().take(3).any(counts_arguments);
    let in_c3: Condition = |vm, _| vm.cr.c[3].as_deref().is_some_and(|c3| arity(c3).is_some());
    vec![
        // EXECUTE
        Row::replace(8, 0xd8..=0xd8, |vm, _| {
            let callee = results(vm).pop_cont()?;
            call(vm, callee, None, None)
        })
        .when(on_top),
        Row::replace(8, 0xde..=0xdf, call_if).when(on_top),
        Row::replace(8, 0xe2..=0xe2, call_either).when(on_top),
        Row::replace(16, 0xe30d..=0xe30e, call_either_reference).when(on_top),
        Row::replace(16, 0xdb38..=0xdb38, call_with_counts).when(on_top),
        Row::replace(16, 0xf000..=0xf0ff, |vm, opcode| call_method(vm, opcode & 0xff)).when(in_c3),
        Row::replace(24, 0xf10000..=0xf13fff, |vm, opcode| call_method(vm, opcode & 0x3fff)).when(in_c3),
        Row::replace(16, 0xe3c0..=0xe3ff, jump_on_bit),
        // THENRETALT
        Row::replace(16, 0xedf7..=0xedf7, |vm, _| {
            let mut continuation = results(vm).pop_cont()?;
            control_data(&mut continuation)?.save.define_c0(&vm.cr.c[1]);
            Ok(results(vm).push_raw(continuation).map(|()| 0)?)
        }),
        // SETCONTARGS
        Row::replace(16, 0xec00..=0xecff, |vm, opcode| {
            bind(vm, opcode as usize >> 4 & 15, Some(opcode as u16 & 15).filter(|&arity| arity != 15))
        }),
        // RETURNARGS, RETURNVARARGS
        Row::replace(16, 0xed00..=0xed10, |vm, opcode| {
            let kept = if opcode == 0xed10 { results(vm).pop_width(255)?.into() } else { opcode as usize & 15 };
            keep_only(vm, kept)
        }),
        // SETCONTVARARGS, SETNUMVARARGS
        Row::replace(16, 0xed11..=0xed12, |vm, opcode| {
            let stack = operands(vm, 2)?;
            let arity = stack.pop_in(-1..=255)?.try_into().ok();
            let count = if opcode == 0xed11 { stack.pop_width(255)? } else { 0 };
            bind(vm, count.into(), arity)
        }),
    ]
}

/// Stands for more arguments than any stack has.
const UNSATISFIABLE: u16 = u16::MAX;

fn arity(continuation: &dyn tycho_vm::Cont) -> Option<u16> {
    continuation.get_control_data()?.nargs
}

fn counts_arguments(value: &RcStackValue) -> bool {
    value.as_cont().and_then(arity).is_some()
}

fn call(vm: &mut VmState<'_>, callee: RcCont, passed: Option<u16>, returned: Option<u16>) -> Flow {
    Ok(match (passed.or(arity(&*callee)), returned) {
        (None, None) => vm.call(callee),
        (passed, _) => vm.call_ext(callee, passed, returned),
    }?)
}

/// IF, IFNOT
fn call_if(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let stack = operands(vm, 2)?;
    let callee = stack.pop_cont()?;
    if stack.pop_bool()? == (opcode == 0xde) { call(vm, callee, None, None) } else { Ok(0) }
}

/// IFELSE
fn call_either(vm: &mut VmState<'_>, _: u32) -> Flow {
    let stack = operands(vm, 3)?;
    let (otherwise, then) = (stack.pop_cont()?, stack.pop_cont()?);
    let callee = if stack.pop_bool()? { then } else { otherwise };
    call(vm, callee, None, None)
}

/// IFREFELSE, IFELSEREF
fn call_either_reference(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let reference = take_reference(vm)?;
    let stack = operands(vm, 2)?;
    let other = stack.pop_cont()?;
    let callee = if stack.pop_bool()? == (opcode == 0xe30d) { vm.ref_to_cont(reference)? } else { other };
    call(vm, callee, None, None)
}

/// CALLXVARARGS
fn call_with_counts(vm: &mut VmState<'_>, _: u32) -> Flow {
    let stack = operands(vm, 3)?;
    let (returned, passed) = (stack.pop_in(-1..=254)?, stack.pop_in(-1..=254)?);
    let callee = stack.pop_cont()?;
    call(vm, callee, passed.try_into().ok(), returned.try_into().ok())
}

/// CALLDICT
fn call_method(vm: &mut VmState<'_>, id: u32) -> Flow {
    results(vm).push_int(id)?;
    let selector = vm.cr.c[3].clone().ok_or(Raised::TypeCheck)?;
    call(vm, selector, None, None)
}

pub(super) fn take_reference(vm: &mut VmState<'_>) -> Result<Cell, Fault> {
    let reference = vm.code.apply().get_reference_cloned(0).map_err(|_| Raised::InvalidOpcode)?;
    vm.code.range_mut().skip_first(0, 1)?;
    Ok(reference)
}

/// IFBITJMPREF, IFNBITJMPREF
fn jump_on_bit(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let reference = take_reference(vm)?;
    if vm.stack.fetch(0)?.try_as_int()?.bit((opcode & 0x1f).into()) == (opcode & 0x20 != 0) {
        return Ok(0);
    }
    let target = vm.ref_to_cont(reference)?;
    Ok(vm.jump(target)?)
}

/// A continuation's own data, in an envelope if it has none.
pub(super) fn control_data(continuation: &mut RcCont) -> Result<&mut ControlData, Raised> {
    if continuation.get_control_data().is_none() {
        *continuation = SafeRc::from(ArgContExt { data: ControlData::default(), ext: continuation.clone() });
    }
    SafeRc::make_mut(continuation).get_control_data_mut().ok_or(Raised::TypeCheck)
}

fn capture(continuation: &mut RcCont, entries: Vec<RcStackValue>, gas: &GasConsumer<'_>) -> Result<(), Fault> {
    let data = control_data(continuation)?;
    if let Some(left) = data.nargs.as_mut().filter(|left| **left != UNSATISFIABLE) {
        *left = usize::from(*left).checked_sub(entries.len()).ok_or(Raised::StackOverflow)? as u16;
    }
    let bound: &mut Stack = SafeRc::make_mut(data.stack.get_or_insert_default());
    bound.items.extend(entries);
    Ok(gas.try_consume_stack_depth_gas(bound.depth())?)
}

/// Moves all but the top `kept` entries into the return continuation.
fn keep_only(vm: &mut VmState<'_>, kept: usize) -> Flow {
    let stack = operands(vm, kept)?;
    let hidden: Vec<_> = stack.items.drain(..stack.depth() - kept).collect();
    if let Some(continuation) = vm.cr.c[0].as_mut().filter(|_| !hidden.is_empty()) {
        capture(continuation, hidden, &vm.gas)?;
    }
    Ok(0)
}

/// Moves `count` entries into the continuation on top, and says how many more it takes.
fn bind(vm: &mut VmState<'_>, count: usize, arity: Option<u16>) -> Flow {
    operands(vm, count + 1)?;
    let stack = SafeRc::make_mut(&mut vm.stack);
    let mut continuation = stack.pop_cont()?;
    if count > 0 {
        capture(&mut continuation, stack.items.split_off(stack.depth() - count), &vm.gas)?;
    }
    if let Some(arity) = arity {
        let left = control_data(&mut continuation)?.nargs.get_or_insert(arity);
        *left = if *left > arity { UNSATISFIABLE } else { *left };
    }
    stack.push_raw(continuation)?;
    Ok(0)
}
