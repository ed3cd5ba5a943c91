//! What expressions compute in C#.
//!
//! Operands are promoted as the language's specification says, and integers wrap around as in unchecked code. Where C#
//! would refuse a pair of numbers, as with a `decimal` and `2.5`, they are converted in the obvious way.

mod conversions;
mod decimals;
mod integers;
mod times;

use num_bigint::BigInt;
use num_traits::ToPrimitive;
use stackmark_machine::arithmetic;
use stackmark_machine::escapes::{Piece, unescape};
use stackmark_map::target::{
    ArithmeticError, BinaryOperator, Decimal, Enum, Float, Integer, IntegerType, Kind, Language, Literal, Operand,
    OutlineLimits, Text, TextUnits, TypedLanguage, UnaryOperator,
};

use self::integers::IntegerOperand;
pub(crate) use self::integers::{INT, INT128, UINT128};

/// How many UTF-16 units are read of a string.
pub(crate) const LONGEST_STRING: usize = 1024;

pub(crate) struct CSharp;

impl Language for CSharp {
    fn precedence(&self, operator: BinaryOperator) -> u8 {
        use BinaryOperator as Op;
        match operator {
            Op::Multiply | Op::Divide | Op::Remainder => 10,
            Op::Add | Op::Subtract => 9,
            Op::ShiftLeft | Op::ShiftRight => 8,
            Op::Less | Op::LessOrEqual | Op::Greater | Op::GreaterOrEqual => 7,
            Op::Equal | Op::NotEqual => 6,
            Op::BitAnd => 5,
            Op::BitXor => 4,
            Op::BitOr => 3,
            Op::And => 2,
            Op::Or => 1,
        }
    }

    fn negation_precedence(&self) -> u8 {
        u8::MAX
    }

    fn literal(&self, literal: &Literal) -> Option<Kind> {
        match literal {
            Literal::Integer { value, suffix } if matches!(suffix.as_str(), "f" | "d" | "m") => {
                real(&value.to_string(), suffix)
            }
            Literal::Integer { value, suffix } => Some(Kind::Integer(integers::literal(value, suffix))),
            Literal::Real { digits, suffix } => real(digits, suffix),
            Literal::String(written) => Some(string(utf16(written)?)),
            Literal::Character(written) => match utf16(written)?[..] {
                [unit] => Some(Kind::Character(unit)),
                _ => None,
            },
        }
    }

    fn unary(&self, operator: UnaryOperator, operand: &Operand) -> Result<Kind, ArithmeticError> {
        match (operator, &operand.kind) {
            (UnaryOperator::Negate, &Kind::Float(Float::Single(bits))) => Ok((-f32::from_bits(bits)).into()),
            (UnaryOperator::Negate, Kind::Float(double)) => Ok((-double.to_f64()).into()),
            (UnaryOperator::Negate, Kind::Decimal(decimal)) => {
                Ok(Kind::Decimal(Decimal { coefficient: -&decimal.coefficient, scale: decimal.scale }))
            }
            (UnaryOperator::Complement, Kind::Enum(value)) => Ok(with_number(value, !&value.number.value)),
            (UnaryOperator::Negate, &Kind::Time(time)) => times::negate(time),
            (UnaryOperator::Negate | UnaryOperator::Complement, Kind::Null) => Ok(Kind::Null),
            (_, Kind::Enum(_)) => Err(ArithmeticError::Operands),
            _ => integers::unary(operator, &as_integer(operand).ok_or(ArithmeticError::Operands)?).map(Kind::Integer),
        }
    }

    fn binary(&self, operator: BinaryOperator, left: &Operand, right: &Operand) -> Result<Kind, ArithmeticError> {
        match (&left.kind, &right.kind) {
            (&Kind::Boolean(left), &Kind::Boolean(right)) => arithmetic::booleans(operator, left, right),
            (Kind::String(_), _) | (_, Kind::String(_)) if operator == BinaryOperator::Add => {
                concatenate(&left.kind, &right.kind).ok_or(ArithmeticError::Operands)
            }
            (Kind::Null, other) | (other, Kind::Null) if is_lifted(other) => lifted(operator),
            (Kind::Time(_), _) | (_, Kind::Time(_)) => times::binary(operator, &left.kind, &right.kind),
            // A `Guid` has no literal, so it is compared with its text.
            (Kind::Opaque { notation, .. }, Kind::String(text))
            | (Kind::String(text), Kind::Opaque { notation, .. }) => {
                arithmetic::equate(operator, text.to_string_lossy().eq_ignore_ascii_case(notation))
            }
            (Kind::Enum(_), _) | (_, Kind::Enum(_)) => enums(operator, left, right),
            (Kind::Decimal(_), _) | (_, Kind::Decimal(_)) => {
                let (left, right) = as_decimal(left).zip(as_decimal(right)).ok_or(ArithmeticError::Operands)?;
                decimals::binary(operator, &left, &right)
            }
            (Kind::Float(Float::Double(_)), _) | (_, Kind::Float(Float::Double(_))) => {
                let (left, right) = as_double(left).zip(as_double(right)).ok_or(ArithmeticError::Operands)?;
                arithmetic::floats(operator, left, right)
            }
            (Kind::Float(_), _) | (_, Kind::Float(_)) => {
                let (left, right) = as_single(left).zip(as_single(right)).ok_or(ArithmeticError::Operands)?;
                arithmetic::floats(operator, left, right)
            }
            // A character can be looked for as a string of one.
            (&Kind::Character(unit), text @ Kind::String(_)) | (text @ Kind::String(_), &Kind::Character(unit)) => {
                arithmetic::equate_others(operator, &string(vec![unit]), text)
            }
            _ => match as_integer(left).zip(as_integer(right)) {
                Some((left, right)) => integers::binary(operator, &left, &right),
                None => arithmetic::equate_others(operator, &left.kind, &right.kind),
            },
        }
    }

    fn type_name(&self, kind: &Kind) -> String {
        let name = match kind {
            Kind::Null => "null",
            Kind::Boolean(_) => "bool",
            Kind::Integer(integer) => integers::type_name(integer.ty),
            Kind::Float(Float::Single(_)) => "float",
            Kind::Float(Float::Double(_)) => "double",
            Kind::Decimal(_) => "decimal",
            Kind::Character(_) => "char",
            Kind::String(_) => "string",
            Kind::Enum(value) => &value.name,
            Kind::Time(time) => times::type_name(time.form),
            _ => "object",
        };
        name.to_owned()
    }

    /// No map of C# has an assertion's condition to quote, so comments need no care.
    fn one_line(&self, source: &str) -> String {
        source.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    fn outline_limits(&self) -> OutlineLimits {
        OutlineLimits { width: 120, depth: 2, string: LONGEST_STRING, nested_string: 40 }
    }

    fn typed(&self) -> Option<&dyn TypedLanguage> {
        Some(self)
    }
}

fn real(digits: &str, suffix: &str) -> Option<Kind> {
    match suffix {
        "" | "d" => digits.parse::<f64>().ok().map(Kind::from),
        "f" => digits.parse::<f32>().ok().map(Kind::from),
        "m" => decimals::parse(digits).map(Kind::Decimal),
        _ => None,
    }
}

fn utf16(written: &str) -> Option<Vec<u16>> {
    let mut units = Vec::new();
    for piece in unescape(written, 4)? {
        match piece {
            Piece::Character(character) => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
            Piece::Unit(unit) => units.push(unit),
        }
    }
    Some(units)
}

fn string(units: Vec<u16>) -> Kind {
    Kind::String(Text { units: TextUnits::Utf16(units), is_whole: true })
}

/// Absent if an operand's text is not known here: a fraction's depends on the culture.
fn concatenate(left: &Kind, right: &Kind) -> Option<Kind> {
    let units = |kind: &Kind| -> Option<Vec<u16>> {
        let text = match kind {
            Kind::String(Text { is_whole: false, .. }) => return None,
            Kind::String(Text { units: TextUnits::Utf16(units), .. }) => return Some(units.clone()),
            Kind::Character(unit) => return Some(vec![*unit]),
            Kind::String(text) => text.to_string_lossy(),
            Kind::Null => String::new(),
            Kind::Boolean(value) => String::from(if *value { "True" } else { "False" }),
            Kind::Integer(integer) => integer.value.to_string(),
            _ => return None,
        };
        Some(text.encode_utf16().collect())
    };
    Some(string([units(left)?, units(right)?].concat()))
}

fn is_lifted(kind: &Kind) -> bool {
    matches!(kind, Kind::Integer(_) | Kind::Float(_) | Kind::Decimal(_) | Kind::Character(_) | Kind::Time(_))
}

/// An operator on a number or a time, and a `Nullable` without a value.
fn lifted(operator: BinaryOperator) -> Result<Kind, ArithmeticError> {
    if operator.is_comparison() { arithmetic::compare(operator, None) } else { Ok(Kind::Null) }
}

/// An operator on an enum and either another of its values or an integer.
fn enums(operator: BinaryOperator, left: &Operand, right: &Operand) -> Result<Kind, ArithmeticError> {
    let (value, are_both) = match (&left.kind, &right.kind) {
        (Kind::Enum(value), Kind::Enum(other)) if value.name == other.name => (value, true),
        (Kind::Enum(value), Kind::Integer(_)) | (Kind::Integer(_), Kind::Enum(value)) => (value, false),
        (left, right) => return arithmetic::equate_others(operator, left, right),
    };
    let (left, right) = as_integer(left).zip(as_integer(right)).ok_or(ArithmeticError::Operands)?;
    let result = match integers::binary(operator, &left, &right)? {
        Kind::Integer(result) => result,
        comparison => return Ok(comparison),
    };
    match operator {
        // The distance between two values is a number.
        BinaryOperator::Subtract if are_both => Ok(Kind::Integer(integers::wrapped(result.value, value.number.ty))),
        BinaryOperator::Add | BinaryOperator::Subtract if !are_both => Ok(with_number(value, result.value)),
        _ if operator.is_bitwise() => Ok(with_number(value, result.value)),
        _ => Err(ArithmeticError::Operands),
    }
}

/// Another value of the same enum. The caller has the map, and so names it.
fn with_number(value: &Enum, number: BigInt) -> Kind {
    let number = integers::wrapped(number, value.number.ty);
    Kind::Enum(Box::new(Enum { name: value.name.clone(), number, members: Vec::new() }))
}

fn as_integer(operand: &Operand) -> Option<IntegerOperand> {
    let integer = match &operand.kind {
        Kind::Integer(integer) => integer.clone(),
        Kind::Enum(value) => value.number.clone(),
        &Kind::Character(unit) => Integer { value: unit.into(), ty: Some(IntegerType { bits: 16, signed: false }) },
        _ => return None,
    };
    Some(IntegerOperand { integer, is_constant: operand.is_constant })
}

fn as_decimal(operand: &Operand) -> Option<Decimal> {
    match &operand.kind {
        Kind::Decimal(decimal) => Some(decimal.clone()),
        // By its shortest digits, so that `price == 0.1` means what it says.
        Kind::Float(Float::Single(bits)) => decimals::parse(&f32::from_bits(*bits).to_string()),
        Kind::Float(double) => decimals::parse(&double.to_f64().to_string()),
        _ => Some(Decimal { coefficient: as_integer(operand)?.integer.value, scale: 0 }),
    }
}

fn as_double(operand: &Operand) -> Option<f64> {
    match operand.kind {
        Kind::Float(float) => Some(float.to_f64()),
        _ => as_integer(operand)?.integer.value.to_f64(),
    }
}

fn as_single(operand: &Operand) -> Option<f32> {
    match operand.kind {
        Kind::Float(Float::Single(bits)) => Some(f32::from_bits(bits)),
        _ => as_integer(operand)?.integer.value.to_f32(),
    }
}
