//! Shifts that turn NaN into a number, as they do until TVM 13 and 14. `tycho-vm` keeps it NaN.
//!
//! TON holds an integer in words of 52 bits with 12 to spare, and NaN in no words. Shifting it left by a word gives it
//! one, of zero. Shifting it right gives zero, or -1 if that rounds down and shifts out more than the spare bits.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{ToPrimitive, Zero};
use tycho_vm::{RcStackValue, StackValueType, VmState};

use super::Row;
use super::stack::{fits, is_nan, results};
use crate::fault::{Flow, Raised};

const WORD_BITS: u16 = 52;
const SPARE_BITS: u16 = 12;
const MAX_WORDS: u16 = 5;
const QUIET: u8 = 0xb7;
const QUOTIENT: u8 = 4;
const REMAINDER: u8 = 8;

pub(super) fn rows() -> Vec<Row> {
    let mut families = vec![(16, 0xaa00, 0xabff), (8, 0xac, 0xad)];
    families.extend([0xa920, 0xa9a0, 0xa9c0].map(|first| (16, first, first + 0xe)));
    let quiet = |&(bits, first, last): &(u16, u32, u32)| {
        let prefix = u32::from(QUIET) << bits;
        (bits + 8, prefix | first, prefix | last)
    };
    let quiet_families: Vec<_> = families.iter().map(quiet).collect();
    families.extend([0xa93000, 0xa9b000, 0xa9d000].map(|first| (24, first, first + 0xeff)));
    let row = |(bits, first, last)| Row::replace(bits, first..=last, finish).when(|vm, op| outcome(vm, op).is_some());
    families.into_iter().chain(quiet_families).map(row).collect()
}

struct Outcome {
    operands: usize,
    /// `None` is NaN.
    results: Vec<Option<BigInt>>,
    quiet: bool,
}

/// `None` unless the instruction loses a NaN.
fn outcome(vm: &VmState<'_>, opcode: u32) -> Option<Outcome> {
    if !vm.stack.items.iter().rev().take(4).any(is_nan) {
        return None;
    }
    let bytes = opcode.to_be_bytes();
    let bytes = &bytes[opcode.leading_zeros() as usize / 8..];
    let (quiet, bytes) = bytes.strip_prefix(&[QUIET]).map_or((false, bytes), |rest| (true, rest));
    // The low nibble of `mode` has the results wanted, where none means "add first", and the rounding.
    let (left, factors, mode, immediate, max_shift) = match *bytes {
        [0xa9, mode, ref immediate @ ..] => (mode >= 0xc0, 1 + usize::from(mode >= 0xa0), mode, immediate, 256),
        [simple, ref immediate @ ..] => (simple & 1 == 0, 1, QUOTIENT, immediate, 1023),
        [] => return None,
    };
    let (wanted, rounding) = (mode & (QUOTIENT | REMAINDER), mode & 3);
    let operands = factors + usize::from(wanted == 0) + usize::from(immediate.is_empty());
    let inputs = &vm.stack.items[vm.stack.depth().checked_sub(operands)?..];
    let (shift, inputs) = match immediate {
        [bits] => (u16::from(*bits) + 1, inputs),
        _ => (inputs.last()?.as_int()?.to_u16().filter(|&bits| bits <= max_shift)?, &inputs[..operands - 1]),
    };
    if rounding == 3 || inputs.iter().any(|input| input.raw_ty() != StackValueType::Int as u8) {
        return None;
    }
    let (quotient, remainder) = match inputs {
        [shifted, rest @ ..] if left && is_nan(shifted) && (1..=MAX_WORDS).contains(&(shift / WORD_BITS)) => {
            divide_zero_plus(rest, rounding)?
        }
        _ if !left && shift > 0 && inputs.iter().any(is_nan) => {
            (BigInt::from(-i8::from(rounding == 0 && shift > SPARE_BITS)), None)
        }
        _ => return None,
    };
    let results = [(wanted != REMAINDER).then_some(Some(quotient)), (wanted != QUOTIENT).then_some(remainder)];
    Some(Outcome { operands, results: results.into_iter().flatten().collect(), quiet })
}

/// The quotient and remainder of zero, plus an addend if there is one, by a divisor if there is one.
fn divide_zero_plus(operands: &[RcStackValue], rounding: u8) -> Option<(BigInt, Option<BigInt>)> {
    let (zero, one) = (BigInt::ZERO, BigInt::from(1));
    let dividend = if let [addend, _] = operands { addend.as_int()? } else { &zero };
    let divisor =
        operands.last().map_or(Some(&one), |divisor| divisor.as_int()).filter(|divisor| !divisor.is_zero())?;
    let quotient = match rounding {
        0 => dividend.div_floor(divisor),
        1 => (dividend * 2_u8 + divisor).div_floor(&(divisor * 2_u8)),
        _ => dividend.div_ceil(divisor),
    };
    let remainder = dividend - &quotient * divisor;
    fits(&quotient, 257, true).then_some((quotient, Some(remainder)))
}

fn finish(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let outcome = outcome(vm, opcode).ok_or(Raised::IntegerOverflow)?;
    let stack = results(vm);
    stack.pop_many(outcome.operands)?;
    for result in outcome.results {
        match result {
            Some(value) => stack.push(value)?,
            None if outcome.quiet => stack.push_nan()?,
            None => return Err(Raised::IntegerOverflow.into()),
        }
    }
    Ok(0)
}
