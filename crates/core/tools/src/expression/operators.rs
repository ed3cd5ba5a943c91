//! Applying operators, in the order and with the results of the program's language.

use stackmark_map::target::{ArithmeticError, BinaryOperator, Kind, Language, UnaryOperator};

use super::evaluate::{Known, Scope};
use super::{Expression, ExpressionError, Form};

/// How tightly each operator binds.
#[derive(Clone, Copy)]
enum Order {
    /// As in the language.
    Language,
    /// The same, but `&`, `^` and `|` bind more tightly than a comparison.
    MasksFirst,
}

pub(super) fn unary(scope: Scope, operator: UnaryOperator, value: &Known) -> Result<Known, ExpressionError> {
    let kind = match operator {
        UnaryOperator::Not => Kind::Boolean(!value.truth()?),
        _ => (scope.language().unary(operator, &value.operand))
            .map_err(|error| explain(error, operator.symbol(), value.ty.clone()))?,
    };
    Ok(Known::computed(scope, kind, value.operand.is_constant, value.state))
}

/// The value of operands that have one of `operators` between each two.
pub(super) fn chain(
    scope: Scope,
    operands: &[Expression],
    operators: &[BinaryOperator],
) -> Result<Known, ExpressionError> {
    let result = in_order(scope, operands, operators, Order::Language);
    // Languages that read `flags & 1 == 0` as `flags & (1 == 0)` go on to refuse it. It can only mean the other thing.
    let has_mask = operators.iter().any(|it| it.is_bitwise()) && operators.iter().any(|it| it.is_comparison());
    if has_mask && matches!(result, Err(ExpressionError::Operands { .. })) {
        return in_order(scope, operands, operators, Order::MasksFirst).or(result);
    }
    result
}

/// Splits at the operator that is applied last, which is the rightmost of the loosest.
fn in_order(
    scope: Scope,
    operands: &[Expression],
    operators: &[BinaryOperator],
    order: Order,
) -> Result<Known, ExpressionError> {
    let language = scope.language();
    let last = operators.iter().enumerate().rev().min_by_key(|&(_, &operator)| order.rank(language, operator));
    let Some((split, &operator)) = last else { return operands[0].known(scope) };

    if let Form::Unary(UnaryOperator::Negate, negated) = &operands[0].form
        && !is_negative_number(&operands[0])
        && language.negation_precedence() < language.precedence(operator)
    {
        let unsigned = [std::slice::from_ref(&**negated), &operands[1..]].concat();
        return unary(scope, UnaryOperator::Negate, &in_order(scope, &unsigned, operators, order)?);
    }

    let left = in_order(scope, &operands[..=split], &operators[..split], order)?;
    let right = || in_order(scope, &operands[split + 1..], &operators[split + 1..], order);
    let (kind, right) = match operator {
        BinaryOperator::And | BinaryOperator::Or => {
            let settles = operator == BinaryOperator::Or;
            if left.truth()? == settles {
                return Ok(Known::computed(scope, Kind::Boolean(settles), left.operand.is_constant, left.state));
            }
            let right = right()?;
            (Kind::Boolean(right.truth()?), right)
        }
        _ => {
            let right = right()?;
            let refused = |error| explain(error, operator.symbol(), format!("{} and {}", left.ty, right.ty));
            (language.binary(operator, &left.operand, &right.operand).map_err(refused)?, right)
        }
    };
    let is_constant = left.operand.is_constant && right.operand.is_constant;
    Ok(Known::computed(scope, kind, is_constant, left.state.max(right.state)))
}

/// A minus right before a digit is part of the number in every language.
fn is_negative_number(operand: &Expression) -> bool {
    operand.text.strip_prefix('-').is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
}

impl Order {
    /// The lowest rank binds most loosely.
    fn rank(self, language: &dyn Language, operator: BinaryOperator) -> (u8, u8) {
        let own = language.precedence(operator);
        match self {
            Self::MasksFirst if operator.is_bitwise() => (own.max(language.precedence(BinaryOperator::Less)), own),
            Self::Language | Self::MasksFirst => (own, 0),
        }
    }
}

pub(super) fn explain(error: ArithmeticError, operator: &'static str, operands: String) -> ExpressionError {
    match error {
        ArithmeticError::Operands => ExpressionError::Operands { operator, operands },
        ArithmeticError::DivisionByZero => ExpressionError::DivisionByZero,
        ArithmeticError::Overflow => ExpressionError::Overflow(operator),
        ArithmeticError::Shift { most } => ExpressionError::Shift(most),
    }
}
