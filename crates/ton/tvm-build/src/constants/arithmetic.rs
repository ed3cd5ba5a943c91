//! TVM's operations on integers, under the operators that both languages write for them.

use num_bigint::BigInt;
use num_integer::Integer;

/// How a quotient is rounded.
#[derive(Clone, Copy)]
pub(super) enum Rounding {
    Down,
    /// A half goes up.
    Nearest,
    Up,
}

pub(super) fn truth(holds: bool) -> BigInt {
    BigInt::from(if holds { -1 } else { 0 })
}

pub(super) fn is_comparison(operator: &str) -> bool {
    matches!(operator, "==" | "!=" | "<" | "<=" | ">" | ">=")
}

/// Nothing for an unknown operator, or where TVM would throw.
pub(super) fn binary(operator: &str, left: &BigInt, right: &BigInt) -> Option<BigInt> {
    let rounding = match operator.as_bytes() {
        [b'~', _, ..] => Rounding::Nearest,
        [b'^', _, ..] => Rounding::Up,
        _ => Rounding::Down,
    };
    let result = match operator {
        "+" => left + right,
        "-" => left - right,
        "*" => left * right,
        "/" | "~/" | "^/" => divide(left, right, rounding)?,
        "%" | "~%" | "^%" => left - divide(left, right, rounding)? * right,
        "<<" => left * power_of_two(right)?,
        ">>" | "~>>" | "^>>" => divide(left, &power_of_two(right)?, rounding)?,
        "&" => left & right,
        "|" => left | right,
        "^" => left ^ right,
        "==" => truth(left == right),
        "!=" => truth(left != right),
        "<" => truth(left < right),
        "<=" => truth(left <= right),
        ">" => truth(left > right),
        ">=" => truth(left >= right),
        "<=>" => BigInt::from(left.cmp(right) as i8),
        _ => return None,
    };
    checked(result)
}

pub(super) fn divide(dividend: &BigInt, divisor: &BigInt, rounding: Rounding) -> Option<BigInt> {
    if *divisor == BigInt::ZERO {
        return None;
    }
    checked(match rounding {
        Rounding::Down => dividend.div_floor(divisor),
        Rounding::Nearest => (dividend + dividend + divisor).div_floor(&(divisor + divisor)),
        Rounding::Up => -(-dividend).div_floor(divisor),
    })
}

fn power_of_two(exponent: &BigInt) -> Option<BigInt> {
    let exponent = u16::try_from(exponent).ok()?;
    (exponent <= 256).then(|| BigInt::from(1) << exponent)
}

/// `value`, if it fits TVM's 257 bits.
pub(super) fn checked(value: BigInt) -> Option<BigInt> {
    let limit = BigInt::from(1) << 256_u16;
    (-&limit <= value && value < limit).then_some(value)
}
