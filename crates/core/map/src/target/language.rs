//! The rules of a source language, as far as a debugger's expressions need them.

use num_bigint::BigInt;

use super::{Kind, TypedLanguage};

/// What a language's literals mean and its operators compute.
///
/// Where the language accepts an expression, the result is the one that the program would get. Where it does not, an
/// implementation may still give the obvious result, so that a user can write `count < 2.5`.
pub trait Language {
    /// How tightly an operator binds. The highest number binds most tightly, and equals go from left to right.
    fn precedence(&self, operator: BinaryOperator) -> u8;

    /// How tightly a leading minus binds, on the same scale.
    fn negation_precedence(&self) -> u8;

    /// The value of a literal. Absent if the language has no such literal.
    fn literal(&self, literal: &Literal) -> Option<Kind>;

    /// Applies an operator to one value.
    fn unary(&self, operator: UnaryOperator, operand: &Operand) -> Result<Kind, ArithmeticError>;

    /// Applies an operator to two values. It is never asked for `&&` or `||`.
    fn binary(&self, operator: BinaryOperator, left: &Operand, right: &Operand) -> Result<Kind, ArithmeticError>;

    /// What the language calls the type of a computed value.
    fn type_name(&self, kind: &Kind) -> String;

    /// Some source on one line, without its comments.
    fn one_line(&self, source: &str) -> String;

    /// How much of a value suits one line.
    fn outline_limits(&self) -> OutlineLimits;

    /// The capability [`TypedLanguage`].
    fn typed(&self) -> Option<&dyn TypedLanguage> {
        None
    }
}

/// A literal as it was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Literal {
    /// A whole number.
    Integer {
        /// Its value.
        value: BigInt,
        /// The letters after it, in lower case.
        suffix: String,
    },
    /// A number with a point or an exponent.
    Real {
        /// The number in decimal, such as `2.50` or `1e-3`.
        digits: String,
        /// The letters after it, in lower case.
        suffix: String,
    },
    /// What stands between double quotes, escapes and all.
    String(String),
    /// What stands between single quotes.
    Character(String),
}

/// What an operator is applied to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operand {
    /// The value.
    pub kind: Kind,
    /// Whether a compiler would know it. Some languages convert a constant where they would not convert a variable.
    pub is_constant: bool,
}

/// An operator before one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperator {
    /// `-`.
    Negate,
    /// `!`.
    Not,
    /// `~`.
    Complement,
}

/// An operator between two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "`symbol` spells each")]
pub enum BinaryOperator {
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    BitAnd,
    BitXor,
    BitOr,
    And,
    Or,
}

/// Why an operator gives no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArithmeticError {
    /// It does not apply to such operands.
    Operands,
    /// The divisor is zero.
    DivisionByZero,
    /// The result does not fit its type, and the program would throw.
    Overflow,
    /// A shift is by less than 0 or more than `most` bits.
    Shift {
        /// The longest shift.
        most: u16,
    },
}

/// How much of a value is read for its one line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutlineLimits {
    /// About how many characters the line may take.
    pub width: usize,
    /// How many levels of children it may have.
    pub depth: u32,
    /// How many units of a string that is the whole value.
    pub string: usize,
    /// How many units of a string that is a part of the value.
    pub nested_string: usize,
}

impl UnaryOperator {
    /// Every one.
    pub const ALL: [Self; 3] = [Self::Negate, Self::Not, Self::Complement];

    /// How it is written.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Negate => "-",
            Self::Not => "!",
            Self::Complement => "~",
        }
    }
}

impl BinaryOperator {
    /// Every one.
    pub const ALL: [Self; 18] = [
        Self::Multiply,
        Self::Divide,
        Self::Remainder,
        Self::Add,
        Self::Subtract,
        Self::ShiftLeft,
        Self::ShiftRight,
        Self::Less,
        Self::LessOrEqual,
        Self::Greater,
        Self::GreaterOrEqual,
        Self::Equal,
        Self::NotEqual,
        Self::BitAnd,
        Self::BitXor,
        Self::BitOr,
        Self::And,
        Self::Or,
    ];

    /// How it is written.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "%",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::ShiftLeft => "<<",
            Self::ShiftRight => ">>",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::BitAnd => "&",
            Self::BitXor => "^",
            Self::BitOr => "|",
            Self::And => "&&",
            Self::Or => "||",
        }
    }

    /// Whether it is `==`, `!=`, `<`, `<=`, `>` or `>=`.
    pub fn is_comparison(self) -> bool {
        use BinaryOperator::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
        matches!(self, Less | LessOrEqual | Greater | GreaterOrEqual | Equal | NotEqual)
    }

    /// Whether it is `&`, `^` or `|`.
    pub fn is_bitwise(self) -> bool {
        matches!(self, Self::BitAnd | Self::BitXor | Self::BitOr)
    }
}
