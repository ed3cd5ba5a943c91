//! Reading c7, where `tycho-vm` lacks an instruction or takes a large index for an overflow.

use tycho_types::cell::LoadMode;
use tycho_vm::{Tuple, TupleExt, VmState};

use super::stack::{TonStack, results};
use super::{Row, dictionary, version};
use crate::fault::{Flow, Raised};
use crate::since;

const CONFIG_ROOT: usize = 9;
const PREVIOUS_BLOCKS: usize = 13;

pub(super) fn rows() -> Vec<Row> {
    vec![
        Row::replace(16, 0xf832..=0xf833, config_parameter),
        Row::replace(24, 0xf83400..=0xf83402, previous_blocks),
        Row::replace(16, 0xf835..=0xf835, early_global_id).when(|vm, _| version(vm) < since::UNPACKED_CONFIG),
    ]
}

/// GLOBALID, which at first took the number of its parameter for the place of the configuration in c7 too.
fn early_global_id(vm: &mut VmState<'_>, _: u32) -> Flow {
    const GLOBAL_ID: i32 = 19;
    let root = vm.cr.get_c7_params()?.try_get(GLOBAL_ID as usize)?.try_as_cell()?.clone();
    let parameter = dictionary::reference_at(Some(root), Some(GLOBAL_ID), &vm.gas)?.ok_or(Raised::Unknown)?;
    let id = vm.gas.load_cell_as_slice(parameter, LoadMode::Full)?.apply().load_u32().map_err(|_| Raised::Unknown)?;
    results(vm).push_int(id as i32)?;
    Ok(0)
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
