//! The group Ristretto255. A point is its 32-byte encoding, read as an unsigned integer.

use curve25519_dalek::Scalar;
use curve25519_dalek::ristretto::{CompressedRistretto, RistrettoPoint};
use curve25519_dalek::traits::{Identity, IsIdentity};
use num_bigint::{BigInt, Sign};
use tycho_vm::VmState;

use super::{Integer, integer, scalar, word};
use crate::corrections::stack::{TonStack, operands, results};
use crate::corrections::{Row, version};
use crate::fault::{Fault, Flow, Raised};
use crate::since;

const VALIDATE: u32 = 0x21;
const ADD: u32 = 0x22;
const SUBTRACT: u32 = 0x23;
const MULTIPLY: u32 = 0x24;

pub(super) fn rows() -> Vec<Row> {
    vec![
        Row::replace(16, 0xf920..=0xf920, from_hash),
        Row::replace(16, 0xf921..=0xf925, |vm, opcode| compute(vm, opcode & 0xff, false)),
        Row::replace(24, 0xb7f921..=0xb7f925, |vm, opcode| compute(vm, opcode & 0xff, true)),
        // RIST255_PUSHL
        Row::replace(16, 0xf926..=0xf926, |vm, _| Ok(results(vm).push(order()).map(|()| 0)?)),
    ]
}

fn order() -> BigInt {
    BigInt::from_bytes_le(Sign::Plus, (-Scalar::ONE).as_bytes()) + 1
}

fn point(encoded: &Integer) -> Option<RistrettoPoint> {
    let mut bytes = word(encoded).ok()?;
    // TON's libsodium ignores this bit.
    bytes[31] &= 0x7f;
    CompressedRistretto(bytes).decompress()
}

fn factor(value: &Integer) -> Option<Scalar> {
    Some(Scalar::from_bytes_mod_order(scalar(value.as_deref()?, &order())))
}

fn push_point(vm: &mut VmState<'_>, point: RistrettoPoint) -> Result<(), Fault> {
    Ok(results(vm).push(integer(point.compress().as_bytes()))?)
}

/// RIST255_FROMHASH
fn from_hash(vm: &mut VmState<'_>, _: u32) -> Flow {
    let stack = operands(vm, 2)?;
    let (second, first) = (stack.pop_int_or_nan()?, stack.pop_int_or_nan()?);
    vm.gas.try_consume(600)?;
    let halves = [word(&first)?, word(&second)?];
    push_point(vm, RistrettoPoint::from_uniform_bytes(&std::array::from_fn(|at| halves[at / 32][at % 32])))?;
    Ok(0)
}

/// RIST255_VALIDATE, _ADD, _SUB, _MUL, _MULBASE and their quiet forms
fn compute(vm: &mut VmState<'_>, operation: u32, quiet: bool) -> Flow {
    let (count, gas) = match operation {
        VALIDATE => (1, 200),
        ADD | SUBTRACT => (2, 600),
        MULTIPLY => (2, 2000),
        _ => (1, 750),
    };
    let stack = operands(vm, count)?;
    let top = stack.pop_int_or_nan()?;
    let below = if count == 2 { stack.pop_int_or_nan()? } else { None };
    vm.gas.try_consume(gas)?;
    let result = match operation {
        VALIDATE => point(&top),
        ADD => point(&below).zip(point(&top)).map(|(left, right)| left + right),
        SUBTRACT => point(&below).zip(point(&top)).map(|(left, right)| left - right),
        MULTIPLY if version(vm) >= since::STRICTER_CURVES => {
            point(&below).zip(factor(&top)).map(|(point, factor)| point * factor)
        }
        // Before that, zero times anything is the identity, and the identity is no other product.
        MULTIPLY => factor(&top).and_then(|factor| match factor == Scalar::ZERO {
            true => Some(RistrettoPoint::identity()),
            false => point(&below).map(|point| point * factor).filter(|product| !product.is_identity()),
        }),
        _ => factor(&top).map(|factor| RistrettoPoint::mul_base(&factor)),
    };
    if let Some(result) = result.filter(|_| operation != VALIDATE) {
        push_point(vm, result)?;
    }
    results(vm).conclude(result.is_some(), quiet, Raised::RangeCheck)
}
