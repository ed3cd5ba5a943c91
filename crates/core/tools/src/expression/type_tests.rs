//! Casts, `as` and `is`.

use stackmark_map::target::{ArithmeticError, BinaryOperator, Kind, Operand, State, Value};
use stackmark_map::{SourceMap, TypeId, TypeKind};

use super::evaluate::{Known, Meaning, Scope, enum_value, unreadable};
use super::{Expression, ExpressionError, Pattern, operators, type_names};

/// The type that every value has.
const OBJECT: &str = "object";

/// A type that a value is tested for or converted to.
pub(super) struct Target<'m> {
    /// As the map has it, without the `?` of one that may be null.
    name: &'m str,
    /// Absent if the name tells all.
    ty: Option<TypeId>,
    is_nullable: bool,
}

impl<'m> Target<'m> {
    pub fn declared(map: &'m SourceMap, ty: TypeId) -> Self {
        let ty = if let TypeKind::Alias { target, .. } = map[ty].kind { target } else { ty };
        match map[ty].name.strip_suffix('?') {
            Some(name) => Self { name, ty: None, is_nullable: true },
            None => Self { name: &map[ty].name, ty: Some(ty), is_nullable: false },
        }
    }

    /// Absent if the program has no such type.
    fn find(scope: Scope<'m>, written: &str) -> Result<Option<Self>, ExpressionError> {
        let (written, is_nullable) = written.strip_suffix('?').map_or((written, false), |inner| (inner, true));
        if let Some(name) = scope.language().typed().and_then(|language| language.built_in(written)) {
            return Ok(Some(Self { name, ty: None, is_nullable }));
        }
        let declared = type_names::only(written, &type_names::candidates(scope, written))?;
        Ok(declared.map(|declared| Self { is_nullable, ..Self::declared(scope.map(), declared.ty) }))
    }

    fn named(scope: Scope<'m>, written: &str) -> Result<Self, ExpressionError> {
        Self::find(scope, written)?.ok_or_else(|| ExpressionError::NoType(written.to_owned()))
    }

    fn full_name(&self) -> String {
        format!("{}{}", self.name, if self.is_nullable { "?" } else { "" })
    }

    /// Whether a value that is known has this type.
    fn admits(&self, scope: Scope, value: &Value) -> bool {
        let map = scope.map();
        if value.kind == Some(Kind::Null) {
            return false;
        }
        let class = class_of(scope, value);
        let Some((wanted, class)) = self.ty.zip(class).filter(|_| self.name != OBJECT) else {
            return self.name == OBJECT || self.name == class_name(scope, value);
        };
        class == wanted || map.heap.lineage(class).any(|it| it.ty == wanted || it.supertypes.contains(&wanted))
    }

    fn admits_null(&self, map: &SourceMap) -> bool {
        use TypeKind::{Array, Grid, Object};
        let is_reference = self.ty.is_some_and(|ty| matches!(map[ty].kind, Object { .. } | Array { .. } | Grid { .. }));
        self.is_nullable || is_reference || [OBJECT, "string"].contains(&self.name)
    }
}

/// The name of the type that a value has at run time.
fn class_name(scope: Scope, value: &Value) -> String {
    match (scope.values().objects().and_then(|objects| objects.type_of(value)), &value.kind) {
        (Some(class), _) => scope.map()[class].name.clone(),
        // It has been computed, and then cast to a type that holds it in a box.
        (None, Some(kind)) if value.ty == OBJECT => scope.language().type_name(kind),
        (None, _) => value.ty.trim_start_matches("ref ").trim_end_matches('?').to_owned(),
    }
}

/// Absent for a value that has only a name to go by, if that is not one type's.
fn class_of(scope: Scope, value: &Value) -> Option<TypeId> {
    let by_name = || {
        let (map, name) = (scope.map(), class_name(scope, value));
        let mut fitting = map.heap.declarations.iter().filter(|declared| map[declared.ty].name == name);
        fitting.next().filter(|_| fitting.next().is_none()).map(|declared| declared.ty)
    };
    scope.values().objects()?.type_of(value).or_else(by_name)
}

pub(super) fn cast(scope: Scope, operand: &Expression, written: &str) -> Result<Meaning, ExpressionError> {
    let target = Target::named(scope, written)?;
    if scope.is_for_type {
        return Ok(Meaning::Variable(Value::missing(target.full_name(), State::OptimizedOut)));
    }
    let meaning = operand.meaning(scope)?;
    let is_constant = matches!(meaning, Meaning::Constant(_));
    let value = convert(scope, known(operand, meaning.into_value())?, &target)?;
    Ok(if is_constant { Meaning::Constant(value) } else { Meaning::Variable(value) })
}

pub(super) fn convert(scope: Scope, value: Value, target: &Target) -> Result<Value, ExpressionError> {
    let (map, ty) = (scope.map(), target.full_name());
    let Some(kind) = &value.kind else { return Ok(Value { ty, ..value }) };
    if target.admits(scope, &value) || *kind == Kind::Null && target.admits_null(map) {
        return Ok(Value { ty, ..value });
    }
    let from = if *kind == Kind::Null { "null".to_owned() } else { class_name(scope, &value) };
    let refusal = ExpressionError::Cast { from, to: ty.clone() };
    let Some(language) = scope.language().typed() else { return Err(refusal) };
    let underlying = match target.ty.map(|ty| (ty, &map[ty].kind)) {
        Some((ty, TypeKind::Enum { underlying, .. })) => Some((ty, map[*underlying].name.as_str())),
        _ => None,
    };
    let to = underlying.map_or(target.name, |(_, name)| name);
    let converted = match language.cast(kind, to) {
        Ok(converted) => converted,
        Err(ArithmeticError::Overflow) => return Err(ExpressionError::OutOfRange(ty)),
        Err(_) => return Err(refusal),
    };
    // A box opens only as the type that it holds, or as an enum of that, or the other way round.
    let is_boxed = value.children.is_some() || value.ty == OBJECT;
    let number = if let Kind::Enum(member) = kind { Kind::Integer(member.number.clone()) } else { kind.clone() };
    if is_boxed && converted != number {
        return Err(refusal);
    }
    match (underlying, converted) {
        (Some((enumeration, _)), Kind::Integer(number)) => {
            let named =
                enum_value(scope, enumeration, number.value.to_string(), value.state).map_err(unreadable(&ty))?;
            Ok(Value { ty, ..named })
        }
        (_, converted) => Ok(Value::scalar(ty, converted, value.state)),
    }
}

pub(super) fn cast_or_null(scope: Scope, operand: &Expression, written: &str) -> Result<Value, ExpressionError> {
    let (target, value) = (Target::named(scope, written)?, known(operand, operand.value(scope)?)?);
    let ty = target.full_name();
    Ok(if target.admits(scope, &value) { Value { ty, ..value } } else { Value::scalar(ty, Kind::Null, value.state) })
}

pub(super) fn is(scope: Scope, operand: &Expression, pattern: &Pattern) -> Result<Known, ExpressionError> {
    let value = known(operand, operand.value(scope)?)?;
    Ok(Known::computed(scope, Kind::Boolean(matches(scope, &value, pattern)?), false, value.state))
}

/// Memory that cannot be read has no type to test.
fn known(expression: &Expression, value: Value) -> Result<Value, ExpressionError> {
    match value.kind {
        None => Err(expression.unknown(value.state)),
        Some(Kind::Unreadable { address }) => Err(ExpressionError::Unreadable {
            name: expression.text.clone(),
            reason: format!("there is no object at {address:#x}"),
        }),
        Some(_) => Ok(value),
    }
}

fn matches(scope: Scope, value: &Value, pattern: &Pattern) -> Result<bool, ExpressionError> {
    match pattern {
        Pattern::Not(inner) => Ok(!matches(scope, value, inner)?),
        Pattern::All(parts) => parts.iter().try_fold(true, |all, part| Ok(all && matches(scope, value, part)?)),
        Pattern::Any(parts) => parts.iter().try_fold(false, |any, part| Ok(any || matches(scope, value, part)?)),
        Pattern::Comparison(operator, constant) => compare(scope, value, *operator, constant.known(scope)?),
        Pattern::Name(name) => {
            let written = name.dotted().unwrap_or_default();
            match (Target::find(scope, &written)?, name.known(scope)) {
                (Some(target), _) => Ok(target.admits(scope, value)),
                (None, Err(ExpressionError::NoVariable(_))) => Err(ExpressionError::NoType(written)),
                (None, constant) => compare(scope, value, BinaryOperator::Equal, constant?),
            }
        }
    }
}

fn compare(scope: Scope, value: &Value, operator: BinaryOperator, constant: Known) -> Result<bool, ExpressionError> {
    let kind = value.kind.clone().unwrap_or(Kind::Null);
    if kind == Kind::Null || constant.operand.kind == Kind::Null {
        return Ok(operator == BinaryOperator::Equal && kind == constant.operand.kind);
    }
    // An object matches only a constant of its very type: a boxed `5L` is not `5`.
    let is_object = value.children.is_some() || value.ty == OBJECT;
    if is_object && class_name(scope, value) != constant.ty {
        return Ok(false);
    }
    let is_nan = |kind: &Kind| matches!(kind, Kind::Float(float) if float.to_f64().is_nan());
    if operator == BinaryOperator::Equal && is_nan(&constant.operand.kind) {
        return Ok(is_nan(&kind));
    }
    let result = scope.language().binary(operator, &Operand { kind, is_constant: false }, &constant.operand);
    let result =
        result.map_err(|error| operators::explain(error, "is", format!("{} and {}", value.ty, constant.ty)))?;
    Ok(result == Kind::Boolean(true))
}
