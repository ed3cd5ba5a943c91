//! Reading c7, where `tycho-vm` lacks an instruction or takes a large index for an overflow.

use tycho_vm::{Tuple, TupleExt, VmState};

use super::stack::{TonStack, results};
use super::{Row, dictionary};
use crate::fault::Flow;

const CONFIG_ROOT: usize = 9;
const PREVIOUS_BLOCKS: usize = 13;

pub(super) fn rows() -> Vec<Row> {
    vec![Row::replace(16, 0xf832..=0xf833, config_parameter), Row::replace(24, 0xf83400..=0xf83402, previous_blocks)]
}

/// CONFIGPARAM, CONFIGOPTPARAM
fn config_parameter(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let index = results(vm).pop_int_or_nan()?;
    let root = vm.cr.get_c7_params()?.try_get(CONFIG_ROOT)?.clone();
    results(vm).push_raw(root)?;
    let root = results(vm).pop_maybe_cell()?;
    let value = dictionary::reference_at(root, index.and_then(|index| i32::try_from(&*index).ok()), &vm.gas)?;
    let (stack, found) = (results(vm), value.is_some());
    if opcode == 0xf833 || found {
        stack.push_opt(value)?;
    }
    if opcode == 0xf832 {
        stack.push_bool(found)?;
    }
    Ok(0)
}

/// PREVMCBLOCKS, PREVKEYBLOCK, PREVMCBLOCKS_100
fn previous_blocks(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let blocks = vm.cr.get_c7_params()?.try_get_ref::<Tuple>(PREVIOUS_BLOCKS)?.try_get(opcode as usize & 3)?.clone();
    results(vm).push_raw(blocks)?;
    Ok(0)
}
