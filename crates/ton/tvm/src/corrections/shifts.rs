//! NaN in shifts and in logic, which versions 13 and 14 put right.
//!
//! Before, a shift could turn NaN into a number, where `tycho-vm` keeps it NaN. Since, a quiet shift gives NaN for a
//! count out of range, and `AND` and `OR` give it whatever the other operand is.
//!
//! TON holds an integer in words of 52 bits with 12 to spare, and NaN in no words. Shifting it left by a word gives it
//! one, of zero. Shifting it right gives zero, or -1 if that rounds down and shifts out more than the spare bits.
//! Zero has one word, so at every version it overflows if it is shifted left by five more.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{ToPrimitive, Zero};
use tycho_vm::{RcStackValue, StackValueType, VmState};

use super::stack::{fits, is_nan, results};
use super::{Row, version};
use crate::fault::{Flow, Raised};
use crate::since;

const WORD_BITS: u16 = 52;
const SPARE_BITS: u16 = 12;
const MAX_WORDS: u16 = 5;
const QUIET: u8 = 0xb7;
const QUOTIENT: u8 = 4;
const REMAINDER: u8 = 8;

pub(super) fn rows() -> Vec<Row> {
    let mut families = vec![(16, 0xaa00, 0xabff), (8, 0xac, 0xae), (8, 0xb0, 0xb1)];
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

enum Outcome {
    Results {
        operands: usize,
        /// `None` is NaN.
        results: Vec<Option<BigInt>>,
        quiet: bool,
    },
    WrongType,
}

/// An instruction of these families, taken apart.
struct Operation {
    quiet: bool,
    left: bool,
    /// How many integers it takes, apart from a count.
    inputs: usize,
    /// [`QUOTIENT`], [`REMAINDER`] or both.
    wanted: u8,
    rounding: u8,
    count: Count,
    /// The version from which it keeps NaN.
    keeps_nan_since: u32,
}

#[derive(Clone, Copy)]
enum Count {
    /// `AND` and `OR` have none.
    None,
    Immediate(u16),
    /// On top of the stack, and at most this.
    UpTo(u16),
}

impl Operation {
    fn of(opcode: u32) -> Option<Self> {
        let bytes = opcode.to_be_bytes();
        let bytes = &bytes[opcode.leading_zeros() as usize / 8..];
        let (quiet, bytes) = bytes.strip_prefix(&[QUIET]).map_or((false, bytes), |rest| (true, rest));
        let simple = |left, inputs, count, keeps_nan_since| {
            Some(Self { quiet, left, inputs, wanted: QUOTIENT, rounding: 0, count, keeps_nan_since })
        };
        match *bytes {
            // The low nibble of `mode` has the results wanted, where none means "add first", and the rounding.
            [0xa9, mode, ref immediate @ ..] if mode & 3 != 3 => {
                let (wanted, has_factor) = (mode & (QUOTIENT | REMAINDER), mode >= 0xa0);
                Some(Self {
                    quiet,
                    left: mode >= 0xc0,
                    inputs: 1 + usize::from(has_factor) + usize::from(wanted == 0),
                    wanted: if wanted == 0 { QUOTIENT | REMAINDER } else { wanted },
                    rounding: mode & 3,
                    count: immediate.first().map_or(Count::UpTo(256), |&bits| Count::Immediate(u16::from(bits) + 1)),
                    keeps_nan_since: if has_factor { since::NAN_IS_KEPT } else { since::NAN_IS_ALWAYS_KEPT },
                })
            }
            // LSHIFT#, RSHIFT#
            [first @ (0xaa | 0xab), bits] => {
                simple(first == 0xaa, 1, Count::Immediate(u16::from(bits) + 1), since::NAN_IS_ALWAYS_KEPT)
            }
            // LSHIFT, RSHIFT, POW2
            [first @ (0xac | 0xad)] => simple(first == 0xac, 1, Count::UpTo(1023), since::NAN_IS_KEPT),
            [0xae] => simple(true, 0, Count::UpTo(1023), since::NAN_IS_KEPT),
            // AND, OR
            [0xb0 | 0xb1] => simple(false, 2, Count::None, since::NAN_IS_KEPT),
            _ => None,
        }
    }

    fn outcome(&self, operands: usize, quotient: Option<BigInt>, remainder: Option<BigInt>) -> Outcome {
        let results = [(self.wanted != REMAINDER).then_some(quotient), (self.wanted != QUOTIENT).then_some(remainder)];
        Outcome::Results { operands, results: results.into_iter().flatten().collect(), quiet: self.quiet }
    }
}

/// `None` if `tycho-vm` does what TON does.
fn outcome(vm: &VmState<'_>, opcode: u32) -> Option<Outcome> {
    let operation = Operation::of(opcode)?;
    let operands = operation.inputs + usize::from(matches!(operation.count, Count::UpTo(_)));
    let inputs = &vm.stack.items[vm.stack.depth().checked_sub(operands)?..];
    if let (Count::UpTo(1023), true, [shifted, bits]) = (operation.count, operation.left, inputs)
        && shifted.as_int().is_some_and(Zero::is_zero)
        && bits
            .as_int()
            .and_then(ToPrimitive::to_u16)
            .is_some_and(|bits| (MAX_WORDS * WORD_BITS..=1023).contains(&bits))
    {
        return Some(operation.outcome(operands, None, None));
    }
    if !operation.quiet && !inputs.iter().any(is_nan) {
        return None;
    }
    let is_integer = |value: &RcStackValue| value.raw_ty() == StackValueType::Int as u8;
    let (inputs, top) = inputs.split_at(operation.inputs);
    // `None` is out of range.
    let shift = match operation.count {
        Count::None => Some(0),
        Count::Immediate(bits) => Some(bits),
        Count::UpTo(_) if !top.iter().all(is_integer) => return None,
        Count::UpTo(max) => top.first()?.as_int().and_then(ToPrimitive::to_u16).filter(|&bits| bits <= max),
    };
    if version(vm) >= operation.keeps_nan_since {
        return match shift {
            None if !operation.quiet => None,
            None if !inputs.iter().all(is_integer) => Some(Outcome::WrongType),
            Some(_) if !inputs.iter().all(is_integer) || !inputs.iter().any(is_nan) => None,
            _ => Some(operation.outcome(operands, None, None)),
        };
    }
    if !inputs.iter().all(is_integer) {
        return None;
    }
    let (shift, rounding) = (shift?, operation.rounding);
    let (quotient, remainder) = match inputs {
        [shifted, rest @ ..] if operation.left && is_nan(shifted) && (1..=MAX_WORDS).contains(&(shift / WORD_BITS)) => {
            divide_zero_plus(rest, rounding)?
        }
        _ if !operation.left && shift > 0 && inputs.iter().any(is_nan) => {
            (BigInt::from(-i8::from(rounding == 0 && shift > SPARE_BITS)), None)
        }
        _ => return None,
    };
    Some(operation.outcome(operands, Some(quotient), remainder))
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
    let Some(Outcome::Results { operands, results: values, quiet }) = outcome(vm, opcode) else {
        return Err(Raised::TypeCheck.into());
    };
    let stack = results(vm);
    stack.pop_many(operands)?;
    for result in values {
        match result {
            Some(value) => stack.push(value)?,
            None if quiet => stack.push_nan()?,
            None => return Err(Raised::IntegerOverflow.into()),
        }
    }
    Ok(0)
}
