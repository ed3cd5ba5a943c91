//! Reading c7.

use tycho_vm::{Tuple, TupleExt, VmState};

use super::Row;
use super::stack::results;
use crate::fault::Flow;

const PREVIOUS_BLOCKS: usize = 13;

pub(super) fn rows() -> Vec<Row> {
    vec![Row::replace(24, 0xf83400..=0xf83402, previous_blocks)]
}

/// PREVMCBLOCKS, PREVKEYBLOCK, and PREVMCBLOCKS_100, which `tycho-vm` lacks.
fn previous_blocks(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let blocks = vm.cr.get_c7_params()?.try_get_ref::<Tuple>(PREVIOUS_BLOCKS)?.try_get(opcode as usize & 3)?.clone();
    results(vm).push_raw(blocks)?;
    Ok(0)
}
