//! Counting the distinct cells under a slice.

use num_traits::{Signed, ToPrimitive};
use rustc_hash::FxHashSet;
use tycho_types::cell::{CellContext, CellSlice, DynCell, LoadMode};
use tycho_vm::{GasConsumer, SafeRc, VmState};

use super::Row;
use super::stack::{TonStack, operands};
use crate::fault::{Fault, Flow, Raised};

pub(super) fn rows() -> Vec<Row> {
    vec![Row::replace(16, 0xf940..=0xf943, data_size)]
}

#[derive(Default)]
pub(super) struct Size {
    pub(super) cells: u64,
    pub(super) bits: u64,
    references: u64,
}

impl Size {
    /// Adds the cells under `roots`, depth first, paying for each. False if it stopped at `limit` cells.
    pub(super) fn add<'a>(
        &mut self,
        roots: impl DoubleEndedIterator<Item = &'a DynCell>,
        limit: u64,
        gas: &GasConsumer<'_>,
    ) -> Result<bool, Fault> {
        let mut pending: Vec<_> = roots.rev().collect();
        let mut seen = FxHashSet::default();
        while let Some(cell) = pending.pop() {
            if !seen.insert(cell.repr_hash()) {
                continue;
            } else if self.cells >= limit {
                return Ok(false);
            }
            gas.load_dyn_cell(cell, LoadMode::UseGas)?;
            self.cells += 1;
            self.add_contents(cell.as_slice_allow_exotic());
            pending.extend(cell.references().rev());
        }
        Ok(true)
    }

    fn add_contents(&mut self, slice: CellSlice<'_>) {
        self.bits += u64::from(slice.size_bits());
        self.references += u64::from(slice.size_refs());
    }
}

/// CDATASIZE(Q), SDATASIZE(Q)
fn data_size(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    operands(vm, 2)?;
    let stack = SafeRc::make_mut(&mut vm.stack);
    let limit = stack.pop_int_or_nan()?;
    let (cell, slice) =
        if opcode & 2 == 0 { (stack.pop_maybe_cell()?, None) } else { (None, Some(stack.pop_slice()?)) };
    let limit = limit.filter(|limit| !limit.is_negative()).ok_or(Raised::RangeCheck)?.to_u64().unwrap_or(u64::MAX);
    let mut size = Size::default();
    let complete = match &slice {
        Some(slice) => {
            size.add_contents(slice.apply());
            size.add(slice.apply().into_references(), limit, &vm.gas)?
        }
        None => size.add(cell.as_deref().into_iter(), limit, &vm.gas)?,
    };
    if complete {
        [size.cells, size.bits, size.references].into_iter().try_for_each(|count| stack.push_int(count))?;
    }
    stack.conclude(complete, opcode & 1 == 0, Raised::CellOverflow)
}
