//! TON's limit on the depth of a cell, which `tycho-types` lacks.

use num_traits::Zero;
use tycho_types::cell::{Cell, CellBuilder, LevelMask};
use tycho_vm::{GasConsumer, VmState};

use super::Row;
use crate::fault::{Fault, Flow, Raised};

const MAX_DEPTH: u16 = 1024;

pub(super) fn rows() -> Vec<Row> {
    let free = |_: &mut VmState<'_>, _| Err(Raised::CellOverflow.into());
    let on_top = |vm: &VmState<'_>, _| builder(vm, 0).is_some_and(is_too_deep);
    vec![
        // ENDC, BTOS, HASHBU
        Row::replace(8, 0xc9..=0xc9, pay_and_fail).when(on_top),
        Row::replace(16, 0xcf50..=0xcf50, free).when(on_top),
        Row::replace(16, 0xf916..=0xf916, free).when(on_top),
        // ENDXC
        Row::replace(16, 0xcf23..=0xcf23, pay_and_fail).when(|vm, _| ends_too_deep(vm) == Some(true)),
        // STBREFR, and the long and quiet forms of it and of STBREF
        Row::replace(8, 0xcd..=0xcd, pay_and_fail).when(|vm, _| stores_too_deep(vm, true)),
    ]
    .into_iter()
    .chain([0xcf11, 0xcf15, 0xcf19, 0xcf1d].map(|opcode| {
        Row::replace(16, opcode..=opcode, pay_and_fail).when(|vm, opcode| stores_too_deep(vm, opcode & 4 != 0))
    }))
    .collect()
}

fn builder<'a>(vm: &'a VmState<'_>, index: usize) -> Option<&'a CellBuilder> {
    vm.stack.fetch(index).ok()?.as_cell_builder()
}

fn is_too_deep(builder: &CellBuilder) -> bool {
    builder.references().iter().any(|reference| reference.repr_depth() >= MAX_DEPTH)
}

/// A pruned branch states depths of its own.
fn ends_too_deep(vm: &VmState<'_>) -> Option<bool> {
    let mut contents = builder(vm, 1)?.clone();
    contents.set_exotic(!vm.stack.fetch(0).ok()?.as_int()?.is_zero());
    let cell = contents.build().ok()?;
    Some((0..=LevelMask::MAX_LEVEL).any(|level| cell.depth(level) > MAX_DEPTH))
}

fn stores_too_deep(vm: &VmState<'_>, reversed: bool) -> bool {
    let (child, parent) = (builder(vm, (!reversed).into()), builder(vm, reversed.into()));
    child.is_some_and(is_too_deep) && parent.is_some_and(|parent| parent.has_capacity(0, 1))
}

fn pay_and_fail(vm: &mut VmState<'_>, _: u32) -> Flow {
    vm.gas.try_consume(GasConsumer::BUILD_CELL_GAS)?;
    Err(Raised::CellOverflow.into())
}

/// Makes a cell, and pays for it.
pub(super) fn build(builder: CellBuilder, gas: &GasConsumer<'_>) -> Result<Cell, Fault> {
    let cell = builder.build_ext(gas)?;
    if cell.repr_depth() > MAX_DEPTH { Err(Raised::CellOverflow.into()) } else { Ok(cell) }
}
