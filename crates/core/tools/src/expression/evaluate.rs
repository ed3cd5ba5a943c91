//! Giving names, paths and literals their values.

use std::cell::Cell;

use num_bigint::BigInt;
use stackmark_map::target::{
    Aggregate, Enum, Key, Kind, Language, Operand, Part, State, TargetError, Text, Value, Values,
};
use stackmark_map::{
    Constant, ConstantPart, EnumMember, Extent, Location, NamedConstant, SourceMap, TypeId, TypeKind, VariableId,
};

use super::{Expression, ExpressionError, Form, choices, members, operators, type_tests};

/// How many properties one expression may compute from their source.
const MOST_PROPERTIES: u32 = 1000;

/// What the names in an expression mean.
pub(crate) trait Environment {
    fn map(&self) -> &SourceMap;
    fn values(&self) -> &dyn Values;
    /// A variable or a constant of the function.
    fn local(&self, name: &str) -> Result<Option<Meaning>, TargetError>;
    /// The type whose members the function can name by themselves.
    fn owner(&self) -> Option<TypeId>;
    fn global(&self, id: VariableId) -> Result<Value, TargetError>;
    /// What a name means that is neither a local nor such a member.
    fn remote(&self, name: &str) -> Result<Option<Meaning>, TargetError>;
}

/// Where and how a part of an expression is evaluated.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub names: &'a dyn Environment,
    /// Whether only the type of the result matters, as for the arm of `?:` that is not taken.
    pub is_for_type: bool,
    /// How many properties are being computed, one within another.
    pub depth: u32,
    /// How many more may be computed.
    pub properties_left: &'a Cell<u32>,
}

impl<'a> Scope<'a> {
    fn outermost(names: &'a dyn Environment, properties_left: &'a Cell<u32>) -> Self {
        Self { names, is_for_type: false, depth: 0, properties_left }
    }

    pub fn map(self) -> &'a SourceMap {
        self.names.map()
    }

    pub fn values(self) -> &'a dyn Values {
        self.names.values()
    }

    pub fn language(self) -> &'a dyn Language {
        self.values().language()
    }
}

/// What a name or an expression stands for.
pub(crate) enum Meaning {
    Variable(Value),
    /// A value that a compiler would know.
    Constant(Value),
}

/// A known value that operators work on.
pub(super) struct Known {
    pub operand: Operand,
    /// The type's name, for messages.
    pub ty: String,
    /// The worst state among the values that went into it.
    pub state: State,
}

impl Meaning {
    pub(super) fn into_value(self) -> Value {
        let (Self::Variable(value) | Self::Constant(value)) = self;
        value
    }
}

impl Known {
    /// A value that is computed, and so has no declared type.
    pub fn computed(scope: Scope, mut kind: Kind, is_constant: bool, state: State) -> Self {
        // An operator gives an enum's number, and only the map knows its name, unless two enums are called alike.
        if let Kind::Enum(value) = &mut kind
            && let Some((_, members)) = enum_named(scope.map(), &value.name)
            && scope.map().heap.declarations.iter().filter(|it| scope.map()[it.ty].name == value.name).count() <= 1
        {
            **value = Enum::new(&value.name, members, value.number.clone());
        }
        Self { ty: scope.language().type_name(&kind), operand: Operand { kind, is_constant }, state }
    }

    /// Whether it is true, or an integer other than zero.
    pub fn truth(&self) -> Result<bool, ExpressionError> {
        match &self.operand.kind {
            Kind::Boolean(value) => Ok(*value),
            Kind::Integer(integer) => Ok(integer.value != BigInt::ZERO),
            _ => Err(ExpressionError::NotACondition(self.ty.clone())),
        }
    }

    pub fn into_meaning(self) -> Meaning {
        let value = Value::scalar(self.ty, self.operand.kind, self.state);
        if self.operand.is_constant { Meaning::Constant(value) } else { Meaning::Variable(value) }
    }
}

impl Expression {
    /// Its value. A path to a value that is not known gives that value, and computing with one is an error.
    pub fn evaluate(&self, names: &dyn Environment) -> Result<Value, ExpressionError> {
        self.value(Scope::outermost(names, &Cell::new(MOST_PROPERTIES)))
    }

    /// Whether it is true, or an integer other than zero.
    pub fn holds(&self, names: &dyn Environment) -> Result<bool, ExpressionError> {
        self.known(Scope::outermost(names, &Cell::new(MOST_PROPERTIES)))?.truth()
    }

    pub(super) fn value(&self, scope: Scope) -> Result<Value, ExpressionError> {
        self.meaning(scope).map(Meaning::into_value)
    }

    pub(super) fn known(&self, scope: Scope) -> Result<Known, ExpressionError> {
        let meaning = self.meaning(scope)?;
        let is_constant = matches!(meaning, Meaning::Constant(_));
        let Value { ty, state, mut kind, .. } = meaning.into_value();
        if scope.is_for_type && !is_constant {
            kind = choices::sample(scope, &ty).or(kind);
        }
        let kind = kind.ok_or_else(|| self.unknown(state))?;
        Ok(Known { operand: Operand { kind, is_constant }, ty, state })
    }

    pub(super) fn meaning(&self, scope: Scope) -> Result<Meaning, ExpressionError> {
        let constant = |kind| Known::computed(scope, kind, true, State::Live).into_meaning();
        match &self.form {
            Form::Keyword(kind) => Ok(constant(kind.clone())),
            Form::Literal(literal) => match scope.language().literal(literal) {
                Some(kind) => Ok(constant(kind)),
                None => Err(ExpressionError::Literal(self.text.clone())),
            },
            Form::Name(name) => look_up(scope, name)?.ok_or_else(|| ExpressionError::NoVariable(name.clone())),
            Form::Field(..)
            | Form::Index(..)
            | Form::Cell(..)
            | Form::FromEnd(..)
            | Form::Nth(..)
            | Form::UnlessNull(_) => {
                let (Reached::Value(meaning) | Reached::Null(meaning)) = self.follow(scope)?;
                Ok(meaning)
            }
            Form::Parenthesized(inner) => inner.meaning(scope),
            Form::Unary(operator, operand) => {
                operators::unary(scope, *operator, &operand.known(scope)?).map(Known::into_meaning)
            }
            Form::Chain(operands, between) => operators::chain(scope, operands, between).map(Known::into_meaning),
            Form::Conditional(parts) => choices::conditional(scope, parts),
            Form::Coalesce(parts) => choices::coalesce(scope, parts),
            Form::Cast(ty, operand) => type_tests::cast(scope, operand, ty),
            Form::As(operand, ty) => type_tests::cast_or_null(scope, operand, ty).map(Meaning::Variable),
            Form::Is(operand, pattern) => type_tests::is(scope, operand, pattern).map(Known::into_meaning),
        }
    }

    /// Follows a path from its start.
    fn follow(&self, scope: Scope) -> Result<Reached, ExpressionError> {
        let (Form::Field(parent, _)
        | Form::Index(parent, _)
        | Form::Cell(parent, _)
        | Form::FromEnd(parent, _)
        | Form::Nth(parent, _)
        | Form::UnlessNull(parent)) = &self.form
        else {
            return self.meaning(scope).map(Reached::Value);
        };
        let mut value = match (parent.follow(scope), &self.form) {
            (Ok(Reached::Value(meaning)), _) => meaning.into_value(),
            (Err(error), Form::Field(_, field)) => {
                return self.dotted_name(scope, parent, field, error).map(Reached::Value);
            }
            (ended, _) => return ended,
        };
        let child = match &self.form {
            Form::Field(_, field) => return parent.field(scope, &value, field).map(Reached::Value),
            Form::Index(_, index) => parent.item(scope, &value, index.known(scope)?, &index.text)?,
            Form::Cell(_, indices) => parent.cell(scope, &value, indices)?,
            Form::FromEnd(_, distance) => parent.item_from_end(scope, &value, distance)?,
            Form::Nth(_, place) => {
                let page = *place..place.saturating_add(1);
                let child = value.children.as_ref().and_then(|it| scope.values().children(&it.node, page).pop());
                child.ok_or_else(|| parent.lacks(&value, format!("child #{place}")))?.1
            }
            _ if value.kind == Some(Kind::Null) && !scope.is_for_type => {
                return Ok(Reached::Null(Meaning::Variable(Value::scalar("null", Kind::Null, value.state))));
            }
            _ => {
                // After `?.`, the members are those of `T`, and not of `T?`.
                value.ty.truncate(value.ty.trim_end_matches('?').len());
                value
            }
        };
        Ok(Reached::Value(Meaning::Variable(child)))
    }

    /// A member of this expression's `value`.
    fn field(&self, scope: Scope, value: &Value, field: &str) -> Result<Meaning, ExpressionError> {
        if let Some(member) = members::of_value(scope, value, field)? {
            return Ok(member);
        }
        // A variable may be called as its type is: `Color.Red` beside a `Color Color`.
        let of_type = self.dotted().and_then(|ty| members::of_type(scope, &ty, field).ok()?);
        of_type.ok_or_else(|| self.lacks(value, format!("field `{field}`")))
    }

    /// `a.b` where `a` is no value. It may be a member of a type, or a field that the compiler made a variable.
    fn dotted_name(
        &self,
        scope: Scope,
        parent: &Self,
        member: &str,
        error: ExpressionError,
    ) -> Result<Meaning, ExpressionError> {
        let Some(whole) = parent.dotted() else { return Err(error) };
        if let Some(meaning) = members::of_type(scope, &whole, member)? {
            return Ok(meaning);
        }
        let ExpressionError::NoVariable(unknown) = error else { return Err(error) };
        let name = format!("{whole}.{member}");
        if let Some(meaning) = look_up(scope, &name)? {
            return Ok(meaning);
        }
        let map = scope.map();
        if let Some((ty, members)) = enum_named(map, &whole) {
            return enum_member(scope, ty, members, member).map(Meaning::Constant);
        }
        let mut all = map.variables.iter().map(|it| &it.name).chain(map.constants.iter().map(|it| &it.name));
        let has_other_members = all.any(|other| other.rsplit_once('.').is_some_and(|(other, _)| other == whole));
        Err(ExpressionError::NoVariable(if has_other_members { name } else { unknown }))
    }

    /// An item of this expression's value, which is `parent`. `written` is the source of the index.
    fn item(&self, scope: Scope, parent: &Value, index: Known, written: &str) -> Result<Value, ExpressionError> {
        let Known { operand: Operand { kind, .. }, ty, state } = index;
        if let Some(element) = parent.ty.strip_suffix("[]").filter(|_| scope.is_for_type) {
            return Ok(Value::missing(element, State::OptimizedOut));
        }
        let name = match &kind {
            Kind::Integer(integer) => Some(integer.value.to_string()),
            Kind::Character(unit) if !matches!(parent.kind, Some(Kind::Aggregate(Aggregate::Collection { .. }))) => {
                Some(unit.to_string())
            }
            // The indices of several dimensions are written as one string.
            Kind::String(text) if matches!(parent.kind, Some(Kind::Aggregate(Aggregate::Array { .. }))) => {
                Some(text.to_string_lossy())
            }
            _ => None,
        };
        let wanted = match (&kind, &name) {
            (Kind::Integer(_), Some(digits)) => format!("item {digits}"),
            _ => format!("item {written}"),
        };
        let by_key = child_of(scope, parent, Key::Value(Value::scalar(ty, kind, state).into()));
        let by_name = || child_of(scope, parent, Key::Name(name.clone()?));
        let by_language = || {
            let kind = scope.language().typed()?.item(parent.kind.as_ref()?, name.as_ref()?.parse().ok()?)?;
            Some(Known::computed(scope, kind, false, parent.state).into_meaning().into_value())
        };
        let child = by_key.or_else(by_name).or_else(by_language).ok_or_else(|| self.lacks(parent, wanted))?;
        Ok(Value { state: child.state.max(state), ..child })
    }

    fn cell(&self, scope: Scope, parent: &Value, indices: &[Self]) -> Result<Value, ExpressionError> {
        let (mut numbers, mut state) = (Vec::new(), State::Live);
        for index in indices {
            let (number, its_state) = index.index(scope)?;
            numbers.push(number.to_string());
            state = state.max(its_state);
        }
        let name = numbers.join(",");
        let child = child_of(scope, parent, Key::Name(name.clone()));
        let child = child.ok_or_else(|| self.lacks(parent, format!("item {name}")))?;
        Ok(Value { state: child.state.max(state), ..child })
    }

    fn item_from_end(&self, scope: Scope, parent: &Value, distance: &Self) -> Result<Value, ExpressionError> {
        let (number, state) = distance.index(scope)?;
        let length = members::of_value(scope, parent, "Length")?.and_then(|length| length.into_value().kind);
        let Some(Kind::Integer(length)) = length else { return Err(self.lacks(parent, format!("item ^{number}"))) };
        self.item(scope, parent, Known::computed(scope, Kind::integer(length.value - number), false, state), "")
    }

    /// Its value as an index.
    fn index(&self, scope: Scope) -> Result<(BigInt, State), ExpressionError> {
        let Known { operand, ty, state } = self.known(scope)?;
        match operand.kind {
            Kind::Integer(integer) => Ok((integer.value, state)),
            _ => Err(ExpressionError::Cast { from: ty, to: "an index".into() }),
        }
    }

    pub(super) fn unknown(&self, state: State) -> ExpressionError {
        ExpressionError::Unknown { text: self.text.clone(), state }
    }

    /// Why this expression's `value` has no such child.
    fn lacks(&self, value: &Value, child: String) -> ExpressionError {
        let parent = self.text.clone();
        match value.kind {
            None => ExpressionError::Unknown { text: parent, state: value.state },
            Some(Kind::Null) => ExpressionError::NoChild { parent, child: child + ": it is null" },
            Some(_) => ExpressionError::NoChild { parent, child },
        }
    }
}

/// Where a path leads.
enum Reached {
    Value(Meaning),
    /// A `?.` has met null, and the rest of the path is skipped.
    Null(Meaning),
}

fn look_up(scope: Scope, name: &str) -> Result<Option<Meaning>, ExpressionError> {
    if let Some(local) = scope.names.local(name).map_err(unreadable(name))? {
        return Ok(Some(local));
    }
    match members::in_scope(scope, name)? {
        Some(member) => Ok(Some(member)),
        None => scope.names.remote(name).map_err(unreadable(name)),
    }
}

pub(super) fn unreadable(name: &str) -> impl Fn(TargetError) -> ExpressionError {
    move |error| ExpressionError::Unreadable { name: name.to_owned(), reason: error.to_string() }
}

pub(super) fn child_of(scope: Scope, parent: &Value, key: Key) -> Option<Value> {
    scope.values().child(&parent.children.as_ref()?.node, &key)
}

pub(crate) fn constant(names: &dyn Environment, constant: &NamedConstant) -> Result<Meaning, TargetError> {
    let mut parts = Vec::new();
    for ConstantPart { extent, value } in &constant.parts {
        if let Constant::Text(text) = value {
            let (ty, kind) = (&names.map()[constant.ty].name, Kind::String(Text::from(text.as_str())));
            return Ok(Meaning::Constant(Value::scalar(ty, kind, State::Live)));
        }
        if let Some(raw) = names.values().read(0, &Location::Constant(value.clone()), extent.size)? {
            parts.push(Part { extent: *extent, raw, state: State::Live });
        }
    }
    Ok(Meaning::Constant(names.values().decode(constant.ty, &parts, State::OptimizedOut)))
}

fn enum_named<'m>(map: &'m SourceMap, name: &str) -> Option<(TypeId, &'m [EnumMember])> {
    map.types.iter().enumerate().find_map(|(index, ty)| match &ty.kind {
        TypeKind::Enum { members, .. } if ty.name == name => Some((TypeId::from_index(index), members.as_slice())),
        _ => None,
    })
}

pub(super) fn enum_member(
    scope: Scope,
    ty: TypeId,
    members: &[EnumMember],
    name: &str,
) -> Result<Value, ExpressionError> {
    match members.iter().find(|it| it.name == name) {
        Some(found) => enum_value(scope, ty, found.value.clone(), State::Live).map_err(unreadable(name)),
        None => {
            Err(ExpressionError::NoChild { parent: scope.map()[ty].name.clone(), child: format!("member `{name}`") })
        }
    }
}

/// The machine decodes it, so that it is the same as a variable that holds it.
pub(super) fn enum_value(scope: Scope, ty: TypeId, decimal: String, state: State) -> Result<Value, TargetError> {
    let extent = Extent { offset: 0, size: scope.map()[ty].size };
    let raw = scope.values().read(0, &Location::Constant(Constant::Integer(decimal)), extent.size)?;
    let part = raw.map(|raw| Part { extent, raw, state });
    Ok(scope.values().decode(ty, part.as_slice(), State::OptimizedOut))
}
