//! C#'s integers: which type an operator computes in, and how its result wraps around.

use num_bigint::BigInt;
use num_traits::Signed;
use stackmark_machine::arithmetic::{self, Rounding};
use stackmark_map::target::{ArithmeticError, BinaryOperator, Integer, IntegerType, Kind, UnaryOperator};

pub(crate) const INT: IntegerType = IntegerType { bits: 32, signed: true };
pub(super) const UINT: IntegerType = IntegerType { bits: 32, signed: false };
pub(super) const LONG: IntegerType = IntegerType { bits: 64, signed: true };
pub(super) const ULONG: IntegerType = IntegerType { bits: 64, signed: false };
pub(crate) const INT128: IntegerType = IntegerType { bits: 128, signed: true };
pub(crate) const UINT128: IntegerType = IntegerType { bits: 128, signed: false };

pub(super) struct IntegerOperand {
    pub integer: Integer,
    pub is_constant: bool,
}

/// A literal has the first type that its suffix allows and its value fits. One that fits none has no bounds.
pub(super) fn literal(value: &BigInt, suffix: &str) -> Integer {
    let allowed: &[_] = match suffix {
        "" => &[INT, UINT, LONG, ULONG],
        "u" => &[UINT, ULONG],
        "l" => &[LONG, ULONG],
        _ => &[ULONG],
    };
    Integer { value: value.clone(), ty: allowed.iter().copied().find(|&ty| fits(value, ty)) }
}

pub(super) fn type_name(ty: Option<IntegerType>) -> &'static str {
    match ty.map(|ty| (ty.bits, ty.signed)) {
        Some((8, true)) => "sbyte",
        Some((8, false)) => "byte",
        Some((16, true)) => "short",
        Some((16, false)) => "ushort",
        Some((32, true)) => "int",
        Some((32, false)) => "uint",
        Some((64, true)) => "long",
        Some((64, false)) => "ulong",
        Some((128, true)) => "Int128",
        Some((128, false)) => "UInt128",
        _ => "BigInteger",
    }
}

pub(super) fn unary(operator: UnaryOperator, operand: &IntegerOperand) -> Result<Integer, ArithmeticError> {
    let (value, ty) = (&operand.integer.value, operand.integer.ty.map(promoted));
    match (operator, ty) {
        // This is how the least `int` and the least `long` are written.
        (UnaryOperator::Negate, Some(IntegerType { bits, signed: false }))
            if operand.is_constant && *value == BigInt::from(1) << (bits - 1) =>
        {
            Ok(Integer { value: -value, ty: Some(IntegerType { bits, signed: true }) })
        }
        (UnaryOperator::Negate, Some(UINT)) => Ok(wrapped(-value, Some(LONG))),
        (UnaryOperator::Negate, Some(ULONG)) | (UnaryOperator::Not, _) => Err(ArithmeticError::Operands),
        (UnaryOperator::Negate, _) => Ok(wrapped(-value, ty)),
        (UnaryOperator::Complement, _) => Ok(wrapped(!value, ty)),
    }
}

pub(super) fn binary(
    operator: BinaryOperator,
    left: &IntegerOperand,
    right: &IntegerOperand,
) -> Result<Kind, ArithmeticError> {
    let (a, b) = (&left.integer.value, &right.integer.value);
    // The common type holds both operands, so converting them changes no comparison.
    if operator.is_comparison() {
        return arithmetic::compare(operator, Some(a.cmp(b)));
    }
    if matches!(operator, BinaryOperator::ShiftLeft | BinaryOperator::ShiftRight) {
        let ty = left.integer.ty.map(promoted);
        let count = ty.map_or_else(|| b.clone(), |ty| b & BigInt::from(ty.bits - 1));
        return Ok(Kind::Integer(wrapped(arithmetic::integers(operator, a, &count, Rounding::TowardsZero)?, ty)));
    }

    let ty = common_type(left, right)?;
    if matches!(operator, BinaryOperator::Divide | BinaryOperator::Remainder) {
        // The least value over -1 throws even in unchecked code, and so does its remainder.
        let quotient = arithmetic::integers(BinaryOperator::Divide, a, b, Rounding::TowardsZero)?;
        if ty.is_some_and(|ty| !fits(&quotient, ty)) {
            return Err(ArithmeticError::Overflow);
        }
    }
    Ok(Kind::Integer(wrapped(arithmetic::integers(operator, a, b, Rounding::TowardsZero)?, ty)))
}

/// The low bits of `value`, as a value of the type.
pub(super) fn wrapped(value: BigInt, ty: Option<IntegerType>) -> Integer {
    let Some(IntegerType { bits, signed }) = ty else { return Integer { value, ty } };
    let modulus = BigInt::from(1) << bits;
    let low = value & (&modulus - BigInt::from(1));
    let is_negative = signed && low.bit(u64::from(bits) - 1);
    Integer { value: if is_negative { low - modulus } else { low }, ty }
}

pub(super) fn fits(value: &BigInt, ty: IntegerType) -> bool {
    wrapped(value.clone(), Some(ty)).value == *value
}

/// Nothing is computed in a type narrower than `int`.
fn promoted(ty: IntegerType) -> IntegerType {
    if ty.bits < INT.bits { INT } else { ty }
}

/// The narrowest type that both convert to. Absent if either has no bounds.
fn common_type(left: &IntegerOperand, right: &IntegerOperand) -> Result<Option<IntegerType>, ArithmeticError> {
    if left.integer.ty.is_none() || right.integer.ty.is_none() {
        return Ok(None);
    }
    let is_wide = [left, right].iter().any(|operand| operand.integer.ty.is_some_and(|ty| ty.bits == INT128.bits));
    let choices: &[_] = if is_wide { &[INT128, UINT128] } else { &[INT, UINT, LONG, ULONG] };
    let common = choices.iter().copied().find(|&ty| converts(left, ty) && converts(right, ty));
    match common {
        Some(ty) => Ok(Some(ty)),
        // C# refuses a `ulong` with a signed variable, whose value may do no harm.
        None if !left.integer.value.is_negative() && !right.integer.value.is_negative() => Ok(choices.last().copied()),
        None => Err(ArithmeticError::Operands),
    }
}

/// Whether C# converts an operand to a type without a cast.
pub(super) fn converts(operand: &IntegerOperand, to: IntegerType) -> bool {
    let Some(from) = operand.integer.ty else { return false };
    match (from.signed, to.signed) {
        (true, true) | (false, false) => from.bits <= to.bits,
        (false, true) => from.bits < to.bits,
        (true, false) => {
            operand.is_constant && (INT.bits..=to.bits).contains(&from.bits) && fits(&operand.integer.value, to)
        }
    }
}
