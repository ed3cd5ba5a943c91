//! C#'s built-in types: their names, the conversions between them, and the members that need no memory.

use num_bigint::BigInt;
use num_traits::{FromPrimitive, ToPrimitive};
use stackmark_map::target::{
    ArithmeticError, Decimal, Float, Integer, IntegerType, Kind, Operand, TextUnits, TypedLanguage,
};

use super::integers::{self, INT, INT128, LONG, UINT, UINT128, ULONG};
use super::{CSharp, as_double, as_integer, as_single, decimals, times};

const CHAR: IntegerType = IntegerType { bits: 16, signed: false };
/// How many digits of a `float` and of a `double` a `decimal` takes.
const SINGLE_DIGITS: i32 = 7;
const DOUBLE_DIGITS: i32 = 15;

/// What a cast to a built-in type does.
#[derive(Clone, Copy, PartialEq)]
enum BuiltIn {
    /// Without a type, it has no bounds.
    Integer(Option<IntegerType>),
    Char,
    Single,
    Double,
    Decimal,
    /// Nothing converts to it but its own values.
    Other,
}

const fn integer(bits: u32, signed: bool) -> BuiltIn {
    BuiltIn::Integer(Some(IntegerType { bits, signed }))
}

/// Each with its name in the map, and in its namespace.
const BUILT_IN: [(&str, &str, BuiltIn); 20] = [
    ("sbyte", "SByte", integer(8, true)),
    ("byte", "Byte", integer(8, false)),
    ("short", "Int16", integer(16, true)),
    ("ushort", "UInt16", integer(16, false)),
    ("int", "Int32", BuiltIn::Integer(Some(INT))),
    ("uint", "UInt32", BuiltIn::Integer(Some(UINT))),
    ("long", "Int64", BuiltIn::Integer(Some(LONG))),
    ("ulong", "UInt64", BuiltIn::Integer(Some(ULONG))),
    ("nint", "IntPtr", BuiltIn::Integer(Some(LONG))),
    ("nuint", "UIntPtr", BuiltIn::Integer(Some(ULONG))),
    ("Int128", "Int128", BuiltIn::Integer(Some(INT128))),
    ("UInt128", "UInt128", BuiltIn::Integer(Some(UINT128))),
    ("BigInteger", "Numerics.BigInteger", BuiltIn::Integer(None)),
    ("char", "Char", BuiltIn::Char),
    ("float", "Single", BuiltIn::Single),
    ("double", "Double", BuiltIn::Double),
    ("decimal", "Decimal", BuiltIn::Decimal),
    ("bool", "Boolean", BuiltIn::Other),
    ("string", "String", BuiltIn::Other),
    ("object", "Object", BuiltIn::Other),
];

fn built_in(name: &str) -> BuiltIn {
    BUILT_IN.iter().find(|(own, ..)| *own == name).map_or(BuiltIn::Other, |&(.., ty)| ty)
}

impl TypedLanguage for CSharp {
    fn built_in(&self, name: &str) -> Option<&'static str> {
        let in_system = name.strip_prefix("System.").unwrap_or(name);
        BUILT_IN.iter().find(|&&(own, other, _)| own == name || other == in_system).map(|&(own, ..)| own)
    }

    fn cast(&self, kind: &Kind, to: &str) -> Result<Kind, ArithmeticError> {
        let operand = Operand { kind: kind.clone(), is_constant: false };
        let converted = match (built_in(to), kind) {
            (BuiltIn::Integer(ty), _) => return to_integer(&operand, ty).map(Kind::Integer),
            (BuiltIn::Char, _) => to_integer(&operand, Some(CHAR))?.value.to_u16().map(Kind::Character),
            (BuiltIn::Decimal, _) => return to_decimal(&operand).map(Kind::Decimal),
            (BuiltIn::Double, Kind::Decimal(decimal)) => decimals::to_double(decimal).map(Kind::from),
            (BuiltIn::Double, _) => as_double(&operand).map(Kind::from),
            (BuiltIn::Single, Kind::Decimal(decimal)) => decimals::to_double(decimal).map(|it| Kind::from(it as f32)),
            (BuiltIn::Single, Kind::Float(float)) => Some(Kind::from(float.to_f64() as f32)),
            (BuiltIn::Single, _) => as_single(&operand).map(Kind::from),
            (BuiltIn::Other, _) => None,
        };
        converted.ok_or(ArithmeticError::Operands)
    }

    fn widen(&self, operand: &Operand, to: &str) -> Option<Kind> {
        let is_implicit = match (&operand.kind, built_in(to)) {
            (Kind::Float(Float::Single(_)), BuiltIn::Double) => true,
            (Kind::Integer(_) | Kind::Character(_), BuiltIn::Integer(Some(ty))) => {
                integers::converts(&as_integer(operand)?, ty)
            }
            (Kind::Integer(_) | Kind::Character(_), to) => !matches!(to, BuiltIn::Char | BuiltIn::Other),
            _ => false,
        };
        self.cast(&operand.kind, to).ok().filter(|_| is_implicit)
    }

    fn member(&self, kind: &Kind, name: &str) -> Option<Kind> {
        match kind {
            Kind::Time(time) => times::member(*time, name),
            Kind::String(_) if name == "Length" => Some(times::int(units(kind)?.len() as i64)),
            _ => None,
        }
    }

    fn item(&self, kind: &Kind, index: usize) -> Option<Kind> {
        units(kind)?.get(index).copied().map(Kind::Character)
    }
}

/// Absent unless it is all of a string.
fn units(kind: &Kind) -> Option<Vec<u16>> {
    match kind {
        Kind::String(text) if !text.is_whole => None,
        Kind::String(text) if let TextUnits::Utf16(units) = &text.units => Some(units.clone()),
        Kind::String(text) => Some(text.to_string_lossy().encode_utf16().collect()),
        _ => None,
    }
}

/// An integer with bounds wraps around and a float saturates. The others must fit, even in unchecked code.
fn to_integer(operand: &Operand, ty: Option<IntegerType>) -> Result<Integer, ArithmeticError> {
    let value = match (&operand.kind, as_integer(operand)) {
        (_, Some(from)) if from.integer.ty.is_some() => return Ok(integers::wrapped(from.integer.value, ty)),
        (_, Some(from)) => from.integer.value,
        (Kind::Decimal(decimal), _) => decimals::whole_part(decimal),
        (Kind::Float(float), _) => match ty {
            Some(ty) => return Ok(integers::wrapped(saturated(float.to_f64(), ty), Some(ty))),
            None => BigInt::from_f64(float.to_f64()).ok_or(ArithmeticError::Overflow)?,
        },
        _ => return Err(ArithmeticError::Operands),
    };
    if ty.is_none_or(|ty| integers::fits(&value, ty)) {
        Ok(Integer { value, ty })
    } else {
        Err(ArithmeticError::Overflow)
    }
}

/// A type that is narrower than `int` takes the low bits of one.
fn saturated(value: f64, ty: IntegerType) -> BigInt {
    match ty {
        UINT => (value as u32).into(),
        LONG => (value as i64).into(),
        ULONG => (value as u64).into(),
        INT128 => (value as i128).into(),
        UINT128 => (value as u128).into(),
        _ => (value as i32).into(),
    }
}

fn to_decimal(operand: &Operand) -> Result<Decimal, ArithmeticError> {
    let converted = match &operand.kind {
        Kind::Decimal(decimal) => Some(decimal.clone()),
        Kind::Float(single @ Float::Single(_)) => decimals::from_float(single.to_f64(), SINGLE_DIGITS),
        Kind::Float(double) => decimals::from_float(double.to_f64(), DOUBLE_DIGITS),
        _ => decimals::parse(&as_integer(operand).ok_or(ArithmeticError::Operands)?.integer.value.to_string()),
    };
    converted.ok_or(ArithmeticError::Overflow)
}
