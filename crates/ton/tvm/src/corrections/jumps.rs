//! Jumps that pass through several continuations, as at the end of a loop.
//!
//! From version 9, each continuation in such a chain gets its arguments, and each after the eighth costs a unit of gas.
//! `tycho-vm` does so at every version, and does not count the last one. Code enters a chain by returning or by starting
//! a loop, so those instructions are here.

use tycho_vm::{AgainCont, GasConsumer, RcCont, RepeatCont, SafeRc, SaveCr, VmState};

use super::stack::{TonStack, operands, results};
use super::{Condition, Row, version};
use crate::fault::{Fault, Flow, Raised};
use crate::since;

pub(super) fn rows() -> Vec<Row> {
    let leaves_loop: Condition = |vm, _| returns_to_chain(vm);
    let body_has_arguments: Condition = |vm, _| {
        let body = vm.stack.items.last().and_then(|top| top.as_cont()?.get_control_data());
        version(vm) < since::METERED_JUMPS && body.is_some_and(|body| body.stack.is_some() || body.nargs.is_some())
    };
    vec![
        // RET
        Row::replace(16, 0xdb30..=0xdb30, |vm, _| return_to_chain(vm)).when(leaves_loop),
        // IFRET, IFNOTRET
        Row::replace(8, 0xdc..=0xdd, |vm, opcode| {
            if results(vm).pop_bool()? == (opcode == 0xdc) { return_to_chain(vm) } else { Ok(0) }
        })
        .when(leaves_loop),
        Row::replace(8, 0xe4..=0xe4, |vm, _| repeat(vm, false)).when(body_has_arguments),
        Row::replace(16, 0xe314..=0xe314, |vm, _| repeat(vm, true)).when(body_has_arguments),
        Row::replace(8, 0xea..=0xea, |vm, _| again(vm, false)).when(body_has_arguments),
        Row::replace(16, 0xe31a..=0xe31a, |vm, _| again(vm, true)).when(body_has_arguments),
    ]
}

/// Whether c0 has no code of its own. Only a continuation with code names a codepage.
#[inline]
pub(crate) fn returns_to_chain(vm: &VmState<'_>) -> bool {
    vm.cr.c[0].as_ref().is_some_and(|c0| c0.get_control_data().is_none_or(|data| data.cp.is_none()))
}

pub(crate) fn return_to_chain(vm: &mut VmState<'_>) -> Flow {
    let target = vm.cr.c[0].replace(vm.quit0.clone().into_dyn_cont()).ok_or(Raised::InvalidOpcode)?;
    jump(vm, target)
}

/// REPEAT, REPEATBRK
fn repeat(vm: &mut VmState<'_>, breaks: bool) -> Flow {
    let stack = operands(vm, 2)?;
    let body = stack.pop_cont()?;
    let count = stack.pop_in(i32::MIN.into()..=i32::MAX.into())?;
    if count <= 0 {
        return Ok(0);
    }
    let rest = vm.extract_cc(SaveCr::C0, None, None)?;
    let after = vm.c1_envelope_if(breaks, rest, true);
    jump(vm, SafeRc::from(RepeatCont { count: count as u64, body, after }))
}

/// AGAIN, AGAINBRK
fn again(vm: &mut VmState<'_>, breaks: bool) -> Flow {
    if breaks {
        vm.cr.c[1] = Some(vm.extract_cc(SaveCr::C0_C1, None, None)?);
    }
    let body = results(vm).pop_cont()?;
    jump(vm, SafeRc::from(AgainCont { body }))
}

fn jump(vm: &mut VmState<'_>, first: RcCont) -> Flow {
    let is_metered = version(vm) >= since::METERED_JUMPS;
    let (mut next, mut passed, mut exit_code) = (Some(first), 0, 0);
    while let Some(continuation) = next {
        if passed == 0 || is_metered {
            pass_arguments(vm, &continuation)?;
        }
        next = SafeRc::into_inner(continuation).jump(vm, &mut exit_code)?;
        passed += 1;
        if is_metered && passed > GasConsumer::FREE_NESTED_CONT_JUMP {
            vm.gas.try_consume(1)?;
        }
    }
    Ok(exit_code)
}

/// Leaves the stack that a continuation starts with: what is bound to it, and then as many entries as it asks for.
fn pass_arguments(vm: &mut VmState<'_>, continuation: &RcCont) -> Result<(), Fault> {
    let Some(data) = continuation.get_control_data() else { return Ok(()) };
    let depth = vm.stack.depth();
    let dropped = depth.checked_sub(data.nargs.map_or(depth, usize::from)).ok_or(Raised::StackUnderflow)?;
    let bound = data.stack.as_ref().map_or(&[][..], |bound| &bound.items);
    if dropped > 0 || !bound.is_empty() {
        results(vm).items.splice(..dropped, bound.iter().cloned());
        vm.gas.try_consume_stack_depth_gas(vm.stack.depth())?;
    }
    Ok(())
}
