//! Starting a child machine with `RUNVM` or `RUNVMX`.
//!
//! A child with isolated gas makes its parent pay for the signature checks that were free so far. Until version 10 the
//! child's limit was set before that, so it could use gas that its parent no longer had.

use num_traits::ToPrimitive;
use tycho_vm::{GasConsumer, GasParams, VmState};

use super::{Opcode, delegate, version};
use crate::fault::{Fault, Flow, Raised};
use crate::since;

const RUNVMX: u32 = 0xdb50;
const TAKES_GAS_LIMIT: u64 = 8;
const TAKES_GAS_MAXIMUM: u64 = 64;
const ISOLATES_GAS: u64 = 128;

pub(super) fn start(vm: &mut VmState<'_>, opcode: Opcode) -> Flow {
    let unpaid = vm.gas.free_gas_consumed();
    let overdrawn =
        if unpaid > 0 && version(vm) < since::FREE_GAS_IS_PAID_FIRST { isolated_gas(vm, opcode) } else { None };
    let flow = delegate(vm, opcode).map_err(|fault| match fault {
        // Which operands it takes depends on its flags, but all of its numbers are counts.
        Fault::Raised(Raised::IntegerOverflow) => Raised::RangeCheck.into(),
        fault => fault,
    })?;
    if let Some((limit, max)) = overdrawn
        && let Some(tycho_vm::ParentGasConsumer::Isolated(parent)) = vm.parent.as_ref().map(|parent| &parent.gas)
    {
        let available = parent.remaining() as u64 + unpaid;
        let gas = GasParams { limit: limit.min(available), max: max.min(available), credit: 0, price: 1 };
        vm.gas = GasConsumer::with_libraries(gas, vm.gas.libraries());
    }
    Ok(flow)
}

/// The limit and the maximum that the instruction asks for, if it isolates its child's gas.
fn isolated_gas(vm: &VmState<'_>, opcode: Opcode) -> Option<(u64, u64)> {
    let mut operands = vm.stack.items.iter().rev();
    let mut next = || operands.next()?.as_int()?.to_u64();
    let flags = if opcode.first(16) == RUNVMX { next()? } else { u64::from(opcode.prefix() & 0xfff) };
    let max = if flags & TAKES_GAS_MAXIMUM != 0 { next()? } else { 0 };
    let limit = if flags & TAKES_GAS_LIMIT != 0 { next()? } else { GasParams::MAX_GAS };
    (flags & ISOLATES_GAS != 0).then_some((limit, max.max(limit)))
}
