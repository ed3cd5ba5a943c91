//! Fift's words that rearrange its stack and compute with its integers.

use num_bigint::{BigInt, Sign};
use num_integer::Integer as _;

use super::Result;
use super::data::Computation;
use super::stack::{Stack, Value};
use crate::error::ErrorKind;
use crate::literal::signed_bits;

pub(super) const SHUFFLES: &[(&str, Computation)] = &[
    ("dup", |stack| stack.shuffle(1, &[0, 0])),
    ("drop", |stack| stack.shuffle(1, &[])),
    ("swap", |stack| stack.shuffle(2, &[1, 0])),
    ("over", |stack| stack.shuffle(2, &[0, 1, 0])),
    ("nip", |stack| stack.shuffle(2, &[1])),
    ("tuck", |stack| stack.shuffle(2, &[1, 0, 1])),
    ("rot", |stack| stack.shuffle(3, &[1, 2, 0])),
    ("-rot", |stack| stack.shuffle(3, &[2, 0, 1])),
    ("2dup", |stack| stack.shuffle(2, &[0, 1, 0, 1])),
    ("2drop", |stack| stack.shuffle(2, &[])),
    ("2swap", |stack| stack.shuffle(4, &[2, 3, 0, 1])),
    ("2over", |stack| stack.shuffle(4, &[0, 1, 2, 3, 0, 1])),
    ("pick", |stack| reach(stack, |deepest| (0..=deepest).chain([0]).collect())),
    ("roll", |stack| reach(stack, |deepest| (1..=deepest).chain([0]).collect())),
    ("-roll", |stack| reach(stack, |deepest| [deepest].into_iter().chain(0..deepest).collect())),
    ("depth", |stack| give(stack, stack.height().into())),
];

pub(super) const ARITHMETIC: &[(&str, Computation)] = &[
    ("+", |stack| binary(stack, |left, right| left + right)),
    ("-", |stack| binary(stack, |left, right| left - right)),
    ("*", |stack| binary(stack, |left, right| left * right)),
    ("/", |stack| divide(stack).and_then(|()| stack.shuffle(2, &[0]))),
    ("mod", |stack| divide(stack).and_then(|()| stack.shuffle(2, &[1]))),
    ("/mod", divide),
    ("min", |stack| binary(stack, BigInt::min)),
    ("max", |stack| binary(stack, BigInt::max)),
    ("and", |stack| binary(stack, |left, right| left & right)),
    ("or", |stack| binary(stack, |left, right| left | right)),
    ("xor", |stack| binary(stack, |left, right| left ^ right)),
    ("not", |stack| unary(stack, |value| !value)),
    ("negate", |stack| unary(stack, |value| -value)),
    ("abs", |stack| unary(stack, |value| value.magnitude().clone().into())),
    ("1+", |stack| unary(stack, |value| value + 1)),
    ("1-", |stack| unary(stack, |value| value - 1)),
    ("2+", |stack| unary(stack, |value| value + 2)),
    ("2-", |stack| unary(stack, |value| value - 2)),
    ("2*", |stack| unary(stack, |value| value << 1)),
    ("2/", |stack| unary(stack, |value| value >> 1)),
    ("<<", |stack| with_bits(stack, 256, |value, bits| value << bits)),
    (">>", |stack| with_bits(stack, 256, |value, bits| value >> bits)),
    ("1<<", |stack| stack.small(0, 255).and_then(|bits| give(stack, BigInt::from(1) << bits))),
    ("fits", |stack| with_bits(stack, 1023, |value, bits| flag(fits(&value, bits, true)))),
    ("ufits", |stack| with_bits(stack, 1023, |value, bits| flag(fits(&value, bits, false)))),
    ("true", |stack| give(stack, flag(true))),
    ("false", |stack| give(stack, flag(false))),
    ("=", |stack| binary(stack, |left, right| flag(left == right))),
    ("<>", |stack| binary(stack, |left, right| flag(left != right))),
    ("<", |stack| binary(stack, |left, right| flag(left < right))),
    (">", |stack| binary(stack, |left, right| flag(left > right))),
    ("<=", |stack| binary(stack, |left, right| flag(left <= right))),
    (">=", |stack| binary(stack, |left, right| flag(left >= right))),
    ("0=", |stack| unary(stack, |value| flag(value.sign() == Sign::NoSign))),
    ("0<>", |stack| unary(stack, |value| flag(value.sign() != Sign::NoSign))),
    ("0<", |stack| unary(stack, |value| flag(value.sign() == Sign::Minus))),
    ("0>", |stack| unary(stack, |value| flag(value.sign() == Sign::Plus))),
    ("0<=", |stack| unary(stack, |value| flag(value.sign() != Sign::Plus))),
    ("0>=", |stack| unary(stack, |value| flag(value.sign() != Sign::Minus))),
];

pub(super) fn fits(value: &BigInt, bits: u64, signed: bool) -> bool {
    match value.sign() {
        Sign::NoSign => true,
        _ if signed => signed_bits(value) <= bits,
        sign => sign == Sign::Plus && value.bits() <= bits,
    }
}

fn flag(holds: bool) -> BigInt {
    BigInt::from(-i8::from(holds))
}

fn give(stack: &mut Stack, value: BigInt) -> Result {
    stack.push(Value::integer(value)?);
    Ok(())
}

/// A shuffle whose operand says how deep it reaches.
fn reach(stack: &mut Stack, order: fn(usize) -> Vec<usize>) -> Result {
    let deepest = stack.small(0, 255)? as usize;
    stack.shuffle(deepest + 1, &order(deepest))
}

fn unary(stack: &mut Stack, operation: fn(BigInt) -> BigInt) -> Result {
    let value = stack.integer()?;
    give(stack, operation(value))
}

fn binary(stack: &mut Stack, operation: fn(BigInt, BigInt) -> BigInt) -> Result {
    stack.at_least(2)?;
    let (right, left) = (stack.integer()?, stack.integer()?);
    give(stack, operation(left, right))
}

fn with_bits(stack: &mut Stack, most: i64, operation: fn(BigInt, u64) -> BigInt) -> Result {
    stack.at_least(2)?;
    let (bits, value) = (stack.small(0, most)? as u64, stack.integer()?);
    give(stack, operation(value, bits))
}

/// Leaves the quotient, rounded down, and the remainder.
fn divide(stack: &mut Stack) -> Result {
    stack.at_least(2)?;
    let (divisor, dividend) = (stack.integer()?, stack.integer()?);
    if divisor == BigInt::ZERO {
        return Err(ErrorKind::Literal("division by zero"));
    }
    let (quotient, remainder) = dividend.div_mod_floor(&divisor);
    give(stack, quotient)?;
    give(stack, remainder)
}
