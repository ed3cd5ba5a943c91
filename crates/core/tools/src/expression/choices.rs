//! `?:` and `??`.
//!
//! The result has the wider of the two arms' types, so `(true ? 1 : 2.5) / 2` is 0.5. The arm that is not taken may have
//! no value, and is evaluated only for its type, with a 1 in place of each number that it reads.

use stackmark_map::target::{Kind, Operand, State, Value};

use super::evaluate::{Known, Meaning, Scope};
use super::{Expression, ExpressionError};

pub(super) fn conditional(
    scope: Scope,
    [condition, if_true, if_false]: &[Expression; 3],
) -> Result<Meaning, ExpressionError> {
    let condition = condition.known(scope)?;
    let (taken, other) = if condition.truth()? { (if_true, if_false) } else { (if_false, if_true) };
    Ok(as_result(scope, taken.meaning(scope)?, other, condition.state))
}

pub(super) fn coalesce(scope: Scope, [first, second]: &[Expression; 2]) -> Result<Meaning, ExpressionError> {
    let mut value = first.value(scope)?;
    match value.kind {
        None => Err(first.unknown(value.state)),
        Some(Kind::Null) => Ok(as_result(scope, second.meaning(scope)?, first, value.state)),
        Some(_) => {
            value.ty.truncate(value.ty.trim_end_matches('?').len());
            Ok(as_result(scope, Meaning::Variable(value), second, State::Live))
        }
    }
}

/// A number of a built-in type that no operator fails on.
pub(super) fn sample(scope: Scope, ty: &str) -> Option<Kind> {
    let language = scope.language().typed()?;
    language.cast(&Kind::integer(1), language.built_in(ty.trim_end_matches('?'))?).ok()
}

/// `state` is that of the value which made the choice.
fn as_result(scope: Scope, taken: Meaning, other: &Expression, state: State) -> Meaning {
    let is_constant = matches!(taken, Meaning::Constant(_));
    let value = taken.into_value();
    let state = value.state.max(state);
    let widened = || {
        let operand = Operand { kind: value.kind.clone()?, is_constant };
        // A number in a box stays what it is.
        sample(scope, &value.ty)?;
        let other = other.value(Scope { is_for_type: true, ..scope }).ok()?;
        scope.language().typed()?.widen(&operand, other.ty.trim_end_matches('?'))
    };
    match widened() {
        Some(kind) => Known::computed(scope, kind, false, state).into_meaning(),
        None => Meaning::Variable(Value { state, ..value }),
    }
}
