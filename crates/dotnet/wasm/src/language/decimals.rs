//! C#'s `decimal`: a coefficient of 96 bits over a power of ten from 0 to 28.
//!
//! Each operator computes the exact result, and then drops as few digits as it must to fit, rounding half to even.

use std::f64::consts::LOG10_2;

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};
use stackmark_machine::arithmetic;
use stackmark_map::target::{ArithmeticError, BinaryOperator, Decimal, Kind};

const COEFFICIENT_BITS: u64 = 96;
const LARGEST_SCALE: u32 = 28;
const DIGITS_OF_64_BITS: u32 = 19;
/// Far more than can matter. It keeps a power of ten small.
const LARGEST_EXPONENT: u32 = 1000;

/// Reads digits with an optional point and exponent. Absent if the number is too large.
pub(super) fn parse(text: &str) -> Option<Decimal> {
    let (digits, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let coefficient: BigInt = format!("{whole}{fraction}").parse().ok()?;
    let scale = i32::try_from(fraction.len()).ok()?.checked_sub(exponent.parse().ok()?)?;
    match u32::try_from(scale) {
        _ if scale.unsigned_abs() > LARGEST_EXPONENT => None,
        Ok(scale) => nearest(&coefficient, &power(scale), scale).ok(),
        Err(_) => nearest(&(coefficient * power(scale.unsigned_abs())), &power(0), 0).ok(),
    }
}

/// A float's first `digits` digits, without the zeros that end them. Absent if it is too large, or no number.
///
/// .NET moves those digits before the point by multiplying doubles, so the last one is not always the nearest.
pub(super) fn from_float(value: f64, digits: i32) -> Option<Decimal> {
    let ten_to = |exponent: i32| power(exponent.unsigned_abs()).to_f64();
    let (magnitude, most) = (Some(value.abs()).filter(|it| it.is_finite())?, LARGEST_SCALE as i32);
    // Its binary exponent tells the number of its digits, or one too many.
    let bits = (magnitude.to_bits() >> 52) as i32 - 1022;
    let mut scale = most.min(digits - 1 - (f64::from(bits) * LOG10_2).floor() as i32);
    if scale == -1 && magnitude < ten_to(digits)? {
        scale = 0;
    }
    let mut moved = if scale < 0 { magnitude / ten_to(scale)? } else { magnitude * ten_to(scale)? };
    if moved < ten_to(digits - 1)? && scale < most {
        (moved, scale) = (moved * 10.0, scale + 1);
    }
    parse(&format!("{}e{}", moved.round_ties_even().copysign(value), -scale)).map(without_trailing_zeros)
}

/// As .NET computes it, which is not always the nearest double.
pub(super) fn to_double(Decimal { coefficient, scale }: &Decimal) -> Option<f64> {
    let magnitude = coefficient.abs().to_u128()?;
    let whole = magnitude as u64 as f64 + (magnitude >> 64) as f64 * 2_f64.powi(64);
    let value = whole / power(*scale).to_f64()?;
    Some(if coefficient.is_negative() { -value } else { value })
}

/// Rounded towards zero.
pub(super) fn whole_part(decimal: &Decimal) -> BigInt {
    &decimal.coefficient / power(decimal.scale)
}

pub(super) fn binary(operator: BinaryOperator, left: &Decimal, right: &Decimal) -> Result<Kind, ArithmeticError> {
    let scale = left.scale.max(right.scale);
    let [a, b] = [left, right].map(|it| &it.coefficient * power(scale - it.scale));
    let result = match operator {
        BinaryOperator::Divide | BinaryOperator::Remainder if b.is_zero() => Err(ArithmeticError::DivisionByZero),
        BinaryOperator::Add => nearest(&(a + b), &power(scale), scale),
        BinaryOperator::Subtract => nearest(&(a - b), &power(scale), scale),
        BinaryOperator::Multiply => product(left, right),
        BinaryOperator::Divide => quotient(&a, &b, left.scale.saturating_sub(right.scale)),
        BinaryOperator::Remainder if a.abs() < b.abs() => Ok(left.clone()),
        BinaryOperator::Remainder => nearest(&(a % b), &power(scale), scale),
        _ => return arithmetic::compare(operator, Some(a.cmp(&b))),
    };
    result.map(Kind::Decimal)
}

/// The scales add up, but .NET gives a plain 0 in two cases, which depend on whether both coefficients fit 32 bits.
fn product(left: &Decimal, right: &Decimal) -> Result<Decimal, ArithmeticError> {
    let (coefficient, scale) = (&left.coefficient * &right.coefficient, left.scale + right.scale);
    let are_narrow = left.coefficient.bits() <= 32 && right.coefficient.bits() <= 32;
    let is_plain_zero = if are_narrow { scale > LARGEST_SCALE + DIGITS_OF_64_BITS } else { coefficient.is_zero() };
    if is_plain_zero {
        return Ok(Decimal { coefficient: BigInt::ZERO, scale: 0 });
    }
    nearest(&coefficient, &power(scale), scale)
}

/// A quotient that is exact at its natural scale keeps that. Any other has no trailing zeros.
fn quotient(dividend: &BigInt, divisor: &BigInt, natural_scale: u32) -> Result<Decimal, ArithmeticError> {
    if (dividend * power(natural_scale) % divisor).is_zero() {
        return nearest(dividend, divisor, natural_scale);
    }
    nearest(dividend, divisor, LARGEST_SCALE).map(without_trailing_zeros)
}

fn without_trailing_zeros(Decimal { mut coefficient, mut scale }: Decimal) -> Decimal {
    while scale > 0 && (&coefficient % 10_u8).is_zero() {
        coefficient /= 10_u8;
        scale -= 1;
    }
    Decimal { coefficient, scale }
}

/// The decimal nearest to a fraction, with as many of `scale` digits after the point as fit.
fn nearest(numerator: &BigInt, denominator: &BigInt, scale: u32) -> Result<Decimal, ArithmeticError> {
    for scale in (0..=scale.min(LARGEST_SCALE)).rev() {
        let (scaled, divisor) = (numerator.abs() * power(scale), denominator.abs());
        let (floor, twice_rest) = (&scaled / &divisor, scaled % &divisor * 2_u8);
        let rounds_up = twice_rest > divisor || twice_rest == divisor && floor.bit(0);
        let magnitude = floor + u8::from(rounds_up);
        if magnitude.bits() <= COEFFICIENT_BITS {
            let is_negative = numerator.is_negative() != denominator.is_negative();
            return Ok(Decimal { coefficient: if is_negative { -magnitude } else { magnitude }, scale });
        }
    }
    Err(ArithmeticError::Overflow)
}

fn power(exponent: u32) -> BigInt {
    BigInt::from(10).pow(exponent)
}
