//! The arithmetic that languages share. A [`Language`](stackmark_map::target::Language) converts its operands by its own
//! rules, and then calls these.

use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Rem, Sub};

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};
use stackmark_map::target::{ArithmeticError, BinaryOperator, Kind, Text, TextUnits};

/// The longest shift of an integer without bounds. It keeps a result small.
const LONGEST_SHIFT: u16 = 1023;

/// Which way a quotient is rounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// Towards negative infinity, so a remainder has the divisor's sign.
    Down,
    /// Towards zero, so a remainder has the dividend's sign.
    TowardsZero,
}

/// The result of a comparison of two values that stand in this order, or in none, as with a NaN.
pub fn compare(operator: BinaryOperator, ordering: Option<Ordering>) -> Result<Kind, ArithmeticError> {
    let holds = match operator {
        BinaryOperator::Less => Ordering::is_lt,
        BinaryOperator::LessOrEqual => Ordering::is_le,
        BinaryOperator::Greater => Ordering::is_gt,
        BinaryOperator::GreaterOrEqual => Ordering::is_ge,
        _ => return equate(operator, ordering == Some(Ordering::Equal)),
    };
    Ok(Kind::Boolean(ordering.is_some_and(holds)))
}

/// The result of `==` or `!=` on two values that have no order.
pub fn equate(operator: BinaryOperator, are_equal: bool) -> Result<Kind, ArithmeticError> {
    match operator {
        BinaryOperator::Equal => Ok(Kind::Boolean(are_equal)),
        BinaryOperator::NotEqual => Ok(Kind::Boolean(!are_equal)),
        _ => Err(ArithmeticError::Operands),
    }
}

/// Exact arithmetic on integers, without the comparisons.
pub fn integers(
    operator: BinaryOperator,
    left: &BigInt,
    right: &BigInt,
    rounding: Rounding,
) -> Result<BigInt, ArithmeticError> {
    Ok(match operator {
        BinaryOperator::Add => left + right,
        BinaryOperator::Subtract => left - right,
        BinaryOperator::Multiply => left * right,
        BinaryOperator::Divide => quotient(left, right, rounding)?,
        BinaryOperator::Remainder => left - quotient(left, right, rounding)? * right,
        BinaryOperator::BitAnd => left & right,
        BinaryOperator::BitOr => left | right,
        BinaryOperator::BitXor => left ^ right,
        BinaryOperator::ShiftLeft => left << shift(right)?,
        BinaryOperator::ShiftRight => left >> shift(right)?,
        _ => return Err(ArithmeticError::Operands),
    })
}

fn quotient(dividend: &BigInt, divisor: &BigInt, rounding: Rounding) -> Result<BigInt, ArithmeticError> {
    let truncated = dividend.checked_div(divisor).ok_or(ArithmeticError::DivisionByZero)?;
    let was_rounded_up = dividend.is_negative() != divisor.is_negative() && !(dividend % divisor).is_zero();
    Ok(if rounding == Rounding::Down && was_rounded_up { truncated - 1 } else { truncated })
}

fn shift(bits: &BigInt) -> Result<u16, ArithmeticError> {
    match bits.to_u16() {
        Some(bits) if bits <= LONGEST_SHIFT => Ok(bits),
        _ => Err(ArithmeticError::Shift { most: LONGEST_SHIFT }),
    }
}

/// Arithmetic and comparisons on `f32` or `f64`.
pub fn floats<F>(operator: BinaryOperator, left: F, right: F) -> Result<Kind, ArithmeticError>
where
    F: Add<Output = F>
        + Sub<Output = F>
        + Mul<Output = F>
        + Div<Output = F>
        + Rem<Output = F>
        + PartialOrd
        + Into<Kind>,
{
    let result = match operator {
        BinaryOperator::Add => left + right,
        BinaryOperator::Subtract => left - right,
        BinaryOperator::Multiply => left * right,
        BinaryOperator::Divide => left / right,
        BinaryOperator::Remainder => left % right,
        _ => return compare(operator, left.partial_cmp(&right)),
    };
    Ok(result.into())
}

/// Logic and equality on truth values.
pub fn booleans(operator: BinaryOperator, left: bool, right: bool) -> Result<Kind, ArithmeticError> {
    match operator {
        BinaryOperator::BitAnd => Ok(Kind::Boolean(left & right)),
        BinaryOperator::BitOr => Ok(Kind::Boolean(left | right)),
        BinaryOperator::BitXor => Ok(Kind::Boolean(left ^ right)),
        _ => equate(operator, left == right),
    }
}

/// `==` or `!=` on values that are not numbers. A value that is known only in part equals nothing: comparing it is an
/// error, and never a wrong answer.
pub fn equate_others(operator: BinaryOperator, left: &Kind, right: &Kind) -> Result<Kind, ArithmeticError> {
    let are_equal = match (left, right) {
        (Kind::Unreadable { .. }, _) | (_, Kind::Unreadable { .. }) => return Err(ArithmeticError::Operands),
        (Kind::Null, _) | (_, Kind::Null) => left == right,
        (Kind::String(left), Kind::String(right)) if left.is_whole && right.is_whole => have_same_contents(left, right),
        (Kind::Enum(left), Kind::Enum(right)) if left.name == right.name => left.number.value == right.number.value,
        (Kind::Address(_), Kind::Address(_))
        | (Kind::Pointer(_), Kind::Pointer(_))
        | (Kind::Opaque { is_whole: true, .. }, Kind::Opaque { is_whole: true, .. }) => left == right,
        _ => return Err(ArithmeticError::Operands),
    };
    equate(operator, are_equal)
}

fn have_same_contents(left: &Text, right: &Text) -> bool {
    match (&left.units, &right.units) {
        (TextUnits::Utf8(bytes), TextUnits::Utf16(units)) | (TextUnits::Utf16(units), TextUnits::Utf8(bytes)) => {
            String::from_utf16(units).is_ok_and(|text| text.as_bytes() == bytes)
        }
        (left, right) => left == right,
    }
}
