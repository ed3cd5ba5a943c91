//! What a debugger's expressions compute. They are in infix order, as for every target.

use num_bigint::BigInt;
use stackmark_map::target::{
    ArithmeticError, BinaryOperator, Kind, Language, Literal, Operand, OutlineLimits, UnaryOperator,
};

use crate::arithmetic::{self, Rounding};

pub(super) struct ToyLanguage;

/// The machine calls this too, so an expression cannot give another result than the program.
pub(super) fn compute(operator: BinaryOperator, left: &BigInt, right: &BigInt) -> Result<Kind, ArithmeticError> {
    if operator.is_comparison() {
        return arithmetic::compare(operator, Some(left.cmp(right)));
    }
    arithmetic::integers(operator, left, right, Rounding::TowardsZero).map(Kind::integer)
}

impl Language for ToyLanguage {
    fn precedence(&self, operator: BinaryOperator) -> u8 {
        match operator {
            BinaryOperator::Or => 0,
            BinaryOperator::And => 1,
            _ if operator.is_comparison() => 2,
            BinaryOperator::Multiply | BinaryOperator::Divide | BinaryOperator::Remainder => 4,
            _ => 3,
        }
    }

    fn negation_precedence(&self) -> u8 {
        5
    }

    fn literal(&self, literal: &Literal) -> Option<Kind> {
        match literal {
            Literal::Integer { value, suffix } if suffix.is_empty() => Some(Kind::integer(value.clone())),
            _ => None,
        }
    }

    fn unary(&self, operator: UnaryOperator, operand: &Operand) -> Result<Kind, ArithmeticError> {
        match (operator, &operand.kind) {
            (UnaryOperator::Negate, Kind::Integer(integer)) => Ok(Kind::integer(-&integer.value)),
            (UnaryOperator::Not, Kind::Boolean(truth)) => Ok(Kind::Boolean(!truth)),
            _ => Err(ArithmeticError::Operands),
        }
    }

    fn binary(&self, operator: BinaryOperator, left: &Operand, right: &Operand) -> Result<Kind, ArithmeticError> {
        match (&left.kind, &right.kind) {
            (Kind::Integer(left), Kind::Integer(right)) => compute(operator, &left.value, &right.value),
            _ => Err(ArithmeticError::Operands),
        }
    }

    fn type_name(&self, kind: &Kind) -> String {
        if matches!(kind, Kind::Boolean(_)) { "bool" } else { "int" }.into()
    }

    fn one_line(&self, source: &str) -> String {
        let code = source.lines().map(|line| line.split_once('#').map_or(line, |(code, _comment)| code));
        code.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
    }

    fn outline_limits(&self) -> OutlineLimits {
        OutlineLimits { width: 80, depth: 1, string: 0, nested_string: 0 }
    }
}
