//! What operators work on, and what they make of it.
//!
//! A target presents values as text, with integers in decimal, so an operand is read from that text. Text that may be
//! cut short or a summary equals nothing: comparing it is an error and never a wrong answer.

use std::cmp::Ordering;
use std::fmt;

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};

use super::ExpressionError;

pub(super) const MAX_SHIFT: u16 = 1023;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Operand {
    Null,
    Bool(bool),
    Integer(BigInt),
    Float(f64),
    /// What is between the quotes of a string or a character.
    Text(String),
    /// A value that its text tells in full, such as an address or an enum's member.
    Atom {
        ty: String,
        text: String,
    },
    /// Any other value, by its type's name.
    Compound(String),
}

/// Which way the program's language rounds a quotient.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rounding {
    Down,
    TowardsZero,
}

impl Operand {
    pub fn keyword(word: &str) -> Option<Self> {
        if word == "null" { Some(Self::Null) } else { word.parse().ok().map(Self::Bool) }
    }

    pub fn read(ty: &str, text: &str, has_children: bool) -> Self {
        let quoted = |quote| text.strip_prefix(quote)?.strip_suffix(quote).map(|inner| Self::Text(inner.to_owned()));
        let simple = (Self::keyword(text).or_else(|| text.parse().ok().map(Self::Integer)))
            .or_else(|| text.parse().ok().map(Self::Float))
            .or_else(|| quoted('"').or_else(|| quoted('\'')));
        simple.unwrap_or_else(|| match has_children || text.contains(['…', ' ']) {
            true => Self::Compound(ty.to_owned()),
            false => Self::Atom { ty: ty.to_owned(), text: text.to_owned() },
        })
    }

    pub fn ty(&self) -> &str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "bool",
            Self::Integer(_) => "int",
            Self::Float(_) => "double",
            Self::Text(_) => "string",
            Self::Atom { ty, .. } | Self::Compound(ty) => ty,
        }
    }

    pub fn truth(&self) -> Result<bool, ExpressionError> {
        match self {
            Self::Bool(value) => Ok(*value),
            Self::Integer(value) => Ok(!value.is_zero()),
            other => Err(ExpressionError::NotACondition(other.ty().to_owned())),
        }
    }

    pub fn unary(self, operator: &'static str) -> Result<Self, ExpressionError> {
        match (operator, self) {
            ("!", operand) => Ok(Self::Bool(!operand.truth()?)),
            ("-", Self::Integer(value)) => Ok(Self::Integer(-value)),
            ("-", Self::Float(value)) => Ok(Self::Float(-value)),
            ("~", Self::Integer(value)) => Ok(Self::Integer(!value)),
            (_, operand) => Err(ExpressionError::Operands { operator, operands: operand.ty().to_owned() }),
        }
    }

    pub fn binary(&self, operator: &'static str, right: &Self, rounding: Rounding) -> Result<Self, ExpressionError> {
        let result = match (self, right) {
            _ if matches!(operator, "==" | "!=") => self.equals(right).map(|is| Self::Bool(is == (operator == "=="))),
            (Self::Integer(a), Self::Integer(b)) => match ordered(operator, a.partial_cmp(b)) {
                None => integers(operator, a, b, rounding)?.map(Self::Integer),
                comparison => comparison,
            },
            (Self::Bool(a), Self::Bool(b)) => booleans(operator, *a, *b).map(Self::Bool),
            _ => self.float().zip(right.float()).and_then(|(a, b)| {
                ordered(operator, a.partial_cmp(&b)).or_else(|| floats(operator, a, b).map(Self::Float))
            }),
        };
        result.ok_or_else(|| ExpressionError::Operands {
            operator,
            operands: format!("{} and {}", self.ty(), right.ty()),
        })
    }

    fn equals(&self, other: &Self) -> Option<bool> {
        match (self, other) {
            (Self::Null, _) | (_, Self::Null) => Some(self == other),
            (Self::Bool(a), Self::Bool(b)) => Some(a == b),
            (Self::Integer(a), Self::Integer(b)) => Some(a == b),
            (Self::Text(a) | Self::Atom { text: a, .. }, Self::Text(b) | Self::Atom { text: b, .. }) => Some(a == b),
            _ => Some(self.float()? == other.float()?),
        }
    }

    fn float(&self) -> Option<f64> {
        match self {
            Self::Integer(value) => value.to_f64(),
            Self::Float(value) => Some(*value),
            _ => None,
        }
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => value.fmt(f),
            Self::Integer(value) => value.fmt(f),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Text(text) => write!(f, "\"{text}\""),
            Self::Atom { text, .. } | Self::Compound(text) => f.write_str(text),
        }
    }
}

fn ordered(operator: &str, ordering: Option<Ordering>) -> Option<Operand> {
    let holds = match operator {
        "<" => Ordering::is_lt,
        "<=" => Ordering::is_le,
        ">" => Ordering::is_gt,
        ">=" => Ordering::is_ge,
        _ => return None,
    };
    Some(Operand::Bool(ordering.is_some_and(holds)))
}

fn integers(operator: &str, a: &BigInt, b: &BigInt, rounding: Rounding) -> Result<Option<BigInt>, ExpressionError> {
    let shift = || b.to_u16().filter(|&bits| bits <= MAX_SHIFT).ok_or(ExpressionError::Shift);
    let quotient = || {
        let truncated = a.checked_div(b).ok_or(ExpressionError::DivisionByZero)?;
        let rounded_up = a.is_negative() != b.is_negative() && !(a % b).is_zero();
        Ok(if rounding == Rounding::Down && rounded_up { truncated - 1 } else { truncated })
    };
    Ok(Some(match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => quotient()?,
        "%" => a - quotient()? * b,
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "<<" => a << shift()?,
        ">>" => a >> shift()?,
        _ => return Ok(None),
    }))
}

fn booleans(operator: &str, a: bool, b: bool) -> Option<bool> {
    match operator {
        "&" => Some(a & b),
        "|" => Some(a | b),
        "^" => Some(a ^ b),
        _ => None,
    }
}

fn floats(operator: &str, a: f64, b: f64) -> Option<f64> {
    match operator {
        "+" => Some(a + b),
        "-" => Some(a - b),
        "*" => Some(a * b),
        "/" => Some(a / b),
        "%" => Some(a % b),
        _ => None,
    }
}
