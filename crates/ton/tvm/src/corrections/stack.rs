//! Taking operands and giving results as TON does, and the stack instructions that `tycho-vm` gets wrong.

use std::ops::RangeInclusive;

use num_bigint::BigInt;
use num_traits::ToPrimitive;
use tycho_types::cell::{Cell, CellBuilder, CellSliceRange};
use tycho_types::util::BigIntExt;
use tycho_vm::{OwnedCellSlice, RcStackValue, SafeRc, Stack, VmState};

use super::{Row, version};
use crate::entry::Held;
use crate::fault::{Fault, Flow, Raised};
use crate::since;

/// The deepest entry that an instruction can name.
pub(super) const MAX_DEPTH: i64 = (1 << 30) - 1;

pub(super) fn rows() -> Vec<Row> {
    vec![
        // BLKSWX and REVX, which charge for their blocks before they find them missing.
        Row::replace(8, 0x63..=0x64, |_, _| Err(Raised::StackUnderflow.into())).when(lacks_blocks),
        // ONLYX, which keeps everything when asked to keep nothing.
        Row::replace(8, 0x6b..=0x6b, |vm, _| {
            let kept = results(vm).pop_in(0..=MAX_DEPTH)? as usize;
            operands(vm, kept)?.items.truncate(kept);
            Ok(0)
        }),
    ]
}

fn lacks_blocks(vm: &VmState<'_>, _: u32) -> bool {
    let length =
        |index| vm.stack.fetch(index).ok()?.as_int()?.to_i64().filter(|length| (0..=MAX_DEPTH).contains(length));
    length(0).zip(length(1)).is_some_and(|(upper, lower)| upper + lower + 2 > vm.stack.depth() as i64)
}

/// The stack, once it is known to hold `count` operands: TON reports an underflow before any wrong operand.
pub(super) fn operands<'a>(vm: &'a mut VmState<'_>, count: usize) -> Result<&'a mut Stack, Fault> {
    if vm.stack.depth() < count {
        return Err(Raised::StackUnderflow.into());
    }
    Ok(SafeRc::make_mut(&mut vm.stack))
}

/// How many operands an instruction counts before it looks at one, if it once left `overlooked` of them out.
pub(super) fn counted(vm: &VmState<'_>, count: usize, overlooked: usize) -> usize {
    if version(vm) < since::UNDERFLOW_COMES_FIRST { count - overlooked } else { count }
}

/// The stack, for results.
pub(super) fn results<'a>(vm: &'a mut VmState<'_>) -> &'a mut Stack {
    SafeRc::make_mut(&mut vm.stack)
}

pub(super) trait TonStack {
    /// A count or an index. NaN is out of range here, not an overflow.
    fn pop_in(&mut self, range: RangeInclusive<i64>) -> Result<i64, Fault>;
    /// A number of bits, up to `max`.
    fn pop_width(&mut self, max: u16) -> Result<u16, Fault>;
    fn pop_slice(&mut self) -> Result<OwnedCellSlice, Fault>;
    fn pop_maybe_cell(&mut self) -> Result<Option<Cell>, Fault>;
    /// Pushes a part of `slice`'s cell.
    fn push_part(&mut self, slice: &OwnedCellSlice, range: CellSliceRange) -> Result<(), Fault>;
    /// Pushes a slice that costs no gas.
    fn push_built(&mut self, builder: CellBuilder) -> Result<(), Fault>;
    /// Ends an instruction that has a quiet form: that form pushes the flag, and the other raises on failure.
    fn conclude(&mut self, succeeded: bool, quiet: bool, failure: Raised) -> Flow;
}

impl TonStack for Stack {
    fn pop_in(&mut self, range: RangeInclusive<i64>) -> Result<i64, Fault> {
        let value = self.pop_int_or_nan()?.and_then(|value| value.to_i64());
        Ok(value.filter(|value| range.contains(value)).ok_or(Raised::RangeCheck)?)
    }

    fn pop_width(&mut self, max: u16) -> Result<u16, Fault> {
        Ok(self.pop_in(0..=max.into())? as u16)
    }

    fn pop_slice(&mut self) -> Result<OwnedCellSlice, Fault> {
        Ok(SafeRc::unwrap_or_clone(self.pop_cs()?))
    }

    fn pop_maybe_cell(&mut self) -> Result<Option<Cell>, Fault> {
        Ok(self.pop_cell_opt()?.map(SafeRc::unwrap_or_clone))
    }

    fn push_part(&mut self, slice: &OwnedCellSlice, range: CellSliceRange) -> Result<(), Fault> {
        Ok(self.push(OwnedCellSlice::from((range, slice.cell().clone())))?)
    }

    fn push_built(&mut self, builder: CellBuilder) -> Result<(), Fault> {
        Ok(self.push(OwnedCellSlice::new_allow_exotic(builder.build()?))?)
    }

    fn conclude(&mut self, succeeded: bool, quiet: bool, failure: Raised) -> Flow {
        if quiet {
            self.push_bool(succeeded)?;
        } else if !succeeded {
            return Err(failure.into());
        }
        Ok(0)
    }
}

pub(super) fn is_nan(value: &RcStackValue) -> bool {
    matches!(Held::by(value), Held::NaN)
}

/// Whether `bits` bits can hold `value`. `tycho-types` ignores the sign of an unsigned one.
pub(super) fn fits(value: &BigInt, bits: u16, signed: bool) -> bool {
    value.has_correct_sign(signed) && value.bitsize(signed) <= bits
}
