//! What expressions compute in Tolk and in FunC.
//!
//! Both have TVM's integers, whose division rounds down. Here those have no bounds: where the program would fail with an
//! overflow, an expression gives the exact result. They differ in the order of operators, and in that FunC has no type
//! for truth values.

use num_traits::ToPrimitive;
use stackmark_machine::arithmetic::{self, Rounding};
use stackmark_map::SourceMap;
use stackmark_map::target::{
    ArithmeticError, BinaryOperator, Kind, Language, Literal, Operand, OutlineLimits, Text, UnaryOperator,
};

use super::one_line::one_line;
use super::scalars;
use super::values::ROOM;
use crate::{parse_address, parse_argument};

/// A language that compiles to TVM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    Tolk,
    Func,
}

impl Dialect {
    /// Code without source is spoken of in Tolk.
    pub(super) fn of(map: Option<&SourceMap>) -> Self {
        if map.is_some_and(|map| map.producer.language == "func") { Self::Func } else { Self::Tolk }
    }

    /// In FunC, `true` is the integer -1.
    fn as_held(self, kind: &Kind) -> Kind {
        match (self, kind) {
            (Self::Func, &Kind::Boolean(value)) => Kind::integer(-i8::from(value)),
            _ => kind.clone(),
        }
    }
}

impl Language for Dialect {
    fn precedence(&self, operator: BinaryOperator) -> u8 {
        use BinaryOperator as Op;
        match (operator, self) {
            (Op::Multiply | Op::Divide | Op::Remainder, _) | (Op::BitAnd, Self::Func) => 16,
            (Op::Add | Op::Subtract, _) | (Op::BitOr | Op::BitXor, Self::Func) => 14,
            (Op::ShiftLeft | Op::ShiftRight, _) => 12,
            (Op::Less | Op::LessOrEqual | Op::Greater | Op::GreaterOrEqual | Op::Equal | Op::NotEqual, _) => 10,
            (Op::BitAnd | Op::BitOr | Op::BitXor, Self::Tolk) => 8,
            (Op::And, _) => 6,
            (Op::Or, _) => 4,
        }
    }

    fn negation_precedence(&self) -> u8 {
        match self {
            Self::Tolk => u8::MAX,
            // `- a / b` negates the quotient.
            Self::Func => 15,
        }
    }

    fn literal(&self, literal: &Literal) -> Option<Kind> {
        match literal {
            Literal::Integer { value, suffix } if suffix.is_empty() => Some(Kind::integer(value.clone())),
            Literal::Real { digits, suffix } if suffix.is_empty() => digits.parse::<f64>().ok().map(Kind::from),
            Literal::Integer { .. } | Literal::Real { .. } => None,
            Literal::String(written) | Literal::Character(written) => scalars::unescaped(written).map(scalars::string),
        }
    }

    fn unary(&self, operator: UnaryOperator, operand: &Operand) -> Result<Kind, ArithmeticError> {
        match (operator, self.as_held(&operand.kind)) {
            (UnaryOperator::Negate, Kind::Integer(integer)) => Ok(Kind::integer(-integer.value)),
            (UnaryOperator::Negate, Kind::Float(float)) => Ok((-float.to_f64()).into()),
            (UnaryOperator::Complement, Kind::Integer(integer)) => Ok(Kind::integer(!integer.value)),
            _ => Err(ArithmeticError::Operands),
        }
    }

    fn binary(&self, operator: BinaryOperator, left: &Operand, right: &Operand) -> Result<Kind, ArithmeticError> {
        if let (&Kind::Boolean(left), &Kind::Boolean(right)) = (&left.kind, &right.kind)
            && let Ok(result) = arithmetic::booleans(operator, left, right)
        {
            return Ok(result);
        }
        match (&self.as_held(&left.kind), &self.as_held(&right.kind)) {
            (Kind::Integer(left), Kind::Integer(right)) if operator.is_comparison() => {
                arithmetic::compare(operator, Some(left.value.cmp(&right.value)))
            }
            (Kind::Integer(left), Kind::Integer(right)) => {
                arithmetic::integers(operator, &left.value, &right.value, Rounding::Down).map(Kind::integer)
            }
            (Kind::String(text), other @ (Kind::Address(_) | Kind::Opaque { .. }))
            | (other @ (Kind::Address(_) | Kind::Opaque { .. }), Kind::String(text)) => {
                arithmetic::equate_others(operator, &written_as(other, text), other)
            }
            (left, right) => match as_float(left).zip(as_float(right)) {
                Some((left, right)) => arithmetic::floats(operator, left, right),
                None => arithmetic::equate_others(operator, left, right),
            },
        }
    }

    fn type_name(&self, kind: &Kind) -> String {
        let name = match kind {
            Kind::Null => "null",
            Kind::Boolean(_) => "bool",
            Kind::Float(_) => "double",
            Kind::String(_) => "string",
            Kind::Enum(value) => &value.name,
            _ => "int",
        };
        name.to_owned()
    }

    fn one_line(&self, source: &str) -> String {
        one_line(source, *self)
    }

    fn outline_limits(&self) -> OutlineLimits {
        // Values on TVM have no cycles, so only the width need limit them.
        OutlineLimits { width: ROOM, depth: u32::MAX, string: ROOM, nested_string: ROOM }
    }
}

/// The languages have no fractions, but a user may write one.
fn as_float(kind: &Kind) -> Option<f64> {
    match kind {
        Kind::Integer(integer) => integer.value.to_f64(),
        Kind::Float(float) => Some(float.to_f64()),
        _ => None,
    }
}

/// An address or a slice can only be written as a string. This is that string as a value like `other`.
fn written_as(other: &Kind, text: &Text) -> Kind {
    let written = text.to_string_lossy();
    match other {
        Kind::Address(_) => Kind::Address(parse_address(&written).map_or(written, |address| address.to_string())),
        // An expression reads no file.
        _ if written.contains('@') => Kind::Opaque { notation: written, is_whole: false },
        _ => match parse_argument(&written) {
            Ok(entry) => scalars::untyped(&entry, ROOM),
            Err(_) => Kind::Opaque { notation: written, is_whole: false },
        },
    }
}
